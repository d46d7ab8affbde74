package quota

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Kueue's rules let workloads evict each other in a circle until some job ends. A
// controller without delays would go round for ever in no time, so after this many
// evictions of one workload in one instant, each further one takes a second.
const instantEvictions = 3

// A pendingEviction takes effect at a given time. Tasks are reused, so by is the
// preemptor only while its index is byIndex.
type pendingEviction struct {
	at      sim.Time
	by      *sim.Task
	byIndex int
}

// A preemptor is a workload during one wait for quota.
type preemptor struct {
	uid          uint64
	reservations int
}

// preempt evicts those victims of h that are not leaving already. The cycle waits
// for the writes, a few at a time.
func (g *Gate) preempt(h *head) {
	written, done := 0, g.api.now
	for _, v := range h.victims {
		if v.Leaving {
			continue
		}
		written++
		if written%parallelEvictions == 1 {
			g.api.now = done
		}
		done = g.api.writeStatus() + g.write
		victim, by := g.workloads[v.Owner], preemptor{h.uid, h.reservations}
		if victim.evictedFor == by {
			g.loopEvictions++
		}
		victim.evictedFor = by
		g.evictAt(victim, pendingEviction{done, h.task, h.task.Index()})
	}
	if written > 0 {
		g.api.now, h.queue.tree.idleCycles = done, 0
		g.api.writeEvents(written * evictionEvents)
	}
}

func (g *Gate) evictAt(w *workload, e pendingEviction) {
	w.Leave()
	w.eviction = e
	if w.state == started {
		g.evictNow(w)
	}
}

func (g *Gate) evictNow(w *workload) {
	eviction := sim.Eviction{Delay: max(0, w.eviction.at-g.port.Now())}
	if now := g.port.Now(); w.evictedAt != now {
		w.evictedAt, w.evictions = now, 0
	}
	w.evictions++
	if w.evictions > instantEvictions {
		eviction.Delay = max(eviction.Delay, units.Second)
	}
	if by := w.eviction.by; by != nil && by.Index() == w.eviction.byIndex {
		eviction.By = by
	}
	g.port.Evict(w.task, eviction)
}
