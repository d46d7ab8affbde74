package quota

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// A turn is what orders the heads of a cycle.
type turn struct {
	// rank is a head's level or, under fair sharing, 1 if it borrows at all.
	rank  int32
	share float64
	// place is the key of its workload, at hand for the sort.
	place container.Key
}

// turnAt returns the turn of h among the members of a cohort, one of which it is or is under.
func (h *head) turnAt(member *ledger.Node) (t turn) {
	t.place = h.place
	if member == h.queue.node {
		t.share = member.ShareWith(h.claims)
		if !member.Covers(member, h.claims) {
			t.rank = 1
		}
		return t
	}
	h.queue.node.Take(h.claims)
	t.share = member.Share()
	if slices.ContainsFunc(h.claims, func(c ledger.Claim) bool { return member.Over(c.Cell) }) {
		t.rank = 1
	}
	h.queue.node.Return(h.claims)
	return t
}

func (t turn) compare(other turn) int {
	if t.rank != other.rank {
		return int(t.rank - other.rank)
	}
	return cmp.Compare(t.share, other.share)
}

func compareHeads(a, b *head) int {
	if a.rank != b.rank || a.share != b.share {
		return a.compare(b.turn)
	}
	return compareKeys(a, b)
}

// setTurn gives h its place in the order of a cycle. Under fair sharing, a tree that is not flat needs fairest too.
func (g *Gate) setTurn(h *head, flat bool) {
	h.rank, h.share, h.place = h.level, 0, h.key()
	if g.fair && flat {
		h.turn = h.turnAt(h.queue.node)
	}
}

// behind reports true only if a headless attempt in a flat tree comes after h. Its other claims
// can only add to the rank that its GPUs give it.
func (a *attempt) behind(h *head) bool {
	e, first := a.entry, &h.place
	rank, _ := a.queue.node.Level(e.size.gpuCells[0], e.size.gpus)
	if rank != h.rank {
		return rank > h.rank
	}
	return h.share == 0 && (e.Major > first.Major || e.Major == first.Major && e.Minor > first.Minor)
}

// compareKeys leaves the UID for last. Kueue orders heads that tie afresh in every cycle,
// so one that can go ahead is not held back for long by one that cannot.
func compareKeys(a, b *head) int {
	switch {
	case a.place.Major != b.place.Major:
		return int(a.place.Major - b.place.Major)
	case a.place.Minor != b.place.Minor:
		return int(a.place.Minor - b.place.Minor)
	case a.viable() && !b.viable():
		return -1
	case b.viable() && !a.viable():
		return 1
	}
	return cmp.Compare(a.place.Tie, b.place.Tie)
}

// fairest returns the index of the head under n that fair sharing takes next, or
// -1. Each cohort picks among the picks of its children.
func fairest(n *ledger.Node, heads []*head) int {
	best, bestTurn := -1, turn{}
	weigh := func(child *ledger.Node, i int) {
		if t := heads[i].turnAt(child); best < 0 || cmp.Or(t.compare(bestTurn), compareKeys(heads[i], heads[best])) < 0 {
			best, bestTurn = i, t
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
