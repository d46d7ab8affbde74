package views

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/sim"
)

var causeMeanings = map[sim.Cause]string{
	sim.CauseDependency:    "it was not yet eligible, as when another job had to end first",
	sim.CauseRetry:         "backoff, or sitting out after an eviction",
	sim.CauseLock:          "every slot of the lock was in use",
	sim.CauseHandoff:       "a slot was finished with, but not yet passed on",
	sim.CauseQuota:         "no quota was free for it",
	sim.CauseControlPlane:  "it fitted, but the controller had not got to it",
	sim.CauseWindow:        "the GPU was reserved for another run",
	sim.CauseCapacity:      "too little was free",
	sim.CauseOrder:         "it fitted, but stood behind a blocked job or a reservation",
	sim.CauseFragmentation: "enough was free, but not in one place",
	sim.CauseLimit:         "its account or queue was at a limit",
	sim.CauseDispatch:      "on its way to its nodes, or until the scheduler next looked",
	sim.CauseBoot:          "a machine was booting",
	sim.CauseThreshold:     "the autoscaler had not chosen to launch yet",
	sim.CauseMaximum:       "the pool was at its largest size",
	sim.CauseCloud:         "the cloud had no machine to give",
	sim.CauseBackoff:       "the autoscaler was waiting to try again",
	sim.CauseContainer:     "the container was starting",
	sim.CauseProcess:       "the process was starting",
	sim.CauseOutage:        "capacity that it needed was down",
	sim.CauseReservation:   "its nodes were reserved, or its own reservation had not begun",
	sim.CauseTopology:      "enough was free, but not within one rack, block or switch",
	sim.CauseCheck:         "an admission check had not passed yet",
}

// CauseMeaning says in a clause what a job that waits for a cause is waiting for.
func CauseMeaning(cause sim.Cause) string { return causeMeanings[cause] }

func causeNamed(name string) (sim.Cause, bool) {
	i := slices.IndexFunc(sim.Causes(), func(c sim.Cause) bool { return c.String() == name })
	return sim.Cause(max(i, 0)), i >= 0
}

// longestCause returns the cause that a job waited longest for. It must have waited.
func longestCause(waits []sim.Share) sim.Cause {
	return slices.MaxFunc(waits, func(a, b sim.Share) int { return cmp.Compare(a.Time, b.Time) }).Cause
}

// waitPerJob splits a mean wait by each cause's share. Dividing the sums by the count of
// jobs would not add up to the mean over replications.
func waitPerJob(mean float64, byCause map[string]float64) map[string]float64 {
	perJob := map[string]float64{}
	causes, total := metrics.RankCauses(byCause)
	for _, cause := range causes {
		perJob[cause.String()] = mean * byCause[cause.String()] / total
	}
	return perJob
}

// waitCausesChart returns nil if no job waited.
func waitCausesChart(s *metrics.Summary) *chart.Chart {
	causes, total := metrics.RankCauses(s.WaitByCause)
	if len(causes) == 0 {
		return nil
	}
	c := &chart.Chart{Name: waitCausesName, Title: "Waits by cause", Note: "Every second of waiting has one cause, so the parts add up to the mean wait."}
	if s.Replications > 1 {
		c.Note += fmt.Sprintf(" These are the means of %d replications.", s.Replications)
	}
	all := &chart.Rows{Heading: "All jobs", X: chart.Axis{Title: "mean wait", Unit: chart.Seconds}}
	perJob := waitPerJob(s.Wait.Mean, s.WaitByCause)
	for _, cause := range causes {
		name := cause.String()
		row := chart.Row{Label: name, Note: chart.Seconds.Format(perJob[name]) + " (" + words.Percent(s.WaitByCause[name]/total) + ")"}
		row.Stack(perJob[name], chart.CauseColor(cause))
		all.Rows = append(all.Rows, row)
	}
	c.Panels = []chart.Panel{all}
	for _, dimension := range compare.Dimensions() {
		if groups := s.Groups(dimension); len(groups) > 1 {
			c.Legend, c.Panels = causeKeys(all.Rows), append(c.Panels, groupCauses(dimension, groups))
		}
	}
	return c
}

func groupCauses(dimension string, groups map[string]*metrics.Group) *chart.Rows {
	most := 10
	if dimension == "queue" {
		most = metrics.MaxQueues
	}
	labels, heading := longestWaiting(dimension, groups, most)
	panel := &chart.Rows{Heading: heading, X: chart.Axis{Title: "mean wait", Unit: chart.Seconds}}
	for _, label := range metrics.Labels(groups) {
		if g := groups[label]; slices.Contains(labels, label) {
			panel.Rows = append(panel.Rows, causeBar(label, g.Wait.Mean, g.WaitByCause))
		}
	}
	if len(labels) > 6 {
		panel.RowHeight = 17
	}
	return panel
}

// causeBar returns a row whose length is the mean wait of some jobs, split by cause.
func causeBar(label string, mean float64, byCause map[string]float64) chart.Row {
	row, perJob := chart.Row{Label: label, Note: chart.Seconds.Format(mean)}, waitPerJob(mean, byCause)
	for _, cause := range sim.Causes() {
		if length := perJob[cause.String()]; length > 0 {
			row.Stack(length, chart.CauseColor(cause))
		}
	}
	return row
}

// runningKey is the legend's entry for the time in which a job runs.
var runningKey = chart.Key{Name: "running", Color: chart.Running}

// causeKeys returns the legend for the causes that colour any bar of the rows.
func causeKeys(rows []chart.Row) []chart.Key {
	return usedKeys(rows, words.Each(sim.Causes(), func(c sim.Cause) chart.Key { return chart.Key{Name: c.String(), Color: chart.CauseColor(c)} }))
}

// usedKeys returns those of the keys that colour any bar of the rows.
func usedKeys(rows []chart.Row, keys []chart.Key) []chart.Key {
	used := map[color.Color]bool{}
	for _, row := range rows {
		for _, bar := range row.Bars {
			used[bar.Color] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key chart.Key) bool { return !used[key.Color] })
}
