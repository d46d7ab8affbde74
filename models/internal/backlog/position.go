package backlog

import (
	"math"
	"slices"
)

// A Position says where a job stands in the order of a pass.
type Position struct {
	tier int64
	rank [4]float64
	item *Item
}

// Last is the position after all jobs.
var Last = Position{tier: math.MinInt64}

// Before reports whether p comes first. Of one job's entries in several queues, it may be that neither does.
func (p *Position) Before(q *Position) bool {
	if p.tier != q.tier {
		return p.tier > q.tier
	}
	for i := range p.rank {
		if p.rank[i] != q.rank[i] {
			return p.rank[i] < q.rank[i]
		}
	}
	return p.item.Before(q.item)
}

// PositionOf returns that of a job of a row that the pass has not done with.
func (w *Walk) PositionOf(row *Lane, x *Item) Position {
	p := Position{row.Tier, row.Rank, x}
	if r := w.backlog.Ranker; r != nil && !r.Immediate() && x != row.Cursor {
		cursor := row.Cursor
		row.Cursor, w.one[0] = x, row
		r.Rank(w.one[:])
		row.Cursor, row.Rank, p.rank = cursor, p.rank, row.Rank
	}
	return p
}

func (w *Walk) isBefore(row *Lane, x *Item, p *Position) bool {
	own := w.PositionOf(row, x)
	return own.Before(p)
}

// GoesByPosition is false if some jobs go before those that they may preempt, whatever their positions.
func (w *Walk) GoesByPosition() bool {
	return !slices.ContainsFunc(w.groups, func(g *Group) bool { return len(g.Preemptors) > 0 })
}

// RowsBefore calls visit for each row whose cursor is before a position, in no
// order. It looks at few others. visit may make the position earlier.
func (w *Walk) RowsBefore(p *Position, visit func(*Lane)) {
	for _, g := range w.groups {
		w.visitFrom(g.heap, 0, p, visit)
	}
}

func (w *Walk) visitFrom(heap []*Lane, at int, p *Position, visit func(*Lane)) {
	if at < len(heap) && w.isBefore(heap[at], heap[at].Cursor, p) {
		visit(heap[at])
		w.visitFrom(heap, 2*at+1, p, visit)
		w.visitFrom(heap, 2*at+2, p, visit)
	}
}

// CountBefore counts, up to most, the jobs of a row from its cursor on that no limit holds
// and that are sure to come before some position. The cursor must be so itself.
func (w *Walk) CountBefore(row *Lane, p *Position, most int) (count int) {
	if row.Late {
		return 0 // its jobs are not quite in the order of their positions
	}
	var end *Item
	for x := row.Jobs.root; x != nil; {
		if w.isBefore(row, x, p) {
			x = x.right
		} else {
			end, x = x, x.left
		}
	}
	for x := row.Cursor; x != end && count < most; x = x.Next() {
		if row.Allows(&x.Size) {
			count++
		}
	}
	return count
}
