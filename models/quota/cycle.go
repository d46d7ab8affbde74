package quota

import (
	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
)

// An outcome is what one cycle does with a head.
type outcome uint8

const (
	failed  outcome = iota
	skipped         // another head took what it was counting on
	preempting
	admitted
	undecided // the cycle was halted before it
	exhausted // looking ahead has put back every workload of its queue
)

// A cycle is the working state of one scheduling cycle. Kueue works on a snapshot
// of the cluster; here the cycle writes in the ledger itself, and undoes it after.
type cycle struct {
	// attempts has one for each queue that has a head.
	attempts   []attempt
	admissions int
	// contenders is the heads of one scope that may take or keep quota. viable counts
	// those of them that are viable and have yet to take their turn.
	contenders []*head
	viable     int
	// reserved is quota counted as used on behalf of heads that are not admitted.
	reserved []reservation
	// plans is the same for nodes, on hosts.
	plans []*topology.Placement
	hosts *topology.Hosts
	// chosen holds the victims of the scope's heads so far.
	chosen []*ledger.Holding
}

// An attempt is a queue's part in a cycle.
type attempt struct {
	queue *queue
	entry *pendingEntry
	// mode is what the size of that first entry tells of it, and message is then its status. It is unknown
	// if the size tells nothing, and preempts if only a search for victims can tell. noFit means refused: it
	// fails, and keeps nothing from others. That is most attempts under load, and they need no head.
	mode    mode
	message statusMessage
}

// schedule runs one cycle: it takes a head from every queue, decides them scope by
// scope, and puts back those that were not admitted.
func (g *Gate) schedule() {
	c := &g.current
	c.attempts, c.admissions = c.attempts[:0], 0
	g.placer.notice()
	c.hosts = g.placer.hosts
	g.cycles++
	g.api.now = g.port.Now() + g.cycle
	for _, s := range g.busy {
		s.idleCycles++
		s.mayChange = false
		c.contenders, c.viable = c.contenders[:0], 0
		for _, t := range s.trees {
			g.takeHeads(t)
		}
		// Unless one head is viable they all fail, in whatever order.
		if c.viable > 0 || g.plain && !g.halted {
			g.decide(s)
		}
	}
	for i := range c.attempts {
		a := &c.attempts[i]
		switch h := &a.queue.head; {
		case a.mode == noFit:
			g.noteParked(a.queue.tree)
			g.api.writePending(&a.entry.status, a.message)
		case h.outcome == undecided:
			h.forgetScan()
		case h.outcome != admitted && h.outcome != exhausted:
			g.putBack(h)
		}
	}
	g.pace()
}

// takeHeads tries the first workload of every queue of a tree, and lists the contenders among them.
func (g *Gate) takeHeads(t *tree) {
	if g.cfg.AdmissionFairSharing != nil {
		g.sampleUsage(t)
	}
	c := &g.current
	attempts := c.beginAttempts(t)
	for i := range attempts {
		a := &attempts[i]
		q := a.queue
		if a.mode == preempts || a.mode == fit && q.places && a.entry.placed {
			g.refuseWithoutVictims(a)
		}
		if a.mode == noFit {
			g.parkRefused(t, q)
			continue
		}
		h := q.takeHead()
		g.offer(h, a)
		if g.lookAheads > 0 {
			g.lookAhead(h)
		}
		if h.mode != noFit || h.unassigned {
			c.contenders = append(c.contenders, h)
		}
		if h.viable() {
			c.viable++
		}
	}
}

// beginAttempts adds those of a tree to the cycle, and returns them. It has a loop to itself
// so that the processor fetches the entries of many queues at once.
func (c *cycle) beginAttempts(t *tree) []attempt {
	t.mayHaveParked.Merge(t.offering)
	all, from, version := c.attempts, len(c.attempts), t.root.Version
	for number := range t.offering.All {
		q := t.queues[number]
		e := q.pending.first()
		got, message := unknown, plainMessage
		if e.size != nil && q.sticky == nil && !e.status.barred && !e.status.unfinished && len(q.waiting) <= maxAttributed && e.size.onlyGPUsMatter(version) {
			got, message = max(e.size.mode, e.withoutGPUs), e.size.status
		}
		all = append(all, attempt{q, e, got, message})
	}
	c.attempts = all
	return all[from:]
}

// parkRefused is putBack for a refused attempt, less what must wait for the admissions of the cycle:
// the timer and the write.
func (g *Gate) parkRefused(t *tree, q *queue) {
	q.pending.parkFirst()
	if q.pending.empty() {
		t.offering.Remove(q.number)
	}
	t.scope.idleCycles = 0
	if q.blocked {
		g.setBlocked(q, false)
	}
}

func (q *queue) takeHead() *head {
	h := &q.head
	if q.sticky == nil && !q.usageBased {
		h.entry = q.pending.first()
		h.workload = h.entry.first
	} else {
		h.workload = q.first()
		h.entry = h.workload.entry
	}
	h.kind, h.progress = h.entry.kind, progress{}
	return h
}

// lookAhead replaces a failing head with one of the next.
func (g *Gate) lookAhead(h *head) {
	q := h.queue
	for n := g.lookAheads; n > 0 && !q.strict && !h.viable(); n-- {
		g.putBack(h)
		if q.pending.empty() {
			h.mode, h.version, h.progress = noFit, 0, progress{outcome: exhausted}
			return
		}
		g.offer(q.takeHead(), &attempt{mode: unknown})
	}
}

// putBack returns a head that was not admitted to its queue, and writes its status.
func (g *Gate) putBack(h *head) {
	w, q, message := h.workload, h.queue, h.status
	parks := h.outcome == failed && !q.strict && !h.unfinished
	switch {
	case parks:
		g.park(q, h.entry, w, g.hashing && !h.tooLong)
		q.tree.scope.idleCycles = 0
	case h.outcome == preempting:
		w.forgetScan()
		message = message.mention(victimsAwaited, int64(len(h.victims)))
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
	status := h.entry.statusOf(w)
	status.unfinished = h.unfinished
	if status.barred != h.tooLong {
		g.bar(w, h.tooLong)
	}
	if len(q.waiting) > maxAttributed && !h.kind.attributed() {
		g.attribute(h.kind)
	}
	// A scan that goes on from another flavor may end differently.
	if g.api.writePending(status, message) || h.unfinished && h.outcome != preempting || h.resumed {
		q.tree.scope.mayChange = true
	}
}
