package backlog

import "slices"

// A Position says roughly where a job stands in the order of a pass.
type Position struct {
	tier int64
	// With a ranker, only the first part of the rank counts. It never improves along a lane.
	rank float64
	// item is set if there is no ranker.
	item *Item
}

// SurelyBefore reports whether p comes first. If neither does, the positions do not tell.
func (p Position) SurelyBefore(q Position) bool {
	switch {
	case p.tier != q.tier:
		return p.tier > q.tier
	case p.item != nil:
		return p.item.Before(q.item)
	}
	return p.rank < q.rank
}

// PositionOf returns that of a job of a row.
func (w *Walk) PositionOf(row *Lane, x *Item) Position {
	r := w.backlog.Ranker
	if r == nil {
		return Position{tier: row.Tier, item: x}
	}
	cursor, rank := row.Cursor, row.Rank
	row.Cursor, w.one[0] = x, row
	r.Rank(w.one[:])
	p := Position{tier: row.Tier, rank: row.Rank[0]}
	row.Cursor, row.Rank = cursor, rank
	return p
}

// CountBefore counts the jobs of a row that no limit holds and that the pass is
// yet sure to come to before some position. It stops at most.
func (w *Walk) CountBefore(row *Lane, p Position, most int) (count int) {
	if row.Cursor == nil || !w.PositionOf(row, row.Cursor).SurelyBefore(p) ||
		slices.ContainsFunc(w.groups, func(g *Group) bool { return len(g.Preemptors) > 0 }) {
		return 0
	}
	var end *Item
	for x := row.Jobs.root; x != nil; {
		if w.PositionOf(row, x).SurelyBefore(p) {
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
