package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Replay returns the answer to "how well does the model reproduce what happened?".
func Replay(c *replay.Comparison) *document.Document { return replayDocument(c, recorded) }

// The words for the real side of a comparison. Functions take one as their truth.
const recorded, measured = "recorded", "measured"

func replayDocument(c *replay.Comparison, truth string) *document.Document {
	d := &document.Document{}
	opening := document.Section{Kind: document.Answer, Heading: replayHeadline(c, truth)}
	if c.Trust != nil {
		opening.Paragraphs = c.Trust.Reasons
	}
	d.Add(opening)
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

// addReplayFacts gives the model's GPUs and cost, and how many teams pass on each side.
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

// offBy gives an error as a percentage, or in seconds if the true figure is next to nothing.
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
