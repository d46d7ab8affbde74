package views

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// These bound what a chart draws of a large grid; the rest is skipped at even steps.
const (
	maxLinePoints = 100
	maxHeatCells  = 32
	maxCostDots   = 800
)

// SweepFiles lists the files that a [SweepReport] may write.
func SweepFiles() []string {
	return render.Files("sweep-lines", "sweep-heat", "sweep-cost", "sweep-causes")
}

// SweepReport returns the report around the document of [Sweep], for a whole grid.
func SweepReport(r *sweep.Result, d *document.Document) *render.Report {
	report := &render.Report{Document: d, Warnings: r.Warnings, Settings: r.Settings}
	g := flatten(r)
	if len(g.rows) > 1 {
		report.Charts = append(report.Charts, g.heatChart())
	}
	if len(g.rows) <= chart.SeriesColors {
		report.Charts = append(report.Charts, g.lineChart())
	}
	for _, c := range report.Charts {
		c.Note = strings.TrimSpace(c.Note + " " + unservedCaution(r.Runs))
	}
	if costVaries(r.Runs) {
		report.Charts = append(report.Charts, costChart("sweep-cost", r.Runs, leadMeasure(r.Runs)))
	}
	if len(g.rows) == 1 || len(r.Runs) <= maxChartRows {
		causes := causesByRunChart("sweep-causes", thinned(r.Runs, maxChartRows))
		if len(r.Grid) > 1 {
			causes.Note = "Rows are labelled with " + words.Listed(settingPaths(r.Runs[0])) + "."
		}
		report.Charts = append(report.Charts, causes)
	}
	return report
}

// A flatGrid lays a sweep out along its longest axis, with a row for each
// combination of the other settings. An impossible point has no Summary there.
type flatGrid struct {
	runs   []compare.Run
	along  int
	axis   sweep.Axis
	others sweep.Grid
	rows   [][]compare.Run
}

func flatten(r *sweep.Result) *flatGrid {
	g := &flatGrid{runs: r.Runs}
	for i, axis := range r.Grid {
		if axis.Len() > r.Grid[g.along].Len() {
			g.along = i
		}
	}
	g.axis, g.others = r.Grid[g.along], slices.Delete(slices.Clone(r.Grid), g.along, g.along+1)
	g.rows = make([][]compare.Run, g.others.Len())
	byName := map[string]compare.Run{}
	for _, run := range r.Runs {
		byName[run.Name] = run
	}
	for point := range r.Grid.Len() {
		set := r.Grid.Settings(r.Grid.Indexes(point))
		run := compare.Run{Set: set, Summary: byName[set.String()].Summary}
		row := 0
		for i, index := range r.Grid.Indexes(point) {
			if i != g.along {
				row = row*r.Grid[i].Len() + index
			}
		}
		g.rows[row] = append(g.rows[row], run)
	}
	return g
}

func (g *flatGrid) rowName(row []compare.Run) string {
	return slices.Delete(slices.Clone(row[0].Set), g.along, g.along+1).String()
}

// measures picks the figures to draw, of those that some run has.
func (g *flatGrid) measures() []measure {
	others := slices.DeleteFunc([]measure{meanWaitMeasure, p95WaitMeasure, turnaroundMeasure, drainMeasure, utilizationMeasure}, func(m measure) bool {
		return m != meanWaitMeasure && !m.occursIn(g.runs) || m == drainMeasure && isLongTrace(g.runs[0].Summary)
	})
	lead := leadMeasure(g.runs)
	return append([]measure{lead}, slices.DeleteFunc(others, func(m measure) bool { return m == lead })...)
}

// settingAxis returns the chart's axis for some values of a setting, and where each lies.
func settingAxis(path string, values []string) (chart.Axis, []float64) {
	axis := chart.Axis{Title: path, Tight: true, Unit: chart.Count}
	at := make([]float64, len(values))
	numbers, times := true, !sweep.IsResource(path)
	for _, text := range values {
		_, numberErr := strconv.ParseFloat(text, 64)
		_, timeErr := units.ParseTime(text)
		numbers, times = numbers && numberErr == nil, times && timeErr == nil
	}
	for i, text := range values {
		switch {
		case numbers:
			at[i], _ = strconv.ParseFloat(text, 64)
			if at[i] != math.Trunc(at[i]) {
				axis.Unit = chart.Number
			}
		case times:
			t, _ := units.ParseTime(text)
			at[i], axis.Unit = t.Seconds(), chart.Seconds
		default:
			at[i], axis.Names = float64(i), values
		}
	}
	return axis, at
}

func settingValues(runs []compare.Run, along int) []string {
	return words.Each(runs, func(r compare.Run) string { return r.Set[along].Value })
}

func (g *flatGrid) lineChart() *chart.Chart {
	c := &chart.Chart{Name: "sweep-lines", Title: "How the answer moves with " + g.axis.Path}
	if g.runs[0].Summary.Replications > 1 {
		c.Note = "Bands and whiskers are 95% intervals."
	}
	x, at := settingAxis(g.axis.Path, settingValues(thinned(g.rows[0], maxLinePoints), g.along))
	order := evenly(len(at), len(at))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(at[a], at[b]) })
	style := chart.Line
	if _, ordered := g.axis.Ascending(); !ordered {
		style = chart.Dots
	}
	for _, m := range g.measures() {
		panel := &chart.XY{X: x, Y: m.axis(g.runs), Height: 150}
		for k, row := range g.rows {
			row = thinned(row, maxLinePoints)
			series := chart.Series{Name: g.rowName(row), Color: chart.SeriesColor(k), Style: style}
			for _, i := range order {
				y := m.valueOrNaN(row[i])
				low, high := m.band(row[i])
				series.X, series.Y = append(series.X, at[i]), append(series.Y, y)
				series.Low, series.High = append(series.Low, max(0, low)), append(series.High, high)
			}
			panel.Series = append(panel.Series, series)
		}
		c.Panels = append(c.Panels, panel)
	}
	return c
}

func (g *flatGrid) heatChart() *chart.Chart {
	rows := thinned(g.rows, maxHeatCells)
	x, y := chart.Axis{Title: g.axis.Path, Names: settingValues(thinned(rows[0], maxHeatCells), g.along)}, chart.Axis{}
	for _, row := range rows {
		if name := g.rowName(row); len(g.others) > 1 {
			y.Title, y.Names = strings.Join(words.Each(g.others, func(a sweep.Axis) string { return a.Path }), ", "), append(y.Names, name)
		} else {
			y.Title, y.Names = g.others[0].Path, append(y.Names, row[0].Set[1-g.along].Value)
		}
	}
	c := &chart.Chart{Name: "sweep-heat", Title: "The grid"}
	if len(rows) < len(g.rows) || len(x.Names) < g.axis.Len() {
		c.Note = "Only some of its rows and columns are drawn, at even steps."
	}
	measures := slices.DeleteFunc(g.measures(), func(m measure) bool { return m == utilizationMeasure })
	for _, m := range measures {
		panel := &chart.Heat{X: x, Y: y, Value: m.axis(g.runs)}
		for _, row := range rows {
			panel.Values = append(panel.Values, words.Each(thinned(row, maxHeatCells), m.valueOrNaN))
		}
		c.Panels = append(c.Panels, panel)
	}
	return c
}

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
			s.X, s.Y = append(s.X, *r.Summary.Cost), append(s.Y, m.valueOrNaN(r))
			if s.Style == chart.Line {
				s.Labels = append(s.Labels, strings.Join(settingCells(r), ", "))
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
		c.Note = "Points are labelled with " + words.Listed(settingPaths(runs[0])) + "."
	}
	panel.Series = append(panel.Series, series(chart.Series{Name: "best for their cost", Color: chart.Better, Style: chart.Line}, thinned(unbeaten, maxLinePoints)))
	c.Panels = []chart.Panel{panel}
	return c
}
