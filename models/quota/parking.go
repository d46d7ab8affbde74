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

// noteParked follows the parking of workloads of a queue of t.
func (g *Gate) noteParked(t *tree, q *queue) {
	if q.pending.empty() {
		t.offering.Remove(q.number)
	}
	t.parked.Add(q.number)
	t.scope.idleCycles = 0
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

// noteStatus follows a change in what q has pending or admitted. Kueue writes that to the queue's
// status a second later. It then reconciles each Cohort above the queue, other than the root,
// and that unparks the tree (CohortReconciler.NotifyClusterQueueUpdate).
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
	for number := range t.parked.All {
		q := t.queues[number]
		q.unpark()
		q.noteHead()
	}
	clear(t.parked)
	t.anyParked = false
	g.wake(t.scope)
}
