package views

import (
	"fmt"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A period is a stretch of a run. It is never empty.
type period struct{ from, to sim.Time }

func newPeriod(from, to sim.Time) period {
	if to <= from {
		to = from + units.Second
	}
	return period{from, to}
}

func (p period) length() sim.Time { return p.to - p.from }

// A runClock is the time axis that a run's charts share.
type runClock struct {
	period
	// zero is the instant that the axis calls 0.
	zero, warmup sim.Time
	// origin is the wall clock at the run's second 0, or zero.
	origin time.Time
	// ending is a sentence on why the period ends, if that needs saying.
	ending string
}

func newRunClock(o *run.Outcome) runClock {
	r := o.First
	c := runClock{warmup: o.Scenario.Warmup, origin: o.Scenario.Origin}
	if len(r.Events) > 0 {
		c.from = r.Events[0].At
	}
	c.period = newPeriod(c.from, r.End)
	if r.Stop == sim.StopStuck {
		c.to, c.ending = c.to+c.length()/10, " Nothing more can happen, so the jobs that are left would wait for ever."
	}
	// The long silence that ends such a run would squeeze all that came before it.
	if r.Stop == sim.StopHorizon {
		last := len(r.Events) - 1
		for last > 0 && int(r.Events[last].Job) >= len(r.Jobs) {
			last--
		}
		if last >= 0 && c.from+2*(r.Events[last].At-c.from)+units.Day < c.to {
			c.to = c.from + 2*(r.Events[last].At-c.from) + units.Day
			c.ending = fmt.Sprintf(" No job moves in the %s that follow.", (r.End - c.to).Human())
		}
	}
	return c.within(c.period)
}

// within returns the clock for part of the run. One that starts late counts from
// its own start, as ticks like "87,601 h" are of no use.
func (c runClock) within(p period) runClock {
	c.period, c.zero = p, 0
	if p.from < 0 || p.from > 4*p.length() {
		c.zero = p.from
	}
	return c
}

func (c runClock) at(t sim.Time) float64 { return (t - c.zero).Seconds() }

func (c runClock) axis() chart.Axis {
	axis := chart.Axis{Title: "time", Unit: chart.Seconds, Min: c.at(c.from), Max: c.at(c.to)}
	switch {
	case !c.origin.IsZero():
		at := time.Unix(c.origin.Unix()+int64(c.zero/units.Second), 0).In(c.origin.Location())
		axis.Title = "time since " + at.Format("2006-01-02 15:04:05 MST")
		// A few minutes read better as a stopwatch.
		if c.length() >= 10*units.Minute {
			axis.Origin = at.Add(time.Duration(c.zero%units.Second) * time.Microsecond)
			start := time.Unix(c.origin.Unix()+int64(c.from/units.Second), 0).In(c.origin.Location())
			axis.Title = start.Format("from 2 January 2006 (MST)")
		}
	case c.zero != 0:
		axis.Title = "time since " + (c.zero - c.zero%units.Second).String() + " into the run"
	}
	if c.zero == 0 && c.from < c.length()/20 {
		axis.Min = 0
	}
	return axis
}

func (c runClock) rules() []chart.Rule {
	if c.warmup <= c.from || c.warmup >= c.to {
		return nil
	}
	return []chart.Rule{{Name: "end of the warm-up", At: c.at(c.warmup)}}
}
