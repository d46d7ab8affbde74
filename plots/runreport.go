package plots

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
)

// The names of a run's charts.
const (
	timelineName     = "timeline"
	queueLengthName  = "queue-length"
	gpuUseName       = "gpu-use"
	distributionName = "wait-distribution"
	waitCausesName   = "wait-causes"
)

// RunFiles lists the files that a run's report may have.
func RunFiles() []string {
	return reportFiles(timelineName, queueLengthName, gpuUseName, distributionName, waitCausesName)
}

// RunReport puts a run's charts and inputs under an answer. The run must have kept its log.
func RunReport(answer *Document, o *run.Outcome) (*Report, error) {
	charts, err := runCharts(o)
	if err != nil {
		return nil, err
	}
	return &Report{document: answer, lead: 2, charts: charts, scenario: o.Scenario, warnings: o.Warnings}, nil
}

func runCharts(o *run.Outcome) ([]*chart.Chart, error) {
	clock := newRunClock(o)
	timeline, err := timelineChart(o, clock)
	if err != nil {
		return nil, err
	}
	return loadAndWaitCharts(o, clock, timeline), nil
}

// loadAndWaitCharts returns the timeline, if there is one, and a run's other charts.
func loadAndWaitCharts(o *run.Outcome, clock runClock, timeline *chart.Chart) []*chart.Chart {
	load := measureLoad(o.First, clock.edges(loadBins))
	charts := []*chart.Chart{timeline, queueLengthChart(load, clock), gpuUseChart(load, clock, o.First), distributionChart(o)}
	charts = slices.DeleteFunc(charts, func(c *chart.Chart) bool { return c == nil })
	if n := len(o.Replications); n > 1 {
		for _, c := range charts {
			c.Note += fmt.Sprintf(" This is the first of %d replications.", n)
		}
	}
	if causes := waitCausesChart(o.Summary); causes != nil {
		charts = append(charts, causes)
	}
	return charts
}
