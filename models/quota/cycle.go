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
	attempted  bool
	admissions int
	// contenders is the heads of one scope that may take or keep quota, and headless the attempts that
	// may and have no head yet. viable counts those of both that are viable and have yet to take their turn.
	contenders []*head
	headless   []*attempt
	viable     int
	// reserved is quota counted as used on behalf of heads that are not admitted.
	reserved []reservation
	// plans is the same for nodes, on hosts.
	plans []*topology.Placement
	hosts *topology.Hosts
	// chosen holds the victims of the scope's heads so far.
	chosen []*ledger.Holding
}

// An attempt is a queue's part in a cycle. Under load nearly all fail, and the size of the request
// shows how. So an attempt gets a head, with a whole assignment, only if that can make a difference.
type attempt struct {
	queue *queue
	// entry is the queue's first. It is nil once the attempt has a head.
	entry *pendingEntry
	// mode and message are what the size tells. The mode is unknown if it tells nothing, preempts if only
	// a search for victims can tell, and noFit if the attempt fails and keeps nothing from others.
	mode    mode
	message statusMessage
}

// schedule runs one cycle: it takes a head from every queue, decides them scope by
// scope, and puts back those that were not admitted.
func (g *Gate) schedule() {
	c := &g.current
	c.attempted, c.admissions = false, 0
	g.placer.notice()
	c.hosts = g.placer.hosts
	g.cycles++
	g.api.now = g.port.Now() + g.cycle
	for _, s := range g.busy {
		s.idleCycles++
		s.mayChange = false
		c.contenders, c.headless, c.viable = c.contenders[:0], c.headless[:0], 0
		for _, t := range s.trees {
			g.takeHeads(t)
		}
		// Unless one head is viable they all fail, in whatever order.
		if c.viable > 0 || g.plain && !g.halted {
			g.decide(s)
		}
	}
	for _, s := range g.busy {
		for _, t := range s.trees {
			g.endAttempts(t)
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
	for _, i := range t.beginAttempts() {
		a := &t.attempts[i]
		if a.entry.oneFlavor && (a.mode == fit || a.mode == noVictims) {
			c.headless = append(c.headless, a)
			if a.mode == fit {
				c.viable++
			}
			continue
		}
		if a.mode == preempts || a.mode == fit && a.entry.hasRequest {
			g.refuseWithoutVictims(a)
		}
		if a.mode != noFit {
			g.contend(a)
		}
	}
	c.attempted = c.attempted || len(t.attempts) > 0
}

// contend gives an attempt its head, and lists that among the contenders if it is one.
func (g *Gate) contend(a *attempt) {
	c, h := &g.current, a.takeHead()
	g.offer(h, a.mode != unknown)
	if g.lookAheads > 0 {
		g.lookAhead(a)
	}
	if h.mode != noFit || h.unassigned {
		c.contenders = append(c.contenders, h)
	}
	if h.viable() {
		c.viable++
	}
}

// beginAttempts lists the tree's attempts, and returns the indexes of those that are not refused.
// No branch depends on how one fares, so the processor fetches the entries of many queues at once.
func (t *tree) beginAttempts() []int32 {
	attempts, unrefused, n, version := t.attempts[:0], t.unrefused, 0, t.root.Version
	for number := range t.offering.All {
		q := t.queues[number]
		e := q.pending.first()
		got, message := unknown, plainMessage
		if e.size != nil && q.sticky == nil && !e.status.barred && !e.status.unfinished && len(q.waiting) <= maxAttributed && e.size.onlyGPUsMatter(version) {
			got, message = max(e.size.mode, e.withoutGPUs), e.size.status
		}
		unrefused[n] = int32(len(attempts))
		if got != noFit {
			n++
		}
		attempts = append(attempts, attempt{q, e, got, message})
	}
	t.attempts = attempts
	return unrefused[:n]
}

// endAttempts puts back the workloads of a tree that were not admitted.
func (g *Gate) endAttempts(t *tree) {
	for i := range t.attempts {
		a := &t.attempts[i]
		switch q, h := a.queue, &a.queue.head; {
		case a.entry != nil && a.mode == fit:
			g.setBlocked(q, true)
			if g.api.writePending(&a.entry.status, skippedMessage) {
				t.scope.mayChange = true
			}
		case a.entry != nil:
			q.pending.parkFirst(a.entry)
			g.noteParked(t, q)
			if q.blocked {
				g.setBlocked(q, false)
			}
			g.api.writePending(&a.entry.status, a.message)
		case h.outcome == undecided:
			h.forgetScan()
		case h.outcome != admitted && h.outcome != exhausted:
			g.putBack(h)
		}
	}
	t.attempts = t.attempts[:0]
}

func (a *attempt) takeHead() *head {
	h := &a.queue.head
	h.workload, h.progress, a.entry = a.queue.first(), progress{}, nil
	return h
}

// lookAhead replaces a failing head with one of the next.
func (g *Gate) lookAhead(a *attempt) {
	q, h := a.queue, &a.queue.head
	for n := g.lookAheads; n > 0 && !q.strict && !h.viable(); n-- {
		g.putBack(h)
		if q.pending.empty() {
			h.mode, h.madeFor, h.progress = noFit, nil, progress{outcome: exhausted}
			return
		}
		g.offer(a.takeHead(), false)
	}
}

// putBack returns a head that was not admitted to its queue, and writes its status.
func (g *Gate) putBack(h *head) {
	w, q, message := h.workload, h.queue, h.status
	parks := h.outcome == failed && !q.strict && !h.unfinished
	switch {
	case parks:
		q.park(w, g.hashing && !h.tooLong)
		g.noteParked(q.tree, q)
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
	status := w.status()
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
