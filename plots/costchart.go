package plots

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
)

func costVaries(runs []compare.Run) bool {
	first := costMeasure.cell(runs[0].Summary)
	return slices.ContainsFunc(runs, func(r compare.Run) bool { return costMeasure.cell(r.Summary) != first })
}

// costChart draws a figure against cost, and joins the runs that no other beats in both.
func costChart(name string, runs []compare.Run, m measure, goals ...chart.Rule) *chart.Chart {
	runs = slices.DeleteFunc(fullyServed(runs), func(r compare.Run) bool { return r.Summary.Cost == nil || math.IsNaN(m.valueOrNaN(r)) })
	slices.SortStableFunc(runs, func(a, b compare.Run) int {
		return cmp.Or(cmp.Compare(*a.Summary.Cost, *b.Summary.Cost), cmp.Compare(m.valueOrNaN(a), m.valueOrNaN(b)))
	})
	var unbeaten, beaten []compare.Run
	for _, r := range runs {
		if len(unbeaten) == 0 || m.valueOrNaN(r) < m.valueOrNaN(unbeaten[len(unbeaten)-1]) {
			unbeaten = append(unbeaten, r)
		} else {
			beaten = append(beaten, r)
		}
	}
	series := func(s chart.Series, runs []compare.Run) chart.Series {
		for _, r := range runs {
			label := r.Set[0].Value
			for _, setting := range r.Set[1:] {
				label += ", " + setting.Value
			}
			s.X, s.Y = append(s.X, *r.Summary.Cost), append(s.Y, m.valueOrNaN(r))
			if s.Style == chart.Line {
				s.Labels = append(s.Labels, label)
			}
		}
		return s
	}
	c := &chart.Chart{Name: name, Title: "Cost against " + m.title}
	panel := &chart.XY{X: chart.Axis{Title: "cost", Tight: true}, Y: m.axis(runs), YRules: goals, Height: 300}
	if len(beaten) > 0 {
		panel.Series = append(panel.Series, series(chart.Series{Name: "others", Color: chart.Tint(chart.Muted, 0.65), Style: chart.Dots}, thinned(beaten, maxCostDots)))
	}
	if len(runs) > 0 {
		var paths []string
		for _, setting := range runs[0].Set {
			paths = append(paths, setting.Path)
		}
		c.Note = "Points are labelled with " + listed(paths) + "."
	}
	panel.Series = append(panel.Series, series(chart.Series{Name: "best for their cost", Color: chart.Better, Style: chart.Line}, thinned(unbeaten, maxLinePoints)))
	c.Panels = []chart.Panel{panel}
	return c
}
