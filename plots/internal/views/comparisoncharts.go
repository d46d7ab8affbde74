package views

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
)

// maxChartRows bounds the rows of one panel.
const maxChartRows = 48

// ComparisonFiles lists the files that a [ComparisonReport] may write.
func ComparisonFiles() []string {
	return render.Files("compare-causes", "compare-changes", "compare-groups")
}

// ComparisonReport returns the report around the document of [Comparison].
func ComparisonReport(c *compare.Result, d *document.Document) *render.Report {
	runs := c.Runs[:min(len(c.Runs), maxChartRows)]
	charts := []*chart.Chart{causesByRunChart("compare-causes", runs), changeChart(runs)}
	if groups := groupChangeChart(runs); len(groups.Panels) > 0 {
		charts = append(charts, groups)
	}
	return &render.Report{Document: d, Charts: charts, Scenario: c.Scenarios[0], Warnings: c.Warnings}
}

func causesByRunChart(name string, runs []compare.Run) *chart.Chart {
	rows := words.Each(runs, func(r compare.Run) chart.Row {
		row := causeBar(r.Name, r.Summary.Wait.Mean, r.Summary.WaitByCause)
		row.Note += unservedNote(r)
		return row
	})
	cutEndlessWaits(rows, runs)
	return &chart.Chart{
		Name: name, Title: "Mean wait by cause", Legend: causeKeys(rows),
		Panels: []chart.Panel{&chart.Rows{X: chart.Axis{Title: "mean wait", Unit: chart.Seconds}, Rows: rows}},
	}
}

// unservedNote goes beside a run's wait, since unserved jobs can make that look short.
func unservedNote(r compare.Run) string {
	if n := r.Summary.Unserved(); n > 0 {
		return ", " + words.Count(n) + " unserved"
	}
	return ""
}

var noiseColor = chart.Tint(chart.Muted, 0.7)

// newChangeChart gives panels of changes the legend and the note that they need.
func newChangeChart(name, title string, panels []*chart.Rows) *chart.Chart {
	c := &chart.Chart{Name: name, Title: title, Note: "Each bar is a change from the baseline."}
	var rows []chart.Row
	for _, panel := range panels {
		c.Panels, rows = append(c.Panels, panel), append(rows, panel.Rows...)
	}
	c.Legend = usedKeys(rows, []chart.Key{{Name: "less", Color: chart.Better}, {Name: "more", Color: chart.Worse}, {Name: "within noise", Color: noiseColor}})
	if slices.ContainsFunc(rows, func(row chart.Row) bool { return len(row.Marks) > 0 }) {
		c.Note += " Its whisker is the paired 95% interval."
	}
	return c
}

func changeRow(label string, r compare.Run, m measure) chart.Row {
	c, known := r.Change[m.String()]
	row := chart.Row{Label: label, Note: m.change(r)}
	if !known {
		row.Note = m.cell(r.Summary)
	}
	var shade color.Color = chart.Worse
	if c.Noise {
		shade = noiseColor
	} else if c.Difference < 0 {
		shade = chart.Better
	}
	if c.Difference != 0 {
		row.Bars = []chart.Bar{{From: min(0, c.Difference), To: max(0, c.Difference), Color: shade}}
	}
	if c.Margin() > 0 {
		row.Marks = []chart.Mark{{At: c.Difference, Low: c.CI95[0], High: c.CI95[1]}}
	}
	return row
}

func changeChart(runs []compare.Run) *chart.Chart {
	var panels []*chart.Rows
	var same []string
	for _, m := range []measure{meanWaitMeasure, turnaroundMeasure, p95WaitMeasure, drainMeasure, costMeasure} {
		if m != meanWaitMeasure && !m.occursIn(runs[:1]) || m == drainMeasure && isLongTrace(runs[0].Summary) {
			continue
		}
		panel := &chart.Rows{Heading: m.title + " (baseline " + m.cell(runs[0].Summary) + ")", X: chart.Axis{Unit: m.unit()}}
		for _, r := range runs[1:] {
			row := changeRow(r.Name, r, m)
			if m == meanWaitMeasure {
				row.Note += unservedNote(r)
			}
			panel.Rows = append(panel.Rows, row)
		}
		if m != costMeasure {
			cutEndlessWaits(panel.Rows, runs[1:])
		}
		// A lone bar would fill its panel whatever its size, so the baseline gives the scale.
		if change, from := runs[1].Change[m.String()], m.valueOrNaN(runs[0]); len(runs) == 2 && from > 0 {
			panel.X.Min, panel.X.Max = min(-from, change.Difference-change.Margin()), max(0, change.Difference+change.Margin())
		}
		if m != meanWaitMeasure && !slices.ContainsFunc(panel.Rows, func(row chart.Row) bool { return row.Note != "same" }) {
			same = append(same, m.title)
			continue
		}
		panels = append(panels, panel)
	}
	c := newChangeChart("compare-changes", "What each variant changes", panels)
	if len(same) > 0 {
		c.Note += " No variant changes the " + strings.Join(same, " or the ") + "."
	}
	return c
}

// groupChangeChart has a panel for each variant, all on one scale.
func groupChangeChart(runs []compare.Run) *chart.Chart {
	const mostPanels = 8
	var panels []*chart.Rows
	axis := chart.Axis{Unit: chart.Seconds}
	for _, r := range runs[1:min(len(runs), 1+mostPanels)] {
		panel := &chart.Rows{Heading: r.Name, RowHeight: 18}
		for _, dimension := range compare.DistinctDimensions(runs[0].Summary) {
			for _, label := range movedMost(runs, dimension) {
				m := turnaroundMeasure.of(dimension, label)
				panel.Rows = append(panel.Rows, changeRow(groupName(dimension, label), r, m))
				change := r.Change[m.String()]
				axis.Min, axis.Max = min(axis.Min, change.Difference-change.Margin()), max(axis.Max, change.Difference+change.Margin())
			}
		}
		if len(panel.Rows) > 0 {
			panels = append(panels, panel)
		}
	}
	room := (axis.Max - axis.Min) * 0.03
	axis.Min, axis.Max = axis.Min-room, axis.Max+room
	for _, panel := range panels {
		panel.X = axis
	}
	c := newChangeChart("compare-groups", "Who wins and who pays: mean turnaround", panels)
	if len(runs) > 1+mostPanels {
		c.Note += fmt.Sprintf(" These are the first %d variants.", mostPanels)
	}
	return c
}

// cutEndlessWaits shortens the bars of runs that never drain, where they would dwarf
// the rest: their length says only when the run was stopped. There is a row for each run.
func cutEndlessWaits(rows []chart.Row, runs []compare.Run) {
	const dwarfing, overshoot = 10, 3
	longest, drained := 0.0, 0
	for i, row := range rows {
		if n := len(row.Bars); n > 0 && runs[i].Summary.Drain != nil {
			longest, drained = max(longest, row.Bars[n-1].To, -row.Bars[0].From), drained+1
		}
	}
	if drained < 2 {
		return // there is nothing to tell apart
	}
	for i := range rows {
		row := &rows[i]
		if len(row.Bars) == 0 {
			continue
		}
		if length := row.Bars[len(row.Bars)-1].To; length > dwarfing*longest {
			for k := range row.Bars {
				row.Bars[k].From *= overshoot * longest / length
				row.Bars[k].To *= overshoot * longest / length
			}
			row.Marks, row.Note = nil, row.Note+" (off scale)"
		}
	}
}
