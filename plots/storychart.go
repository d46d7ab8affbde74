package plots

import (
	"image/color"

	"github.com/gpuqsim/gpuqsim/experiments/explain"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
)

// StoryFiles lists the files that a [StoryReport] may write.
func StoryFiles() []string { return reportFiles("stories") }

// StoryReport returns the report around the document of [Stories].
func StoryReport(r *explain.Result, d *Document, s *scenario.Scenario) *Report {
	report := &Report{document: d, lead: 2, scenario: s}
	if len(r.Jobs) == 0 {
		return report
	}
	var rows []chart.Row
	for _, job := range r.Jobs[:min(len(r.Jobs), maxChartRows)] {
		rows = append(rows, storyRow(job))
	}
	report.charts = []*chart.Chart{{
		Name: "stories", Title: "Each job's life", Note: "A long series of short turns is drawn as its total for each cause. On the right is the job's wait.",
		Legend: append(causeKeys(rows), chart.Key{Name: explain.Running, Color: chart.Running}),
		Panels: []chart.Panel{&chart.Rows{X: chart.Axis{Title: "time since its submit", Unit: chart.Seconds}, Rows: rows}},
	}}
	return report
}

func storyRow(job explain.Job) chart.Row {
	row := chart.Row{Label: job.ID, Note: chart.Seconds.Format(job.Wait)}
	for _, in := range job.Intervals {
		if in.Folded == 0 {
			row.Stack(in.To-in.From, phaseColor(in.Cause))
			continue
		}
		causes, _ := causesByWait(in.ByCause)
		for _, cause := range causes {
			row.Stack(in.ByCause[cause.String()], chart.CauseColor(cause))
		}
		if ran := in.ByCause[explain.Running]; ran > 0 {
			row.Stack(ran, chart.Running)
		}
	}
	return row
}

func phaseColor(name string) color.Color {
	if cause, waits := causeNamed(name); waits {
		return chart.CauseColor(cause)
	}
	return chart.Running
}
