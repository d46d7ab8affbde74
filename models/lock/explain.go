package lock

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

func (s *semaphore) title() string {
	if s.name == "" {
		return "the lock"
	}
	return "the lock " + s.name
}

// Explain implements sim.Explainer.
func (l *locks) Explain(t *sim.Task) sim.Blocker {
	w := *l.byTask.At(t)
	switch {
	case w.seated < len(w.seats):
		return l.explainThrottle(w.seats[w.seated].throttle)
	case w.standing == throttled:
		return l.Explain(w.hold.leader.task)
	case w.pod == podFailed:
		return sim.Blocker{Detail: "its attempt failed, and the next is not due yet"}
	case w.standing == holding:
		return sim.Blocker{Detail: "it has its slot, and its pod is being created"}
	}
	for _, s := range w.class.locks {
		if s.full() {
			return l.explainFull(s)
		}
	}
	for _, s := range w.class.locks {
		if head := s.head(); head != nil && head != w && head.class.cause() == sim.CauseLock {
			return sim.Blocker{
				Detail:  s.title() + " has a free slot, but the head of its queue is waiting for another lock",
				Holders: []*sim.Task{head.task},
			}
		}
	}
	for _, s := range w.class.locks {
		for _, holder := range s.holders {
			if h := holder.workflow; s.free() <= 0 && !h.busy && h.pod != noPod {
				return sim.Blocker{Detail: "a job has ended, but its slot has not been handed on yet"}
			}
		}
	}
	return sim.Blocker{Detail: "a slot is unused, but the controller has not started the next job yet"}
}

func (l *locks) explainFull(s *semaphore) sim.Blocker {
	b := sim.Blocker{Detail: fmt.Sprintf("%s is full at its limit of %d", s.title(), s.limit)}
	for _, holder := range s.holders {
		if w := holder.workflow; w.hold != nil {
			b.Holders = append(b.Holders, l.tasksWhere(func(other *workflow) bool { return other.hold == w.hold })...)
		} else if w.busy {
			b.Holders = append(b.Holders, w.task)
		}
	}
	return b
}

func (l *locks) explainThrottle(t *throttle) sim.Blocker {
	isUnder := func(w *workflow) bool {
		return slices.ContainsFunc(w.seats[:w.seated], func(s *seat) bool { return s.throttle == t })
	}
	detail := fmt.Sprintf("the parallelism limit of %d steps in its workflow is reached", t.limit)
	switch {
	case t.limit > 0:
	case hasRoom(l.openCount, l.cfg.Parallelism):
		detail = fmt.Sprintf("the parallelism limit of %d open workflows in its namespace is reached", l.cfg.parallelismOf(t.namespace))
	default:
		detail = fmt.Sprintf("the parallelism limit of %d open workflows is reached", l.cfg.Parallelism)
		isUnder = func(w *workflow) bool { return w.seated > 0 }
	}
	return sim.Blocker{Detail: detail, Holders: l.tasksWhere(isUnder)}
}

// tasksWhere lists the live jobs that pass a test, those under way first.
func (l *locks) tasksWhere(test func(*workflow) bool) []*sim.Task {
	var busy, rest []*sim.Task
	for _, w := range l.pool {
		switch {
		case w.task == nil || !test(w):
		case w.busy:
			busy = append(busy, w.task)
		default:
			rest = append(rest, w.task)
		}
	}
	return append(busy, rest...)
}
