package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Replay returns the answer to "how well does the model reproduce what happened?".
func Replay(c *replay.Comparison) *document.Document { return replayDocument(c, recorded) }

// The words for the real side of a comparison, which functions take as truth.
const recorded, measured = "recorded", "measured"

func replayDocument(c *replay.Comparison, truth string) *document.Document {
	d := &document.Document{}
	d.Add(document.Section{Kind: document.Answer, Heading: replayHeadline(c, truth), Paragraphs: trustParagraphs(c.Trust)})
	addReplayFacts(d, c, truth)
	d.Add(document.Section{Kind: document.Answer, Paragraphs: []string{perJobSentence(c)}, Table: replayTable(c, truth)})
	if c.Fit != nil {
		d.Add(fitSection(c))
	}
	if c.Recorded.Gap.P50+c.Predicted.Gap.P50 > 0 {
		d.Add(document.Section{Heading: "Median gap from one job's end to the start of a waiting one", Table: replayGapTable(c, truth)})
	}
	if len(c.Error.ByQueue) > 1 {
		d.Add(queueErrorSection(c, truth))
	}
	if len(c.Error.Misses) > 0 {
		d.Add(document.Section{Heading: "Waits missed by most", Table: missTable(c.Error.Misses[:min(5, len(c.Error.Misses))], truth)})
	}
	d.Warn(c.Notes...)
	return d
}

// addReplayFacts gives the model's GPUs and cost, and says whether it fails the teams that the record does.
func addReplayFacts(d *document.Document, c *replay.Comparison, truth string) {
	facts := ownedFacts(c.Predicted)
	if predicted, actual := metrics.JudgeTeams(c.Predicted, nil), metrics.JudgeTeams(c.Recorded, nil); len(predicted.List) > 1 {
		text := fmt.Sprintf("%s as %s; as predicted, %s. The bar is %s", passWords(actual), truth, passWords(predicted), predicted.Bar)
		if failed := failing(actual); len(failed) > 0 {
			text += ", which " + words.FirstListed(failed, maxGroupRows) + " missed"
		}
		facts.AddRow("Teams", text)
	}
	if len(facts.Rows) > 0 {
		d.Add(document.Section{Kind: document.Answer, Table: facts})
	}
}

func replayHeadline(c *replay.Comparison, truth string) string {
	jobs := words.Counted(c.Recorded.Jobs.Total, truth+" job")
	if c.Fit != nil {
		jobs = "the second half, " + jobs
	}
	name, e := c.Recorded.Name+": ", &c.Error
	if c.Trust != nil {
		name += "trust is " + c.Trust.Level + "; "
	}
	switch {
	case c.Predicted.Drain == nil:
		return fmt.Sprintf("%s%s, of which the model leaves %s unfinished", name, jobs, words.Count(c.Predicted.Jobs.Pending+c.Predicted.Jobs.Running))
	case isLongLog(c):
		return fmt.Sprintf("%s%s; the mean wait is off by %s, the 95th percentile by %s", name, jobs, offBy(e.WaitSeconds.Mean, e.Wait.Mean), offBy(e.WaitSeconds.P95, e.Wait.P95))
	}
	return fmt.Sprintf("%s%s; the drain is off by %s, the mean wait by %s", name, jobs, offBy(*e.DrainSeconds, e.Drain), offBy(e.WaitSeconds.Mean, e.Wait.Mean))
}

// isLongLog reports whether jobs kept coming for so long that the drain mostly tells when the last one came.
func isLongLog(c *replay.Comparison) bool {
	submits := c.Jobs[len(c.Jobs)-1].Job.Submit - c.Jobs[0].Job.Submit
	return submits >= units.Day && c.Recorded.Drain != nil && 2*submits.Seconds() > *c.Recorded.Drain
}

func trustParagraphs(t *metrics.Trust) []string {
	if t == nil {
		return nil
	}
	return t.Reasons
}

// offBy gives an error as a percentage, unless that would be of next to nothing.
func offBy(seconds float64, fraction *float64) string {
	if fraction == nil || math.Abs(*fraction) >= 10 {
		return secondsOff(seconds)
	}
	return percentOff(fraction)
}

func secondsOff(seconds float64) string {
	if seconds > 0 {
		return "+" + units.HumanSeconds(seconds)
	}
	return units.HumanSeconds(seconds)
}

func percentOff(fraction *float64) string {
	switch {
	case fraction == nil:
		return "-"
	case math.Abs(*fraction) < 0.0005:
		return "0.0%"
	}
	return fmt.Sprintf("%+.1f%%", *fraction*100)
}

// A pairedFigure is one time on both sides. A nil one never came.
type pairedFigure struct {
	label, key                    string
	recorded, predicted, fraction *float64
}

func pairedFigures(recorded, predicted *metrics.Group, e replay.GroupError) []pairedFigure {
	r, p := &recorded.Wait, &predicted.Wait
	return []pairedFigure{
		{"Drain", "drain_s", recorded.Drain, predicted.Drain, e.Drain},
		{"Mean wait", "wait_mean_s", &r.Mean, &p.Mean, e.Wait.Mean},
		{"Wait p50", "wait_p50_s", &r.P50, &p.P50, e.Wait.P50},
		{"Wait p95", "wait_p95_s", &r.P95, &p.P95, e.Wait.P95},
		{"Wait p99", "wait_p99_s", &r.P99, &p.P99, e.Wait.P99},
		{"Longest wait", "wait_max_s", &r.Max, &p.Max, e.Wait.Max},
	}
}

func overallFigures(c *replay.Comparison) []pairedFigure {
	whole := func(s *metrics.Summary) *metrics.Group { return &metrics.Group{Drain: s.Drain, Wait: s.Wait} }
	return pairedFigures(whole(c.Recorded), whole(c.Predicted), c.Error.GroupError)
}

func replayTable(c *replay.Comparison, truth string) *document.Table {
	t := &document.Table{Header: []string{"", truth, "predicted", "error", ""}, Align: "lr"}
	for _, f := range overallFigures(c) {
		if f.recorded == nil || f.predicted == nil {
			t.AddRow(f.label, timeOrNever(f.recorded), timeOrNever(f.predicted), "-", "-")
			continue
		}
		t.AddRow(f.label, timeOrNever(f.recorded), timeOrNever(f.predicted), secondsOff(*f.predicted-*f.recorded), percentOff(f.fraction))
	}
	t.AddRow("Most jobs at once", words.Count(float64(c.PeakRunning.Recorded)), words.Count(float64(c.PeakRunning.Predicted)), "", "")
	if c.Recorded.Preemptions+c.Predicted.Preemptions > 0 {
		t.AddRow("Evictions", words.Count(c.Recorded.Preemptions), words.Count(c.Predicted.Preemptions), "", "")
	}
	return t
}

func perJobSentence(c *replay.Comparison) string {
	e := c.Error.PerJob
	text := fmt.Sprintf("Job by job, half of the waits are within %s, 95%% within %s and all within %s.",
		units.HumanSeconds(e.P50), units.HumanSeconds(e.P95), units.HumanSeconds(e.Max))
	if e.Max == 0 {
		text = "Every job's wait is predicted exactly."
	}
	if c.Error.Outcomes > 0 {
		text += " The outcome differs for " + words.Counted(float64(c.Error.Outcomes), "job") + "."
	}
	return text
}

func fitSection(c *replay.Comparison) document.Section {
	s := document.Section{Heading: "Fitted on the first " + words.Counted(float64(c.Fit.Jobs), "job")}
	if len(c.Fit.Set) == 0 {
		s.Paragraphs = []string{"No overhead that was left open explains them clearly better than its default."}
		return s
	}
	before := c.Fit.Unfitted
	text := "Without these, the second half's mean wait is off by " + offBy(before.WaitSeconds.Mean, before.Wait.Mean)
	if before.DrainSeconds != nil {
		text += " and its drain by " + offBy(*before.DrainSeconds, before.Drain)
	}
	s.Paragraphs, s.Table = []string{text + "."}, &document.Table{}
	for _, path := range metrics.Labels(c.Fit.Set) {
		s.Table.AddRow(path, c.Fit.Set[path])
	}
	return s
}

func replayGapTable(c *replay.Comparison, truth string) *document.Table {
	r, p := c.Recorded.Gap, c.Predicted.Gap
	t := &document.Table{Header: []string{"", truth, "predicted"}, Align: "lr"}
	t.AddRow("Whole gap", units.HumanSeconds(r.P50), units.HumanSeconds(p.P50))
	for _, part := range []struct {
		key, label          string
		recorded, predicted float64
	}{
		{"handoff", "Hand-off", r.Handoff, p.Handoff}, {"admission", "Admission", r.Admission, p.Admission},
		{"container", "Container start", r.Container, p.Container}, {"process", "Process start", r.Process, p.Process},
	} {
		if slices.Contains(c.Gaps, part.key) {
			t.AddRow(part.label, units.HumanSeconds(part.recorded), units.HumanSeconds(part.predicted))
		} else if part.predicted > 0 {
			t.AddRow(part.label, "not "+truth, units.HumanSeconds(part.predicted))
		}
	}
	return t
}

func queueErrorSection(c *replay.Comparison, truth string) document.Section {
	errs := c.Error.ByQueue
	queues, heading := metrics.Labels(errs), "Waits by queue"
	if len(queues) > maxGroupRows {
		slices.SortStableFunc(queues, func(a, b string) int { return cmp.Compare(errs[b].PerJob.Mean, errs[a].PerJob.Mean) })
		heading += fmt.Sprintf(": the %d of %d that are missed by most", maxGroupRows, len(queues))
		queues = queues[:maxGroupRows]
	}
	t := &document.Table{Header: []string{"queue", "jobs", truth + " mean", "predicted", "error", truth + " p95", "predicted", "error"}, Align: "lr"}
	for _, queue := range queues {
		r, p, e := c.Recorded.ByQueue[queue], c.Predicted.ByQueue[queue], errs[queue]
		t.AddRow(queue, words.Count(r.Jobs.Total),
			units.HumanSeconds(r.Wait.Mean), units.HumanSeconds(p.Wait.Mean), secondsOff(e.WaitSeconds.Mean),
			units.HumanSeconds(r.Wait.P95), units.HumanSeconds(p.Wait.P95), secondsOff(e.WaitSeconds.P95))
	}
	return document.Section{Heading: heading, Table: t}
}

func missTable(misses []replay.Miss, truth string) *document.Table {
	t := &document.Table{Header: []string{"job", "queue", "GPUs", truth, "predicted", "error"}, Align: "llr"}
	for _, m := range misses {
		predicted := units.HumanSeconds(m.Predicted)
		if m.Outcome != "" {
			predicted += " (" + m.Outcome + ")"
		}
		t.AddRow(m.ID, m.Queue, units.HumanNumber(m.GPUs), units.HumanSeconds(m.Recorded), predicted, secondsOff(m.Error))
	}
	return t
}

// The names of a replay's charts.
const (
	pairedTimelineName = "paired-timeline"
	waitScatterName    = "wait-scatter"
	waitCurvesName     = "wait-curves"
)

const (
	maxPairedRows, maxScatterDots = 30, 2000
	curvePoints, queueSlices      = 400, 300
)

// ReplayFiles lists the files that a replay's report has.
func ReplayFiles() []string { return render.Files(pairedTimelineName, waitScatterName, waitCurvesName) }

// ReplayReport puts charts of both sides under the answer of [Replay].
func ReplayReport(c *replay.Comparison) *render.Report { return replayReport(c, recorded) }

func replayReport(c *replay.Comparison, truth string) *render.Report {
	return &render.Report{Document: replayDocument(c, truth), Charts: replayCharts(c, truth), Scenario: c.Outcome.Scenario, Warnings: c.Outcome.Warnings}
}

func replayCharts(c *replay.Comparison, truth string) []*chart.Chart {
	charts := []*chart.Chart{pairedTimeline(c, truth), waitScatter(c.Jobs, truth), waitCurves(c.Jobs, truth), pairedQueueLength(c, truth)}
	charts = slices.DeleteFunc(charts, func(c *chart.Chart) bool { return c == nil })
	for _, each := range charts {
		if n := c.Predicted.Replications; n > 1 {
			each.Note += fmt.Sprintf(" The prediction is the first of %d replications.", n)
		}
	}
	return charts
}

// A replaySide is the recorded or the predicted half of each pair.
type replaySide struct {
	key chart.Key
	of  func(*replay.Pair) replay.Life
}

func replaySides(truth string) []replaySide {
	return []replaySide{
		{chart.Key{Name: truth, Color: chart.Tint(chart.Muted, 0.4)}, func(p *replay.Pair) replay.Life { return p.Recorded }},
		{chart.Key{Name: "predicted", Color: chart.SeriesColor(0)}, func(p *replay.Pair) replay.Life { return p.Predicted }},
	}
}

func replayClock(c *replay.Comparison) runClock {
	from, to := c.Jobs[0].Job.Submit, sim.Time(0)
	for i := range c.Jobs {
		p := &c.Jobs[i]
		to = max(to, p.Recorded.End, min(p.Predicted.End, c.Outcome.First.End))
	}
	return runClock{origin: c.Outcome.Scenario.Origin}.within(newPeriod(from, to))
}

// pairedTimeline returns nil if there are too many jobs to give each its rows.
func pairedTimeline(c *replay.Comparison, truth string) *chart.Chart {
	if len(c.Jobs) > maxPairedRows {
		return nil
	}
	clock, sides := replayClock(c), replaySides(truth)
	pairs := slices.Clone(c.Jobs)
	slices.SortStableFunc(pairs, func(a, b replay.Pair) int { return cmp.Compare(a.Recorded.Start, b.Recorded.Start) })
	panel := &chart.Rows{X: clock.axis(), RowHeight: 14}
	for _, p := range pairs {
		for i, side := range sides {
			life, row := side.of(&p), chart.Row{Label: p.Job.ID}
			if i > 0 {
				row = chart.Row{Note: secondsOff((p.Predicted.Wait - p.Recorded.Wait).Seconds())}
			}
			row.Bars = []chart.Bar{{From: clock.at(p.Job.Submit), To: clock.at(p.Job.Submit + life.Wait), Color: chart.Tint(side.key.Color, 0.8)}}
			if life.Start != units.Never {
				row.Bars = append(row.Bars, chart.Bar{From: clock.at(life.Start), To: clock.at(min(life.End, clock.to)), Color: side.key.Color})
			}
			panel.Rows = append(panel.Rows, row)
		}
	}
	return &chart.Chart{
		Name: pairedTimelineName, Title: "Each job, " + truth + " and predicted", Note: "Pale is waiting and solid is running. On the right is the error of the start.",
		Legend: []chart.Key{sides[0].key, sides[1].key}, Panels: []chart.Panel{panel},
	}
}

// pairedQueueLength stands in for the timeline of many jobs, and else returns nil.
func pairedQueueLength(c *replay.Comparison, truth string) *chart.Chart {
	if len(c.Jobs) <= maxPairedRows {
		return nil
	}
	clock := replayClock(c)
	width := float64(clock.length()) / queueSlices
	panel := &chart.XY{X: clock.axis(), Y: chart.Axis{Title: "jobs waiting"}}
	for _, side := range replaySides(truth) {
		// Each wait adds steps that are shared between the slice it falls in and the next.
		steps := make([]float64, queueSlices+2)
		step := func(at sim.Time, by float64) {
			slice, within := math.Modf(min(float64(at-clock.from)/width, queueSlices))
			steps[int(slice)] += by * (1 - within)
			steps[int(slice)+1] += by * within
		}
		for i := range c.Jobs {
			step(c.Jobs[i].Job.Submit, 1)
			step(c.Jobs[i].Job.Submit+side.of(&c.Jobs[i]).Wait, -1)
		}
		series, waiting := chart.Series{Name: side.key.Name, Color: side.key.Color, Style: chart.Steps}, 0.0
		for slice, by := range steps[:queueSlices+1] {
			waiting += by
			series.X, series.Y = append(series.X, clock.at(clock.from+sim.Time(float64(slice)*width))), append(series.Y, max(0, waiting))
		}
		panel.Series = append(panel.Series, series)
	}
	return &chart.Chart{
		Name: pairedTimelineName, Title: "The queue, " + truth + " and predicted",
		Note: "Each step is the mean over " + sim.Time(width).Human() + ".", Panels: []chart.Panel{panel},
	}
}

// waitAxis covers the waits of both sides: by a logarithm, if they span too much.
func waitAxis(pairs []replay.Pair, title string) chart.Axis {
	longest := units.Second
	for i := range pairs {
		longest = max(longest, pairs[i].Recorded.Wait, pairs[i].Predicted.Wait)
	}
	axis := chart.Axis{Title: title, Unit: chart.Seconds, Max: longest.Seconds() * 1.04}
	if longest > units.Hour && len(pairs) > maxPairedRows {
		axis.Log, axis.Min, axis.Max = true, 1, longest.Seconds()*1.3
	}
	return axis
}

func waitScatter(pairs []replay.Pair, truth string) *chart.Chart {
	x, y := waitAxis(pairs, truth+" wait"), waitAxis(pairs, "predicted wait")
	c := &chart.Chart{Name: waitScatterName, Title: "Predicted against " + truth + " waits", Note: "Each dot is a job. One above the line is predicted to wait too long."}
	dots := chart.Series{Color: chart.SeriesColor(0), Style: chart.Dots}
	stride := (len(pairs) + maxScatterDots - 1) / maxScatterDots
	for i := 0; i < len(pairs); i += stride {
		dots.X, dots.Y = append(dots.X, max(x.Min, pairs[i].Recorded.Wait.Seconds())), append(dots.Y, max(y.Min, pairs[i].Predicted.Wait.Seconds()))
	}
	if stride > 1 {
		c.Note += fmt.Sprintf(" One job in %d is drawn.", stride)
	}
	if x.Log {
		c.Note += " Waits under a second are drawn at the edge."
	}
	exact := chart.Series{Name: "exact", Color: chart.Muted, Style: chart.Dashed, X: []float64{x.Min, x.Max}, Y: []float64{y.Min, y.Max}}
	c.Panels = []chart.Panel{&chart.XY{X: x, Y: y, Series: []chart.Series{exact, dots}, Height: 380}}
	return c
}

func waitCurves(pairs []replay.Pair, truth string) *chart.Chart {
	panel := &chart.XY{X: waitAxis(pairs, "wait"), Y: chart.Axis{Title: "share of jobs that waited at most so long", Unit: chart.Percent, Max: 1}}
	waits := make([]sim.Time, len(pairs))
	for _, side := range replaySides(truth) {
		for i := range pairs {
			waits[i] = side.of(&pairs[i]).Wait
		}
		slices.Sort(waits)
		series := chart.Series{Name: side.key.Name, Color: side.key.Color, Style: chart.Steps, X: []float64{panel.X.Min}, Y: []float64{0}}
		points := min(len(waits), curvePoints)
		for k := 1; k <= points; k++ {
			rank := k * len(waits) / points
			series.X, series.Y = append(series.X, max(panel.X.Min, waits[rank-1].Seconds())), append(series.Y, float64(rank)/float64(len(waits)))
		}
		series.X, series.Y = append(series.X, panel.X.Max), append(series.Y, 1)
		panel.Series = append(panel.Series, series)
	}
	return &chart.Chart{
		Name: waitCurvesName, Title: "Wait distributions, " + truth + " and predicted",
		Note: "Where the curves meet, the model has the waits right as a whole, even if single jobs swap places.", Panels: []chart.Panel{panel},
	}
}
