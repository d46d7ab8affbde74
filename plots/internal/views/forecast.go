package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/forecast"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// The most rows of a forecast's tables. JSON and CSV have every job.
const maxWaitingRows, maxRunningRows = 30, 8

// Forecast returns the answer to "when does each pending job start?".
func Forecast(r *forecast.Result, verdicts []metrics.Verdict) *document.Document {
	f, d := &r.Forecast, &document.Document{}
	added, running := jobsIn(f, forecast.Added), jobsIn(f, forecast.Running)
	waiting := jobsIn(f, forecast.Pending, forecast.Held)
	overview := forecastOverview(r, len(running), len(waiting))
	if r.Trust != nil {
		overview.AddRow("Trust", trustWords(r.Summary))
	}
	d.Add(document.Section{Heading: forecastHeadline(r), Table: overview})
	if len(added) > 0 {
		d.Add(document.Section{Heading: "If added now", Table: waitingTable(r, added)})
	}
	if len(waiting) > 0 {
		shown := waiting[:min(len(waiting), maxWaitingRows)]
		d.Add(document.Section{Heading: "Pending" + firstOf(len(shown), len(waiting), "start"), Table: waitingTable(r, shown)})
	}
	if len(running) > 0 {
		shown := running[:min(len(running), maxRunningRows)]
		d.Add(document.Section{Heading: "Running" + firstOf(len(shown), len(running), "end"), Table: runningTable(r, shown)})
	}
	addFindings(d, "Findings", r.Summary)
	addVerdicts(d, verdicts)
	d.Warn(f.Notes...)
	return d
}

func jobsIn(f *forecast.Forecast, states ...forecast.State) []forecast.Job {
	return slices.DeleteFunc(slices.Clone(f.Jobs), func(j forecast.Job) bool { return !slices.Contains(states, j.State) })
}

func firstOf(shown, all int, verb string) string {
	if shown == all {
		return ""
	}
	return fmt.Sprintf(": the first %d of %s to %s (--format csv has all)", shown, words.Count(float64(all)), verb)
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
		text += ", but for " + words.Counted(float64(left), "job")
	}
	return text
}

func spreadOf(r forecast.Range) string {
	if low, high := timeOrNever(r.Low), timeOrNever(r.High); low != high {
		return low + " to " + high
	}
	return ""
}

func forecastOverview(r *forecast.Result, running, waiting int) *document.Table {
	const layout = "2006-01-02 15:04:05 MST"
	f, t := &r.Forecast, &document.Table{}
	now := "second " + units.HumanNumber(f.NowSeconds)
	if !f.Now.IsZero() {
		now = f.Now.Format(layout) + ", " + now + " of the trace"
	}
	t.AddRow("Snapshot", now)
	t.AddRow("Jobs", words.Count(float64(running))+" running, "+words.Count(float64(waiting))+" pending")
	if r.GPUs != nil {
		t.AddRow("GPUs", words.Count(*r.GPUs))
	}
	if !f.Drain.At.IsZero() && slices.ContainsFunc(f.Jobs, func(j forecast.Job) bool { return j.End.Median != nil }) {
		t.AddRow("Last end", f.Drain.At.Format(layout))
	}
	bases := map[string]float64{}
	for _, j := range f.Jobs {
		bases[string(j.Basis)]++
	}
	delete(bases, "")
	var parts []string
	for _, basis := range metrics.Labels(bases) {
		parts = append(parts, basis+" "+words.Count(bases[basis]))
	}
	t.AddRow("Run times", cmp.Or(strings.Join(parts, ", "), "none"))
	if f.Calibration != nil {
		t.AddRow("Ranges", "80% of like jobs started within theirs, in "+words.Counted(float64(f.Calibration.Forecasts), "past forecast")+" (check with --backtest)")
	} else if r.Replications > 1 {
		t.AddRow("Ranges", fmt.Sprintf("the middle 80%% of %d replications from seed %d", r.Replications, r.Seed))
	}
	return t
}

func hasRanges(r *forecast.Result) bool { return r.Replications > 1 || r.Forecast.Calibration != nil }

// whenHeader and whenCells give a median, its range if it may have one, and its wall clock.
func whenHeader(r *forecast.Result, verb string) []string {
	header := []string{verb + " in"}
	if hasRanges(r) {
		header = append(header, "range")
	}
	if !r.Forecast.Now.IsZero() {
		header = append(header, "at")
	}
	return header
}

func whenCells(r *forecast.Result, when forecast.Range) []string {
	cells := []string{timeOrNever(when.Median)}
	if hasRanges(r) {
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

func whenTable(r *forecast.Result, verb string, last ...string) *document.Table {
	when := whenHeader(r, verb)
	return &document.Table{Header: slices.Concat([]string{"job", "queue", "GPUs"}, when, last), Align: "llr" + strings.Repeat("r", len(when)) + "l"}
}

func waitingTable(r *forecast.Result, jobs []forecast.Job) *document.Table {
	t := whenTable(r, "starts", "waits for")
	calibrated := r.Forecast.Calibration != nil
	if calibrated {
		t.Header, t.Align = append(t.Header, "model alone"), t.Align+"r"
	}
	for _, j := range jobs {
		cause := cmp.Or(j.Cause, "-")
		if j.State == forecast.Held {
			cause = "a hold"
		}
		row := slices.Concat([]string{j.ID, j.Queue, units.HumanNumber(j.GPUs)}, whenCells(r, j.Start), []string{cause})
		if calibrated {
			row = append(row, timeOrNever(cmp.Or(j.ModelStart, &j.Start).Median))
		}
		t.AddRow(row...)
	}
	return t
}

func runningTable(r *forecast.Result, jobs []forecast.Job) *document.Table {
	t := whenTable(r, "ends", "run time")
	for _, j := range jobs {
		t.AddRow(slices.Concat([]string{j.ID, j.Queue, units.HumanNumber(j.GPUs)}, whenCells(r, j.End), []string{string(j.Basis)})...)
	}
	return t
}

// ForecastReport puts a forecast's charts under an answer. Those over time start at
// the snapshot, since the jobs that ended before it are not simulated.
func ForecastReport(answer *document.Document, r *forecast.Result) *render.Report {
	o := r.Outcome
	clock, now := newRunClock(o), units.FromSeconds(r.Forecast.NowSeconds)
	clock.period, clock.zero = newPeriod(now, clock.to), now
	report := loadAndWaitReport(answer, o, clock, nil)
	report.Lead, report.Charts = 2, slices.Insert(report.Charts, 0, forecastChart(r))
	return report
}

// forecastChart shows each job's median start and end.
func forecastChart(r *forecast.Result) *chart.Chart {
	f := &r.Forecast
	running, waiting := jobsIn(f, forecast.Running), jobsIn(f, forecast.Added)
	waiting = append(waiting, jobsIn(f, forecast.Pending, forecast.Held)...)
	shown := slices.Concat(running[:min(len(running), maxRunningRows)], waiting[:min(len(waiting), maxWaitingRows)])
	c := &chart.Chart{Name: timelineName, Title: "When each job starts and ends", Note: "Waits have the colour of their main cause."}
	if hasRanges(r) {
		c.Note += " Bars are medians. A whisker is the middle 80% of a waiting job's starts, or of a running job's ends."
	}
	if len(shown) < len(f.Jobs) {
		c.Note += fmt.Sprintf(" These are the first %d of %s jobs.", len(shown), words.Count(float64(len(f.Jobs))))
	}
	panel := &chart.Rows{X: chart.Axis{Title: "time after the snapshot", Unit: chart.Seconds}, Rows: words.Each(shown, forecastRow)}
	c.Legend, c.Panels = append(causeKeys(panel.Rows), runningKey), []chart.Panel{panel}
	return c
}

func forecastRow(j forecast.Job) chart.Row {
	row, next := chart.Row{Label: j.ID, Note: "starts in " + timeOrNever(j.Start.Median)}, j.Start
	if j.State == forecast.Running {
		row.Note, next = "ends in "+timeOrNever(j.End.Median), j.End
	}
	if next.Median == nil {
		row.Note = "never"
		return row
	}
	start := max(0, *j.Start.Median)
	if cause, waits := causeNamed(j.Cause); waits {
		row.Stack(start, chart.CauseColor(cause))
	}
	if j.End.Median != nil {
		row.Bars = append(row.Bars, chart.Bar{From: start, To: *j.End.Median, Color: chart.Running})
	}
	if next.High != nil && *next.Low < *next.High {
		row.Marks = []chart.Mark{{At: *next.Median, Low: *next.Low, High: *next.High}}
	}
	return row
}
