package quota

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// An outcome is what one cycle does with a head.
type outcome uint8

const (
	undecided outcome = iota // the cycle was halted before it
	failed
	skipped // another head took what it was counting on
	preempting
	admitted
)

// A cycle is the working state of one scheduling cycle. Kueue works on a snapshot
// of the cluster; here the cycle writes in the ledger itself, and undoes it after.
type cycle struct {
	// heads is all that were nominated; contenders, those of one tree still to be decided.
	heads, contenders []*head
	// reserved is quota counted as used on behalf of heads that are not admitted.
	reserved []reservation
	// chosen holds the victims of the tree's heads so far.
	chosen          []*ledger.Holding
	tried, admitted bool
}

type reservation struct {
	node *ledger.Node
	ledger.Claim
}

// schedule runs one cycle: it takes a head from every queue, decides them tree by
// tree, and puts back those that were not admitted.
func (g *Gate) schedule() {
	c := &g.current
	c.heads, c.tried, c.admitted = c.heads[:0], false, false
	g.cycles++
	g.api.now = g.port.Now() + g.cycle
	for _, t := range g.busy {
		t.idleCycles++
		t.mayChange = false
		before := len(c.heads)
		if g.takeHeads(t) {
			g.decide(t, c.heads[before:])
		}
	}
	for _, h := range c.heads {
		if h.outcome == undecided {
			h.forgetScan()
		} else if h.outcome != admitted {
			g.putBack(h)
		}
	}
	g.pace()
}

// takeHeads reports whether any head of the tree is viable. If not, they all fail,
// in whatever order.
func (g *Gate) takeHeads(t *tree) (viable bool) {
	if g.cfg.AdmissionFairSharing != nil {
		g.sampleUsage(t)
	}
	heads := g.current.heads
	for number := range t.offering.All {
		q := t.queues[number]
		h := &q.head
		h.workload, g.current.tried = q.first(), true
		g.offer(h)
		if g.lookAheads == 0 || g.lookAhead(h) {
			h.outcome, heads, viable = failed, append(heads, h), viable || h.viable()
		}
	}
	g.current.heads = heads
	return viable
}

// lookAhead replaces a failing head with one of the next, and reports whether one is left.
func (g *Gate) lookAhead(h *head) bool {
	q := h.queue
	for n := g.lookAheads; n > 0 && !q.strict && !h.viable(); n-- {
		h.outcome = failed
		g.putBack(h)
		if q.pending.empty() {
			return false
		}
		h.workload = q.first()
		g.offer(h)
	}
	return true
}

func (g *Gate) decide(t *tree, heads []*head) {
	c := &g.current
	c.contenders = c.contenders[:0]
	for _, h := range heads {
		if h.cachedFailure && !g.failsQuietly(h.queue) {
			g.nominate(h.workload)
		}
		if h.mode != noFit {
			h.outcome, c.contenders = undecided, append(c.contenders, h)
		}
	}
	someAdmitted := false
	if !g.fair && len(c.contenders) > 1 {
		slices.SortFunc(c.contenders, compareHeads)
	}
	for rest := c.contenders; len(rest) > 0 && !g.halted; rest = rest[1:] {
		if g.fair && len(rest) > 1 {
			i := fairest(t.root, rest)
			rest[0], rest[i] = rest[i], rest[0]
		}
		rest[0].outcome = g.decideHead(rest[0], len(rest) == 1)
		someAdmitted = someAdmitted || rest[0].outcome == admitted
	}
	c.reserve(-1)
	c.reserved, c.chosen = c.reserved[:0], c.chosen[:0]
	if someAdmitted {
		c.admitted, t.idleCycles = true, 0
		for i := 0; t.fitting > 0 && i < len(t.queues); i++ {
			g.reattribute(t.queues[i])
		}
	}
}

// decideHead gives h its turn. Nothing need be reserved after the last head.
func (g *Gate) decideHead(h *head, last bool) outcome {
	c := &g.current
	switch {
	case !h.viable():
		// A queue that can reclaim from anyone has no need to keep borrowers out.
		if !last && h.queue.rules.Reclaim != ledger.Any {
			c.block(h)
		}
		return failed
	case !c.stillFits(h):
		return skipped
	case h.mode != fit:
		for _, claim := range h.claims {
			c.add(h.queue.node, claim)
		}
		c.chosen = append(c.chosen, h.victims...)
		g.preempt(h)
		return preempting
	case g.cfg.PodsReady.Block && g.unready > 0:
		g.halted = true
		return undecided
	}
	g.admit(h)
	return admitted
}

// block keeps later heads from taking the quota that h is waiting for.
func (c *cycle) block(h *head) {
	for _, claim := range h.claims {
		cell := &h.queue.node.Cells[claim.Cell]
		room := cell.Nominal - cell.Used
		if h.level > 0 {
			room += cell.BorrowingLimit
		}
		claim.Amount = min(claim.Amount, max(0, room))
		c.add(h.queue.node, claim)
	}
}

func (c *cycle) add(node *ledger.Node, claim ledger.Claim) {
	node.Use(claim.Cell, claim.Amount)
	c.reserved = append(c.reserved, reservation{node, claim})
}

// reserve takes the reservations out of the ledger (-1) or puts them back (1).
func (c *cycle) reserve(sign int64) {
	for _, r := range c.reserved {
		r.node.Use(r.Cell, sign*r.Amount)
	}
}

// stillFits reports whether h can go ahead after the heads before it.
func (c *cycle) stillFits(h *head) bool {
	node := h.queue.node
	if len(c.chosen)+len(h.victims) == 0 {
		return node.Fits(h.claims)
	}
	if slices.ContainsFunc(h.victims, func(v *ledger.Holding) bool { return slices.Contains(c.chosen, v) }) {
		return false
	}
	before := len(c.chosen)
	c.chosen = append(c.chosen, h.victims...)
	for _, v := range c.chosen {
		v.Queue.Return(v.Claims)
	}
	fits := node.Fits(h.claims)
	for _, v := range c.chosen {
		v.Queue.Take(v.Claims)
	}
	c.chosen = c.chosen[:before]
	if fits && h.mode == fit {
		// Kueue would admit it into quota that the victims have yet to give up.
		// Here it waits for them, so that no quota is ever exceeded.
		c.reserve(-1)
		fits = node.Fits(h.claims)
		c.reserve(1)
	}
	return fits
}

// putBack returns a head that was not admitted to its queue, and writes its status.
func (g *Gate) putBack(h *head) {
	w, q, message := h.workload, h.queue, h.status
	parks := h.outcome == failed && !q.strict && !h.unfinished
	switch {
	case parks:
		g.park(w, g.hashing)
		q.tree.idleCycles = 0
	case h.outcome == preempting:
		w.forgetScan()
		message = message.mention(-1, int64(len(h.victims)))
		if !q.strict {
			q.sticky = w
		}
	case h.outcome == skipped:
		message = skippedMessage
		if g.legacy {
			w.forgetScan()
		}
	}
	if q.blocked == parks {
		q.blocked = !parks
		g.reattribute(q)
	}
	if len(q.waiting) > maxAttributed && w.kind.index >= maxAttributed {
		g.attribute(w.kind)
	}
	// A scan that goes on from another flavor may end differently.
	if g.api.writePending(w, message) || h.unfinished && h.outcome != preempting || h.resumed {
		q.tree.mayChange = true
	}
}
