package quota

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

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

// gradeIsMoot reports whether h can do without a search for victims in each cell. Such searches only
// rank flavors, and h has one, and give its level, which fair sharing ignores.
func (g *Gate) gradeIsMoot(h *head) bool {
	k, q := h.asked, h.queue
	return g.fair && len(q.tree.scope.trees) == 1 && q.rules.Reclaim == ledger.Any && k.perOption > 1 && k.sole.flavors == 1
}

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
