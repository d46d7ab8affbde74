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
	sources, open  []source
	anyReclaimable bool
}

// A ground is why a candidate may be evicted, strongest first (preemptionVariant in Kueue).
type ground uint8

const (
	// reclaimable: it borrows, while the bid stays within the quota of its own side of the tree.
	reclaimable ground = iota
	// borrower: it borrows, and so would the bid, which can then only go by priority.
	borrower
	sameQueue
)

type source struct {
	candidates
	ground ground
	// shared is the lowest ancestor that its queue has in common with the bid.
	shared *ledger.Node
}

func (c *classic) Victims(bid *ledger.Bid) []*ledger.Holding {
	c.begin(bid)
	c.sources, c.anyReclaimable = c.sources[:0], false
	own := c.candidatesOf(c.Queue, c.Rules.Within)
	withinReach := c.Rules.Reclaim != ledger.Never && c.Queue.Parent != nil && c.couldStayNominal(own)
	c.gatherBorrowers(withinReach)
	borrowers := len(c.sources) > 0
	if len(own.rest) > 0 {
		c.sources = append(c.sources, source{own, sameQueue, c.Queue})
	}
	switch {
	case !c.couldSuffice():
		return nil
	case !borrowers || !withinReach || !c.Rules.Borrow && c.atNominal():
		return c.pass(true)
	}
	borrowing := c.Rules.Borrow || c.anyReclaimable
	if victims := c.pass(borrowing); victims != nil {
		return victims
	}
	return c.pass(!borrowing)
}

// couldStayNominal reports whether evictions can bring the bid within its queue's
// own quota. If not, the pass without borrowing is bound to fail.
func (c *classic) couldStayNominal(own candidates) bool {
	for _, claim := range c.Claims {
		cell := &c.Queue.Cells[claim.Cell]
		if claim.Amount > cell.Nominal || c.shortAfter(own, claim.Cell, cell.Used+claim.Amount-cell.Nominal) > 0 {
			return false
		}
	}
	return true
}

// gatherBorrowers finds the sources in other queues, less those that neither pass could evict from.
func (c *classic) gatherBorrowers(withinReach bool) {
	if c.Rules.Reclaim == ledger.Never {
		return
	}
	why := borrower
	for own := c.Queue; own.Parent != nil; own = own.Parent {
		if why == borrower && own.Covers(c.Queue, c.Claims) {
			why = reclaimable
		}
		if why == borrower && !withinReach && !c.Rules.Borrow {
			continue
		}
		for _, other := range own.Parent.Children {
			if other != own {
				c.gatherUnder(other, why, own.Parent)
			}
		}
	}
}

func (c *classic) gatherUnder(n *ledger.Node, why ground, shared *ledger.Node) {
	if n.Closed || !n.OverInAny(c.Contested) {
		return
	}
	for _, child := range n.Children {
		c.gatherUnder(child, why, shared)
	}
	if l := c.candidatesOf(n, c.Rules.Reclaim); len(l.rest) > 0 {
		c.sources = append(c.sources, source{l, why, shared})
		c.anyReclaimable = c.anyReclaimable || why == reclaimable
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
			short = c.shortAfter(c.sources[i].candidates, claim.Cell, short)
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
// it may evict only the borrowers that borrowWithinCohort allows.
func (c *classic) pass(borrowing bool) []*ledger.Holding {
	c.ownQuota, c.removed, c.open = !borrowing, c.removed[:0], c.open[:0]
	for _, s := range c.sources {
		if borrowing && s.ground == borrower {
			s.maxPriority = min(s.maxPriority, int64(c.Priority)-1, int64(c.Rules.Threshold))
			if !c.Rules.Borrow {
				s.maxPriority = ledger.Nobody
			}
			c.seek(&s.candidates)
		}
		c.open = append(c.open, s)
	}
	for s := c.next(); s != nil; s = c.next() {
		if !c.exposed(s) {
			s.rest = nil
			continue
		}
		c.evict(c.pop(&s.candidates))
		if c.Fits() {
			return fillBack(c.removed, &c.trial, true)
		}
	}
	return fillBack(c.removed, &c.trial, false)
}

// next returns the source of the next candidate: one that is leaving already, then
// by ground, then as the ledger orders them.
func (c *classic) next() (best *source) {
	for i := range c.open {
		s := &c.open[i]
		switch {
		case len(s.rest) == 0:
		case best == nil:
			best = s
		case s.ground != best.ground && s.rest[0].Leaving == best.rest[0].Leaving:
			if s.ground < best.ground {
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
