package plots

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/forecast"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// ForecastReport puts a forecast's charts under an answer. Those over time start at
// the snapshot, since the jobs that ended before it are not simulated.
func ForecastReport(answer *Document, r *forecast.Result) *Report {
	o := r.Outcome
	clock, now := newRunClock(o), units.FromSeconds(r.Forecast.NowSeconds)
	clock.period, clock.zero = newPeriod(now, clock.to), now
	charts := slices.Concat([]*chart.Chart{forecastChart(r)}, loadAndWaitCharts(o, clock, nil))
	return &Report{document: answer, lead: 2, charts: charts, scenario: o.Scenario, warnings: o.Warnings}
}

// forecastChart shows what is ahead of each job, at its median times.
func forecastChart(r *forecast.Result) *chart.Chart {
	f := &r.Forecast
	running, waiting := jobsIn(f, forecast.Running), jobsIn(f, forecast.Added)
	waiting = append(waiting, jobsIn(f, forecast.Pending, forecast.Held)...)
	shown := slices.Concat(running[:min(len(running), maxRunningRows)], waiting[:min(len(waiting), maxWaitingRows)])
	c := &chart.Chart{Name: timelineName, Title: "When each job starts and ends", Note: "Waits have the colour of their main cause."}
	if r.Replications > 1 {
		c.Note += " Bars are medians. A whisker is the middle 80% of a waiting job's starts, or of a running job's ends."
	}
	if len(shown) < len(f.Jobs) {
		c.Note += fmt.Sprintf(" These are the first %d of %s jobs.", len(shown), count(float64(len(f.Jobs))))
	}
	panel := &chart.Rows{X: chart.Axis{Title: "time after the snapshot", Unit: chart.Seconds}}
	for _, j := range shown {
		panel.Rows = append(panel.Rows, forecastRow(j))
	}
	c.Legend, c.Panels = append(causeKeys(panel.Rows), chart.Key{Name: "running", Color: chart.Running}), []chart.Panel{panel}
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
