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
	// failure is whether a node has failed. sitOut passes before the workload is queued again.
	failure bool
	sitOut  sim.Time
}

// A preemptor names one wait for quota of one workload.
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
		g.evictAt(victim, pendingEviction{at: done, by: h.task, byIndex: h.task.Index()})
	}
	if written > 0 {
		g.api.now, h.queue.tree.scope.idleCycles = done, 0
		g.api.writeEvents(written * evictionEvents)
	}
}

func (g *Gate) evictAt(w *workload, e pendingEviction) {
	held := w.state == reserved && !w.Leaving
	w.Leave()
	w.eviction = e
	switch {
	case w.state == started:
		g.port.Evict(w.task, g.evictionOf(w))
	case held:
		eviction := g.evictionOf(w)
		g.after(w, eviction.Delay, func() { g.requeueHeld(w) })
	}
}

// evictionFails reports whether a victim comes back, if at all, as a new workload.
func (g *Gate) evictionFails(w *workload) bool {
	if w.eviction.failure && g.cost.OnFailure != "" {
		return g.cost.OnFailure == "fail"
	}
	return g.cost.Fail
}

// evictionOf returns the pending eviction of w in the kernel's terms. It is called once for each.
func (g *Gate) evictionOf(w *workload) sim.Eviction {
	e, now := &w.eviction, g.port.Now()
	eviction := sim.Eviction{By: e.preemptor(), Delay: max(0, e.at-now), Failure: e.failure, SitOut: e.sitOut}
	if w.evictedAt != now {
		w.evictedAt, w.evictions = now, 0
	}
	w.evictions++
	if w.evictions > instantEvictions {
		eviction.Delay = max(eviction.Delay, units.Second)
	}
	return eviction
}

func (e *pendingEviction) preemptor() *sim.Task {
	if e.by != nil && e.by.Index() == e.byIndex {
		return e.by
	}
	return nil
}

// requeueHeld evicts a workload that has quota but has not started, so that its task never leaves the gate.
func (g *Gate) requeueHeld(w *workload) {
	t, now := w.task, g.port.Now()
	g.port.Displace(t, w.eviction.preemptor())
	w.pendingSince = wholeSeconds(now)
	g.detach(w)
	g.evicting.send(w, now+g.evict)
	again := g.create(t, w.history)
	if w.eviction.sitOut == 0 {
		g.evicting.send(again, now+g.evict)
		return
	}
	g.port.Hold(t, sim.CauseRetry)
	g.after(again, g.evict+w.eviction.sitOut, func() {
		if again.class != nil {
			g.port.Join(t, &again.kind.clock)
		}
		g.arrive(again)
	})
}
