package views

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
)

func growthHeadline(r *plan.Result, goals string) string {
	g := r.Growth
	last, text := len(g.Months)-1, fmt.Sprintf("at %.4g%% more demand a month, today's cluster ", 100*g.Rate)
	if g.BreaksIn == nil {
		return text + fmt.Sprintf("still meets %s in month %d", goals, last)
	}
	if *g.BreaksIn == 0 {
		text += "already fails " + goals
	} else {
		text += fmt.Sprintf("fails %s in month %d", goals, *g.BreaksIn)
	}
	switch {
	case r.Best == nil:
		return text + fmt.Sprintf(", and nothing in the range meets month %d", last)
	case r.Best.Summary.GPUs != nil:
		return text + fmt.Sprintf("; month %d needs %s", last, words.Counted(*r.Best.Summary.GPUs, "GPU"))
	}
	return text + fmt.Sprintf("; month %d needs %s", last, probeName(r.Best))
}

// servedMonths leaves out a last month for which nothing was found.
func servedMonths(g *plan.Growth) (months []plan.Month, runs []compare.Run) {
	months = slices.DeleteFunc(slices.Clone(g.Months), func(m plan.Month) bool { return m.Best == nil })
	return months, words.Each(months, func(m plan.Month) compare.Run { return m.Best.Run })
}

// tightest returns the goal that breaks first.
func tightest(g *plan.Growth) metrics.Goal {
	if g.BreaksIn == nil {
		return g.Months[0].Unchanged[0].Goal
	}
	checks := g.Months[*g.BreaksIn].Unchanged
	return checks[max(0, slices.IndexFunc(checks, func(c compare.Check) bool { return !c.Met }))].Goal
}

// checkOf finds a goal in one month. It is missing if its group has no jobs in that month.
func checkOf(goal metrics.Goal, checks []compare.Check) compare.Check {
	if i := slices.IndexFunc(checks, func(c compare.Check) bool { return c.Goal == goal }); i >= 0 {
		return checks[i]
	}
	return compare.Check{Goal: goal, Value: new(0.0), Met: true}
}

func addGrowth(d *document.Document, r *plan.Result) {
	months, runs := servedMonths(r.Growth)
	if len(months) == 0 {
		return
	}
	measures, goal := occurring(runs, "gpus", "cost_per_month"), tightest(r.Growth)
	t := &document.Table{
		Header: slices.Concat([]string{"month", "demand"}, words.Each(measures, measure.heading), []string{goal.Metric.String(), "raise to"}),
		Align:  "rrr" + "rr"[:len(measures)] + "l",
	}
	for _, m := range months {
		row := append([]string{fmt.Sprint(m.Month), fmt.Sprintf("%.2fx", m.Demand)}, cellsOf(measures, m.Best.Summary)...)
		t.AddRow(append(row, checkValue(checkOf(goal, m.Best.Goals)), m.Buy.String())...)
	}
	d.Add(document.Section{
		Kind: document.Answer, Heading: "What to buy, and when", Table: t,
		Paragraphs: []string{"Month 0 is today."},
	})
}

func growthChart(g *plan.Growth) *chart.Chart {
	months, runs := servedMonths(g)
	x := chart.Axis{Title: "month", Unit: chart.Count, Max: float64(max(1, len(g.Months)-1))}
	c := &chart.Chart{Name: "plan-growth", Title: "What growth needs"}
	var breaks []chart.Rule
	if g.BreaksIn != nil {
		breaks = []chart.Rule{{Name: "today's cluster fails", At: float64(*g.BreaksIn)}}
	}
	at := words.Each(months, func(m plan.Month) float64 { return float64(m.Month) })
	for _, m := range occurring(runs, "gpus", "cost_per_month") {
		series := chart.Series{Name: "with the purchases", Color: chart.SeriesColor(0), Style: chart.Line, X: at, Y: words.Each(runs, m.valueOrNaN)}
		c.Panels = append(c.Panels, &chart.XY{X: x, Y: m.axis(runs), XRules: breaks, Series: []chart.Series{series}, Height: 160})
	}
	goal := tightest(g)
	unchanged := chart.Series{Name: "today's cluster", Color: chart.Worse, Style: chart.Line}
	for _, m := range g.Months {
		if m.Unchanged != nil {
			unchanged.X, unchanged.Y = append(unchanged.X, float64(m.Month)), append(unchanged.Y, orNaN(checkOf(goal, m.Unchanged).Value))
		}
	}
	bought := chart.Series{
		Name: "with the purchases", Color: chart.SeriesColor(0), Style: chart.Line,
		X: at, Y: words.Each(months, func(m plan.Month) float64 { return orNaN(checkOf(goal, m.Best.Goals).Value) }),
	}
	c.Panels = append(c.Panels, &chart.XY{
		X: x, Y: chart.Axis{Title: goal.String(), Unit: measure{Metric: goal.Metric}.unit()}, Height: 160,
		XRules: breaks, YRules: []chart.Rule{{Name: "goal", At: goal.Bound}}, Series: []chart.Series{unchanged, bought},
	})
	return c
}
