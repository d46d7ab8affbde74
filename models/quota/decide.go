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
	// In a flat tree, the level and the share of a head move with no other head.
	flat := len(s.trees) == 1 && !s.trees[0].root.Nests() && !g.plain
	quotaOnly := g.prepare()
	switch {
	case len(c.contenders)+len(c.headless) == 1 || !flat || g.cfg.PodsReady.Block:
		g.decideInOrder(flat)
	case quotaOnly:
		g.decideForemost()
	default:
		c.promoteAll()
		if !s.last.repeat(c.contenders, s.trees[0].root.Version) {
			g.decideInOrder(flat)
			s.last.record()
		}
	}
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

// prepare drops the contenders that get no turn, and reports whether none of the rest has victims or nodes.
func (g *Gate) prepare() (quotaOnly bool) {
	c := &g.current
	kept, quotaOnly := c.contenders[:0], true
	for _, h := range c.contenders {
		if h.unassigned && !g.failsQuietly(h.queue) {
			g.nominate(h.workload)
		}
		if h.mode == noFit {
			continue
		}
		if h.queue.places {
			g.placer.plan(h)
		}
		kept, quotaOnly = append(kept, h), quotaOnly && len(h.victims) == 0 && !h.queue.places
	}
	c.contenders = kept
	return quotaOnly
}

// promote gives a headless attempt its head.
func (c *cycle) promote(a *attempt) *head {
	h := a.takeHead()
	h.assignAll(a.mode, a.message)
	c.contenders = append(c.contenders, h)
	return h
}

func (c *cycle) promoteAll() {
	for _, a := range c.headless {
		c.promote(a)
	}
	c.headless = c.headless[:0]
}

// decideInOrder gives every contender its turn, unless the cycle is halted.
func (g *Gate) decideInOrder(flat bool) {
	c := &g.current
	c.promoteAll()
	heads := c.contenders
	for _, h := range heads {
		h.outcome = undecided
	}
	if len(heads) > 1 {
		for _, h := range heads {
			g.setTurn(h, flat)
		}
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

// decideForemost is decideInOrder for a flat tree and heads that only take quota away. One that has lost its
// room is then skipped wherever it comes in the order, and in a full cohort a turn or two leave none to sort.
func (g *Gate) decideForemost() {
	c := &g.current
	for _, h := range c.contenders {
		g.setTurn(h, true)
	}
	for turns := bits.Len(uint(len(c.contenders) + len(c.headless))); turns > 0 && c.viable > 0; turns-- {
		first := g.foremost()
		g.takeTurn(first)
		c.dropLosers(first)
	}
	if c.viable > 0 {
		g.decideInOrder(true)
	}
}

// foremost returns the head whose turn is next. On the way it promotes the attempts that might be.
func (g *Gate) foremost() (first *head) {
	c := &g.current
	if len(c.contenders) > 0 {
		first = slices.MinFunc(c.contenders, compareHeads)
	}
	behind := c.headless[:0]
	for _, a := range c.headless {
		if first != nil && a.behind(first) {
			behind = append(behind, a)
			continue
		}
		h := c.promote(a)
		g.setTurn(h, true)
		if first == nil || compareHeads(h, first) < 0 {
			first = h
		}
	}
	c.headless = behind
	return first
}

// dropLosers drops a head that has had its turn, and skips the contenders that no longer fit.
func (c *cycle) dropLosers(decided *head) {
	heads, headless := c.contenders[:0], c.headless[:0]
	for _, h := range c.contenders {
		switch {
		case h == decided:
		case h.mode == fit && !h.queue.room.node.Fits(h.claims):
			h.outcome = skipped
			c.viable--
		default:
			heads = append(heads, h)
		}
	}
	for _, a := range c.headless {
		if s := a.entry.size; a.mode == fit && s.gpus > s.room.node.Free(s.gpuCells[0]) {
			c.viable--
		} else {
			headless = append(headless, a)
		}
	}
	c.contenders, c.headless = heads, headless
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
