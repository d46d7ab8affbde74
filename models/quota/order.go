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

func compareKeys(a, b *head) int {
	if first, second := a.key(), b.key(); first.Before(&second) {
		return -1
	}
	return 1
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
