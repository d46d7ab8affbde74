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
	// sources is every queue with candidates; open is a pass's working copy of it.
	sources, open []source
	anyOwed       bool
}

// A standing is the ground on which a candidate may be evicted, strongest first.
type standing uint8

const (
	// owed: it borrows from a subtree that has room for the bid.
	owed standing = iota
	// rival: it borrows, and the bid has no better right than its priority.
	rival
	sibling
)

type source struct {
	lineup
	standing standing
	// shared is the lowest ancestor that its queue has in common with the bid.
	shared *ledger.Node
}

func (c *classic) Victims(bid *ledger.Bid) []*ledger.Holding {
	c.begin(bid)
	c.sources, c.anyOwed = c.sources[:0], false
	siblings := c.lineUp(c.Queue, c.Rules.Within)
	withinReach := c.Rules.Reclaim != ledger.Never && c.Queue.Parent != nil && c.couldStayNominal(siblings)
	c.gatherBorrowers(withinReach)
	borrowers := len(c.sources) > 0
	if len(siblings.rest) > 0 {
		c.sources = append(c.sources, source{siblings, sibling, c.Queue})
	}
	switch {
	case !c.couldSuffice():
		return nil
	case !borrowers || !withinReach || !c.Rules.Borrow && c.atNominal():
		return c.pass(true)
	}
	borrowing := c.Rules.Borrow || c.anyOwed
	if victims := c.pass(borrowing); victims != nil {
		return victims
	}
	return c.pass(!borrowing)
}

// couldStayNominal reports whether evictions can bring the bid within its queue's
// own quota. If not, the pass without borrowing is bound to fail.
func (c *classic) couldStayNominal(siblings lineup) bool {
	for _, claim := range c.Claims {
		cell := &c.Queue.Cells[claim.Cell]
		if claim.Amount > cell.Nominal || c.shortAfter(siblings, claim.Cell, cell.Used+claim.Amount-cell.Nominal) > 0 {
			return false
		}
	}
	return true
}

// gatherBorrowers leaves out the rivals if neither pass could evict them.
func (c *classic) gatherBorrowers(withinReach bool) {
	if c.Rules.Reclaim == ledger.Never {
		return
	}
	ground := rival
	for own := c.Queue; own.Parent != nil; own = own.Parent {
		if ground == rival && own.Covers(c.Queue, c.Claims) {
			ground = owed
		}
		if ground == rival && !withinReach && !c.Rules.Borrow {
			continue
		}
		for _, other := range own.Parent.Children {
			if other != own {
				c.gatherUnder(other, ground, own.Parent)
			}
		}
	}
}

func (c *classic) gatherUnder(n *ledger.Node, ground standing, shared *ledger.Node) {
	if n.Closed || !n.OverInAny(c.Contested) {
		return
	}
	for _, child := range n.Children {
		c.gatherUnder(child, ground, shared)
	}
	if l := c.lineUp(n, c.Rules.Reclaim); len(l.rest) > 0 {
		c.sources = append(c.sources, source{l, ground, shared})
		c.anyOwed = c.anyOwed || ground == owed
	}
}

// couldSuffice saves the passes where all the candidates together hold too little.
func (c *classic) couldSuffice() bool {
	if len(c.sources) == 0 {
		return false
	}
	for _, claim := range c.Claims {
		short := claim.Amount - c.Queue.Free(claim.Cell)
		for i := 0; short > 0 && i < len(c.sources); i++ {
			short = c.shortAfter(c.sources[i].lineup, claim.Cell, short)
		}
		if short > 0 {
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

// pass evicts candidates in order until the bid fits. While the bid borrows too,
// it may evict only the rivals that borrowWithinCohort allows.
func (c *classic) pass(borrowing bool) []*ledger.Holding {
	c.ownQuota, c.removed, c.open = !borrowing, c.removed[:0], c.open[:0]
	for _, s := range c.sources {
		if borrowing && s.standing == rival {
			if s.ceiling = min(s.ceiling, int64(c.Priority)-1, int64(c.Rules.Threshold)); !c.Rules.Borrow {
				s.ceiling = ledger.Nobody
			}
			c.seek(&s.lineup)
		}
		c.open = append(c.open, s)
	}
	for s := c.next(); s != nil; s = c.next() {
		if !c.exposed(s) {
			s.rest = nil
			continue
		}
		if c.evict(c.pop(&s.lineup)); c.Fits() {
			return conclude(c.removed, &c.trial, true)
		}
	}
	return conclude(c.removed, &c.trial, false)
}

// next returns the source of the next candidate: one that is leaving already, then
// by standing, then as the ledger orders them.
func (c *classic) next() (best *source) {
	for i := range c.open {
		s := &c.open[i]
		switch {
		case len(s.rest) == 0:
		case best == nil:
			best = s
		case s.standing != best.standing && s.rest[0].Leaving == best.rest[0].Leaving:
			if s.standing < best.standing {
				best = s
			}
		case ledger.CompareHoldings(s.rest[0], best.rest[0]) < 0:
			best = s
		}
	}
	return best
}

// exposed reports whether a source is still borrowing at every level below the shared one.
func (c *classic) exposed(s *source) bool {
	for n := s.rest[0].Queue; n != s.shared; n = n.Parent {
		if !n.OverInAny(c.Contested) {
			return false
		}
	}
	return true
}
