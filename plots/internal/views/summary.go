// Package views chooses the sentences, tables and charts that show each kind of result.
package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxGroupRows bounds a table of groups. The JSON has them all.
const maxGroupRows = 12

// Run returns the answer to "when does it drain, who waits, and why?".
func Run(s *metrics.Summary, verdicts []metrics.Verdict) *document.Document {
	d := &document.Document{}
	d.Add(document.Section{Heading: headline(s), Table: overview(s)})
	if causes := causeTable(s.WaitByCause); len(causes.Rows) > 0 {
		d.Add(document.Section{Heading: "Where the waiting went", Table: causes})
	}
	addFindings(d, "Findings", s)
	addGroups(d, s)
	addModels(d, s)
	addVerdicts(d, verdicts)
	return d
}

func headline(s *metrics.Summary) string {
	switch {
	case s.Jobs.Rejected > 0 && s.Jobs.Rejected == s.Jobs.Total:
		return fmt.Sprintf("%s: no job can run; %s rejected", s.Name, words.Count(s.Jobs.Rejected))
	case s.Drain == nil && s.Stop == sim.StopUntil.String():
		return fmt.Sprintf("%s: the run ends at until, with %s running and %s waiting of %s", s.Name, words.Count(s.Jobs.Running), words.Count(s.Jobs.Pending), words.Counted(s.Jobs.Total, "job"))
	case s.Drain != nil:
		verb := "drain"
		if s.Jobs.Total-s.Jobs.Rejected == 1 {
			verb = "drains"
		}
		text := fmt.Sprintf("%s: %s %s in %s", s.Name, words.Counted(s.Jobs.Total-s.Jobs.Rejected, "job"), verb, units.HumanSeconds(*s.Drain))
		if s.Jobs.Rejected > 0 {
			text += ", with " + words.Count(s.Jobs.Rejected) + " more rejected"
		}
		return text
	}
	why := map[string]string{
		sim.StopStuck.String():   "and nothing more can happen",
		sim.StopHorizon.String(): "after " + sim.Horizon.Human() + " in which no job ran",
		sim.StopLoop.String():    "in an endless round of evictions",
	}[s.Stop]
	return fmt.Sprintf("%s: the queue does not drain; %s of %s left %s", s.Name, words.Count(s.Jobs.Pending+s.Jobs.Running), words.Counted(s.Jobs.Total, "job"), why)
}

func overview(s *metrics.Summary) *document.Table {
	t := &document.Table{}
	t.AddRow("Jobs", outcomeList(s.Jobs))
	if s.Drain != nil {
		t.AddRow("Drain", units.HumanSeconds(*s.Drain)+intervalNote(s, "drain_s"))
	}
	t.AddRow("Throughput", rate(s.Throughput))
	t.AddRow("Mean wait", units.HumanSeconds(s.Wait.Mean)+intervalNote(s, "wait_s", "mean"))
	t.AddRow("Waits", fmt.Sprintf("p50 %s, p95 %s, p99 %s, max %s", units.HumanSeconds(s.Wait.P50),
		units.HumanSeconds(s.Wait.P95), units.HumanSeconds(s.Wait.P99), units.HumanSeconds(s.Wait.Max)))
	t.AddRow("Peak queue", words.Counted(s.PeakQueue, "job"))
	if s.Gap.P50 > 0 {
		t.AddRow("Median gap", units.HumanSeconds(s.Gap.P50)+" between jobs"+gapParts(s))
	}
	if s.Utilization != nil {
		of := map[string]string{"gpus": "the GPUs", "quota": "the GPU quota", "lock": "the lock's slots"}[s.UtilizationOf]
		t.AddRow("Utilization", words.Percent(*s.Utilization)+" of "+of)
	}
	if s.Starved > 0 {
		t.AddRow("Starved", words.Counted(s.Starved, "job"))
	}
	if s.Preemptions > 0 {
		t.AddRow("Evictions", words.Count(s.Preemptions)+", losing "+gpuTime(s.LostGPU))
	}
	if s.Cost != nil {
		t.AddRow("Cost", metrics.Metric{Name: "cost"}.Human(*s.Cost))
	}
	if s.Replications > 1 {
		t.AddRow("Runs", fmt.Sprintf("means of %d replications from seed %d", s.Replications, s.Seed))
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
			parts = append(parts, words.Count(o.n)+" "+o.name.String())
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

func causeTable(byCause map[string]float64) *document.Table {
	t := &document.Table{Header: []string{"cause", "share", "all jobs", "meaning"}, Align: "lrrl"}
	causes, total := metrics.RankCauses(byCause)
	for _, cause := range causes {
		length := byCause[cause.String()]
		t.AddRow(cause.String(), words.Percent(length/total), units.HumanSeconds(length), causeMeanings[cause])
	}
	return t
}

func addFindings(d *document.Document, heading string, s *metrics.Summary) {
	findings := document.Section{Kind: document.Findings, Heading: heading}
	if s.Replications > 1 {
		findings.Heading += " (first replication)"
	}
	for _, f := range s.Findings {
		findings.Bullets = append(findings.Bullets, f.Message)
	}
	if len(findings.Bullets) > 0 {
		d.Add(findings)
	}
}

// addGroups always compares queues, and the other groupings only where jobs starve.
func addGroups(d *document.Document, s *metrics.Summary) {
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
		d.Add(document.Section{Heading: heading, Table: groupTable(s, dimension, labels)})
	}
}

func groupTable(s *metrics.Summary, dimension string, labels []string) *document.Table {
	t := &document.Table{Header: []string{dimension, "main cause", "jobs", "mean wait", "p95", "max"}, Align: "llr"}
	if s.Starved > 0 {
		t.Header = append(t.Header, "starved", "overtaken")
	}
	if s.Preemptions > 0 {
		t.Header = append(t.Header, "evictions", "lost")
	}
	for _, label := range labels {
		g := s.Groups(dimension)[label]
		row := []string{label, metrics.MainCause(g.WaitByCause), words.Count(g.Jobs.Total),
			units.HumanSeconds(g.Wait.Mean), units.HumanSeconds(g.Wait.P95), units.HumanSeconds(g.Wait.Max)}
		if s.Starved > 0 {
			row = append(row, words.Count(g.Starved), words.Count(g.Overtaken))
		}
		if s.Preemptions > 0 {
			row = append(row, words.Count(g.Preemptions), gpuTime(g.LostGPU))
		}
		t.AddRow(row...)
	}
	return t
}

func addModels(d *document.Document, s *metrics.Summary) {
	for _, name := range metrics.Labels(s.Models) {
		members, columns := s.Models[name], map[string]bool{}
		for _, figures := range members {
			for key := range figures {
				columns[key] = true
			}
		}
		keys, heading := metrics.Labels(columns), keyWords(name)
		t := &document.Table{Header: append([]string{"name"}, words.Each(keys, keyWords)...), Align: "lr"}
		labels := metrics.Labels(members)
		if len(labels) > maxGroupRows {
			heading += fmt.Sprintf(": the first %d of %d", maxGroupRows, len(labels))
			labels = labels[:maxGroupRows]
		}
		for _, label := range labels {
			t.AddRow(append([]string{label}, words.Each(keys, func(key string) string { return figure(members[label], key) })...)...)
		}
		d.Add(document.Section{Heading: strings.ToUpper(heading[:min(1, len(heading))]) + heading[min(1, len(heading)):], Table: t})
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

func addVerdicts(d *document.Document, verdicts []metrics.Verdict) {
	if len(verdicts) == 0 {
		return
	}
	t := &document.Table{Header: []string{"expectation", "value", "verdict"}, Align: "lrl"}
	for _, v := range verdicts {
		t.AddRow(v.Goal.String(), v.Goal.Metric.Human(v.Value), verdictWord(v.Met))
	}
	d.Add(document.Section{Kind: document.Checks, Heading: "Expectations", Table: t})
}
