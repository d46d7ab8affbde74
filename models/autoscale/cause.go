package autoscale

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxHolders is as many as a story keeps.
const maxHolders = 8

// obstacles lists what keeps a pool from launching, the easiest to get past first.
var obstacles = []sim.Cause{sim.CauseThreshold, sim.CauseBackoff, sim.CauseCloud, sim.CauseMaximum}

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
		switch w.changed = false; {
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

// Explain implements fleet.Scaler.
func (s *Scaler) Explain(t *sim.Task) sim.Blocker {
	w, now := s.waiters.At(t), s.port.Now()
	if w.class == nil {
		return sim.Blocker{}
	}
	if w.unseated == 0 {
		return sim.Blocker{Detail: w.describeSeats()}
	}
	p, cause := w.class.lane.obstacle(now)
	switch cause {
	case sim.CauseMaximum:
		return sim.Blocker{Detail: fmt.Sprintf("pool %s was at its maximum of %s", p.name(), machines(p.max)), Holders: p.holders()}
	case sim.CauseCloud:
		return sim.Blocker{Detail: fmt.Sprintf("pool %s had %s and the cloud would give no more", p.name(), machines(p.total-p.phantoms)), Holders: p.holders()}
	case sim.CauseBackoff:
		return sim.Blocker{Detail: fmt.Sprintf("the cloud had machines again, but pool %s was backing off after a failed launch", p.name())}
	default:
		return sim.Blocker{Detail: fmt.Sprintf("pool %s had not launched a machine for it (%s)", p.name(), p.describeTrigger())}
	}
}

func (w *waiter) describeSeats() string {
	switch m, cause := w.awaited(); cause {
	case sim.CauseBoot:
		return fmt.Sprintf("a machine of pool %s was booting", m.pool.name())
	case sim.CauseCloud:
		source := "the cloud"
		if m.source.name != "" {
			source = "source " + m.source.name
		}
		return fmt.Sprintf("pool %s was waiting for a machine that %s did not have", m.pool.name(), source)
	default:
		return "would have fitted, but was not next in order"
	}
}

func (p *pool) describeTrigger() string {
	if p.edge && p.sweep == units.Never {
		return "its request was lost, dropped or used by another job, and there is no sweep"
	}
	if p.edge {
		return "its request was lost, dropped or used by another job, and no sweep had made up for it"
	}
	var settings []string
	add := func(on bool, key string, value any) {
		if on {
			settings = append(settings, fmt.Sprint(key, " ", value))
		}
	}
	add(p.scan > 0, "scan", p.scan)
	add(p.delay > 0, "delay", p.delay)
	add(p.threshold > 1, "threshold", p.threshold)
	add(p.batch < int(unlimited), "batch", p.batch)
	add(p.maxBooting < int(unlimited), "max_booting", p.maxBooting)
	return strings.Join(settings, ", ")
}

func machines(n int) string {
	if n == 1 {
		return "1 machine"
	}
	return units.HumanNumber(float64(n)) + " machines"
}

// holders returns some of the jobs on the pool's machines.
func (p *pool) holders() (tasks []*sim.Task) {
	for _, m := range p.scaler.machines {
		for i := 0; m != nil && m.pool == p && i < len(m.tenants); i++ {
			if t := &m.tenants[i]; t.current() && !slices.Contains(tasks, t.task) {
				if tasks = append(tasks, t.task); len(tasks) == maxHolders {
					return tasks
				}
			}
		}
	}
	return tasks
}
