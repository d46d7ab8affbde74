package batch

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
)

// backfills names the rules by which a job may pass a blocked one.
var backfills = map[string]struct {
	pass func(*Gate)
	// plans is whether the rule looks at time limits.
	plans bool
}{
	"none":         {pass: inOrder},
	"greedy":       {pass: greedy},
	"easy":         {pass: easy, plans: true},
	"conservative": {pass: conservative, plans: true},
	"slurm":        {pass: inOrder, plans: true}, // its backfill is a pass of its own, on a timer
}

// inOrder lets nobody pass: a blocked job withholds all its queue's nodes.
func inOrder(g *Gate) {
	if g.stillStuck() {
		return
	}
	g.begin()
	g.withheld.Avoid = g.withheld.Avoid[:0]
	for e := g.front(); e != nil; e = g.front() {
		if g.try(e, &g.withheld) {
			continue
		}
		q := e.lane.queue
		if g.block(e); len(q.Nodes) == 0 {
			if g.ranker == nil && g.rule == nil && len(g.counters) == 0 && len(g.heads) == 1 {
				g.stuck = e
			}
			return
		}
		g.withheld.Avoid.Merge(*q.nodes)
		g.keep(func(l *lane) *item {
			if l.queue == q {
				return nil
			}
			return l.cursor
		})
	}
}

// stillStuck reports whether the job that stopped the last pass is still first and has no room.
func (g *Gate) stillStuck() bool {
	if e := g.stuck; e != nil && !g.fits(e.lane.class) {
		return true
	}
	g.stuck = nil
	return false
}

// greedy starts whatever fits, in order.
func greedy(g *Gate) {
	if !g.anyHope() {
		return
	}
	if g.rule == nil {
		g.beginWithThoseThatFit()
	} else {
		g.begin()
	}
	for e := g.front(); e != nil; e = g.front() {
		switch {
		case g.try(e, &g.anywhere):
		case e.row.class.blend != nil:
			g.moveOn(g.nextToFit(e.row, e.next(), nil))
		default:
			g.moveOn(nil)
		}
	}
}

// easy reserves for the first blocked job of each queue. Any later job may start
// that delays no reservation.
func easy(g *Gate) {
	if !g.anyHope() {
		return
	}
	g.begin()
	g.plan.reset()
	for e := g.front(); e != nil; e = g.front() {
		if g.try(e, g.plan.filter(e)) {
			continue
		}
		if !g.anyHope() {
			return
		}
		if e.lane.queue.pass != g.passes {
			if !g.plan.reserve(e) {
				g.moveOn(e.nextUnlike()) // no job that ends makes room for it
				continue
			}
			g.block(e)
		}
		failed := e.row
		g.keep(func(l *lane) *item {
			switch {
			case l.queue.pass != g.passes, l != failed && g.rule != nil && g.mayPreempt(l.cursor.entry):
				return l.cursor
			case l.class.blend == nil && !g.fits(l.class):
				return nil
			}
			from := l.cursor
			if l == failed {
				from = from.next()
			}
			if l.class.blend != nil {
				return g.nextToFit(l, from, g.plan)
			}
			return l.jobs.seek(from, g.plan.window(l.class))
		})
	}
}

// defaultDepth bounds the cost of a pass under a long backlog.
const defaultDepth = 100

// conservative reserves for every blocked job, up to a depth past which jobs wait.
func conservative(g *Gate) { g.reserveAll(g.plan, cmp.Or(g.config.Depth, defaultDepth)) }

// A planner keeps the reservations of one pass.
type planner interface {
	reset()
	// considers reports whether the pass looks at a job, and so at the rest of its lane.
	considers(e *entry) bool
	// filter keeps a job that starts now clear of the reservations.
	filter(e *entry) *fleet.Filter
	reserve(e *entry) bool
}

// reserveAll starts each job that is clear of the reservations of all the jobs
// ahead of it. Those are made only as long as they could be what stops a start.
func (g *Gate) reserveAll(p planner, depth int) {
	if !g.anyHope() {
		return
	}
	g.begin()
	p.reset()
	g.blocked = g.blocked[:0]
	reserved := 0
	for e := g.front(); e != nil && len(g.blocked) < depth; e = g.front() {
		if !p.considers(e) {
			g.moveOn(nil)
			continue
		}
		l := e.lane
		preempts := g.mayPreempt(e)
		possible := preempts || g.fits(l.class)
		for ; possible && reserved < len(g.blocked) && (preempts || g.cluster.Fits(l.class.demand, p.filter(e))); reserved++ {
			p.reserve(g.blocked[reserved])
		}
		if possible && reserved == len(g.blocked) && g.try(e, p.filter(e)) {
			if !g.anyHope() {
				return
			}
			continue
		}
		g.block(e)
		g.blocked = append(g.blocked, e)
		g.moveOn(e.next())
	}
}
