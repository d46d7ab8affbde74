package quota

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
)

// A mode is how a request can be met, worst first. It is wider than a byte so that max needs no branch.
type mode uint16

const (
	noFit     mode = iota
	noVictims      // evictions might help, but there is nobody to evict
	preempts       // it needs victims from its own queue
	reclaims       // it needs victims from other queues only
	fit
	unknown
)

// A grade is a mode, and how far up the tree of cohorts the request borrows.
type grade struct {
	mode  mode
	level int32
}

// A resumePoint is the position in a group's flavors at which the next scan for a demand begins.
type resumePoint struct{ demand, position int }

// A head is the workload that a queue offers to one cycle, with its assignment.
type head struct {
	*workload
	// status names every shortfall.
	status statusMessage
	grade
	progress
	victims []*ledger.Holding
	// The assignment holds for all of the class madeFor, while the ledger stays at version.
	version int64
	madeFor *class

	turn
	claims []ledger.Claim
	// plan is where the requests go, while a cycle decides on it.
	plan *topology.Placement
	// asked is the kind that the assignment is for: its own, or one with fewer pods.
	asked *kind

	// requests are to be placed at its admission, and deferred after it. placedSet is the last pod set that has one.
	requests, deferred []*topology.Request
	placedSet          int
	contested          []int
	flavors            []string
	stops              []resumePoint
}

// progress is the part of a head that starts from zero in each cycle.
type progress struct {
	outcome outcome
	// unassigned is whether it is known to fail, and has yet to get the assignment with which it may block others.
	unassigned bool
	// unfinished is whether flavors remain that its scan did not get to, and resumed
	// whether it left out those that an earlier one had tried.
	unfinished, resumed bool
	// tooLong is whether its pods would fit, but for a reservation that begins before the workload ends.
	tooLong bool
}

// viable reports whether h fits, or would once its victims have gone.
func (h *head) viable() bool { return h.mode == fit || len(h.victims) > 0 }

// better reports whether a ranks above b in the queue's search for a flavor.
func (g *Gate) better(q *queue, a, b grade) bool {
	hopeless := noVictims
	if g.legacy {
		hopeless = noFit
	}
	if a.mode != b.mode && (!q.levelsFirst || a.level == b.level || min(a.mode, b.mode) <= hopeless) {
		return a.mode > b.mode
	}
	return a.level < b.level && a.mode != noFit
}

// offer gives a new head its assignment, unless it is bound to fail. sized is whether its size has been asked.
func (g *Gate) offer(h *head, sized bool) {
	// Where a size can refuse an attempt and has not, predict would not either.
	predict := !sized || !g.failsQuietly(h.queue)
	switch {
	case g.plain:
	case h.kind.oneWay && h.assignOneWay():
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

// assignOneWay is assign for a kind with no choice of flavor. It reports false if that takes a search for victims.
func (h *head) assignOneWay() bool {
	k := h.kind
	short, status := k.shortfall(0, k.room.current(), plainMessage)
	got := k.modeWithout(short)
	if got != preempts {
		h.assignAll(got, status)
	}
	return got != preempts
}

// assignAll gives a oneWay head the claims of its kind, in a mode that needs no victims.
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
	if version := q.tree.root.Version; h.resumed || h.madeFor != w.class || h.version != version || g.plain {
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
		// For a single cell, scan has made this very search.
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
		// The pod set that fails keeps no position.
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

func (w *workload) forgetScan() { w.resume = w.resume[:0] }

// scan chooses the flavor for one demand, going on from where its last scan stopped.
func (g *Gate) scan(h *head, index int) {
	q, d := h.queue, &h.asked.demands[index]
	var chosen *option
	var best, need grade
	from := h.scanFrom(index)
	for i := range d.options {
		o := &d.options[i]
		if o.position < from {
			continue
		}
		g.found = nil
		got, all := g.gradeFlavor(h, o)
		stop := got.mode > noVictims && (got.mode == fit || !q.nextOnPreempt) && (got.level == 0 || !q.nextOnBorrow)
		if stop || g.better(q, got, best) {
			chosen, best, need, h.victims = o, got, all, append(h.victims[:0], g.found...)
		}
		if stop {
			if o.position+1 < d.flavors {
				h.stops = append(h.stops, resumePoint{index, o.position + 1})
			}
			break
		}
	}
	h.mode, h.level = min(h.mode, need.mode), max(h.level, need.level)
	if chosen == nil {
		return
	}
	h.claims = addClaims(h.claims, chosen.claims)
	h.choose(d, chosen)
	if need.mode == fit {
		return
	}
	for _, c := range chosen.claims {
		if ledger.AmountOf(h.claims, c.Cell) > q.node.Free(c.Cell) && !slices.Contains(h.contested, c.Cell) {
			h.contested = append(h.contested, c.Cell)
		}
	}
}

// choose notes the flavor of a demand. A pod set can be placed in only one flavor.
func (h *head) choose(d *demand, o *option) {
	h.flavors = append(h.flavors, o.flavor)
	switch {
	case o.request == nil:
		return
	case h.placedSet == d.set:
		h.mode = noFit
	case o.deferred:
		h.deferred = append(h.deferred, o.request)
	default:
		h.requests = append(h.requests, o.request)
	}
	h.placedSet = d.set
}

// scanFrom returns the first position that the scan for a demand has to look at.
func (h *head) scanFrom(index int) (from int) {
	for _, b := range h.resume {
		if b.demand == index {
			from = b.position
		}
	}
	return from
}

// takeFirstWithRoom replaces the scan in the usual case, where the first flavor with room
// wins whatever those before it could get by evicting. It reports whether there is one.
func (h *head) takeFirstWithRoom() bool {
	q, k := h.queue, h.asked
	if k.claims == nil || !q.nextOnPreempt || q.nextOnBorrow {
		return false
	}
	from, room := h.scanFrom(0), q.room.current()
	for i := range k.sole.options {
		o := &k.sole.options[i]
		if o.position < from || lack(o.claims, room) > 0 {
			continue
		}
		h.claim(o.claims)
		h.choose(&k.sole, o)
		if o.position+1 < k.sole.flavors {
			h.stops = append(h.stops, resumePoint{0, o.position + 1})
		}
		return true
	}
	return false
}

// gradeFlavor returns the grade of an option's worst cell, by which flavors are
// ranked, and what its cells need together: their lowest mode and highest level.
func (g *Gate) gradeFlavor(h *head, o *option) (worst, all grade) {
	worst, all = grade{mode: fit}, grade{mode: fit}
	for i, c := range o.claims {
		c.Amount += ledger.AmountOf(h.claims, c.Cell)
		got := g.gradeCell(h, c, all.mode != noFit)
		if i == 0 || g.better(h.queue, worst, got) {
			worst = got
		}
		all = grade{min(all.mode, got.mode), max(all.level, got.level)}
	}
	return worst, all
}

func (g *Gate) gradeCell(h *head, c ledger.Claim, search bool) grade {
	q := h.queue
	cell := &q.node.Cells[c.Cell]
	if c.Amount > cell.Most {
		return grade{mode: noFit}
	}
	short := c.Amount - max(0, q.node.Free(c.Cell))
	level, belowRoot := q.node.Level(c.Cell, c.Amount)
	if short <= 0 {
		return grade{fit, level}
	}
	h.status = h.status.mention(int64(c.Cell), short)
	mayPreempt := c.Amount <= cell.Nominal || belowRoot || q.preemptsToBorrow
	if !mayPreempt || !search {
		return grade{mode: noFit}
	}
	if !g.plain && (g.gradeIsMoot(h) || !q.mayFindVictims(c, short, h.Priority)) {
		return grade{noVictims, level}
	}
	g.oneClaim[0], g.oneCell[0] = c, c.Cell
	victims := g.victims(h.workload, g.oneClaim[:], g.oneCell[:], nil)
	if len(victims) == 0 {
		return grade{noVictims, level}
	}
	got := grade{mode: reclaims}
	g.found = victims
	for _, v := range victims {
		v.Queue.Return(v.Claims)
		if v.Queue == q.node {
			got.mode = preempts
		}
	}
	got.level, _ = q.node.Level(c.Cell, c.Amount)
	for _, v := range victims {
		v.Queue.Take(v.Claims)
	}
	return got
}

// gradeIsMoot reports whether the victims for one cell of h can decide nothing. They rank flavors, of
// which it has one, and give its level, which fair sharing ignores. The whole request gets its own search.
func (g *Gate) gradeIsMoot(h *head) bool {
	k, q := h.asked, h.queue
	return g.fair && len(q.tree.scope.trees) == 1 && q.rules.Reclaim == ledger.Any && k.perOption > 1 && k.sole.flavors == 1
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
