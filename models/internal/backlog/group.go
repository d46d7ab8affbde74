package backlog

import "github.com/gpuqsim/gpuqsim/models/internal/fleet"

// A Group is lanes that a pass can leave all at once: those of one queue, or of one reservation in it.
type Group struct {
	Queue       *Queue
	Reservation *fleet.Reservation
	// Preemptors lists the groups whose jobs may preempt those of this one.
	Preemptors []*Group

	// heap has the lanes that the pass has not done with, by their cursors.
	heap []*Lane
	// listed is whether it is in Walk.groups, and closedIn the last pass that left it.
	listed   bool
	closedIn uint64
}

func ahead(a, b *Lane) bool {
	if a.Tier != b.Tier {
		return a.Tier > b.Tier
	}
	for i := range a.Rank {
		if a.Rank[i] != b.Rank[i] {
			return a.Rank[i] < b.Rank[i]
		}
	}
	if x, y := a.Cursor, b.Cursor; x.Index != y.Index || x.Key != y.Key {
		return x.Before(y)
	}
	return a.Cursor.Job.place < b.Cursor.Job.place
}

func (g *Group) put(l *Lane, at int) { g.heap[at], l.inHeap = l, at+1 }

func (g *Group) remove(l *Lane) {
	last := g.heap[len(g.heap)-1]
	g.heap = g.heap[:len(g.heap)-1]
	if last != l {
		g.put(last, l.inHeap-1)
		g.fix(last)
	}
	l.inHeap = 0
}

// fix moves a lane up or down to where it belongs.
func (g *Group) fix(l *Lane) {
	at := l.inHeap - 1
	for ; at > 0 && ahead(l, g.heap[(at-1)/2]); at = (at - 1) / 2 {
		g.put(g.heap[(at-1)/2], at)
	}
	g.put(l, at)
	g.sink(l)
}

func (g *Group) sink(l *Lane) {
	at := l.inHeap - 1
	for child := 2*at + 1; child < len(g.heap); at, child = child, 2*child+1 {
		if child+1 < len(g.heap) && ahead(g.heap[child+1], g.heap[child]) {
			child++
		}
		if !ahead(g.heap[child], l) {
			break
		}
		g.put(g.heap[child], at)
	}
	g.put(l, at)
}
