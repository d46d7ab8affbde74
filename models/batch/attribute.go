package batch

import "github.com/gpuqsim/gpuqsim/sim"

// attribute names the cause of every wait after a pass, a class or a lane at a time.
func (g *Gate) attribute() {
	if g.attributed != g.version || g.slurm != nil {
		g.attributed = g.version
		for _, c := range g.classes {
			if cause := g.causeOf(c); cause != c.clock.Cause() {
				g.port.Charge(&c.clock, cause)
			}
		}
	}
	fresh := g.fresh
	g.fresh = g.fresh[:0]
	for _, e := range fresh {
		if e.state == arrived {
			g.fresh = append(g.fresh, e) // this pass took its place away
		}
		if e.state != waiting || e.offered {
			continue
		}
		if g.scaler == nil || len(e.lane.tolls) > 0 || !g.offer(e) {
			g.port.Join(e.task, e.row.clock)
		}
	}
	if len(g.counters) == 0 {
		return
	}
	if g.scaler != nil {
		g.offerWithinLimits()
	}
	for _, l := range g.lanes {
		if len(l.tolls) == 0 {
			continue
		}
		cause := l.class.clock.Cause()
		if !l.allows(&l.jobs.first.extent) || g.scaler != nil && !l.mayPledge(1) {
			cause = sim.CauseLimit
		}
		g.port.Charge(l.clock, cause)
	}
}

func (g *Gate) causeOf(c *class) sim.Cause {
	if c.blend != nil && g.fits(c) {
		c = c.lanes[0].jobs.first.entry.lane.class // one job stands for all
	}
	switch {
	case c.demand.GPUs > g.cluster.FreeGPUs():
		return sim.CauseCapacity
	case g.cluster.Undivided() || g.fits(c):
		if g.slurm != nil && g.slurm.unseen && len(g.heads) == 0 {
			return sim.CauseDispatch
		}
		return sim.CauseOrder
	case g.cluster.Scattered(c.demand):
		return sim.CauseFragmentation
	}
	return sim.CauseCapacity
}
