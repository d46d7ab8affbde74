package views

import (
	"math"

	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
)

// PlanFiles lists the files that a [PlanReport] may write.
func PlanFiles() []string { return render.Files("plan-search", "plan-cost", "plan-growth") }

// PlanReport returns the report around the document of [Plan].
func PlanReport(r *plan.Result, d *document.Document) *render.Report {
	report := &render.Report{Document: d, Scenario: r.Scenario, Warnings: r.Warnings}
	switch {
	case r.Growth != nil:
		report.Charts = []*chart.Chart{growthChart(r.Growth)}
		return report
	case r.Search.Method == plan.Descent:
		if len(r.Runs) > 1 {
			report.Charts = []*chart.Chart{descentChart(r)}
		}
		return report
	}
	report.Charts = []*chart.Chart{searchChart(r)}
	if runs := probeRuns(r.Runs); costVaries(runs) {
		m, rules := meanWaitMeasure, []chart.Rule(nil)
		if goals := r.Runs[0].Goals; len(goals) > 0 && goals[0].Goal.Metric.IsTime() {
			m = measure{goals[0].Goal.Metric, goals[0].Goal.Metric.String()}
			if bound := goals[0].Goal.Bound; bound > 0 {
				rules = []chart.Rule{{Name: "goal", At: bound}}
			}
		}
		report.Charts = append(report.Charts, costChart("plan-cost", runs, m, rules...))
	}
	return report
}

// descentChart follows the best setting so far.
func descentChart(r *plan.Result) *chart.Chart {
	m, at := objectiveOf(r), make([]float64, len(r.Runs))
	for i := range at {
		at[i] = float64(i + 1)
	}
	y := m.axis(probeRuns(r.Runs))
	y.Log = m.IsTime() && y.Log
	panel := &chart.XY{X: chart.Axis{Title: "improvements, in the order found", Unit: chart.Count}, Y: y}
	panel.Series = probeSeries(r, r.Runs, at, func(p *plan.Probe) float64 { return m.valueOrNaN(p.Run) })
	return &chart.Chart{
		Name: "plan-search", Title: "How the search closed in", Panels: []chart.Panel{panel},
		Note: "Each point was the best so far, of " + words.Counted(float64(r.Search.Tried), "setting") + " tried.",
	}
}

// searchChart has the settings tried along the bisected axis, in a panel for each of the first goals.
func searchChart(r *plan.Result) *chart.Chart {
	line := r.Line()
	runs := probeRuns(line)
	x, at := settingAxis(r.Grid[r.Along].Path, settingValues(runs, r.Along))
	c := &chart.Chart{Name: "plan-search", Title: "Settings tried"}
	if line[0].Summary.Replications > 1 && len(line[0].Goals) > 0 {
		c.Note = "For a goal, each point is the bad end of a 95% interval."
	}
	if m := objectiveOf(r); r.Minimize != "" {
		y := m.axis(runs)
		y.Tight = true
		c.Panels = append(c.Panels, &chart.XY{X: x, Y: y, Series: probeSeries(r, line, at, func(p *plan.Probe) float64 { return m.valueOrNaN(p.Run) })})
	}
	for g, check := range line[0].Goals[:min(len(line[0].Goals), maxGoalsShown)] {
		m := measure{check.Goal.Metric, check.Goal.String()}
		panel := &chart.XY{X: x, Y: m.axis(runs), YRules: []chart.Rule{{Name: "goal", At: check.Goal.Bound}}}
		if check.Goal.Bound <= 0 {
			panel.Y = chart.Axis{Title: m.title, Unit: m.unit()}
		}
		panel.Series = probeSeries(r, line, at, func(p *plan.Probe) float64 { return orNaN(p.Goals[g].Value) })
		c.Panels = append(c.Panels, panel)
	}
	return c
}

func orNaN(v *float64) float64 {
	if v == nil {
		return math.NaN()
	}
	return *v
}

// probeSeries sorts points into those that miss, those that meet the goals, and the best.
func probeSeries(r *plan.Result, probes []*plan.Probe, x []float64, y func(*plan.Probe) float64) []chart.Series {
	met := chart.Series{Name: "meets every goal", Color: chart.Better, Style: chart.Dots}
	missed := chart.Series{Color: chart.Worse, Style: chart.Crosses}
	best := chart.Series{Color: chart.Ink, Style: chart.Dots}
	if len(r.Goals) == 0 {
		met.Name = "tried"
	}
	for i, p := range probes {
		series := &met
		switch {
		case p == r.Best && len(p.Set) > maxNamedSettings:
			series, best.Name = &best, "best"
		case p == r.Best:
			series, best.Name = &best, "best: "+p.Name
		case !p.Met:
			series, missed.Name = &missed, "misses"
		}
		series.X, series.Y = append(series.X, x[i]), append(series.Y, y(p))
	}
	return []chart.Series{missed, met, best}
}
