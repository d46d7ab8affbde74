package quota

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A backlog is a ClusterQueue's waiting workloads. They are kept by class, so
// that parking or waking a thousand equal ones costs the same as one.
type backlog struct {
	// ready holds the classes that are not parked and not empty, each ranked as its first workload.
	ready heap[*class]
	// sticky is the last head that evicted others. It goes first until it is admitted.
	sticky *workload

	// waiting lists the kinds that have waiters.
	waiting []*kind
	// blocked is whether the last head stayed in front without being admitted.
	blocked bool
}

// A class is what Kueue's equivalence hashing takes as equal: one shape at one priority.
type class struct {
	kind *kind
	// lanes has one heap for each LocalQueue if the queue is usage-based, else just one.
	lanes []lane
	// aside holds the workloads that were parked one by one.
	aside []*workload
	// parked parks the whole class, later arrivals too. listed is whether it is in tree.parked.
	parked, listed bool
	place          int
	// first is the workload that ranks first, if there is one, and rank is its rank.
	first *workload
	rank  rank
}

type lane struct {
	local *localQueue
	heap  heap[*workload]
}

func (k *kind) classOf(priority int32) *class {
	c := k.classes[priority]
	if c == nil {
		c = &class{kind: k, place: nowhere}
		k.classes[priority] = c
	}
	return c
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
	c.first = nil
	for i := range c.lanes {
		if h := c.lanes[i].heap; len(h) > 0 && (c.first == nil || h[0].before(&c.rank)) {
			c.first, c.rank = h[0].value, h[0].rank
		}
	}
	c.rerank()
}

// rerank brings the class's entry in the ready heap up to date.
func (c *class) rerank() {
	ready, wanted := &c.kind.queue.ready, c.first != nil && !c.parked
	switch {
	case wanted && c.place == nowhere:
		ready.push(ranked[*class]{c.rank, &c.place, c})
	case wanted:
		ready.settle(c.place, ranked[*class]{c.rank, &c.place, c})
	case c.place != nowhere:
		ready.remove(c.place)
	}
}

func (w *workload) enqueue() {
	w.state = queued
	w.class.laneOf(w).push(ranked[*workload]{w.rank(), &w.place, w})
	w.class.refresh()
}

// dequeue takes w out of its class, if it is in it.
func (w *workload) dequeue() {
	switch c := w.class; w.state {
	case queued:
		c.laneOf(w).remove(w.place)
		c.refresh()
	case aside:
		last := c.aside[len(c.aside)-1]
		c.aside[w.place], last.place = last, w.place
		c.aside = c.aside[:len(c.aside)-1]
	default:
	}
}

// first returns the workload that the next cycle tries, or nil.
func (q *queue) first() *workload {
	if len(q.ready) == 0 {
		return nil
	}
	sticky := q.sticky
	if sticky != nil && (sticky.state != queued || sticky.class.parked) {
		sticky = nil
	}
	switch {
	case q.usageBased:
		return q.leastServed(sticky)
	case sticky != nil:
		return sticky
	}
	return q.ready[0].value.first
}

// leastServed is first for a usage-based queue.
func (q *queue) leastServed(sticky *workload) *workload {
	best := sticky
	for _, c := range q.ready {
		for _, l := range c.value.lanes {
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

func (t *tree) hasHeads() bool {
	return slices.ContainsFunc(t.queues, func(q *queue) bool { return len(q.ready) > 0 && !q.node.Closed })
}

// park puts w away until the next wake-up, and with whole set, all of its class.
func (g *Gate) park(w *workload, whole bool) {
	c, t := w.class, w.queue.tree
	if whole {
		c.parked = true
		c.rerank()
	} else {
		w.dequeue()
		w.state, w.place, c.aside = aside, len(c.aside), append(c.aside, w)
	}
	if !c.listed {
		c.listed, t.parked = true, append(t.parked, c)
	}
	if len(t.parked) == 1 {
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
	if len(t.parked) > 0 && t.wakeAt > g.port.Now() && t.wakeTimer.When() != t.wakeAt {
		g.port.Set(&t.wakeTimer, t.wakeAt)
	}
}

func (g *Gate) wake(t *tree) {
	if len(t.parked) == 0 {
		return
	}
	for _, c := range t.parked {
		c.parked, c.listed = false, false
		for _, w := range c.aside {
			w.enqueue()
		}
		c.aside = c.aside[:0]
		c.rerank()
	}
	t.parked = t.parked[:0]
	g.stir(t)
}

// maxAttributed bounds the kinds of one queue whose cause is looked at again
// whenever quota moves. Any others keep theirs until they are next tried.
const maxAttributed = 256

// wait starts charging the wait of w to the clock of its kind.
func (g *Gate) wait(w *workload) {
	k := w.class.kind
	if k.waiters++; k.waiters == 1 {
		k.place, w.queue.waiting = len(w.queue.waiting), append(w.queue.waiting, k)
		g.attribute(k)
	}
	g.port.Join(w.task, &k.clock)
}

// stopWaiting undoes wait and enqueue.
func (w *workload) stopWaiting() {
	w.dequeue()
	k, q := w.class.kind, w.queue
	if k.waiters--; k.waiters == 0 {
		last := q.waiting[len(q.waiting)-1]
		q.waiting[k.place], last.place = last, k.place
		q.waiting = q.waiting[:len(q.waiting)-1]
	}
	if q.sticky == w {
		q.sticky = nil
	}
}

func (g *Gate) attribute(k *kind) {
	cause := sim.CauseControlPlane
	if !k.fits(&g.scratch) {
		cause = sim.CauseQuota
	} else if k.queue.blocked {
		cause = sim.CauseOrder
	}
	g.port.Charge(&k.clock, cause)
}

// reattribute looks again at the causes in a queue. Unless quota was freed, what
// did not fit still does not.
func (g *Gate) reattribute(q *queue, freed bool) {
	for _, k := range q.waiting[:min(len(q.waiting), maxAttributed)] {
		if freed || k.clock.Cause() != sim.CauseQuota {
			g.attribute(k)
		}
	}
}
