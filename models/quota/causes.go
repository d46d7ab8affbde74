package quota

import "github.com/gpuqsim/gpuqsim/sim"

// maxAttributed bounds the kinds of one queue whose cause is looked at again
// whenever quota moves. Any others keep theirs until they are next tried.
const maxAttributed = 256

// waiters is what a queue needs to name the causes of its waits.
type waiters struct {
	// waiting lists the kinds that have waiters; fitting counts those that fit.
	waiting []*kind
	fitting int
	// blocked is whether the last head stayed in front without being admitted.
	blocked bool
}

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
		k.setFitting(false)
	}
	if q.sticky == w {
		q.sticky = nil
	}
}

func (k *kind) setFitting(fitting bool) {
	if k.fitting {
		k.queue.fitting--
	}
	if k.fitting = fitting; fitting {
		k.queue.fitting++
	}
}

func (g *Gate) attribute(k *kind) { g.charge(k, g.fits(k, g.roomOf(k.queue))) }

func (g *Gate) charge(k *kind, fitting bool) {
	k.setFitting(fitting)
	cause := sim.CauseControlPlane
	if !fitting {
		cause = sim.CauseQuota
	} else if k.queue.blocked {
		cause = sim.CauseOrder
	}
	g.port.Charge(&k.clock, cause)
}

// reattribute looks again at the causes in a queue. Unless quota was freed, what
// did not fit still does not.
func (g *Gate) reattribute(q *queue, freed bool) {
	if q.fitting > 0 || freed && len(q.waiting) > 0 {
		g.attributeAll(q, freed)
	}
}

func (g *Gate) attributeAll(q *queue, freed bool) {
	room := g.roomOf(q)
	for _, k := range q.waiting[:min(len(q.waiting), maxAttributed)] {
		if fitting := (freed || k.fitting) && g.fits(k, room); fitting || k.fitting {
			g.charge(k, fitting)
		}
	}
}

// fits reports whether the room that its queue has now would do for k.
func (g *Gate) fits(k *kind, room []int64) bool {
	node := k.queue.node
	if k.defect != "" || node.Closed {
		return false
	}
	if len(k.demands) != 1 {
		return k.firstShort(&g.scratch, node.Free) == nil
	}
	for i := range k.demands[0].options {
		if k.demands[0].options[i].within(room) {
			return true
		}
	}
	return false
}

func (o *option) within(room []int64) bool {
	for _, c := range o.claims {
		if c.Amount > room[c.Cell] {
			return false
		}
	}
	return true
}

// roomOf returns what is free for q, by cell. It is good until the next call.
func (g *Gate) roomOf(q *queue) []int64 {
	for _, cell := range q.cells {
		g.room[cell] = q.node.Free(cell)
	}
	return g.room
}
