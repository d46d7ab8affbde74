package batch

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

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
	for _, l := range g.lanes {
		if len(l.tolls) == 0 {
			continue
		}
		cause := l.class.clock.Cause()
		if g.scaler != nil && g.offerHeadroom(l) || l.limiting() != nil {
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

func (g *Gate) offer(e *entry) bool {
	e.offered = g.scaler.Enter(e.task, e.lane.class.demand)
	return e.offered
}

// offerHeadroom shows the scaler as many of a lane's jobs as its limits would let
// start, so that it launches nothing for the rest. It reports whether it has them all.
func (g *Gate) offerHeadroom(l *lane) bool {
	room := l.headroom()
	for len(l.offered) > room {
		e := l.offered[len(l.offered)-1]
		g.withdrawOffer(e)
		g.port.Join(e.task, l.clock)
	}
	x := l.jobs.first
	if n := len(l.offered); n > 0 && x.entry.offered {
		x = &l.offered[n-1].item
	}
	for ; x != nil && len(l.offered) < room; x = x.next() {
		if x.entry.offered {
			continue
		}
		if !g.offer(x.entry) {
			break
		}
		l.offered = append(l.offered, x.entry)
	}
	return len(l.offered) == room
}

func (g *Gate) withdrawOffer(e *entry) {
	e.offered = false
	g.scaler.Leave(e.task)
	switch l, last := e.lane, len(e.lane.offered)-1; {
	case last < 0:
	case l.offered[0] == e:
		l.offered = l.offered[1:]
	case l.offered[last] == e:
		l.offered = l.offered[:last]
	default:
		l.offered = slices.DeleteFunc(l.offered, func(other *entry) bool { return other == e })
	}
}
