package quota

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
	"github.com/gpuqsim/gpuqsim/sim"
)

// maxAttributed bounds the kinds of one queue whose cause is looked at again
// whenever quota moves. Any others keep theirs until they are next tried.
const maxAttributed = 256

// waiters is what a queue needs to name the causes of its waits.
type waiters struct {
	// waiting lists the kinds that have waiters; fitting counts those that fit.
	waiting []*kind
	fitting int
	// blocked is whether the last head stayed in front without being admitted.
	blocked bool
}

// charging is the state of a kind while it has waiters, who share its clock.
type charging struct {
	// fitting is whether its quota is free.
	fitting bool
	// It is queue.waiting[index] and, if followed, size.kinds[inSize].
	followed bool
	size     *size
	clock    sim.Clock

	waiters, index, inSize int
}

// A size is the waiting kinds of one room that need so many GPUs of one flavor. While
// the room has fewer, they need no look.
type size struct {
	gpus    int64
	kinds   []*kind
	fitting int
	// most is the most that any of them has claimed of each cell, unless one is irregular:
	// it has no single list of claims, or its cause rests on nodes.
	most      []ledger.Claim
	irregular bool
}

// sizeOf returns the size that k belongs to, which from now on allows for its claims.
func (r *room) sizeOf(k *kind) *size {
	at, found := slices.BinarySearchFunc(r.sizes, k.smallest.gpus, func(s *size, gpus int64) int { return cmp.Compare(s.gpus, gpus) })
	if !found {
		r.sizes = slices.Insert(r.sizes, at, &size{gpus: k.smallest.gpus})
	}
	s := r.sizes[at]
	s.irregular = s.irregular || k.smallest.claims == nil || k.places
	for _, c := range k.smallest.claims {
		c.Amount = max(0, c.Amount-ledger.AmountOf(s.most, c.Cell))
		s.most = addClaims(s.most, []ledger.Claim{c})
	}
	return s
}

// wait starts charging the wait of w to the clock of its kind.
func (g *Gate) wait(w *workload) {
	k, q := w.kind, w.queue
	k.waiters++
	if k.waiters == 1 {
		k.index, q.waiting = len(q.waiting), append(q.waiting, k)
		k.follow()
		g.attribute(k)
	}
	g.bar(w, false)
}

// follow keeps the cause of k exact from now on, if its place in its queue allows.
func (k *kind) follow() {
	if k.followed || k.index >= maxAttributed {
		return
	}
	if k.size == nil {
		k.size = k.room.sizeOf(k)
	}
	s := k.size
	k.followed, k.inSize, s.kinds = true, len(s.kinds), append(s.kinds, k)
	if k.fitting {
		s.fitting++
	}
}

// bar charges the wait of w to a coming reservation, or with false to the clock of its kind again.
func (g *Gate) bar(w *workload, barred bool) {
	w.barred = barred
	if barred {
		g.port.Hold(w.task, sim.CauseReservation)
	} else {
		g.port.Join(w.task, &w.kind.clock)
	}
}

// stopWaiting undoes wait and enqueue.
func (g *Gate) stopWaiting(w *workload) {
	k, q := w.kind, w.queue
	q.remove(w)
	q.noteHead()
	k.waiters--
	if k.waiters == 0 {
		g.unlist(k)
	}
	if q.sticky == w {
		q.sticky = nil
	}
}

// unlist drops a kind that has no waiters left.
func (g *Gate) unlist(k *kind) {
	k.setFitting(false)
	g.strand(&k.strands, nil)
	if s := k.size; k.followed {
		last := s.kinds[len(s.kinds)-1]
		s.kinds[k.inSize], last.inSize = last, k.inSize
		s.kinds, k.followed = s.kinds[:len(s.kinds)-1], false
	}
	q := k.queue
	last := q.waiting[len(q.waiting)-1]
	q.waiting[k.index], last.index = last, k.index
	q.waiting = q.waiting[:len(q.waiting)-1]
	if last != k {
		last.follow()
	}
}

func (k *kind) setFitting(fitting bool) {
	if k.fitting == fitting {
		return
	}
	change := -1
	if k.fitting = fitting; fitting {
		change = 1
	}
	k.queue.fitting += change
	if k.followed {
		k.size.fitting += change
	}
}

func (g *Gate) attribute(k *kind) { g.charge(k, g.fits(k, k.room.current())) }

func (g *Gate) charge(k *kind, fitting bool) {
	k.setFitting(fitting)
	cause := sim.CauseQuota
	if fitting {
		cause = k.queue.causeIfFitting()
	}
	if k.places {
		cause = g.causeOnNodes(k, cause)
	}
	g.port.Charge(&k.clock, cause)
}

// causeOnNodes returns what keeps k off the nodes although it has quota, or else otherwise.
func (g *Gate) causeOnNodes(k *kind, otherwise sim.Cause) sim.Cause {
	var lacking *topology.Request
	if k.fitting {
		lacking = k.smallest.unplaceable(k.room.current(), g.placer.hosts, topology.Now)
	}
	cause := otherwise
	if lacking != nil {
		cause = lacking.Cause()
	}
	if cause != sim.CauseTopology {
		lacking = nil
	}
	g.strand(&k.strands, lacking)
	return cause
}

// strand notes that a kind or a workload waits only for the topology of a request, or with nil that it does not.
func (g *Gate) strand(strands **topology.Tree, lacking *topology.Request) {
	before := *strands
	*strands = nil
	if lacking != nil {
		*strands = lacking.Tree()
	}
	g.placer.stranded.move(&g.placer, before, *strands)
}

// unplaceable returns a request of k that no flavor with enough quota can place, or nil.
// It prefers one that lacks only a domain.
func (k *kind) unplaceable(room []int64, hosts *topology.Hosts, view topology.View) (lacking *topology.Request) {
demands:
	for i := range k.demands {
		lacking = nil
		for _, o := range k.demands[i].options {
			switch {
			case lack(o.claims, room) > 0:
			case o.request == nil || o.deferred || hosts.Short(o.request, view) == 0:
				continue demands
			case lacking == nil || o.request.Cause() == sim.CauseTopology && lacking.Cause() != sim.CauseTopology:
				lacking = o.request
			}
		}
		return lacking
	}
	return nil
}

// setBlocked notes whether the head of q stays in front, which is then what holds the kinds that fit.
func (g *Gate) setBlocked(q *queue, blocked bool) {
	if q.blocked == blocked {
		return
	}
	q.blocked = blocked
	for i := 0; q.fitting > 0 && i < min(len(q.waiting), maxAttributed); i++ {
		if k := q.waiting[i]; k.fitting && (k.clock.Cause() == sim.CauseOrder || k.clock.Cause() == sim.CauseControlPlane) {
			g.port.Charge(&k.clock, q.causeIfFitting())
		}
	}
}

func (q *queue) causeIfFitting() sim.Cause {
	if q.blocked {
		return sim.CauseOrder
	}
	return sim.CauseControlPlane
}

// reattribute looks again at the causes in a tree. Unless quota was freed, what did not fit still does not.
func (g *Gate) reattribute(t *tree, freed bool) {
	if g.placer.on() {
		t.hostsSeen = g.placer.hosts.Version()
	}
	for _, r := range t.rooms {
		for _, s := range r.sizes {
			if len(s.kinds) == 0 || s.fitting == 0 && !freed && !g.plain {
				continue
			}
			g.reattributeSize(s, r)
		}
	}
}

func (g *Gate) reattributeSize(s *size, r *room) {
	free := r.current()
	some, all := s.gpus <= r.gpus || g.plain, !s.irregular && lack(s.most, free) == 0 && !g.plain
	for _, k := range s.kinds {
		if all && s.fitting == len(s.kinds) || !some && s.fitting == 0 {
			return
		}
		if fitting := all || some && g.fits(k, free); fitting != k.fitting || fitting && k.places || g.plain {
			g.charge(k, fitting)
		}
	}
}

// fits reports whether the room that its queue has now would do for k.
func (g *Gate) fits(k *kind, room []int64) bool {
	k = k.smallest
	if k.claims == nil || g.plain {
		return k.defect == "" && !k.queue.node.Closed && k.firstShort(&g.scratch, k.queue.node.Free) == nil
	}
	// Without a branch on the amounts, which would often be mispredicted.
	least := int64(math.MaxInt64)
	if k.perOption == 1 {
		for _, c := range k.claims {
			least = min(least, c.Amount-room[c.Cell])
		}
		return least <= 0
	}
	for i := 0; i < len(k.claims); i += k.perOption {
		least = min(least, lack(k.claims[i:i+k.perOption], room))
	}
	return least == 0
}

// lack returns the most by which any of the claims exceeds room, or 0.
func lack(claims []ledger.Claim, room []int64) (most int64) {
	for _, c := range claims {
		most = max(most, c.Amount-room[c.Cell])
	}
	return most
}
