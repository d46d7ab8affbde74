package lock

import "github.com/gpuqsim/gpuqsim/sim"

// plain is a lock with no controller: a free slot is taken at once, and a slot
// comes free a set delay after its job has ended.
type plain struct {
	locks
}

func (*plain) age(t *sim.Task) int64 { return int64(t.Index()) }

func (g *plain) opened(w *workflow) {
	g.join(w)
	if len(w.class.locks) == 0 {
		g.start(w)
	}
	g.port.RequestPass()
}

func (g *plain) reconfigured(bool) { g.port.RequestPass() }

func (g *plain) start(w *workflow) {
	g.acquire(w)
	g.grant(w)
}

// Pass implements sim.Gate.
func (g *plain) Pass() {
	g.unthrottle()
	for started := true; started; {
		started = false
		for _, s := range g.all {
			for w := s.head(); w != nil && w.mayAcquire(); w = s.head() {
				g.start(w)
				started = true
			}
		}
	}
}

// Leave implements sim.Gate.
func (g *plain) Leave(t *sim.Task, _ bool) {
	w := g.detach(t)
	if w.standing != holding {
		g.close(w)
		g.port.RequestPass()
		return
	}
	g.stopped(w)
	g.port.Set(&w.timer, g.port.Now()+g.port.Draw(g.cfg.Handoff, t, "handoff"))
}

// Cancel implements sim.Supervisor.
func (g *plain) Cancel(t *sim.Task) { g.port.End(t, sim.Cancelled) }

// Retry implements sim.Supervisor.
func (g *plain) Retry(t *sim.Task, backoff sim.Time) {
	w := *g.byTask.At(t)
	now := g.port.Now()
	w.pod, w.exited, w.backoff = podFailed, now, backoff
	if g.cfg.Level == "step" {
		g.stopped(w)
		backoff = g.port.Draw(g.cfg.Handoff, t, "handoff")
	}
	g.port.Set(&w.timer, now+backoff)
}

// due ends a hand-off or a backoff.
func (g *plain) due(w *workflow) {
	g.port.RequestPass()
	switch {
	case w.task == nil:
		g.close(w)
	case w.busy:
		g.grant(w)
	case w.standing == holding:
		g.release(w)
		g.port.Set(&w.timer, w.exited+w.backoff)
	default:
		w.pod = noPod
		g.opened(w)
	}
}
