package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// The names of a replay's charts.
const (
	pairedTimelineName = "paired-timeline"
	waitScatterName    = "wait-scatter"
	waitCurvesName     = "wait-curves"
)

const (
	maxPairedRows, maxScatterDots = 30, 2000
	curvePoints, queueSlices      = 400, 300
)

// ReplayFiles lists the files that a replay's report has.
func ReplayFiles() []string { return render.Files(pairedTimelineName, waitScatterName, waitCurvesName) }

// ReplayReport puts charts of both sides under the answer of [Replay].
func ReplayReport(c *replay.Comparison) *render.Report { return replayReport(c, recorded) }

func replayReport(c *replay.Comparison, truth string) *render.Report {
	return &render.Report{Document: replayDocument(c, truth), Charts: replayCharts(c, truth), Scenario: c.Outcome.Scenario, Warnings: c.Outcome.Warnings}
}

func replayCharts(c *replay.Comparison, truth string) []*chart.Chart {
	charts := []*chart.Chart{pairedTimeline(c, truth), waitScatter(c.Jobs, truth), waitCurves(c.Jobs, truth), pairedQueueLength(c, truth)}
	charts = slices.DeleteFunc(charts, func(c *chart.Chart) bool { return c == nil })
	for _, each := range charts {
		if n := c.Predicted.Replications; n > 1 {
			each.Note += fmt.Sprintf(" The prediction is the first of %d replications.", n)
		}
	}
	return charts
}

// A replaySide is the recorded or the predicted half of each pair.
type replaySide struct {
	key chart.Key
	of  func(*replay.Pair) replay.Life
}

func replaySides(truth string) []replaySide {
	return []replaySide{
		{chart.Key{Name: truth, Color: chart.Tint(chart.Muted, 0.4)}, func(p *replay.Pair) replay.Life { return p.Recorded }},
		{chart.Key{Name: "predicted", Color: chart.SeriesColor(0)}, func(p *replay.Pair) replay.Life { return p.Predicted }},
	}
}

func replayClock(c *replay.Comparison) runClock {
	from, to := c.Jobs[0].Job.Submit, sim.Time(0)
	for i := range c.Jobs {
		p := &c.Jobs[i]
		to = max(to, p.Recorded.End, min(p.Predicted.End, c.Outcome.First.End))
	}
	return runClock{origin: c.Outcome.Scenario.Origin}.within(newPeriod(from, to))
}

// pairedTimeline returns nil if there are too many jobs to give each its rows.
func pairedTimeline(c *replay.Comparison, truth string) *chart.Chart {
	if len(c.Jobs) > maxPairedRows {
		return nil
	}
	clock, sides := replayClock(c), replaySides(truth)
	pairs := slices.Clone(c.Jobs)
	slices.SortStableFunc(pairs, func(a, b replay.Pair) int { return cmp.Compare(a.Recorded.Start, b.Recorded.Start) })
	panel := &chart.Rows{X: clock.axis(), RowHeight: 14}
	for _, p := range pairs {
		for i, side := range sides {
			life, row := side.of(&p), chart.Row{Label: p.Job.ID}
			if i > 0 {
				row = chart.Row{Note: secondsOff((p.Predicted.Wait - p.Recorded.Wait).Seconds())}
			}
			row.Bars = []chart.Bar{{From: clock.at(p.Job.Submit), To: clock.at(p.Job.Submit + life.Wait), Color: chart.Tint(side.key.Color, 0.8)}}
			if life.Start != units.Never {
				row.Bars = append(row.Bars, chart.Bar{From: clock.at(life.Start), To: clock.at(min(life.End, clock.to)), Color: side.key.Color})
			}
			panel.Rows = append(panel.Rows, row)
		}
	}
	return &chart.Chart{
		Name: pairedTimelineName, Title: "Each job, " + truth + " and predicted", Note: "Pale is waiting and solid is running. On the right is the error of the start.",
		Legend: []chart.Key{sides[0].key, sides[1].key}, Panels: []chart.Panel{panel},
	}
}

// pairedQueueLength replaces the timeline if there are many jobs. Otherwise it returns nil.
func pairedQueueLength(c *replay.Comparison, truth string) *chart.Chart {
	if len(c.Jobs) <= maxPairedRows {
		return nil
	}
	clock := replayClock(c)
	width := float64(clock.length()) / queueSlices
	panel := &chart.XY{X: clock.axis(), Y: chart.Axis{Title: "jobs waiting"}}
	for _, side := range replaySides(truth) {
		// A wait adds 1 where it starts and -1 where it ends, each split between two slices.
		steps := make([]float64, queueSlices+2)
		step := func(at sim.Time, by float64) {
			slice, within := math.Modf(min(float64(at-clock.from)/width, queueSlices))
			steps[int(slice)] += by * (1 - within)
			steps[int(slice)+1] += by * within
		}
		for i := range c.Jobs {
			step(c.Jobs[i].Job.Submit, 1)
			step(c.Jobs[i].Job.Submit+side.of(&c.Jobs[i]).Wait, -1)
		}
		series, waiting := chart.Series{Name: side.key.Name, Color: side.key.Color, Style: chart.Steps}, 0.0
		for slice, by := range steps[:queueSlices+1] {
			waiting += by
			series.X, series.Y = append(series.X, clock.at(clock.from+sim.Time(float64(slice)*width))), append(series.Y, max(0, waiting))
		}
		panel.Series = append(panel.Series, series)
	}
	return &chart.Chart{
		Name: pairedTimelineName, Title: "The queue, " + truth + " and predicted",
		Note: "Each step is the mean over " + sim.Time(width).Human() + ".", Panels: []chart.Panel{panel},
	}
}

// waitAxis covers the waits of both sides, on a log scale if they span too much.
func waitAxis(pairs []replay.Pair, title string) chart.Axis {
	longest := units.Second
	for i := range pairs {
		longest = max(longest, pairs[i].Recorded.Wait, pairs[i].Predicted.Wait)
	}
	axis := chart.Axis{Title: title, Unit: chart.Seconds, Max: longest.Seconds() * 1.04}
	if longest > units.Hour && len(pairs) > maxPairedRows {
		axis.Log, axis.Min, axis.Max = true, 1, longest.Seconds()*1.3
	}
	return axis
}

func waitScatter(pairs []replay.Pair, truth string) *chart.Chart {
	x, y := waitAxis(pairs, truth+" wait"), waitAxis(pairs, "predicted wait")
	c := &chart.Chart{Name: waitScatterName, Title: "Predicted against " + truth + " waits", Note: "Each dot is a job. One above the line is predicted to wait too long."}
	dots := chart.Series{Color: chart.SeriesColor(0), Style: chart.Dots}
	stride := (len(pairs) + maxScatterDots - 1) / maxScatterDots
	for i := 0; i < len(pairs); i += stride {
		dots.X, dots.Y = append(dots.X, max(x.Min, pairs[i].Recorded.Wait.Seconds())), append(dots.Y, max(y.Min, pairs[i].Predicted.Wait.Seconds()))
	}
	if stride > 1 {
		c.Note += fmt.Sprintf(" One job in %d is drawn.", stride)
	}
	if x.Log {
		c.Note += " Waits under a second are drawn at the edge."
	}
	exact := chart.Series{Name: "exact", Color: chart.Muted, Style: chart.Dashed, X: []float64{x.Min, x.Max}, Y: []float64{y.Min, y.Max}}
	c.Panels = []chart.Panel{&chart.XY{X: x, Y: y, Series: []chart.Series{exact, dots}, Height: 380}}
	return c
}

func waitCurves(pairs []replay.Pair, truth string) *chart.Chart {
	panel := &chart.XY{X: waitAxis(pairs, "wait"), Y: chart.Axis{Title: "share of jobs that waited at most so long", Unit: chart.Percent, Max: 1}}
	waits := make([]sim.Time, len(pairs))
	for _, side := range replaySides(truth) {
		for i := range pairs {
			waits[i] = side.of(&pairs[i]).Wait
		}
		slices.Sort(waits)
		series := chart.Series{Name: side.key.Name, Color: side.key.Color, Style: chart.Steps, X: []float64{panel.X.Min}, Y: []float64{0}}
		points := min(len(waits), curvePoints)
		for k := 1; k <= points; k++ {
			rank := k * len(waits) / points
			series.X, series.Y = append(series.X, max(panel.X.Min, waits[rank-1].Seconds())), append(series.Y, float64(rank)/float64(len(waits)))
		}
		series.X, series.Y = append(series.X, panel.X.Max), append(series.Y, 1)
		panel.Series = append(panel.Series, series)
	}
	return &chart.Chart{
		Name: waitCurvesName, Title: "Wait distributions, " + truth + " and predicted",
		Note: "Where the curves meet, the model has the waits right as a whole, even if single jobs swap places.", Panels: []chart.Panel{panel},
	}
}
