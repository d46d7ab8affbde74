package plots

import (
	"image/color"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
)

// maxChartRows bounds the rows of one panel.
const maxChartRows = 48

// ComparisonFiles lists the files that a [ComparisonReport] may write.
func ComparisonFiles() []string {
	return reportFiles("compare-causes", "compare-changes", "compare-groups")
}

// ComparisonReport returns the report around the document of [Comparison].
func ComparisonReport(c *compare.Result, d *Document) *Report {
	runs := c.Runs[:min(len(c.Runs), maxChartRows)]
	charts := []*chart.Chart{causesByRunChart("compare-causes", runs), changeChart(runs)}
	if groups := groupChangeChart(runs); len(groups.Panels) > 0 {
		charts = append(charts, groups)
	}
	return &Report{document: d, lead: 3, charts: charts, scenario: c.Scenarios[0], warnings: c.Warnings}
}

func causesByRunChart(name string, runs []compare.Run) *chart.Chart {
	var rows []chart.Row
	for _, r := range runs {
		rows = append(rows, causeBar(r.Name, waitPerJob(r.Summary), 1))
	}
	return &chart.Chart{
		Name: name, Title: "Mean wait by cause", Legend: causeKeys(rows),
		Panels: []chart.Panel{&chart.Rows{X: chart.Axis{Title: "mean wait", Unit: chart.Seconds}, Rows: rows}},
	}
}

var changeKeys = []chart.Key{
	{Name: "less", Color: chart.Better}, {Name: "more", Color: chart.Worse}, {Name: "within noise", Color: chart.Muted},
}

const changeNote = "Each bar is a change from the baseline. With replications, its whisker is the paired 95% interval."

func changeRow(label string, r compare.Run, m measure) chart.Row {
	c, known := r.Change[m.String()]
	row := chart.Row{Label: label, Note: m.change(r)}
	if !known {
		row.Note = m.cell(r.Summary)
	}
	var shade color.Color = chart.Worse
	if c.Noise {
		shade = chart.Muted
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
	c := &chart.Chart{Name: "compare-changes", Title: "What each variant changes", Note: changeNote, Legend: changeKeys}
	var same []string
	for _, m := range []measure{meanWaitMeasure, p95WaitMeasure, drainMeasure, costMeasure} {
		if m != meanWaitMeasure && !m.occursIn(runs[:1]) {
			continue
		}
		panel := &chart.Rows{Heading: m.title + " (baseline " + m.cell(runs[0].Summary) + ")", X: chart.Axis{Unit: m.unit()}}
		for _, r := range runs[1:] {
			panel.Rows = append(panel.Rows, changeRow(r.Name, r, m))
		}
		if m != meanWaitMeasure && !slices.ContainsFunc(panel.Rows, func(row chart.Row) bool { return row.Note != "same" }) {
			same = append(same, m.title)
			continue
		}
		c.Panels = append(c.Panels, panel)
	}
	if len(same) > 0 {
		c.Note += " No variant changes the " + strings.Join(same, " or the ") + "."
	}
	return c
}

// groupChangeChart has a panel for each variant, all on one scale.
func groupChangeChart(runs []compare.Run) *chart.Chart {
	const mostPanels = 8
	c := &chart.Chart{Name: "compare-groups", Title: "Who wins and who pays: mean wait", Note: changeNote, Legend: changeKeys}
	var panels []*chart.Rows
	axis := chart.Axis{Unit: chart.Seconds}
	for _, r := range runs[1:min(len(runs), 1+mostPanels)] {
		panel := &chart.Rows{Heading: r.Name, RowHeight: 18}
		for _, dimension := range distinctDimensions(runs[0].Summary) {
			for _, label := range movedMost(runs, dimension) {
				m := meanWaitMeasure.of(dimension, label)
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
		c.Panels = append(c.Panels, panel)
	}
	return c
}
