package lock

import (
	"container/heap"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A semaphore is one lock. Only the head of its queue may take a slot.
type semaphore struct {
	name  string
	limit int
	// ceiling is the highest limit that it has at any time of the run.
	ceiling int
	queue   queue
	holders []*ticket
	// busy counts the holders whose job is under way; the rest are being handed over.
	busy int
	// changes counts every change of its holders or its limit.
	changes int
	classes []*class
}

func (s *semaphore) free() int { return s.limit - len(s.holders) }

// full reports whether every slot has a job under way.
func (s *semaphore) full() bool { return s.busy >= s.limit }

func (s *semaphore) head() *workflow {
	if len(s.queue) == 0 {
		return nil
	}
	return s.queue[0].workflow
}

func (s *semaphore) take(t *ticket) {
	heap.Remove(&s.queue, t.index)
	t.index = len(s.holders)
	s.holders = append(s.holders, t)
	s.changes++
}

func (s *semaphore) giveBack(t *ticket) {
	s.holders[len(s.holders)-1].index = t.index
	s.holders = container.SwapOut(s.holders, t.index)
	s.changes++
}

// A class is the jobs that take the same locks, and so wait for the same cause.
type class struct {
	locks []*semaphore
	clock sim.Clock
}

func (c *class) cause() sim.Cause {
	for _, s := range c.locks {
		if s.full() {
			return sim.CauseLock
		}
	}
	return sim.CauseHandoff
}

// A ticket is a workflow's place in one semaphore's queue or among its holders.
type ticket struct {
	workflow *workflow
	priority int32
	age      int64
	index    int
}

func (t *ticket) precedes(other *ticket) bool {
	if t.priority != other.priority {
		return t.priority > other.priority
	}
	return t.age < other.age
}

// A queue is ordered by priority, then age. Argo keeps its waiters in a
// container/heap too, whose moves decide the order of jobs that tie.
type queue []*ticket

func (q queue) Len() int { return len(q) }

func (q queue) Less(i, j int) bool { return q[i].precedes(q[j]) }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *queue) Push(x any) {
	t := x.(*ticket)
	t.index = len(*q)
	*q = append(*q, t)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	*q = (*q)[:last]
	return t
}
