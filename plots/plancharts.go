package plots

import (
	"math"

	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
)

// PlanFiles lists the files that a [PlanReport] may write.
func PlanFiles() []string { return reportFiles("plan-search", "plan-cost") }

// PlanReport returns the report around the document of [Plan].
func PlanReport(r *plan.Result, d *Document) *Report {
	report := &Report{document: d, lead: 2, scenario: r.Scenario, warnings: r.Warnings, charts: []*chart.Chart{searchChart(r)}}
	if runs := probeRuns(r.Runs); costVaries(runs) {
		m, rules := meanWaitMeasure, []chart.Rule(nil)
		if metric := r.Runs[0].Goals[0].Goal.Metric; metric.IsTime() {
			m = measure{metric, metric.String()}
			if bound := r.Runs[0].Goals[0].Goal.Bound; bound > 0 {
				rules = []chart.Rule{{Name: "goal", At: bound}}
			}
		}
		report.charts = append(report.charts, costChart("plan-cost", runs, m, rules...))
	}
	return report
}

// searchChart has a panel for each goal, with the settings tried along the bisected axis.
func searchChart(r *plan.Result) *chart.Chart {
	line := r.Line()
	runs := probeRuns(line)
	x, at := settingAxis(r.Grid[r.Along].Path, settingValues(runs, r.Along))
	c := &chart.Chart{Name: "plan-search", Title: "Settings tried"}
	if line[0].Summary.Replications > 1 {
		c.Note = "Each point is the bad end of a 95% interval."
	}
	for g, check := range line[0].Goals {
		m := measure{check.Goal.Metric, check.Goal.String()}
		panel := &chart.XY{X: x, Y: m.axis(runs), YRules: []chart.Rule{{Name: "goal", At: check.Goal.Bound}}}
		if check.Goal.Bound <= 0 {
			panel.Y = chart.Axis{Title: m.title, Unit: m.unit()}
		}
		met := chart.Series{Name: "meets every goal", Color: chart.Better, Style: chart.Dots}
		missed := chart.Series{Name: "misses", Color: chart.Worse, Style: chart.Crosses}
		best := chart.Series{Color: chart.Ink, Style: chart.Dots}
		if r.Best != nil {
			best.Name = "best: " + r.Best.Name
		}
		for i, p := range line {
			series, y := &missed, math.NaN()
			if p == r.Best {
				series = &best
			} else if p.Met {
				series = &met
			}
			if v := p.Goals[g].Value; v != nil {
				y = *v
			}
			series.X, series.Y = append(series.X, at[i]), append(series.Y, y)
		}
		panel.Series = []chart.Series{missed, met, best}
		c.Panels = append(c.Panels, panel)
	}
	return c
}
