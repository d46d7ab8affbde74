package lock

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// podCreation is the time that a visit takes to create a pod.
	podCreation = 100 * units.Millisecond
	// resync is how often the controller visits a workflow that nothing has woken.
	resync = 20 * units.Minute
	// nearHead bounds the waiters that one notification wakes, or that can end a stall.
	nearHead = 128
	// maxFollowers bounds the waiters that are visited again after each change of the lock.
	maxFollowers = 1024
)

// argo follows the controller of Argo Workflows v4.1. It does not act on an event
// when that happens: the event sets the workflow's one timer, and the controller
// acts on what it finds when the timer fires (a visit). A visit that changes the
// workflow's status (a write) is itself such an event.
//
// Resync visits that could change nothing are not simulated. Their times are still
// worked out, since one may cut a timer short or end a stall.
type argo struct {
	locks
}

// age is the creation time, which Kubernetes cuts to whole seconds. Several locks
// need a strict order: if each put another job first, neither could go.
func (g *argo) age(t *sim.Task) int64 {
	if len(g.all) > 1 {
		return int64(t.Index())
	}
	return int64(t.Submit / units.Second)
}

func (g *argo) opened(w *workflow) { g.wake(w, 0) }

func (g *argo) reconfigured(limitsChanged bool) {
	for _, w := range g.pool {
		if limitsChanged && w.standing > throttled {
			g.write(w)
		}
	}
}

func (g *argo) wake(w *workflow, after sim.Time) {
	at := g.port.Now() + after
	if at > w.lastVisit+resync {
		at = min(at, g.nextResync(w))
	}
	if at < w.timer.When() {
		g.port.Set(&w.timer, at)
	}
}

func (g *argo) nextResync(w *workflow) sim.Time {
	now := g.port.Now()
	return now + resync - (now-w.lastVisit)%resync
}

func (g *argo) write(w *workflow) { g.wake(w, g.cfg.Requeue) }

// notify wakes as many waiters as there are free slots, in the order of the
// heap's array, which is not quite that of the queue.
func (g *argo) notify(c *class) {
	for _, s := range c.locks {
		for _, t := range s.queue[:max(0, min(s.free(), len(s.queue), nearHead))] {
			g.wake(t.workflow, g.cfg.Notify)
		}
	}
}

// Pass implements sim.Gate.
func (g *argo) Pass() { g.unthrottle() }

// ContainerStarted implements sim.Observer.
func (g *argo) ContainerStarted(t *sim.Task) {
	if w := *g.byTask.At(t); w != nil {
		w.pod = podRunning
		g.write(w)
	}
}

// ProcessStarted implements sim.Observer. Argo cannot see it.
func (*argo) ProcessStarted(*sim.Task) {}

// Leave implements sim.Gate.
func (g *argo) Leave(t *sim.Task, _ bool) {
	if w := g.detach(t); w != nil {
		w.pod = podDone
		g.stopped(w)
		g.write(w)
	}
}

// Retry implements sim.Supervisor.
func (g *argo) Retry(t *sim.Task, backoff sim.Time) {
	w := *g.byTask.At(t)
	w.pod, w.exited, w.backoff = podFailed, g.port.Now(), backoff
	if g.cfg.Level == "step" {
		g.stopped(w)
	}
	g.write(w)
}

// Cancel implements sim.Supervisor.
func (g *argo) Cancel(t *sim.Task) {
	w := *g.byTask.At(t)
	w.cancelled = true
	if g.cfg.Cancel == "delete" {
		g.finish(w)
	} else {
		g.write(w)
	}
}

// finish closes a workflow. One that only waited wakes nobody as it goes, so a
// notification that was meant for it is lost.
func (g *argo) finish(w *workflow) {
	if freed := g.close(w); freed != nil {
		g.notify(freed)
		return
	}
	for _, s := range w.class.locks {
		g.resyncIfStalled(s)
	}
}

// resyncIfStalled is for a queue whose head could go but has not been woken. Any
// waiter's visit wakes the head, so it schedules the earliest resync.
func (g *argo) resyncIfStalled(s *semaphore) {
	if s.head() == nil || s.free() <= 0 {
		return
	}
	first := s.head()
	for _, t := range s.queue[:min(len(s.queue), nearHead)] {
		if g.nextResync(t.workflow) < g.nextResync(first) {
			first = t.workflow
		}
	}
	g.wake(first, g.nextResync(first)-g.port.Now())
}

// due is one visit.
func (g *argo) due(w *workflow) {
	w.lastVisit = g.port.Now()
	// Stop lets a workflow with a lock of its own wait its turn before it closes.
	lingers := g.cfg.Cancel == "stop" && g.cfg.Level == "workflow" && w.standing != throttled
	switch {
	case w.pod == podDone:
		g.finish(w)
	case w.standing == holding:
		g.visitHolder(w)
	case w.cancelled && !lingers:
		g.finish(w)
	case w.pod != podFailed || g.backoffIsOver(w):
		g.visitWaiter(w)
	}
}

func (g *argo) visitWaiter(w *workflow) {
	if w.standing == open {
		w.pod = noPod
		g.join(w)
	}
	if w.mayAcquire() {
		g.acquire(w)
		g.notify(w.class)
		if w.cancelled {
			g.finish(w)
			return
		}
		g.port.Hold(w.task, sim.CauseHandoff)
		g.createPod(w)
		return
	}
	for _, s := range w.class.locks {
		if s.free() > 0 && s.head() != w {
			g.wake(s.head(), g.cfg.Notify)
		}
	}
	w.waitingVisits++
	changes := w.lockChanges()
	// The first visits write the status, and later ones only if the lock has changed.
	isNew := w.waitingVisits == 1 || w.waitingVisits == 2 && g.cfg.Level != "workflow"
	if isNew || changes != w.seenChanges && w.isAmongFirst(maxFollowers) {
		g.write(w)
	}
	w.seenChanges = changes
}

func (g *argo) createPod(w *workflow) {
	w.pod, w.seenPod, w.writeAgain = noPod, noPod, false
	if w.creation.Fire == nil {
		w.creation.Fire = func() { g.podCreated(w) }
	}
	g.port.Set(&w.creation, g.port.Now()+podCreation)
}

func (g *argo) podCreated(w *workflow) {
	if w.task != nil {
		g.grant(w)
		g.write(w)
	}
}

func (g *argo) visitHolder(w *workflow) {
	switch {
	case w.cancelled && w.pod == podRunning:
		g.port.End(w.task, sim.Cancelled)
	case w.cancelled:
		g.finish(w)
	case w.pod == podFailed:
		g.retry(w)
	case w.pod != w.seenPod:
		w.seenPod, w.writeAgain = w.pod, w.pod == podRunning && g.cfg.Level != "workflow"
		g.write(w)
	case w.writeAgain:
		w.writeAgain = false
		g.write(w)
	}
}

func (g *argo) retry(w *workflow) {
	if g.cfg.Level == "step" {
		g.release(w)
		g.notify(w.class)
	}
	switch {
	case !g.backoffIsOver(w):
	case w.standing == holding:
		g.createPod(w)
	default:
		g.visitWaiter(w)
	}
}

// backoffIsOver also sets the next visit if it is not: a whole backoff from now.
func (g *argo) backoffIsOver(w *workflow) bool {
	if g.port.Now() >= w.exited-w.exited%units.Second+w.backoff {
		return true
	}
	g.wake(w, w.backoff)
	if w.seenPod != podFailed {
		w.seenPod = podFailed
		g.write(w)
	}
	return false
}
