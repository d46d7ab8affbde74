package lock

import (
	"container/heap"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A driver decides when things happen to the locks.
type driver interface {
	// age gives a job's place among those of its priority.
	age(t *sim.Task) int64
	// opened is called once a workflow is past the parallelism limit.
	opened(w *workflow)
	// due is called when a workflow's timer fires.
	due(w *workflow)
	// reconfigured is called after a change of settings.
	reconfigured(limitsChanged bool)
}

// locks is the bookkeeping that Argo's lock and the plain one share.
type locks struct {
	cfg    *Config
	port   *sim.Port
	driver driver

	// all starts with the lock that every job takes.
	all     []*semaphore
	classes map[string]*class

	// lockless is the class of the jobs whose locks another job holds for them.
	lockless class

	parallelism
	// exits holds, oldest first, when the last job of each free slot ended.
	exits []sim.Time

	byTask sim.Table[*workflow]
	pool   []*workflow
	spare  []*workflow
}

func (l *locks) init(cfg *Config, d driver, jobs []sim.Job) {
	l.parallelism.init(jobs)
	l.cfg, l.driver, l.classes = cfg, d, map[string]*class{}
	for _, name := range append([]string{""}, slices.Sorted(maps.Keys(cfg.Named))...) {
		limit := cfg.limitOf(name)
		l.all = append(l.all, &semaphore{name: name, limit: limit, ceiling: limit})
	}
}

func (c *Config) limitOf(name string) int {
	if name == "" {
		return int(c.Limit)
	}
	return int(c.Named[name])
}

// Open implements sim.Gate.
func (l *locks) Open(p *sim.Port) {
	l.port = p
	p.Charge(&l.lockless.clock, sim.CauseHandoff)
	l.reportCapacity()
}

func (l *locks) reportCapacity() {
	if l.cfg.Limit != Unlimited {
		l.port.SetCapacity(sim.BasisSlots, int64(l.cfg.Limit)*units.OneGPU)
	}
}

// Plan implements Gate.
func (l *locks) Plan(next *Config) (func(), error) {
	switch {
	case (next.Handoff == nil) != (l.cfg.Handoff == nil) || next.Level != l.cfg.Level:
		return nil, errors.New("the kind and the level of a lock cannot change during a run; compare two variants")
	case !slices.Equal(slices.Sorted(maps.Keys(next.Named)), slices.Sorted(maps.Keys(l.cfg.Named))):
		return nil, errors.New("a named lock cannot come or go during a run; list it under lock.named from the start")
	case (next.Limit == Unlimited) != (l.cfg.Limit == Unlimited):
		return nil, errors.New("lock.limit cannot change to or from none during a run; give a large number")
	}
	for _, s := range l.all {
		s.ceiling = max(s.ceiling, next.limitOf(s.name))
	}
	return func() { l.apply(next) }, nil
}

func (l *locks) apply(next *Config) {
	l.cfg = next
	changed := false
	for _, s := range l.all {
		if limit := next.limitOf(s.name); limit != s.limit {
			s.limit, changed = limit, true
			s.changes++
			l.recharge(s)
		}
	}
	l.reportCapacity()
	l.unthrottle()
	l.driver.reconfigured(changed)
}

// Enter implements sim.Gate.
func (l *locks) Enter(t *sim.Task) {
	w := l.newWorkflow()
	*l.byTask.At(t) = w
	w.workflowState = workflowState{task: t, class: l.classOf(t), standing: throttled, lastVisit: l.port.Now()}
	w.admission = ticket{workflow: w, priority: t.Priority, age: l.driver.age(t)}
	w.tickets = w.tickets[:0]
	for _, s := range w.class.locks {
		w.tickets = append(w.tickets, w.admission)
		if s.ceiling == 0 {
			l.port.NeverFits(t, s.title()+" has no slots")
		}
	}
	l.assign(w)
	l.advance(w)
}

func (l *locks) newWorkflow() *workflow {
	if last := len(l.spare) - 1; last >= 0 {
		w := l.spare[last]
		l.spare = l.spare[:last]
		return w
	}
	w := &workflow{}
	w.timer.Fire = func() { l.driver.due(w) }
	l.pool = append(l.pool, w)
	return w
}

func (l *locks) classOf(t *sim.Task) *class {
	names := t.More().Locks
	key := strings.Join(names, "\x00")
	c := l.classes[key]
	if c != nil {
		return c
	}
	c = &class{}
	for i, s := range l.all {
		if i == 0 && l.cfg.Limit != Unlimited || i > 0 && slices.Contains(names, s.name) {
			c.locks = append(c.locks, s)
			s.classes = append(s.classes, c)
		}
	}
	l.classes[key] = c
	l.port.Charge(&c.clock, c.cause())
	return c
}

func (l *locks) join(w *workflow) {
	w.standing = queued
	l.port.Join(w.task, &w.class.clock)
	for i, s := range w.class.locks {
		heap.Push(&s.queue, &w.tickets[i])
	}
}

func (l *locks) acquire(w *workflow) {
	w.standing = holding
	for i, s := range w.class.locks {
		s.take(&w.tickets[i])
	}
	if h := w.hold; h != nil && !h.acquired {
		h.acquired = true
		l.readmit(h)
	}
}

// grant creates the job's pod: the job goes on to the next gate.
func (l *locks) grant(w *workflow) {
	if !w.busy {
		l.setBusy(w, true)
		if w.class != &l.lockless {
			l.pairWithExit(w.task)
		}
	}
	w.pod = podPending
	l.port.Grant(w.task)
}

// pairWithExit reports the gap between jobs: t follows the first job that ended while it waited.
func (l *locks) pairWithExit(t *sim.Task) {
	for len(l.exits) > 0 {
		exit := l.exits[0]
		l.exits = l.exits[1:]
		if exit > t.Submit {
			l.port.Follows(t, exit)
			return
		}
	}
}

// stopped notes that the job of w has no more use for its slot.
func (l *locks) stopped(w *workflow) {
	if h := w.hold; h != nil && h.acquired {
		if h.unended > 0 {
			return
		}
		w = h.leader
	}
	if w.busy {
		l.setBusy(w, false)
		l.exits = append(l.exits, l.port.Now())
	}
}

func (l *locks) setBusy(w *workflow, busy bool) {
	w.busy = busy
	for _, s := range w.class.locks {
		wasFull := s.full()
		if busy {
			s.busy++
		} else {
			s.busy--
		}
		if s.full() != wasFull {
			l.recharge(s)
		}
	}
}

func (l *locks) recharge(s *semaphore) {
	for _, c := range s.classes {
		l.port.Charge(&c.clock, c.cause())
	}
}

// release takes w out of the queues or gives its slots back. It stays open.
func (l *locks) release(w *workflow) {
	l.stopped(w)
	if w.holdsForOthers() {
		return
	}
	for i, s := range w.class.locks {
		switch w.standing {
		case queued:
			heap.Remove(&s.queue, w.tickets[i].index)
		case holding:
			s.giveBack(&w.tickets[i])
		default:
		}
	}
	w.standing = open
}

// close ends the workflow, cancelling its job if that is still going. It returns
// the class whose slots came free, if any did.
func (l *locks) close(w *workflow) (freed *class) {
	if w.task != nil {
		l.port.End(w.task, sim.Cancelled)
		l.detach(w.task)
	}
	l.leaveSeats(w)
	lingers := w.holdsForOthers()
	if w.standing == holding && !lingers {
		freed = w.class
	}
	l.release(w)
	w.standing = closed
	w.timer.Stop()
	w.creation.Stop()
	if !lingers {
		l.spare = append(l.spare, w)
	}
	if w.hold == nil {
		return freed
	}
	leader := l.leaveHold(w)
	if leader == nil {
		return nil
	}
	for i, s := range leader.class.locks {
		s.giveBack(&leader.tickets[i])
	}
	l.spare = append(l.spare, leader)
	return leader.class
}

// detach separates a task from its workflow and returns that, or nil if it has closed.
func (l *locks) detach(t *sim.Task) *workflow {
	entry := l.byTask.At(t)
	w := *entry
	if w != nil {
		*entry, w.task = nil, nil
		if w.hold != nil {
			w.hold.unended--
		}
	}
	return w
}
