package quota

import (
	"math/bits"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// A reservation is quota that a cycle counts as used by a queue until the cycle ends.
type reservation struct {
	node *ledger.Node
	ledger.Claim
}

// decide gives the contenders of a scope their turns.
func (g *Gate) decide(s *scope) {
	c := &g.current
	before := c.admissions
	heads, quotaOnly := g.prepare(c.contenders)
	// In a flat tree, the level and the share of a head move with no other head.
	flat := len(s.trees) == 1 && !s.trees[0].root.Nests() && !g.plain
	if len(heads) > 1 && flat && quotaOnly && !g.cfg.PodsReady.Block {
		heads = g.decideForemost(heads)
	}
	g.decideInOrder(heads, flat)
	c.reserve(-1)
	c.reserved, c.plans, c.chosen = c.reserved[:0], c.plans[:0], c.chosen[:0]
	if c.admissions > before {
		s.idleCycles = 0
		for _, t := range s.trees {
			g.reattribute(t, false)
		}
		g.placer.notice()
	}
}

// prepare returns those of the heads that get a turn, and whether none of them has victims or nodes.
func (g *Gate) prepare(heads []*head) (kept []*head, quotaOnly bool) {
	kept, quotaOnly = heads[:0], true
	for _, h := range heads {
		if h.unassigned && !g.failsQuietly(h.queue) {
			g.nominate(h.workload)
		}
		if h.mode == noFit {
			continue
		}
		h.boundTurn()
		if h.queue.places {
			g.placer.plan(h)
		}
		h.outcome, kept = undecided, append(kept, h)
		quotaOnly = quotaOnly && len(h.victims) == 0 && !h.queue.places
	}
	return kept, quotaOnly
}

// decideForemost gives the first few heads their turns, and returns those whose outcome is still open.
// Without victims a cycle only takes quota away, so a head that has lost its room is skipped wherever
// it comes in the order. In a full cohort that soon leaves none to sort.
func (g *Gate) decideForemost(heads []*head) []*head {
	c := &g.current
	for turns := bits.Len(uint(len(heads))); turns > 0 && c.viable > 0; turns-- {
		g.takeTurn(g.foremost(heads))
		open := heads[:0]
		for _, h := range heads {
			switch {
			case h.outcome != undecided:
			case h.mode == fit && h.lostRoom():
				h.outcome = skipped
				c.viable--
			default:
				open = append(open, h)
			}
		}
		heads = open
	}
	if c.viable > 0 {
		return heads
	}
	for _, h := range heads {
		h.outcome = failed
	}
	return nil
}

// lostRoom reports whether a head that fitted at the start of the cycle no longer does.
func (h *head) lostRoom() bool {
	node := h.queue.room.node
	if !h.unclaimed {
		return !node.Fits(h.claims)
	}
	s := h.entry.size
	return s != nil && s.gpus > node.Free(s.gpuCells[0]) || !node.Fits(h.kind.claims)
}

func (g *Gate) decideInOrder(heads []*head, flat bool) {
	for _, h := range heads {
		g.completeTurn(h, flat)
	}
	if len(heads) > 1 {
		slices.SortFunc(heads, compareHeads)
	}
	for rest := heads; len(rest) > 0 && !g.halted; rest = rest[1:] {
		if g.fair && !flat && len(rest) > 1 {
			i := max(0, fairest(rest[0].queue.tree.root, rest))
			rest[0], rest[i] = rest[i], rest[0]
		}
		g.takeTurn(rest[0])
	}
}

func (g *Gate) takeTurn(h *head) {
	if h.viable() {
		g.current.viable--
	}
	h.outcome = g.decideHead(h)
}

func (g *Gate) decideHead(h *head) outcome {
	c := &g.current
	if h.plan != nil && h.viable() && c.stillFits(h) && !g.keepsNodes(h) {
		g.renominate(h)
		if h.mode == noFit || !h.viable() && h.kind.spare > 0 {
			return skipped
		}
	}
	switch {
	case !h.viable():
		// A queue that can reclaim from anyone has no need to keep borrowers out.
		if (c.viable > 0 || g.plain) && h.queue.rules.Reclaim != ledger.Any {
			c.block(h)
		}
		return failed
	case !c.stillFits(h):
		return skipped
	case h.mode != fit:
		for _, claim := range h.claims {
			c.add(h.queue.node, claim)
		}
		c.addPlan(h)
		c.chosen = append(c.chosen, h.victims...)
		g.preempt(h)
		return preempting
	case g.cfg.PodsReady.Block && g.unready > 0:
		g.halted = true
		return undecided
	}
	g.admit(h)
	c.admissions++
	return admitted
}

// keepsNodes reports whether the nodes of h are still free for it, once all victims have gone.
func (g *Gate) keepsNodes(h *head) bool {
	c := &g.current
	victims := slices.Concat(c.chosen, h.victims)
	g.placer.suspend(victims, 1)
	fits := c.hosts.StillFits(h.plan)
	g.placer.suspend(victims, -1)
	if fits && h.mode == fit && len(victims) > 0 {
		// As with quota, it may not have what the victims have yet to give up.
		c.reserve(-1)
		fits = c.hosts.StillFits(h.plan)
		c.reserve(1)
	}
	return fits
}

// renominate judges a head anew, in the same flavors, after others have taken its
// nodes (Kueue's TASRecomputeAssignmentWithinSchedulingCycle).
func (g *Gate) renominate(h *head) {
	h.mode, h.contested, h.victims, h.madeFor = fit, h.contested[:0], h.victims[:0], nil
	for _, c := range h.claims {
		if c.Amount > h.queue.node.Free(c.Cell) {
			h.mode, h.contested = preempts, append(h.contested, c.Cell)
		}
	}
	if g.placer.assess(h) {
		g.findVictims(h)
	}
	g.placer.plan(h)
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
	c.addPlan(h)
}

func (c *cycle) addPlan(h *head) {
	if h.plan != nil {
		c.hosts.Reserve(h.plan, 1)
		c.plans = append(c.plans, h.plan)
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
	for _, plan := range c.plans {
		c.hosts.Reserve(plan, int(sign))
	}
}

// stillFits reports whether h can go ahead after the heads before it.
func (c *cycle) stillFits(h *head) bool {
	node := h.queue.room.node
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
