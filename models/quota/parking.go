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
func (g *Gate) park(q *queue, e *pendingEntry, w *workload, whole bool) {
	t := q.tree
	q.park(e, w, whole)
	if q.pending.empty() {
		t.offering.Remove(q.number)
	}
	t.mayHaveParked.Add(q.number)
	g.noteParked(t)
}

// noteParked sets the timer of a tree in which something has been parked, if it is running.
func (g *Gate) noteParked(t *tree) {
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
	if q.nested && g.batch > 0 && q.statusTimer.When() == units.Never {
		g.port.Set(&q.statusTimer, g.port.Now()+g.batch)
	}
}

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
	for number := range t.mayHaveParked.All {
		q := t.queues[number]
		q.unpark()
		q.noteHead()
	}
	clear(t.mayHaveParked)
	t.anyParked = false
	g.wake(t.scope)
}
