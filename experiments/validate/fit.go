package validate

import (
	"cmp"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A probe that waited this long for its turn met other jobs, and its wait is not start-up.
const queuedAfter = 5 * time.Second

// fitLone fits the figures for a job alone, and returns the probes' mean time at work.
func (c *Calibration) fitLone(lone []measurement, repeat int, least float64, scales bool) float64 {
	times := each(lone, (*measurement).seconds)
	work := stat.Mean(times, nil)
	if len(times) > 1 && work > 0 {
		c.Spread = stat.StdDev(times, nil) / work
	}
	c.Fixed = work
	if scales {
		// Fit a line through the two amounts, unless noise makes its slope or intercept negative.
		c.PerRepeat = (work - least) / float64(repeat-1)
		if proportional := work / float64(repeat); c.PerRepeat <= 0 || c.PerRepeat > proportional {
			c.PerRepeat = proportional
		}
		c.Fixed = max(0, work-c.PerRepeat*float64(repeat))
	}
	c.Launch = median(lone, func(m *measurement) float64 {
		if m.Granted.Sub(m.Submitted) > queuedAfter {
			return m.launched.Sub(m.Granted).Seconds()
		}
		return m.launched.Sub(m.Submitted).Seconds()
	})
	c.Exit = median(lone, func(m *measurement) float64 { return m.Exited.Sub(m.end).Seconds() })
	c.Levels = []Level{{Jobs: 1, Throughput: 1, Startup: median(lone, startup)}}
	return work
}

func startup(m *measurement) float64 { return m.start.Sub(m.launched).Seconds() }

// fitLevel finds the throughput that explains how long the batches' probes took. Probes do
// not start and end together, so the time with fewer running counts at the known lower levels.
func fitLevel(known []Level, batches [][]measurement, work float64) (Level, bool) {
	all := slices.Concat(batches...)
	timeWith := make([]float64, len(batches[0])+1)
	for _, batch := range batches {
		var spans []span
		for _, m := range batch {
			spans = append(spans, span{m.start.Sub(batch[0].start).Seconds(), m.end.Sub(batch[0].start).Seconds()})
		}
		floats.Add(timeWith, timeByOverlap(spans))
	}
	// The level is the most jobs at once that took a fair part of the time.
	const fairPart = 0.25
	busy, top := floats.Sum(timeWith[1:]), len(timeWith)-1
	for ; top > 1 && timeWith[top] < fairPart*busy; top-- {
		timeWith[top-1] += timeWith[top]
	}
	if top <= known[len(known)-1].Jobs || busy == 0 {
		return Level{}, false
	}
	// The work that gets done is linear in the throughput sought.
	done := func(throughput float64) (total float64) {
		levels := append(slices.Clone(known), Level{Jobs: top, Throughput: throughput})
		for jobs := 1; jobs <= top; jobs++ {
			total += timeWith[jobs] * throughputAt(levels, jobs)
		}
		return total
	}
	throughput := (work*float64(len(all)) - done(0)) / (done(1) - done(0))
	const leastThroughput = 0.1
	return Level{Jobs: top, Throughput: min(max(throughput, leastThroughput), 2*float64(top)), Startup: median(all, startup)}, true
}

// A span is the seconds at which a job started and ended.
type span struct{ from, to float64 }

// timeByOverlap returns, at n, the seconds in which n of the spans were open.
func timeByOverlap(spans []span) []float64 {
	type edge struct {
		at     float64
		change int
	}
	var edges []edge
	for _, s := range spans {
		edges = append(edges, edge{s.from, 1}, edge{max(s.from, s.to), -1})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(cmp.Compare(a.at, b.at), b.change-a.change) })
	seconds, open := make([]float64, len(spans)+1), 0
	for i := 1; i < len(edges); i++ {
		open += edges[i-1].change
		seconds[open] += edges[i].at - edges[i-1].at
	}
	return seconds
}

// throughputAt draws straight lines between the levels, as the sharing model does.
func throughputAt(levels []Level, jobs int) float64 {
	i, found := slices.BinarySearchFunc(levels, jobs, func(l Level, jobs int) int { return l.Jobs - jobs })
	if found {
		return levels[i].Throughput
	}
	low, high := levels[i-1], levels[i]
	return low.Throughput + (high.Throughput-low.Throughput)*float64(jobs-low.Jobs)/float64(high.Jobs-low.Jobs)
}

func each(probes []measurement, seconds func(*measurement) float64) []float64 {
	values := make([]float64, len(probes))
	for i := range probes {
		values[i] = max(0, seconds(&probes[i]))
	}
	return values
}

func median(probes []measurement, seconds func(*measurement) float64) float64 {
	values := each(probes, seconds)
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
