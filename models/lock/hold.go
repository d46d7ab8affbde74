package lock

import "github.com/gpuqsim/gpuqsim/models/internal/container"

// A hold is the slots that several jobs share, such as the parallel pods of a
// Workflow. The first job to come, the leader, queues for them. They stay taken
// until all the jobs have closed.
type hold struct {
	leader   *workflow
	acquired bool
	// waiting lists the jobs that came before the leader had the locks.
	waiting           []*workflow
	unended, unclosed int
}

// admit lets a job that is past the parallelism limits ask for its locks.
func (l *locks) admit(w *workflow) {
	switch h := w.hold; {
	case h == nil:
	case h.acquired:
		w.class = &l.lockless
	case h.leader == nil:
		h.leader = w
	default:
		h.waiting = append(h.waiting, w)
		l.port.Join(w.task, &w.class.clock)
		return
	}
	w.standing = open
	l.port.Join(w.task, &w.class.clock)
	l.driver.opened(w)
}

// readmit is called when the leader has left, or has taken the locks.
func (l *locks) readmit(h *hold) {
	waiting := h.waiting
	h.waiting = nil
	for _, w := range waiting {
		l.admit(w)
	}
}

// holdsForOthers reports whether the slots of w must outlast its own attempt.
func (w *workflow) holdsForOthers() bool {
	return w.hold != nil && w.hold.leader == w && w.hold.acquired
}

// leaveHold is for a job that has closed. It returns the leader if the locks are free to go.
func (l *locks) leaveHold(w *workflow) *workflow {
	h := w.hold
	h.unclosed--
	h.waiting = container.Without(h.waiting, w)
	leader := h.leader
	switch {
	case h.acquired && h.unclosed == 0:
		h.leader, h.acquired = nil, false
		return leader
	case !h.acquired && leader == w:
		h.leader = nil
		l.readmit(h)
	}
	return nil
}
