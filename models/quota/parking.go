package quota

import "github.com/gpuqsim/gpuqsim/sim/units"

// batchPeriod is how long Kueue's controllers gather events before they act (UpdatesBatchPeriod).
const batchPeriod = units.Second

func (q *queue) enqueue(w *workload) {
	q.add(w)
	q.noteHead()
}

// noteHead tells the tree whether q has a head to offer.
func (q *queue) noteHead() {
	if q.pending.empty() || q.closed {
		q.tree.offering.Remove(q.number)
	} else {
		q.tree.offering.Add(q.number)
	}
}

func (t *tree) hasHeads() bool { return t.offering.First() >= 0 }

// park puts w away until its tree is next unparked, and with whole set, all of its class.
func (g *Gate) park(w *workload, whole bool) {
	q, t := w.queue, w.queue.tree
	q.park(w, whole)
	q.noteHead()
	t.parked.Add(q.number)
	if !t.anyParked {
		t.anyParked = true
		g.armUnpark(t)
	}
}

// unparkSoon starts the timer that batches a tree's unparkings, unless it is running.
func (g *Gate) unparkSoon(t *tree) {
	now := g.port.Now()
	switch {
	case g.requeue == 0:
		g.unpark(t)
	case t.unparkAt < now || t.unparkAt == now && t.unparkTimer.When() != now:
		t.unparkAt = now + g.requeue
		g.armUnpark(t)
	}
}

// noteStatus follows a change in what q has pending or admitted. Kueue writes that to the
// queue's status a second later, which has each Cohort above it reconciled, the root
// aside. That in turn unparks the tree (CohortReconciler.NotifyClusterQueueUpdate).
func (g *Gate) noteStatus(q *queue) {
	if q.nested() && g.batch > 0 && q.statusTimer.When() == units.Never {
		g.port.Set(&q.statusTimer, g.port.Now()+g.batch)
	}
}

// nested reports whether the cohort of q has a parent.
func (q *queue) nested() bool { return q.node.Parent != nil && q.node.Parent != q.tree.root }

func (g *Gate) armUnpark(t *tree) {
	if t.anyParked && t.unparkAt > g.port.Now() && t.unparkTimer.When() != t.unparkAt {
		g.port.Set(&t.unparkTimer, t.unparkAt)
	}
}

// unpark returns all the parked workloads of a tree to their heaps (Kueue's QueueInadmissibleWorkloads).
func (g *Gate) unpark(t *tree) {
	if !t.anyParked {
		return
	}
	for number := range t.parked.All {
		t.queues[number].unpark()
		t.queues[number].noteHead()
	}
	clear(t.parked)
	t.anyParked = false
	g.wake(t.scope)
}
