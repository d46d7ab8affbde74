package quota

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
)

// offer gives a new head its assignment, unless it is bound to fail. sized is whether its attempt was judged by its size.
func (g *Gate) offer(h *head, sized bool) {
	// If refuseWithoutVictims found no failure, predict would find none either.
	predict := !sized || !g.failsQuietly(h.queue)
	switch {
	case g.plain:
	case h.kind.oneFlavor && h.assignOneFlavor():
		return
	case h.queue.standsFor(h.entry):
	case h.fails(predict):
		f := &h.kind.failure
		h.status, h.mode, h.victims, h.unassigned, h.madeFor = f.status, noFit, h.victims[:0], !f.noFit, nil
		return
	}
	g.nominate(h.workload)
	if h.madeFor != nil && !h.viable() && !h.unfinished {
		h.recordFailure()
	}
}

// standsFor reports whether the last assignment of the head of q was made for e, and still holds.
func (q *queue) standsFor(e *pendingEntry) bool {
	h := &q.head
	return h.version == q.tree.root.Version && h.madeFor != nil && &h.madeFor.entry == e
}

// assignOneFlavor is assign for a kind with no choice of flavor. It reports false if that takes a search for victims.
func (h *head) assignOneFlavor() bool {
	k := h.kind
	short, status := k.shortfall(0, k.room.current(), plainMessage)
	got := k.modeWithout(short)
	if got != preempts {
		h.assignAll(got, status)
	}
	return got != preempts
}

// assignAll gives a oneFlavor head the claims of its kind, in a mode that needs no victims.
func (h *head) assignAll(got mode, status statusMessage) {
	h.asked, h.grade, h.status, h.victims, h.madeFor = h.kind, grade{mode: got}, status, h.victims[:0], nil
	if got != noFit {
		h.claim(h.kind.claims)
	}
}

// modeWithout returns the mode of an option that lacks the claims with a bit in short.
// That is preempts if only a search for victims can tell.
func (k *kind) modeWithout(short uint64) mode {
	switch {
	case short == 0:
		return fit
	case short&^k.evicts != 0:
		return noFit
	case k.queue.preempts() || k.queue.nested:
		return preempts
	}
	return noVictims
}

// claim makes claims all that h asks for, and finds the level at which they borrow.
func (h *head) claim(claims []ledger.Claim) {
	h.claims = h.claims[:0]
	for _, c := range claims {
		level, _ := h.queue.node.Level(c.Cell, c.Amount)
		h.level, h.claims = max(h.level, level), append(h.claims, c)
	}
}

// nominate assigns flavors to w, and finds its victims if it needs any.
func (g *Gate) nominate(w *workload) {
	q, h := w.queue, &w.queue.head
	if w.scanReleases != q.releases && (g.legacy || w.scanCycle < g.cycles-1) {
		w.forgetScan()
	}
	w.scanReleases, w.scanCycle = q.releases, g.cycles
	h.workload, h.resumed, h.unassigned = w, len(w.resume) > 0, false
	version := q.tree.root.Version
	if h.resumed || h.madeFor != w.class || h.version != version || g.plain {
		g.assign(h)
		// Victims may depend on more than the class and the ledger: on age, or on past usage. So may nodes.
		h.madeFor, h.version = w.class, version
		if h.resumed || q.rules.Within == ledger.LowerOrNewerEqual || g.cfg.AdmissionFairSharing != nil || q.places && g.placer.reserves() {
			h.madeFor = nil
		}
	}
	h.unfinished = len(h.stops) > 0
	if h.unfinished || h.resumed {
		w.resume = append(w.resume[:0], h.stops...)
	}
}

// assign makes the assignment of h anew.
func (g *Gate) assign(h *head) {
	g.assignAs(h, h.kind)
	if h.kind.spare > 0 && !h.viable() {
		g.shrink(h)
	}
}

func (g *Gate) assignAs(h *head, k *kind) {
	h.asked, h.grade, h.status, h.placedSet = k, grade{mode: fit}, plainMessage, -1
	h.claims, h.contested, h.victims, h.flavors, h.stops = h.claims[:0], h.contested[:0], h.victims[:0], h.flavors[:0], h.stops[:0]
	h.requests, h.deferred, h.tooLong = h.requests[:0], h.deferred[:0], false
	if g.plain || !h.takeFirstWithRoom() {
		g.scanAll(h)
	}
	forNodes := h.mode != noFit && g.placer.assess(h)
	switch {
	case h.mode == noFit || h.mode == fit:
		h.victims = h.victims[:0]
	case forNodes || len(k.demands) > 1 || len(h.claims) > 1 || k.countsPods || g.plain:
		// Otherwise there is a single cell, and scan has already made this search.
		g.findVictims(h)
	}
}

func (g *Gate) scanAll(h *head) {
	k := h.asked
	if k.defect != "" {
		h.mode = noFit
	}
	for i := 0; i < len(k.demands) && h.mode != noFit; i++ {
		g.scan(h, i)
		// The next scan for the pod set that fails starts from the first flavor.
		for h.mode == noFit && len(h.stops) > 0 && k.demands[h.stops[len(h.stops)-1].demand].set == k.demands[i].set {
			h.stops = h.stops[:len(h.stops)-1]
		}
	}
}

func (g *Gate) countsPods(c ledger.Claim) bool { return g.cells.names[c.Cell].resource == podsResource }

// findVictims makes the search for the whole request. Kueue leaves the count of pods
// out of it (Assignment.TotalRequestsFor), so the victims may free too few of those.
func (g *Gate) findVictims(h *head) {
	g.scratch = slices.DeleteFunc(append(g.scratch[:0], h.claims...), g.countsPods)
	h.victims = append(h.victims[:0], g.victims(h.workload, g.scratch, h.contested, h.requests)...)
}

func (g *Gate) victims(w *workload, claims []ledger.Claim, contested []int, requests []*topology.Request) []*ledger.Holding {
	q, b := w.queue, &g.bid
	if !q.preempts() {
		return nil
	}
	b.Queue, b.Rules, b.Priority, b.Queued, b.Claims, b.Contested = q.node, q.rules, w.Priority, w.Queued, claims, contested
	b.Nodes = nil
	if len(requests) > 0 {
		g.trial.requests, b.Nodes = requests, &g.trial
	}
	return g.policy.Victims(b)
}
