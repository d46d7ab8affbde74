package plots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/forecast"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// The most rows of a forecast's tables. JSON and CSV have every job.
const maxWaitingRows, maxRunningRows = 30, 8

// Forecast returns the answer to "when does each pending job start?".
func Forecast(r *forecast.Result, verdicts []metrics.Verdict) *Document {
	f, d := &r.Forecast, &Document{}
	added, running := jobsIn(f, forecast.Added), jobsIn(f, forecast.Running)
	waiting := jobsIn(f, forecast.Pending, forecast.Held)
	d.add(section{heading: forecastHeadline(r), table: forecastOverview(r, len(running), len(waiting))})
	if len(added) > 0 {
		d.add(section{heading: "If added now", table: waitingTable(r, added)})
	}
	if len(waiting) > 0 {
		shown := waiting[:min(len(waiting), maxWaitingRows)]
		d.add(section{heading: "Pending" + firstOf(len(shown), len(waiting), "start"), table: waitingTable(r, shown)})
	}
	if len(running) > 0 {
		shown := running[:min(len(running), maxRunningRows)]
		d.add(section{heading: "Running" + firstOf(len(shown), len(running), "end"), table: runningTable(r, shown)})
	}
	d.addFindings("Findings", r.Summary)
	d.addVerdicts(verdicts)
	if len(f.Notes) > 0 {
		d.add(section{heading: "Notes", bullets: f.Notes})
	}
	return d
}

func jobsIn(f *forecast.Forecast, states ...forecast.State) []forecast.Job {
	return slices.DeleteFunc(slices.Clone(f.Jobs), func(j forecast.Job) bool { return !slices.Contains(states, j.State) })
}

func firstOf(shown, all int, verb string) string {
	if shown == all {
		return ""
	}
	return fmt.Sprintf(": the first %d of %s to %s (--format csv has all)", shown, count(float64(all)), verb)
}

func forecastHeadline(r *forecast.Result) string {
	f, left := &r.Forecast, 0
	for _, j := range f.Jobs {
		if j.End.Median == nil {
			left++
		}
	}
	if left == len(f.Jobs) {
		return r.Name + ": the backlog does not drain"
	}
	text := r.Name + ": the backlog drains in " + timeOrNever(f.Drain.Median)
	if spread := spreadOf(f.Drain); spread != "" {
		text += " (" + spread + ")"
	}
	if left > 0 {
		text += ", but for " + counted(float64(left), "job")
	}
	return text
}

func spreadOf(r forecast.Range) string {
	if low, high := timeOrNever(r.Low), timeOrNever(r.High); low != high {
		return low + " to " + high
	}
	return ""
}

func forecastOverview(r *forecast.Result, running, waiting int) *table {
	const layout = "2006-01-02 15:04:05 MST"
	f, t := &r.Forecast, &table{}
	now := "second " + units.HumanNumber(f.NowSeconds)
	if !f.Now.IsZero() {
		now = f.Now.Format(layout) + ", " + now + " of the trace"
	}
	t.addRow("Snapshot", now)
	t.addRow("Jobs", count(float64(running))+" running, "+count(float64(waiting))+" pending")
	if !f.Drain.At.IsZero() && slices.ContainsFunc(f.Jobs, func(j forecast.Job) bool { return j.End.Median != nil }) {
		t.addRow("Last end", f.Drain.At.Format(layout))
	}
	bases := map[string]float64{}
	for _, j := range f.Jobs {
		bases[string(j.Basis)]++
	}
	delete(bases, "")
	var parts []string
	for _, basis := range metrics.Labels(bases) {
		parts = append(parts, basis+" "+count(bases[basis]))
	}
	t.addRow("Run times", cmp.Or(strings.Join(parts, ", "), "none"))
	if r.Replications > 1 {
		t.addRow("Ranges", fmt.Sprintf("the middle 80%% of %d replications from seed %d", r.Replications, r.Seed))
	}
	return t
}

// whenHeader and whenCells give a median, its range if it may have one, and its wall clock.
func whenHeader(r *forecast.Result, verb string) []string {
	header := []string{verb + " in"}
	if r.Replications > 1 {
		header = append(header, "range")
	}
	if !r.Forecast.Now.IsZero() {
		header = append(header, "at")
	}
	return header
}

func whenCells(r *forecast.Result, when forecast.Range) []string {
	cells := []string{timeOrNever(when.Median)}
	if r.Replications > 1 {
		cells = append(cells, spreadOf(when))
	}
	switch now := r.Forecast.Now; {
	case now.IsZero():
	case when.At.IsZero():
		cells = append(cells, "")
	case when.At.Format(time.DateOnly) == now.Format(time.DateOnly):
		cells = append(cells, when.At.Format(time.TimeOnly))
	default:
		cells = append(cells, when.At.Format("2006-01-02 15:04"))
	}
	return cells
}

func whenTable(r *forecast.Result, verb string, last ...string) *table {
	when := whenHeader(r, verb)
	return &table{header: slices.Concat([]string{"job", "queue", "GPUs"}, when, last), align: "llr" + strings.Repeat("r", len(when)) + "l"}
}

func waitingTable(r *forecast.Result, jobs []forecast.Job) *table {
	t := whenTable(r, "starts", "waits for")
	for _, j := range jobs {
		cause := cmp.Or(j.Cause, "-")
		if j.State == forecast.Held {
			cause = "a hold"
		}
		t.addRow(slices.Concat([]string{j.ID, j.Queue, units.HumanNumber(j.GPUs)}, whenCells(r, j.Start), []string{cause})...)
	}
	return t
}

func runningTable(r *forecast.Result, jobs []forecast.Job) *table {
	t := whenTable(r, "ends", "run time")
	for _, j := range jobs {
		t.addRow(slices.Concat([]string{j.ID, j.Queue, units.HumanNumber(j.GPUs)}, whenCells(r, j.End), []string{string(j.Basis)})...)
	}
	return t
}
