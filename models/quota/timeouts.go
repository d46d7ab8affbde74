package quota

import (
	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// readiness follows the admitted workloads whose pods are not yet running.
type readiness struct {
	unready   int
	deadlines delayQueue
	timedOut  int
}

func (g *Gate) startDeadlines(w *workload) {
	now := g.port.Now()
	if w.unready && g.readyTimeout > 0 {
		// Most pods start at this very instant, so the timer is left for Pass to set.
		g.deadlines.add(w, now+g.readyTimeout)
		g.port.RequestPass()
	}
	if g.cfg.TotalLimit && w.task.Limit > 0 {
		if w.limit.Fire == nil {
			w.limit.Fire = func() { g.port.End(w.task, sim.Failed) }
		}
		g.port.Set(&w.limit, now+w.task.Limit-w.spent)
	}
}

// ContainerStarted implements [sim.Observer]. A pod is ready once its container runs.
func (g *Gate) ContainerStarted(t *sim.Task) {
	if !g.checker.placed(t) {
		g.markReady(g.tasks.At(t).w)
	}
	g.placer.notice()
}

// ProcessStarted implements [sim.Observer].
func (*Gate) ProcessStarted(*sim.Task) {}

func (g *Gate) markReady(w *workload) {
	if w == nil || !w.unready {
		return
	}
	w.unready = false
	g.unready--
	if g.unready == 0 {
		g.deadlines.clear()
		if g.halted {
			g.halted = false
			g.planCycle()
		}
	}
}

// timeOut evicts a workload whose pods are not ready in time, or deactivates it.
func (g *Gate) timeOut(w *workload) {
	if !w.unready || w.Leaving {
		return
	}
	settings := &g.cfg.PodsReady
	g.timedOut++
	w.timeouts++
	g.writeOutsideCycle()
	if settings.BackoffLimit != nil && w.timeouts > *settings.BackoffLimit {
		g.port.End(w.task, sim.Failed)
		return
	}
	if !settings.KeepPlace {
		w.requeuedAs = wholeSeconds(g.port.Now())
	}
	backoff := doubled(container.ValueOr(settings.Backoff, units.Minute), w.timeouts-1, container.ValueOr(settings.BackoffMax, units.Hour))
	w.Leave()
	g.port.Evict(w.task, sim.Eviction{NoGrace: true, SitOut: backoff})
	g.wakeIfTrying(w.queue.tree.scope)
}

// doubled returns a backoff that has been doubled so many times, up to most.
func doubled(backoff sim.Time, times int, most sim.Time) sim.Time {
	for ; times > 0 && 0 < backoff && backoff < most; times-- {
		backoff *= 2
	}
	return min(backoff, most)
}

// writeOutsideCycle pays for a change of status that is not the scheduler's, and returns when it is written.
func (g *Gate) writeOutsideCycle() sim.Time {
	g.api.now = g.port.Now()
	done := g.api.writeStatus() + g.write
	g.api.writeEvents(1)
	return done
}
