package preempt

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// Classic returns Kueue's preemption without fair sharing. A queue within its
// nominal quota is safe from other queues, whatever the priorities.
func Classic() QuotaPolicy { return &classic{} }

type classic struct {
	trial
	candidates []candidate
	found      [standings]bool
}

// A standing is the ground on which a candidate may be evicted, strongest first.
type standing uint8

const (
	// owed: it borrows from a subtree that has room for the bid.
	owed standing = iota
	// rival: it borrows, and the bid has no better right than its priority.
	rival
	sibling

	standings
)

type candidate struct {
	*ledger.Holding
	standing standing
	// shared is the lowest ancestor that it has in common with the bid.
	shared *ledger.Node
}

func (c *classic) Victims(bid *ledger.Bid) []*ledger.Holding {
	c.Bid, c.candidates, c.found = bid, c.candidates[:0], [standings]bool{}
	c.gatherBorrowers()
	c.gatherSiblings()
	if !c.couldSuffice() {
		return nil
	}
	slices.SortFunc(c.candidates, func(a, b candidate) int {
		switch {
		case a.Leaving != b.Leaving:
			return trueFirst(a.Leaving, b.Leaving)
		case a.standing != b.standing:
			return int(a.standing) - int(b.standing)
		}
		return compareVictims(a.Holding, b.Holding)
	})
	if !c.found[owed] && !c.found[rival] || !c.Rules.Borrow && c.atNominal() {
		return c.pass(true)
	}
	borrowing := c.Rules.Borrow || c.found[owed]
	if victims := c.pass(borrowing); victims != nil {
		return victims
	}
	return c.pass(!borrowing)
}

func (c *classic) gatherBorrowers() {
	if c.Rules.Reclaim == ledger.Never {
		return
	}
	ground := rival
	for own := c.Queue; own.Parent != nil; own = own.Parent {
		if ground == rival && own.Covers(c.Queue, c.Claims) {
			ground = owed
		}
		for _, other := range own.Parent.Children {
			if other != own && other.OverInAny(c.Contested) {
				c.gatherUnder(other, candidate{standing: ground, shared: own.Parent})
			}
		}
	}
}

func (c *classic) gatherUnder(n *ledger.Node, like candidate) {
	for _, child := range n.Children {
		if child.OverInAny(c.Contested) {
			c.gatherUnder(child, like)
		}
	}
	for _, h := range n.Holders {
		if n.Closed || c.pastReach(h, c.Rules.Reclaim) {
			return
		}
		if c.wants(h, c.Rules.Reclaim) {
			like.Holding = h
			c.add(like)
		}
	}
}

// gatherSiblings stops once it has enough for any pass to succeed, so that a
// search does not cost more in a queue that runs thousands of jobs.
func (c *classic) gatherSiblings() {
	leaving, met, taken := c.Queue.Leaving, 0, int64(0)
	for _, h := range c.Queue.Holders {
		if c.pastReach(h, c.Rules.Within) {
			return
		}
		if h.Leaving {
			leaving--
		}
		if !c.wants(h, c.Rules.Within) {
			continue
		}
		c.add(candidate{Holding: h, standing: sibling})
		taken += ledger.AmountOf(h.Claims, c.Claims[met].Cell)
		for leaving == 0 && h.Usage == nil && taken >= c.excess(c.Claims[met]) {
			if met++; met == len(c.Claims) {
				return
			}
			taken = c.heldBy(sibling, c.Claims[met].Cell)
		}
	}
}

// excess is how much the bid's own queue must give up for a claim to fit in any pass.
func (c *classic) excess(claim ledger.Claim) int64 {
	short := claim.Amount - c.Queue.Free(claim.Cell)
	if !c.found[owed] && !c.found[rival] {
		return short
	}
	cell := &c.Queue.Cells[claim.Cell]
	return max(short, cell.Used+claim.Amount-cell.Total)
}

func (c *classic) add(v candidate) {
	c.candidates = append(c.candidates, v)
	c.found[v.standing] = true
}

// heldBy sums a cell over the candidates of the given standing or a weaker one.
func (c *classic) heldBy(from standing, cell int) (sum int64) {
	for _, v := range c.candidates {
		if v.standing >= from {
			sum += ledger.AmountOf(v.Claims, cell)
		}
	}
	return sum
}

// couldSuffice saves the sort and the passes where all the candidates hold too little.
func (c *classic) couldSuffice() bool {
	if len(c.candidates) == 0 {
		return false
	}
	for _, claim := range c.Claims {
		if c.heldBy(owed, claim.Cell) < claim.Amount-c.Queue.Free(claim.Cell) {
			return false
		}
	}
	return true
}

func (c *classic) atNominal() bool {
	return slices.ContainsFunc(c.Contested, func(cell int) bool {
		return c.Queue.Cells[cell].Used >= c.Queue.Cells[cell].Nominal
	})
}

func (c *classic) pass(borrowing bool) []*ledger.Holding {
	c.ownQuota, c.removed = !borrowing, c.removed[:0]
	fits := false
	for i := 0; !fits && i < len(c.candidates); i++ {
		if v := &c.candidates[i]; c.exposed(v, borrowing) {
			c.evict(v.Holding)
			fits = c.Fits()
		}
	}
	return conclude(c.removed, &c.trial, fits)
}

func (c *classic) exposed(v *candidate, borrowing bool) bool {
	if v.standing == sibling {
		return true
	}
	outranked := c.Rules.Borrow && v.Priority < c.Priority && v.Priority <= c.Rules.Threshold
	if borrowing && v.standing == rival && !outranked {
		return false
	}
	for n := v.Queue; n != v.shared; n = n.Parent {
		if !n.OverInAny(c.Contested) {
			return false
		}
	}
	return true
}
