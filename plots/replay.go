package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Replay returns the answer to "how well does the model reproduce what happened?".
func Replay(c *replay.Comparison) *Document { return replayDocument(c, recorded) }

// The words for the real side of a comparison, which functions take as truth.
const recorded, measured = "recorded", "measured"

func replayDocument(c *replay.Comparison, truth string) *Document {
	d := &Document{}
	d.add(section{heading: replayHeadline(c, truth), table: replayTable(c, truth)})
	d.add(section{paragraphs: []string{perJobSentence(c)}})
	if c.Fit != nil {
		d.add(fitSection(c))
	}
	if c.Recorded.Gap.P50+c.Predicted.Gap.P50 > 0 {
		d.add(section{heading: "Median gap from one job's end to the start of a waiting one", table: replayGapTable(c, truth)})
	}
	if len(c.Error.ByQueue) > 1 {
		d.add(queueErrorSection(c, truth))
	}
	if len(c.Error.Misses) > 0 {
		d.add(section{heading: "Waits missed by most", table: missTable(c.Error.Misses[:min(5, len(c.Error.Misses))], truth)})
	}
	if len(c.Notes) > 0 {
		d.add(section{heading: "Notes", bullets: c.Notes})
	}
	return d
}

func replayHeadline(c *replay.Comparison, truth string) string {
	jobs := counted(c.Recorded.Jobs.Total, truth+" job")
	if c.Fit != nil {
		jobs = "the second half, " + jobs
	}
	if c.Predicted.Drain == nil {
		return fmt.Sprintf("%s: %s, of which the model leaves %s unfinished", c.Recorded.Name, jobs, count(c.Predicted.Jobs.Pending+c.Predicted.Jobs.Running))
	}
	return fmt.Sprintf("%s: %s; the drain is off by %s, the mean wait by %s", c.Recorded.Name, jobs,
		offBy(*c.Error.DrainSeconds, c.Error.Drain), offBy(c.Error.WaitSeconds.Mean, c.Error.Wait.Mean))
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

func replayTable(c *replay.Comparison, truth string) *table {
	t := &table{header: []string{"", truth, "predicted", "error", ""}, align: "lr"}
	for _, f := range overallFigures(c) {
		if f.recorded == nil || f.predicted == nil {
			t.addRow(f.label, timeOrNever(f.recorded), timeOrNever(f.predicted), "-", "-")
			continue
		}
		t.addRow(f.label, timeOrNever(f.recorded), timeOrNever(f.predicted), secondsOff(*f.predicted-*f.recorded), percentOff(f.fraction))
	}
	t.addRow("Most jobs at once", count(float64(c.PeakRunning.Recorded)), count(float64(c.PeakRunning.Predicted)), "", "")
	if c.Recorded.Preemptions+c.Predicted.Preemptions > 0 {
		t.addRow("Evictions", count(c.Recorded.Preemptions), count(c.Predicted.Preemptions), "", "")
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
		text += " The outcome differs for " + counted(float64(c.Error.Outcomes), "job") + "."
	}
	return text
}

func fitSection(c *replay.Comparison) section {
	s := section{heading: "Fitted on the first " + counted(float64(c.Fit.Jobs), "job")}
	if len(c.Fit.Set) == 0 {
		s.paragraphs = []string{"No overhead that was left open explains them clearly better than its default."}
		return s
	}
	before := c.Fit.Unfitted
	text := "Without these, the second half's mean wait is off by " + offBy(before.WaitSeconds.Mean, before.Wait.Mean)
	if before.DrainSeconds != nil {
		text += " and its drain by " + offBy(*before.DrainSeconds, before.Drain)
	}
	s.paragraphs, s.table = []string{text + "."}, &table{}
	for _, path := range metrics.Labels(c.Fit.Set) {
		s.table.addRow(path, c.Fit.Set[path])
	}
	return s
}

func replayGapTable(c *replay.Comparison, truth string) *table {
	r, p := c.Recorded.Gap, c.Predicted.Gap
	t := &table{header: []string{"", truth, "predicted"}, align: "lr"}
	t.addRow("Whole gap", units.HumanSeconds(r.P50), units.HumanSeconds(p.P50))
	for _, part := range []struct {
		key, label          string
		recorded, predicted float64
	}{
		{"handoff", "Hand-off", r.Handoff, p.Handoff}, {"admission", "Admission", r.Admission, p.Admission},
		{"container", "Container start", r.Container, p.Container}, {"process", "Process start", r.Process, p.Process},
	} {
		if slices.Contains(c.Gaps, part.key) {
			t.addRow(part.label, units.HumanSeconds(part.recorded), units.HumanSeconds(part.predicted))
		} else if part.predicted > 0 {
			t.addRow(part.label, "not "+truth, units.HumanSeconds(part.predicted))
		}
	}
	return t
}

func queueErrorSection(c *replay.Comparison, truth string) section {
	errs := c.Error.ByQueue
	queues, heading := metrics.Labels(errs), "Waits by queue"
	if len(queues) > maxGroupRows {
		slices.SortStableFunc(queues, func(a, b string) int { return cmp.Compare(errs[b].PerJob.Mean, errs[a].PerJob.Mean) })
		heading += fmt.Sprintf(": the %d of %d that are missed by most", maxGroupRows, len(queues))
		queues = queues[:maxGroupRows]
	}
	t := &table{header: []string{"queue", "jobs", truth + " mean", "predicted", "error", truth + " p95", "predicted", "error"}, align: "lr"}
	for _, queue := range queues {
		r, p, e := c.Recorded.ByQueue[queue], c.Predicted.ByQueue[queue], errs[queue]
		t.addRow(queue, count(r.Jobs.Total),
			units.HumanSeconds(r.Wait.Mean), units.HumanSeconds(p.Wait.Mean), secondsOff(e.WaitSeconds.Mean),
			units.HumanSeconds(r.Wait.P95), units.HumanSeconds(p.Wait.P95), secondsOff(e.WaitSeconds.P95))
	}
	return section{heading: heading, table: t}
}

func missTable(misses []replay.Miss, truth string) *table {
	t := &table{header: []string{"job", "queue", "GPUs", truth, "predicted", "error"}, align: "llr"}
	for _, m := range misses {
		predicted := units.HumanSeconds(m.Predicted)
		if m.Outcome != "" {
			predicted += " (" + m.Outcome + ")"
		}
		t.addRow(m.ID, m.Queue, units.HumanNumber(m.GPUs), units.HumanSeconds(m.Recorded), predicted, secondsOff(m.Error))
	}
	return t
}
