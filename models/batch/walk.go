package batch

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
)

// walk is the state of one pass through the waiting jobs, in order.
type walk struct {
	passes uint64
	// live is a heap of the lanes that the pass has not done with, by their cursors.
	live []*lane
	// heads lists the first blocked job of each queue, as of the last pass.
	heads []*entry
	// stuck, if set, is the first waiting job in an order that cannot change, and blocks all others.
	stuck *entry
	// blocked lists the jobs that backfill has passed, in order.
	blocked []*entry
	// anywhere is never changed; withheld avoids the nodes of blocked queues.
	anywhere, withheld fleet.Filter
}

// begin starts a pass at the front of every lane.
func (g *Gate) begin() {
	g.live = append(g.live[:0], g.lanes...)
	g.rewind()
}

// beginWithThoseThatFit leaves out the lanes for which there is no room.
func (g *Gate) beginWithThoseThatFit() {
	g.live = g.live[:0]
	for _, c := range g.classes {
		if g.fits(c) {
			g.live = append(g.live, c.lanes...)
		}
	}
	g.rewind()
}

func (g *Gate) rewind() {
	g.passes++
	g.heads = g.heads[:0]
	for _, l := range g.live {
		l.cursor = l.jobs.first
	}
	g.reorder()
}

// reorder restores the heap after any change to the lanes' cursors or ranks.
func (g *Gate) reorder() {
	if g.ranker != nil && len(g.live) > 1 {
		g.ranker.rank(g.live)
	}
	for i := len(g.live)/2 - 1; i >= 0; i-- {
		g.sink(i)
	}
}

// keep moves the cursor of every live lane, and drops those that get none.
func (g *Gate) keep(cursor func(*lane) *item) {
	g.live = slices.DeleteFunc(g.live, func(l *lane) bool {
		l.cursor = cursor(l)
		return l.cursor == nil
	})
	g.reorder()
}

// front returns the next job in order that no limit holds, or nil.
func (g *Gate) front() *entry {
	for len(g.live) > 0 {
		l := g.live[0]
		if l.allows(&l.cursor.extent) {
			return l.cursor.entry
		}
		g.moveOn(l.nextAllowed(l.cursor))
	}
	return nil
}

// moveOn sets the cursor of the front lane. With nil the pass has done with that lane.
func (g *Gate) moveOn(cursor *item) {
	if l := g.live[0]; cursor == nil {
		g.live = swapOut(g.live, 0)
	} else if l.cursor = cursor; g.ranker != nil && len(g.live) > 1 {
		g.ranker.rank(g.live[:1])
	}
	if len(g.live) > 1 {
		g.sink(0)
	}
}

func (g *Gate) sink(i int) {
	live := g.live
	for {
		child := 2*i + 1
		if child >= len(live) {
			return
		}
		if child+1 < len(live) && g.ahead(live[child+1], live[child]) {
			child++
		}
		if !g.ahead(live[child], live[i]) {
			return
		}
		live[i], live[child], i = live[child], live[i], child
	}
}

func (g *Gate) ahead(a, b *lane) bool {
	if a.tier != b.tier {
		return a.tier > b.tier
	}
	if g.ranker != nil {
		for i := range a.rank {
			if a.rank[i] != b.rank[i] {
				return a.rank[i] < b.rank[i]
			}
		}
	}
	return a.cursor.before(b.cursor)
}

// try starts the front job if it fits, or can be made to by preemption.
func (g *Gate) try(e *entry, f *fleet.Filter) bool {
	if !g.claim(e, f) && !g.makeRoom(e, f) {
		return false
	}
	next := e.next()
	g.dequeue(e)
	g.start(e)
	if g.moveOn(next); g.ranker != nil && g.ranker.restless() {
		g.reorder()
	}
	return true
}

// block notes that the front job cannot start.
func (g *Gate) block(e *entry) {
	if q := e.lane.queue; q.pass != g.passes {
		q.pass, g.heads = g.passes, append(g.heads, e)
	}
}

// fits reports whether there is room for a job of the class, whoever is ahead.
func (g *Gate) fits(c *class) bool {
	if c.version != g.version {
		c.version, c.fits = g.version, g.cluster.Fits(c.demand, &g.anywhere)
	}
	return c.fits
}

// hopeful reports whether a job of the lane might start if nobody were ahead of it.
func (g *Gate) hopeful(l *lane) bool {
	return (g.fits(l.class) || g.mayPreempt(l.jobs.first.entry)) && l.allows(&l.jobs.root.least)
}

// anyHope reports whether that goes for any waiting job.
func (g *Gate) anyHope() bool {
	if g.rule == nil && len(g.counters) == 0 {
		return slices.ContainsFunc(g.classes, g.fits)
	}
	return slices.ContainsFunc(g.lanes, g.hopeful)
}
