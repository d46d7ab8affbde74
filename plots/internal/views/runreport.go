package views

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
)

// The names of a run's charts.
const (
	timelineName       = "timeline"
	queueLengthName    = "queue-length"
	gpuUseName         = "gpu-use"
	distributionName   = "wait-distribution"
	causesOverTimeName = "causes-over-time"
	waitCausesName     = "wait-causes"
	strandedName       = "stranded-gpus"
)

// RunFiles lists the files that a run's report may have.
func RunFiles() []string {
	return append(render.Files(timelineName, queueLengthName, gpuUseName, distributionName, waitCausesName, causesOverTimeName, strandedName), render.SeriesFile)
}

// RunReport puts a run's charts and inputs under an answer. The run must have kept its log.
func RunReport(answer *document.Document, o *run.Outcome) (*render.Report, error) {
	clock := newRunClock(o)
	timeline, err := timelineChart(o, clock)
	if err != nil {
		return nil, err
	}
	return loadAndWaitReport(answer, o, clock, timeline), nil
}

// loadAndWaitReport has a run's charts. timeline may be nil.
func loadAndWaitReport(answer *document.Document, o *run.Outcome, clock runClock, timeline *chart.Chart) *render.Report {
	series := &load{metrics.NewSeries(o.First, metrics.EvenEdges(clock.from, clock.to, loadBins))}
	charts := []*chart.Chart{gpuUseChart(series, clock, o.First), queueLengthChart(series, clock), causesOverTimeChart(series, clock), strandedChart(series, clock), distributionChart(o), timeline}
	charts = slices.DeleteFunc(charts, func(c *chart.Chart) bool { return c == nil })
	if n := len(o.Replications); n > 1 {
		for _, c := range charts {
			c.Note += fmt.Sprintf(" This is the first of %d replications.", n)
		}
	}
	if causes := waitCausesChart(o.Summary); causes != nil {
		charts = slices.Insert(charts, min(2, len(charts)), causes)
	}
	return &render.Report{Document: answer, Charts: charts, Series: series.Series, Scenario: o.Scenario, Warnings: o.Warnings}
}
