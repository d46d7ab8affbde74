package autoscale

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

// obstacles lists what keeps a pool from launching, the easiest to get past first.
var obstacles = []sim.Cause{sim.CauseThreshold, sim.CauseBackoff, sim.CauseCloud, sim.CauseMaximum}

// touch marks the cause of a job's wait as stale.
func (s *Scaler) touch(w *waiter) {
	if !w.changed {
		w.changed, s.changed = true, append(s.changed, w)
	}
}

// attribute names the cause of every wait: a lane at a time for the jobs without
// seats, and one by one for those whose seats have changed.
func (s *Scaler) attribute(now sim.Time) {
	for _, l := range s.lanes {
		if l.unseated > 0 {
			_, cause := l.obstacle(now)
			s.port.Charge(&l.clock, cause)
		}
	}
	for _, w := range s.changed {
		w.changed = false
		switch {
		case w.class == nil:
		case w.unseated > 0:
			s.port.Join(w.task, &w.class.lane.clock)
		default:
			_, cause := w.awaited()
			s.port.Hold(w.task, cause)
		}
	}
	s.changed = s.changed[:0]
}

// awaited returns the machine that a seated job waits for, if it waits for any.
func (w *waiter) awaited() (m *machine, cause sim.Cause) {
	cause = sim.CauseOrder
	for _, seat := range w.seats {
		if seat.machine.phase == phantom {
			return seat.machine, sim.CauseCloud
		}
		if seat.machine.phase == booting {
			m, cause = seat.machine, sim.CauseBoot
		}
	}
	return m, cause
}

// obstacle returns the pool that is nearest to launching for a lane, and why it does not.
func (l *lane) obstacle(now sim.Time) (*pool, sim.Cause) {
	nearest, cause := l.pools[0], l.pools[0].obstacle(now)
	for _, p := range l.pools[1:] {
		if own := p.obstacle(now); slices.Index(obstacles, own) < slices.Index(obstacles, cause) {
			nearest, cause = p, own
		}
	}
	return nearest, cause
}

// obstacle blames backoff only while the cloud has a machine that is not being asked for.
func (p *pool) obstacle(now sim.Time) sim.Cause {
	if p.total-p.phantoms >= p.max {
		return sim.CauseMaximum
	}
	if !p.hasRoom() {
		return sim.CauseCloud
	}
	cause := sim.CauseCloud
	for _, s := range p.sources {
		if !s.hasMachine(now) {
			continue
		}
		if p.edge && len(p.refused) == 0 || !p.edge && now >= s.blockedUntil {
			return sim.CauseThreshold
		}
		cause = sim.CauseBackoff
	}
	return cause
}
