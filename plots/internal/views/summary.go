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
	teams := metrics.JudgeTeams(s, words.Each(verdicts, func(v metrics.Verdict) metrics.Goal { return v.Goal }))
	d.Add(document.Section{Kind: document.Answer, Heading: s.Name + ": " + s.Headline(), Table: mainFacts(s, teams)})
	addTeams(d, s, teams)
	addVerdicts(d, verdicts)
	d.Add(document.Section{Heading: "All jobs", Table: overview(s)})
	if causes := causeTable(s); len(causes.Rows) > 0 {
		d.Add(document.Section{Heading: "Where the waiting went", Table: causes})
	}
	addGoodput(d, s)
	addFindings(d, "Findings", s)
	addGroups(d, s)
	addModels(d, s)
	return d
}

func overview(s *metrics.Summary) *document.Table {
	t := &document.Table{}
	t.AddRow("Jobs", outcomeList(s.Jobs))
	if s.Drain != nil {
		t.AddRow("Drain", units.HumanSeconds(*s.Drain)+intervalNote(s, "drain_s"))
	}
	t.AddRow("Throughput", rate(s.Throughput))
	t.AddRow("Mean wait", units.HumanSeconds(s.Wait.Mean)+intervalNote(s, "wait_s", "mean"))
	t.AddRow("Waits", spreadWords(s, "wait", "p50", "p95", "p99", "max"))
	if s.Turnaround != nil {
		if hasDependencies(s) {
			t.AddRow("Once eligible", spreadWords(s, "queued", "mean", "p50", "p95", "max"))
		}
		t.AddRow("Turnaround", spreadWords(s, "turnaround", "mean", "p50", "p95", "max"))
		t.AddRow("Slowdown", spreadWords(s, "slowdown", "mean", "p50", "p95", "max"))
	}
	t.AddRow("Peak queue", words.Counted(s.PeakQueue, "job"))
	if s.Gap.P50 > 0 {
		t.AddRow("Median gap", units.HumanSeconds(s.Gap.P50)+" between jobs"+gapParts(s))
	}
	if s.Utilization != nil {
		of := map[string]string{"gpus": "the GPUs", "quota": "the GPU quota", "lock": "the lock's slots"}[s.UtilizationOf]
		t.AddRow("Utilization", words.Percent(*s.Utilization)+" of "+of)
	}
	if s.Starved > 0 {
		t.AddRow("Starved", words.Counted(s.Starved, "job")+starvedWords(s))
	}
	if s.Preemptions > 0 {
		t.AddRow("Evictions", evictionWords(s)+", losing "+gpuTime(s.LostGPU))
	}
	if s.Cost != nil {
		t.AddRow("Cost", strings.TrimSpace(costMeasure.Human(*s.Cost)+" "+s.Currency))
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

func spreadWords(s *metrics.Summary, figure string, statistics ...string) string {
	return strings.Join(words.Each(statistics, func(statistic string) string { return statistic + " " + measureOf(figure+"."+statistic).cell(s) }), ", ")
}

func starvedWords(s *metrics.Summary) string {
	if s.StarvedAfter == 0 {
		return ""
	}
	return " waited over " + units.HumanSeconds(s.StarvedAfter)
}

func evictionWords(s *metrics.Summary) string {
	if s.LoopEvictions == 0 {
		return words.Count(s.Preemptions)
	}
	return words.Count(s.Preemptions-s.LoopEvictions) + " and " + words.Count(s.LoopEvictions) + " repeats in loops"
}

// causeTable has a column of root causes where they differ from the causes.
func causeTable(s *metrics.Summary) *document.Table {
	t := &document.Table{Header: []string{"cause", "share", "all jobs", "meaning"}, Align: "lrrl"}
	causes, total := metrics.RankCauses(s.WaitByCause)
	roots := rootCauses(s.WaitByRootCause, s.WaitByCause)
	differ := slices.ContainsFunc(causes, func(c sim.Cause) bool { return math.Abs(roots[c.String()]-s.WaitByCause[c.String()]) > total/100 })
	if differ {
		t.Header, t.Align = slices.Insert(t.Header, 3, "as root cause"), "lrrrl"
	}
	for _, cause := range causes {
		length := s.WaitByCause[cause.String()]
		row := []string{cause.String(), words.Percent(length / total), units.HumanSeconds(length)}
		if differ {
			row = append(row, words.Percent(roots[cause.String()]/total))
		}
		t.AddRow(append(row, causeMeanings[cause])...)
	}
	return t
}

var lossMeanings = map[string]string{
	"idle": "free, or held by a service or a job that was starting up", "down": "out of service", "checkpoints": "writing checkpoints",
	"failures": "work lost when a node failed", "preemptions": "work lost to evictions",
}

// addGoodput splits the GPU time by use, unless the only loss is idle time.
func addGoodput(d *document.Document, s *metrics.Summary) {
	t := &document.Table{Header: []string{"use", "share", "meaning"}, Align: "lrl"}
	for _, loss := range metrics.Labels(s.GoodputLosses) {
		if share := s.GoodputLosses[loss]; share > 0 {
			t.AddRow(loss, words.Percent(share), lossMeanings[loss])
		}
	}
	if slices.ContainsFunc(t.Rows, func(row []string) bool { return row[0] != "idle" }) {
		t.Rows = slices.Insert(t.Rows, 0, []string{"goodput", words.Percent(*s.Goodput), "work that was kept"})
		d.Add(document.Section{Heading: "Where the GPU time went", Table: t})
	}
}

func addFindings(d *document.Document, heading string, s *metrics.Summary) {
	if s.Replications > 1 {
		heading += " (first replication)"
	}
	if len(s.Findings) > 0 {
		d.Add(document.Section{Kind: document.Findings, Heading: heading, Bullets: words.Each(s.Findings, func(f metrics.Finding) string { return f.Message })})
	}
}

// addGroups always compares queues, and the other groupings only where jobs starve.
func addGroups(d *document.Document, s *metrics.Summary) {
	for _, dimension := range compare.Dimensions() {
		groups := s.Groups(dimension)
		if len(groups) < 2 || dimension != "queue" && s.Starved == 0 {
			continue
		}
		labels, heading := longestWaiting(dimension, groups, maxGroupRows)
		d.Add(document.Section{Heading: heading, Table: groupTable(s, dimension, labels)})
	}
}

// longestWaiting returns all the groups, or of more than most those that wait longest, and a heading for them.
func longestWaiting(dimension string, groups map[string]*metrics.Group, most int) (labels []string, heading string) {
	labels, heading = metrics.Labels(groups), "By "+dimensionWords(dimension)
	if len(labels) <= most {
		return labels, heading
	}
	slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(groups[b].Wait.Mean, groups[a].Wait.Mean) })
	return labels[:most], heading + fmt.Sprintf(": the %d of %d that wait longest", most, len(labels))
}

func groupTable(s *metrics.Summary, dimension string, labels []string) *document.Table {
	t := &document.Table{Header: []string{dimension, "main cause", "jobs", "mean wait", "p95", "max", "turnaround", "slowdown"}, Align: "llr"}
	if s.Starved > 0 {
		t.Header = append(t.Header, "starved", "overtaken")
	}
	if s.Preemptions > 0 {
		t.Header = append(t.Header, "evictions", "lost")
	}
	for _, label := range labels {
		g := s.Groups(dimension)[label]
		row := []string{label, mainCauseOf(g), words.Count(g.Jobs.Total),
			units.HumanSeconds(g.Wait.Mean), units.HumanSeconds(g.Wait.P95), units.HumanSeconds(g.Wait.Max),
			turnaroundMeasure.of(dimension, label).cell(s), slowdownMeasure.of(dimension, label).cell(s)}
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
