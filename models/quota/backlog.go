package quota

import "github.com/gpuqsim/gpuqsim/models/internal/container"

// A backlog is a ClusterQueue's waiting workloads: Kueue's heap and its inadmissible
// (here, parked) workloads. They are kept by class, so that parking or unparking a
// thousand equal ones costs the same as one.
type backlog struct {
	// sticky is the last head that evicted others. It goes first until it is admitted.
	sticky *workload
	// pending has an entry for each class that is not empty or, where Kueue parks
	// workloads singly, for each workload.
	pending pendingList
	// parkedAlone holds the workloads that were parked without the rest of their class.
	parkedAlone []*workload
	// usageBased orders it by the past usage of LocalQueues first.
	usageBased bool
}

// A class is what Kueue's equivalence hashing takes as equal: one shape at one priority.
type class struct {
	// Parking entry parks the whole class, later arrivals too.
	entry pendingEntry
	// lanes has one heap for each LocalQueue if the queue is usage-based, else just one.
	lanes []lane
}

type lane struct {
	local *localQueue
	heap  container.Heap[*workload]
}

func (b *backlog) laneOf(w *workload) *container.Heap[*workload] {
	c := w.class
	for i := range c.lanes {
		if !b.usageBased || c.lanes[i].local == w.route.local {
			return &c.lanes[i].heap
		}
	}
	c.lanes = append(c.lanes, lane{local: w.route.local})
	return &c.lanes[len(c.lanes)-1].heap
}

// reorder moves the entry of a class to the place of its first workload.
func (b *backlog) reorder(c *class) {
	var first *container.Entry[*workload]
	for i := range c.lanes {
		if h := c.lanes[i].heap; len(h) > 0 && (first == nil || h[0].Before(&first.Key)) {
			first = &h[0]
		}
	}
	if first != nil && first.Value == c.entry.first {
		return
	}
	if c.entry.first != nil {
		b.pending.remove(&c.entry)
	}
	if first != nil {
		b.pending.add(&c.entry, first.Value)
	}
}

// single reports whether w has an entry to itself.
func (w *workload) single() bool { return w.entry != &w.class.entry }

func (w *workload) parked() bool { return w.state == parkedAlone || w.queue.pending.parked(w.entry) }

func (b *backlog) add(w *workload) {
	w.state = queued
	if w.single() {
		b.pending.add(w.entry, w)
		return
	}
	b.laneOf(w).Push(w, w.key(), &w.index)
	b.reorder(w.class)
}

// remove takes w out of the backlog, if it is in it.
func (b *backlog) remove(w *workload) {
	switch {
	case w.state == queued && w.single():
		b.pending.remove(w.entry)
	case w.state == queued:
		b.laneOf(w).Remove(w.index)
		b.reorder(w.class)
	case w.state == parkedAlone:
		b.parkedAlone[len(b.parkedAlone)-1].index = w.index
		b.parkedAlone = container.SwapOut(b.parkedAlone, w.index)
	}
}

// park puts w away until unpark, and with whole set, all of its class.
func (b *backlog) park(w *workload, whole bool) {
	if whole || w.single() {
		b.pending.park(w.entry)
		return
	}
	b.remove(w)
	w.state, w.index, b.parkedAlone = parkedAlone, len(b.parkedAlone), append(b.parkedAlone, w)
}

func (b *backlog) unpark() {
	b.pending.unpark()
	for _, w := range b.parkedAlone {
		b.add(w)
	}
	b.parkedAlone = b.parkedAlone[:0]
}

// first returns the workload that the next cycle tries, or nil.
func (b *backlog) first() *workload {
	if b.pending.empty() {
		return nil
	}
	sticky := b.sticky
	if sticky != nil && sticky.parked() {
		sticky = nil
	}
	switch {
	case b.usageBased:
		return b.leastServed(sticky)
	case sticky != nil:
		return sticky
	}
	return b.pending.first().first
}

// leastServed is first for a usage-based queue.
func (b *backlog) leastServed(sticky *workload) *workload {
	best := sticky
	for e := range b.pending.unparked {
		for _, l := range e.first.class.lanes {
			if len(l.heap) == 0 {
				continue
			}
			if best != nil {
				theirs, key := best.route.local.share, best.key()
				if l.local.share > theirs || l.local.share == theirs && (best == sticky || key.Before(&l.heap[0].Key)) {
					continue
				}
			}
			best = l.heap[0].Value
		}
	}
	return best
}
