package lock

import (
	"fmt"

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
	case w.standing == throttled:
		return l.explainThrottle()
	case w.pod == podFailed:
		return sim.Blocker{Detail: "its attempt failed, and the next is not due yet"}
	case w.standing == holding:
		return sim.Blocker{Detail: "it has its slot, and its pod is being created"}
	}
	for _, s := range w.class.locks {
		if s.full() {
			return s.explainFull()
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

func (s *semaphore) explainFull() sim.Blocker {
	b := sim.Blocker{Detail: fmt.Sprintf("%s is full at its limit of %d", s.title(), s.limit)}
	for _, holder := range s.holders {
		if holder.workflow.busy {
			b.Holders = append(b.Holders, holder.workflow.task)
		}
	}
	return b
}

func (l *locks) explainThrottle() sim.Blocker {
	b := sim.Blocker{Detail: fmt.Sprintf("the parallelism limit of %d open workflows is reached", l.cfg.Parallelism)}
	for _, s := range l.all {
		for _, tickets := range [][]*ticket{s.holders, s.queue} {
			for _, t := range tickets {
				if task := t.workflow.task; task != nil {
					b.Holders = append(b.Holders, task)
				}
			}
		}
		if len(b.Holders) > 0 {
			break
		}
	}
	return b
}
