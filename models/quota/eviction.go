package quota

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Kueue's rules let workloads evict each other in a circle until some job ends. A
// controller without delays would go round for ever in no time, so after this many
// evictions of one workload in one instant, each further one takes a second.
const instantEvictions = 3

// A doom is an eviction that takes effect at a given time. by is good while its
// index is byIndex.
type doom struct {
	at      sim.Time
	by      *sim.Task
	byIndex int
}

// preempt evicts those victims of h that are not leaving already. The cycle waits
// for the writes, a few at a time.
func (g *Gate) preempt(h *head) {
	written, done := 0, g.api.now
	for _, v := range h.victims {
		if v.Leaving {
			continue
		}
		if written++; written%parallelEvictions == 1 {
			g.api.now = done
		}
		done = g.writeStatus() + g.write
		g.evictAt(g.workloads[v.Owner], doom{done, h.task, h.task.Index()})
	}
	if written > 0 {
		g.api.now, h.queue.tree.fruitless = done, 0
		g.writeEvents(written * evictionEvents)
	}
}

func (g *Gate) evictAt(w *workload, d doom) {
	w.Leave()
	if w.doom = d; w.state == started {
		g.carryOut(w)
	}
}

func (g *Gate) carryOut(w *workload) {
	eviction := sim.Eviction{Delay: max(0, w.doom.at-g.port.Now())}
	if now := g.port.Now(); w.evictedAt != now {
		w.evictedAt, w.evictions = now, 0
	}
	if w.evictions++; w.evictions > instantEvictions {
		eviction.Delay = max(eviction.Delay, units.Second)
	}
	if by := w.doom.by; by != nil && by.Index() == w.doom.byIndex {
		eviction.By = by
	}
	g.port.Evict(w.task, eviction)
}
