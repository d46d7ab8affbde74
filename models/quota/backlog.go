package quota

// A backlog is a ClusterQueue's waiting workloads. They are kept by class, so
// that parking or waking a thousand equal ones costs the same as one.
type backlog struct {
	// ready has a ticket for each class that is not empty or, where Kueue parks
	// workloads singly, for each workload.
	ready roster
	// aside holds the workloads that were parked without the rest of their ticket.
	aside []*workload
	// sticky is the last head that evicted others. It goes first until it is admitted.
	sticky *workload

	inOffering, inParked seat
}

// A class is what Kueue's equivalence hashing takes as equal: one shape at one priority.
type class struct {
	kind *kind
	// Parking ticket parks the whole class, later arrivals too.
	ticket ticket
	// lanes has one heap for each LocalQueue if the queue is usage-based, else just one.
	lanes []lane
}

type lane struct {
	local *localQueue
	heap  heap[*workload]
}

func (c *class) laneOf(w *workload) *heap[*workload] {
	for i := range c.lanes {
		if !w.queue.usageBased || c.lanes[i].local == w.route.local {
			return &c.lanes[i].heap
		}
	}
	c.lanes = append(c.lanes, lane{local: w.route.local})
	return &c.lanes[len(c.lanes)-1].heap
}

// refresh finds the first workload anew, and ranks the class by it.
func (c *class) refresh() {
	var first *ranked[*workload]
	for i := range c.lanes {
		if h := c.lanes[i].heap; len(h) > 0 && (first == nil || h[0].before(&first.rank)) {
			first = &h[0]
		}
	}
	if first != nil && first.value == c.ticket.first {
		return
	}
	ready := &c.kind.queue.ready
	if c.ticket.first != nil {
		ready.remove(&c.ticket)
	}
	if first != nil {
		ready.add(&c.ticket, first.value)
	}
}

// single reports whether w has a ticket to itself.
func (w *workload) single() bool { return w.ticket == &w.ownTicket }

func (w *workload) parked() bool { return w.state == aside || w.queue.ready.parked(w.ticket) }

func (w *workload) enqueue() {
	if w.state = queued; w.single() {
		w.queue.ready.add(w.ticket, w)
	} else {
		w.class.laneOf(w).push(w, w.rank(), &w.place)
		w.class.refresh()
	}
	w.queue.noteHead()
}

// dequeue takes w out of the backlog, if it is in it.
func (w *workload) dequeue() {
	q := w.queue
	switch {
	case w.state == queued && w.single():
		q.ready.remove(w.ticket)
	case w.state == queued:
		w.class.laneOf(w).remove(w.place)
		w.class.refresh()
	case w.state == aside:
		last := q.aside[len(q.aside)-1]
		q.aside[w.place], last.place = last, w.place
		q.aside = q.aside[:len(q.aside)-1]
	}
	q.noteHead()
}

// noteHead tells the tree whether q has a head to offer.
func (q *queue) noteHead() { q.inOffering.set(!q.ready.empty()) }

// first returns the workload that the next cycle tries, or nil.
func (q *queue) first() *workload {
	if q.ready.empty() {
		return nil
	}
	sticky := q.sticky
	if sticky != nil && sticky.parked() {
		sticky = nil
	}
	switch {
	case q.usageBased:
		return q.leastServed(sticky)
	case sticky != nil:
		return sticky
	}
	return q.ready.first()
}

// leastServed is first for a usage-based queue.
func (q *queue) leastServed(sticky *workload) *workload {
	best := sticky
	for t := range q.ready.unparked {
		for _, l := range t.first.class.lanes {
			if len(l.heap) == 0 {
				continue
			}
			if best != nil {
				theirs, rank := best.route.local.share, best.rank()
				if l.local.share > theirs || l.local.share == theirs && (best == sticky || rank.before(&l.heap[0].rank)) {
					continue
				}
			}
			best = l.heap[0].value
		}
	}
	return best
}

func (t *tree) hasHeads() bool { return !t.offering.empty() }

// park puts w away until the next wake-up, and with whole set, all of its class.
func (g *Gate) park(w *workload, whole bool) {
	q, t := w.queue, w.queue.tree
	if whole || w.single() {
		q.ready.park(w.ticket)
		q.noteHead()
	} else {
		w.dequeue()
		w.state, w.place, q.aside = aside, len(q.aside), append(q.aside, w)
	}
	if q.inParked.set(true); !t.anyParked {
		t.anyParked = true
		g.armWake(t)
	}
}

// trigger starts the tree's wake-up timer, unless it is running.
func (g *Gate) trigger(t *tree) {
	now := g.port.Now()
	switch {
	case g.requeue == 0:
		g.wake(t)
	case t.wakeAt < now || t.wakeAt == now && t.wakeTimer.When() != now:
		t.wakeAt = now + g.requeue
		g.armWake(t)
	}
}

func (g *Gate) armWake(t *tree) {
	if t.anyParked && t.wakeAt > g.port.Now() && t.wakeTimer.When() != t.wakeAt {
		g.port.Set(&t.wakeTimer, t.wakeAt)
	}
}

func (g *Gate) wake(t *tree) {
	if !t.anyParked {
		return
	}
	for number := range t.parked.numbers {
		q := t.queues[number]
		q.ready.wake()
		for _, w := range q.aside {
			w.enqueue()
		}
		q.aside = q.aside[:0]
		q.noteHead()
	}
	clear(t.parked)
	t.anyParked = false
	g.stir(t)
}
