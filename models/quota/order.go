package quota

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// compareHeads orders a cycle's heads: those that borrow least, then in queue order.
func compareHeads(a, b *head) int {
	if a.level != b.level {
		return a.level - b.level
	}
	return compareKeys(a, b)
}

// compareKeys leaves the UID for last. Kueue orders heads that tie afresh in every cycle,
// so one that can go ahead is not held back for long by one that cannot.
func compareKeys(a, b *head) int {
	switch {
	case a.Priority != b.Priority:
		return cmp.Compare(b.Priority, a.Priority)
	case a.Queued != b.Queued:
		return cmp.Compare(a.Queued, b.Queued)
	case a.viable() && !b.viable():
		return -1
	case b.viable() && !a.viable():
		return 1
	}
	return cmp.Compare(a.UID, b.UID)
}

// fairest returns the index of the head under n that fair sharing takes next, or
// -1. Each cohort picks among the picks of its children.
func fairest(n *ledger.Node, heads []*head) int {
	best, bestBorrows, bestShare := -1, 0, 0.0
	weigh := func(child *ledger.Node, i int) {
		h := heads[i]
		h.queue.node.Take(h.claims)
		borrows, share := 0, child.Share()
		if slices.ContainsFunc(h.claims, func(c ledger.Claim) bool { return child.Over(c.Cell) }) {
			borrows = 1
		}
		h.queue.node.Return(h.claims)
		if best < 0 || cmp.Or(borrows-bestBorrows, cmp.Compare(share, bestShare), compareKeys(h, heads[best])) < 0 {
			best, bestBorrows, bestShare = i, borrows, share
		}
	}
	for i, h := range heads {
		if h.queue.node.Parent == n {
			weigh(h.queue.node, i)
		}
	}
	for _, child := range n.Children {
		if len(child.Children) == 0 {
			continue
		}
		if i := fairest(child, heads); i >= 0 {
			weigh(child, i)
		}
	}
	return best
}
