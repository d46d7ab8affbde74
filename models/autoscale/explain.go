package autoscale

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxHolders is as many blockers as a finding names.
const maxHolders = 8

// Explain implements fleet.Scaler.
func (s *Scaler) Explain(t *sim.Task) sim.Blocker {
	w, now := s.waiters.At(t), s.port.Now()
	if w.inParked.item != nil {
		return sim.Blocker{Detail: "would have run into a reservation of every node"}
	}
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
	return cmp.Or(strings.Join(settings, ", "), "it was looking at other jobs first")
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
		if m == nil || m.pool != p {
			continue
		}
		for _, t := range m.tenants {
			if t.current() && !slices.Contains(tasks, t.task) {
				tasks = append(tasks, t.task)
			}
			if len(tasks) == maxHolders {
				return tasks
			}
		}
	}
	return tasks
}
