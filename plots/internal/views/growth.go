package views

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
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

// tightest returns the place of the goal that breaks first.
func tightest(g *plan.Growth) int {
	if g.BreaksIn == nil {
		return 0
	}
	return max(0, slices.IndexFunc(g.Months[*g.BreaksIn].Unchanged, func(c compare.Check) bool { return !c.Met }))
}

func addGrowth(d *document.Document, r *plan.Result) {
	months, runs := servedMonths(r.Growth)
	if len(months) == 0 {
		return
	}
	measures, goal := occurring(runs, "gpus", "cost_per_month"), tightest(r.Growth)
	t := &document.Table{
		Header: slices.Concat([]string{"month", "demand"}, words.Each(measures, measure.heading), []string{months[0].Best.Goals[goal].Goal.Metric.String(), "raise to"}),
		Align:  "rrr" + "rr"[:len(measures)] + "l",
	}
	for _, m := range months {
		cells := words.Each(measures, func(figure measure) string { return figure.cell(m.Best.Summary) })
		t.AddRow(slices.Concat([]string{fmt.Sprint(m.Month), fmt.Sprintf("%.2fx", m.Demand)}, cells, []string{checkValue(m.Best.Goals[goal]), m.Buy.String()})...)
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
			unchanged.X, unchanged.Y = append(unchanged.X, float64(m.Month)), append(unchanged.Y, orNaN(m.Unchanged[goal].Value))
		}
	}
	bought := chart.Series{
		Name: "with the purchases", Color: chart.SeriesColor(0), Style: chart.Line,
		X: at, Y: words.Each(months, func(m plan.Month) float64 { return orNaN(m.Best.Goals[goal].Value) }),
	}
	held := g.Months[0].Unchanged[goal].Goal
	c.Panels = append(c.Panels, &chart.XY{
		X: x, Y: chart.Axis{Title: held.String(), Unit: measure{Metric: held.Metric}.unit()}, Height: 160,
		XRules: breaks, YRules: []chart.Rule{{Name: "goal", At: held.Bound}}, Series: []chart.Series{unchanged, bought},
	})
	return c
}
