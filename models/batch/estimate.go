package batch

import (
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// estimate returns how long a job is expected to run at some speed.
func (g *Gate) estimate(t *sim.Task, speed float64) sim.Time {
	switch {
	case t.Limit > 0:
		return t.Limit
	case t.Duration == units.Never:
		return units.Never
	}
	if g.plans && !g.warned && !t.Background() {
		g.warned = true
		g.port.Warn("some jobs have no time limit, so backfill plans with their true durations, which a real scheduler does not know")
	}
	if speed == 1 {
		return max(1, g.port.WorkLeft(t))
	}
	return max(1, g.port.WorkLeft(t).Scale(1/speed))
}

// slowest returns the lowest speed of the pools that a job may use.
func (g *Gate) slowest(d *fleet.Demand) float64 {
	speed := 1.0
	for _, p := range g.cluster.Pools() {
		if p.Config.Speed != nil && d.Needs[0].Allows(p) {
			speed = min(speed, *p.Config.Speed)
		}
	}
	return speed
}
