package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxGroupRows bounds a table of groups. The JSON has them all.
const maxGroupRows = 12

// Run returns the answer to "when does it drain, who waits, and why?".
func Run(s *metrics.Summary, verdicts []metrics.Verdict) *Document {
	d := &Document{}
	d.add(section{heading: headline(s), table: overview(s)})
	if causes := causeTable(s.WaitByCause); len(causes.rows) > 0 {
		d.add(section{heading: "Where the waiting went", table: causes})
	}
	d.addFindings("Findings", s)
	d.addGroups(s)
	d.addModels(s)
	d.addVerdicts(verdicts)
	return d
}

func headline(s *metrics.Summary) string {
	switch {
	case s.Jobs.Rejected > 0 && s.Jobs.Rejected == s.Jobs.Total:
		return fmt.Sprintf("%s: no job can run; %s rejected", s.Name, count(s.Jobs.Rejected))
	case s.Drain == nil && s.Stop == sim.StopUntil.String():
		return fmt.Sprintf("%s: the run ends at until, with %s running and %s waiting of %s", s.Name, count(s.Jobs.Running), count(s.Jobs.Pending), counted(s.Jobs.Total, "job"))
	case s.Drain != nil:
		verb := "drain"
		if s.Jobs.Total-s.Jobs.Rejected == 1 {
			verb = "drains"
		}
		text := fmt.Sprintf("%s: %s %s in %s", s.Name, counted(s.Jobs.Total-s.Jobs.Rejected, "job"), verb, units.HumanSeconds(*s.Drain))
		if s.Jobs.Rejected > 0 {
			text += ", with " + count(s.Jobs.Rejected) + " more rejected"
		}
		return text
	}
	why := map[string]string{
		sim.StopStuck.String():   "and nothing more can happen",
		sim.StopHorizon.String(): "after " + sim.Horizon.Human() + " in which no job ran",
		sim.StopLoop.String():    "in an endless round of evictions",
	}[s.Stop]
	return fmt.Sprintf("%s: the queue does not drain; %s of %s left %s", s.Name, count(s.Jobs.Pending+s.Jobs.Running), counted(s.Jobs.Total, "job"), why)
}

func overview(s *metrics.Summary) *table {
	t := &table{}
	t.addRow("Jobs", outcomeList(s.Jobs))
	if s.Drain != nil {
		t.addRow("Drain", units.HumanSeconds(*s.Drain)+intervalNote(s, "drain_s"))
	}
	t.addRow("Throughput", rate(s.Throughput))
	t.addRow("Mean wait", units.HumanSeconds(s.Wait.Mean)+intervalNote(s, "wait_s", "mean"))
	t.addRow("Waits", fmt.Sprintf("p50 %s, p95 %s, p99 %s, max %s", units.HumanSeconds(s.Wait.P50),
		units.HumanSeconds(s.Wait.P95), units.HumanSeconds(s.Wait.P99), units.HumanSeconds(s.Wait.Max)))
	t.addRow("Peak queue", counted(s.PeakQueue, "job"))
	if s.Gap.P50 > 0 {
		t.addRow("Median gap", units.HumanSeconds(s.Gap.P50)+" between jobs"+gapParts(s))
	}
	if s.Utilization != nil {
		of := map[string]string{"gpus": "the GPUs", "quota": "the GPU quota", "lock": "the lock's slots"}[s.UtilizationOf]
		t.addRow("Utilization", percent(*s.Utilization)+" of "+of)
	}
	if s.Starved > 0 {
		t.addRow("Starved", counted(s.Starved, "job"))
	}
	if s.Preemptions > 0 {
		t.addRow("Evictions", count(s.Preemptions)+", losing "+gpuTime(s.LostGPU))
	}
	if s.Cost != nil {
		t.addRow("Cost", metrics.Metric{Name: "cost"}.Human(*s.Cost))
	}
	if s.Replications > 1 {
		t.addRow("Runs", fmt.Sprintf("means of %d replications from seed %d", s.Replications, s.Seed))
	}
	return t
}

func outcomeList(c metrics.Counts) string {
	var parts []string
	for _, o := range []struct {
		n    float64
		name sim.Outcome
	}{
		{c.Succeeded, sim.Succeeded}, {c.Failed, sim.Failed}, {c.Cancelled, sim.Cancelled},
		{c.Rejected, sim.Rejected}, {c.Running, sim.Running}, {c.Pending, sim.Pending},
	} {
		if o.n > 0 {
			parts = append(parts, count(o.n)+" "+o.name.String())
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func intervalNote(s *metrics.Summary, path ...string) string {
	low, high, varied := s.Interval(path...)
	if !varied {
		return ""
	}
	return " ± " + units.HumanSeconds((high-low)/2) + " (95% interval)"
}

func gapParts(s *metrics.Summary) string {
	var parts []string
	g := s.Gap
	names := []string{"hand-off", "admission", "container", "process"}
	if s.APIWrites == nil {
		names[1] = "scheduling" // only a quota admits jobs, and only its controller makes API writes
	}
	for i, length := range []float64{g.Handoff, g.Admission, g.Container, g.Process} {
		if length > 0 {
			parts = append(parts, names[i]+" "+units.HumanSeconds(length))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return ": " + strings.Join(parts, ", ")
}

func causeTable(byCause map[string]float64) *table {
	t := &table{header: []string{"cause", "share", "all jobs", "meaning"}, align: "lrrl"}
	causes, total := causesByWait(byCause)
	for _, cause := range causes {
		length := byCause[cause.String()]
		t.addRow(cause.String(), percent(length/total), units.HumanSeconds(length), causeMeanings[cause])
	}
	return t
}

func (d *Document) addFindings(heading string, s *metrics.Summary) {
	findings := section{heading: heading}
	if s.Replications > 1 {
		findings.heading += " (first replication)"
	}
	for _, f := range s.Findings {
		findings.bullets = append(findings.bullets, f.Message)
	}
	if len(findings.bullets) > 0 {
		d.add(findings)
	}
}

// addGroups always compares queues, and the other groupings only where jobs starve.
func (d *Document) addGroups(s *metrics.Summary) {
	for _, dimension := range compare.Dimensions() {
		groups := s.Groups(dimension)
		if len(groups) < 2 || dimension != "queue" && s.Starved == 0 {
			continue
		}
		labels, heading := metrics.Labels(groups), "By "+dimensionWords(dimension)
		if len(labels) > maxGroupRows {
			slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(groups[b].Wait.Mean, groups[a].Wait.Mean) })
			heading += fmt.Sprintf(": the %d of %d that wait longest", maxGroupRows, len(labels))
			labels = labels[:maxGroupRows]
		}
		d.add(section{heading: heading, table: groupTable(s, dimension, labels)})
	}
}

func groupTable(s *metrics.Summary, dimension string, labels []string) *table {
	t := &table{header: []string{dimension, "main cause", "jobs", "mean wait", "p95", "max"}, align: "llr"}
	if s.Starved > 0 {
		t.header = append(t.header, "starved", "overtaken")
	}
	if s.Preemptions > 0 {
		t.header = append(t.header, "evictions", "lost")
	}
	for _, label := range labels {
		g := s.Groups(dimension)[label]
		row := []string{label, mainCause(g.WaitByCause), count(g.Jobs.Total),
			units.HumanSeconds(g.Wait.Mean), units.HumanSeconds(g.Wait.P95), units.HumanSeconds(g.Wait.Max)}
		if s.Starved > 0 {
			row = append(row, count(g.Starved), count(g.Overtaken))
		}
		if s.Preemptions > 0 {
			row = append(row, count(g.Preemptions), gpuTime(g.LostGPU))
		}
		t.addRow(row...)
	}
	return t
}

func (d *Document) addModels(s *metrics.Summary) {
	for _, name := range metrics.Labels(s.Models) {
		members, columns := s.Models[name], map[string]bool{}
		for _, figures := range members {
			for key := range figures {
				columns[key] = true
			}
		}
		keys, heading := metrics.Labels(columns), keyWords(name)
		t := &table{header: append([]string{"name"}, mapped(keys, keyWords)...), align: "lr"}
		labels := metrics.Labels(members)
		if len(labels) > maxGroupRows {
			heading += fmt.Sprintf(": the first %d of %d", maxGroupRows, len(labels))
			labels = labels[:maxGroupRows]
		}
		for _, label := range labels {
			t.addRow(append([]string{label}, mapped(keys, func(key string) string { return figure(members[label], key) })...)...)
		}
		d.add(section{heading: strings.ToUpper(heading[:min(1, len(heading))]) + heading[min(1, len(heading)):], table: t})
	}
}

func figure(figures map[string]float64, key string) string {
	v, known := figures[key]
	switch {
	case !known:
		return "-"
	case strings.HasSuffix(key, "_s"):
		return units.HumanSeconds(v)
	}
	return units.HumanNumber(math.Round(v*100) / 100)
}

func (d *Document) addVerdicts(verdicts []metrics.Verdict) {
	if len(verdicts) == 0 {
		return
	}
	t := &table{header: []string{"expectation", "value", "verdict"}, align: "lrl"}
	for _, v := range verdicts {
		t.addRow(v.Goal.String(), v.Goal.Metric.Human(v.Value), verdictWord(v.Met))
	}
	d.add(section{heading: "Expectations", table: t})
}
