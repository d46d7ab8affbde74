package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// causesOfRuns lists the causes that take time in any run, in the order in which a job meets them.
func causesOfRuns(runs []compare.Run) []sim.Cause {
	return slices.DeleteFunc(sim.Causes(), func(cause sim.Cause) bool {
		return !slices.ContainsFunc(runs, func(r compare.Run) bool { return r.Summary.WaitByCause[cause.String()] > 0 })
	})
}

func addCausesByRun(d *document.Document, runs []compare.Run) {
	t := &document.Table{Header: append([]string{"variant"}, words.Each(causesOfRuns(runs), sim.Cause.String)...), Align: "lr"}
	if len(t.Header) == 1 {
		return
	}
	var startups []float64
	for _, r := range runs {
		perJob := waitPerJob(r.Summary.Wait.Mean, r.Summary.WaitByCause)
		t.AddRow(append([]string{r.Name}, words.Each(t.Header[1:], func(cause string) string { return units.HumanSeconds(perJob[cause]) })...)...)
		startups = append(startups, perJob[sim.CauseContainer.String()]+perJob[sim.CauseProcess.String()])
	}
	s := document.Section{Heading: "Mean wait by cause", Table: t}
	if base := startups[0]; base > runs[0].Summary.Wait.Mean/100 && slices.Min(startups) > base*0.95 {
		s.Paragraphs = []string{fmt.Sprintf("Start-up remains: container and process take %s a job, and no variant shortens them.", units.HumanSeconds(base))}
	}
	d.Add(s)
}

func addGroupsByRun(d *document.Document, runs []compare.Run) {
	for _, dimension := range compare.DistinctDimensions(runs[0].Summary) {
		labels, by := movedMost(runs, dimension), dimensionWords(dimension)
		heading := "Mean wait by " + by + ", and its change"
		if all := len(runs[0].Summary.Groups(dimension)); all > len(labels) {
			heading += fmt.Sprintf(": the %d of %d that change most", len(labels), all)
		}
		d.Add(document.Section{Heading: heading, Table: groupChangeTable(runs, meanWaitMeasure, dimension, labels)})
		if isLongTrace(runs[0].Summary) {
			continue
		}
		// The whole queue's drain says nothing of a group that is done long before.
		whole := drainMeasure.valueOrNaN(runs[0])
		early := slices.DeleteFunc(slices.Clone(labels), func(label string) bool {
			drain := drainMeasure.of(dimension, label).Metric
			own, drains := compare.Value(runs[0].Summary, drain)
			return !drains || own > whole/2 || !slices.ContainsFunc(runs, func(r compare.Run) bool { return r.Direction(&runs[0], drain) != 0 })
		})
		if len(early) > 0 {
			d.Add(document.Section{Heading: "Drain by " + by + ", and its change", Table: groupChangeTable(runs, drainMeasure, dimension, early)})
		}
	}
}

// movedMost returns the maxGroupRows groups whose mean wait changes most, in reading order.
func movedMost(runs []compare.Run, dimension string) []string {
	moved := map[string]float64{}
	for label := range runs[0].Summary.Groups(dimension) {
		for _, r := range runs {
			moved[label] = max(moved[label], math.Abs(r.Change[meanWaitMeasure.of(dimension, label).String()].Difference))
		}
	}
	labels := metrics.Labels(moved)
	slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(moved[b], moved[a]) })
	for _, label := range labels[min(len(labels), maxGroupRows):] {
		delete(moved, label)
	}
	return metrics.Labels(moved)
}

// groupChangeTable gives the baseline's figure and each variant's change.
func groupChangeTable(runs []compare.Run, m measure, dimension string, labels []string) *document.Table {
	t := &document.Table{Header: append([]string{dimension}, runNames(runs)...), Align: "lr"}
	for _, label := range labels {
		row := []string{label, m.of(dimension, label).cell(runs[0].Summary)}
		for _, r := range runs[1:] {
			row = append(row, cmp.Or(m.of(dimension, label).change(r), m.of(dimension, label).cell(r.Summary)))
		}
		t.AddRow(row...)
	}
	return upright(t)
}

func runNames(runs []compare.Run) []string {
	return words.Each(runs, func(r compare.Run) string { return r.Name })
}

// upright transposes a table that has a column for each run, if it is wider than long.
func upright(t *document.Table) *document.Table {
	if len(t.Header) > 1+len(t.Rows) {
		t.Transpose("variant")
	}
	return t
}

func addChecksByRun(d *document.Document, runs []compare.Run) {
	t := &document.Table{Header: []string{"variant", "expectation", "baseline", "value", "verdict"}, Align: "llrrl"}
	for _, r := range runs[1:] {
		for _, c := range r.Expect {
			t.AddRow(r.Name, c.Goal.String(), measure{Metric: c.Goal.Metric}.cell(runs[0].Summary), c.Human(), verdictWord(c.Met))
		}
	}
	if len(t.Rows) > 0 {
		d.Add(document.Section{Kind: document.Checks, Heading: "Expectations (every run but the baseline must meet them)", Table: t})
	}
}
