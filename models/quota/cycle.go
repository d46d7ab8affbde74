package quota

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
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
	// heads is all that were nominated; contenders, those of one scope still to be decided.
	heads, contenders []*head
	// reserved is quota counted as used on behalf of heads that are not admitted.
	reserved []reservation
	// plans is the same for nodes, on hosts.
	plans []*topology.Placement
	hosts *topology.Hosts
	// chosen holds the victims of the scope's heads so far.
	chosen          []*ledger.Holding
	tried, admitted bool
}

type reservation struct {
	node *ledger.Node
	ledger.Claim
}

// schedule runs one cycle: it takes a head from every queue, decides them scope by
// scope, and puts back those that were not admitted.
func (g *Gate) schedule() {
	c := &g.current
	c.heads, c.tried, c.admitted = c.heads[:0], false, false
	g.placer.notice()
	c.hosts = g.placer.hosts
	g.cycles++
	g.api.now = g.port.Now() + g.cycle
	for _, s := range g.busy {
		s.idleCycles++
		s.mayChange = false
		before, viable := len(c.heads), false
		for _, t := range s.trees {
			viable = g.takeHeads(t) || viable
		}
		if viable || g.plain {
			g.decide(s, c.heads[before:])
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

// takeHeads reports whether any head of the tree is viable. Unless one in its scope is,
// they all fail, in whatever order.
func (g *Gate) takeHeads(t *tree) (viable bool) {
	if g.cfg.AdmissionFairSharing != nil {
		g.sampleUsage(t)
	}
	c := &g.current
	from := len(c.heads)
	// Each of these loops is short, so that the processor fetches the data of many heads at once.
	for number := range t.offering.All {
		q := t.queues[number]
		q.head.workload, c.heads = q.first(), append(c.heads, &q.head)
	}
	heads := c.heads[from:]
	for _, h := range heads {
		h.outcome, h.room = failed, h.kind.room
	}
	c.heads, c.tried = c.heads[:from], c.tried || len(heads) > 0
	for _, h := range heads {
		if g.offer(h); g.lookAheads == 0 || g.lookAhead(h) {
			c.heads, viable = append(c.heads, h), viable || h.viable()
		}
	}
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

func (g *Gate) decide(s *scope, heads []*head) {
	c := &g.current
	c.contenders = c.contenders[:0]
	viable := 0
	for _, h := range heads {
		if h.unassigned && !g.failsQuietly(h.queue) {
			g.nominate(h.workload)
		}
		if h.mode != noFit {
			h.outcome, c.contenders = undecided, append(c.contenders, h)
			if h.queue.places {
				g.placer.plan(h)
			}
		}
		if h.viable() {
			viable++
		}
	}
	someAdmitted, sorted := false, g.sortHeads(s, c.contenders)
	for rest := c.contenders; len(rest) > 0 && !g.halted; rest = rest[1:] {
		if !sorted && len(rest) > 1 {
			i := max(0, fairest(rest[0].queue.tree.root, rest))
			rest[0], rest[i] = rest[i], rest[0]
		}
		h := rest[0]
		if h.viable() {
			viable--
		}
		h.outcome = g.decideHead(h, viable == 0 && !g.plain)
		someAdmitted = someAdmitted || h.outcome == admitted
	}
	c.reserve(-1)
	c.reserved, c.plans, c.chosen = c.reserved[:0], c.plans[:0], c.chosen[:0]
	if someAdmitted {
		c.admitted, s.idleCycles = true, 0
		for _, t := range s.trees {
			g.reattribute(t, false)
		}
		g.placer.notice()
	}
}

// decideHead gives h its turn. Nothing need be kept for it if no viable head is left.
func (g *Gate) decideHead(h *head, last bool) outcome {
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
		c.addPlan(h)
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
		g.park(w, g.hashing && !h.tooLong)
		q.tree.scope.idleCycles = 0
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
		g.setBlocked(q, !parks)
	}
	if w.barred != h.tooLong {
		g.bar(w, h.tooLong)
	}
	if len(q.waiting) > maxAttributed && w.kind.index >= maxAttributed {
		g.attribute(w.kind)
	}
	// A scan that goes on from another flavor may end differently.
	if g.api.writePending(w, message) || h.unfinished && h.outcome != preempting || h.resumed {
		q.tree.scope.mayChange = true
	}
}
