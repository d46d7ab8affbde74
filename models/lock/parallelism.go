package lock

import (
	"container/heap"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A throttle is one parallelism limit: a namespace's on Workflows, or one inside
// a Workflow (Argo's parallelism.md).
type throttle struct {
	// limit is 0 for a namespace, whose limits are the controller's settings.
	limit     int
	namespace string
	open      int
	queue     queue
}

// A seat is one place under a throttle. The jobs of a Workflow, or of one step of
// it, share a seat from when the first is let in until the last has closed.
type seat struct {
	throttle *throttle
	taken    bool
	// unclosed counts the jobs that still need the seat.
	unclosed int
	waiting  []*workflow
}

// A scope names a seat, a throttle or a hold within a Workflow.
type scope struct{ workflow, name, member string }

// parallelism decides when jobs may go on to their locks.
type parallelism struct {
	namespaces map[string]*throttle
	// byAge lists the namespaces as they were first seen, and freed the inner throttles that may let a job in.
	byAge, freed []*throttle
	inner        map[scope]*throttle
	openCount    int

	seats map[scope]*seat
	holds map[scope]*hold
}

// isCertain reports whether a job is sure to reach the gate. One that may be
// cancelled before then must not keep its Workflow open for ever.
func isCertain(j *sim.Job) bool {
	d := j.More()
	return len(d.AfterOK) == 0 && (!d.Cancel.Known || !d.Depends() && d.Eligible <= j.Submit)
}

func (p *parallelism) init(jobs []sim.Job) {
	p.namespaces, p.inner = map[string]*throttle{}, map[scope]*throttle{}
	p.seats, p.holds = map[scope]*seat{}, map[scope]*hold{}
	for i := range jobs {
		if j := &jobs[i]; j.More().Step != nil && isCertain(j) {
			p.expect(j)
		}
	}
}

// expect counts a job towards what it shares with others.
func (p *parallelism) expect(j *sim.Job) {
	step := j.Details.Step
	container.At(p.seats, scope{workflow: step.Workflow}).unclosed++
	for _, c := range step.Caps {
		if c.Member != "" {
			container.At(p.seats, scope{step.Workflow, c.Name, c.Member}).unclosed++
		}
	}
	if step.Holder != "" {
		h := container.At(p.holds, scope{workflow: step.Workflow, name: step.Holder})
		h.unclosed++
		h.unended++
	}
}

// assign lists the seats that a job needs, its Workflow's first.
func (p *parallelism) assign(w *workflow) {
	t := w.task
	namespace := p.namespaces[t.Owner.Namespace]
	if namespace == nil {
		namespace = container.At(p.namespaces, t.Owner.Namespace)
		namespace.namespace, p.byAge = t.Owner.Namespace, append(p.byAge, namespace)
	}
	step := t.More().Step
	if step == nil {
		w.ownSeat = seat{throttle: namespace, unclosed: 1}
		w.seats = append(w.seats[:0], &w.ownSeat)
		return
	}
	if !isCertain(t.Job) {
		p.expect(t.Job)
	}
	w.seats = append(w.seats[:0], p.seats[scope{workflow: step.Workflow}])
	if w.seats[0].throttle == nil {
		w.seats[0].throttle = namespace
	}
	for _, c := range step.Caps {
		s := &seat{unclosed: 1}
		if c.Member != "" {
			s = p.seats[scope{step.Workflow, c.Name, c.Member}]
		}
		s.throttle = container.At(p.inner, scope{workflow: step.Workflow, name: c.Name})
		s.throttle.limit = max(c.Limit, 1)
		w.seats = append(w.seats, s)
	}
	w.hold = p.holds[scope{workflow: step.Workflow, name: step.Holder}]
}

// advance takes a job past the seats that it has, into the queue for the next
// one or on to its locks.
func (l *locks) advance(w *workflow) {
	for ; w.seated < len(w.seats); w.seated++ {
		s := w.seats[w.seated]
		isCapped := s.throttle.limit > 0 || l.cfg.Parallelism > 0 || l.cfg.parallelismOf(s.throttle.namespace) > 0
		if !s.taken && !isCapped {
			l.take(s)
		}
		if s.taken {
			continue
		}
		if s.throttle.limit > 0 {
			w.admission.age, l.freed = int64(w.task.Index()), append(l.freed, s.throttle)
		}
		s.waiting = append(s.waiting, w)
		heap.Push(&s.throttle.queue, &w.admission)
		l.port.Hold(w.task, sim.CauseLock)
		l.port.RequestPass()
		return
	}
	l.admit(w)
}

// take gives a seat to all the jobs that wait for it.
func (l *locks) take(s *seat) {
	s.taken = true
	s.throttle.open++
	if s.throttle.limit == 0 {
		l.openCount++
	}
	waiting := s.waiting
	s.waiting = nil
	for _, w := range waiting {
		heap.Remove(&s.throttle.queue, w.admission.index)
		l.advance(w)
	}
}

func (t *throttle) nextSeat() *seat {
	w := t.queue[0].workflow
	return w.seats[w.seated]
}

func hasRoom(open, limit int) bool { return limit == 0 || open < limit }

// unthrottle hands out the free seats: to Workflows by priority and then age,
// passing over the namespaces that are full.
func (l *locks) unthrottle() {
	for hasRoom(l.openCount, l.cfg.Parallelism) {
		var first *throttle
		for _, t := range l.byAge {
			if len(t.queue) > 0 && hasRoom(t.open, l.cfg.parallelismOf(t.namespace)) && (first == nil || t.queue[0].precedes(first.queue[0])) {
				first = t
			}
		}
		if first == nil {
			break
		}
		l.take(first.nextSeat())
	}
	for i := 0; i < len(l.freed); i++ { //nolint:intrange // a job may reach a further throttle
		for t := l.freed[i]; len(t.queue) > 0 && t.open < t.limit; {
			l.take(t.nextSeat())
		}
	}
	l.freed = l.freed[:0]
}

// leaveSeats gives up each seat that no other job needs.
func (l *locks) leaveSeats(w *workflow) {
	if w.seated < len(w.seats) {
		s := w.seats[w.seated]
		s.waiting = container.Without(s.waiting, w)
		heap.Remove(&s.throttle.queue, w.admission.index)
	}
	for _, s := range w.seats {
		s.unclosed--
		if s.unclosed > 0 || !s.taken {
			continue
		}
		s.taken = false
		s.throttle.open--
		if s.throttle.limit == 0 {
			l.openCount--
		} else {
			l.freed = append(l.freed, s.throttle)
		}
		if len(s.throttle.queue) > 0 || l.cfg.Parallelism > 0 {
			l.port.RequestPass()
		}
	}
}
