package quota

import (
	"math"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
	"github.com/gpuqsim/gpuqsim/sim"
)

// maxAttributed bounds the kinds of one queue whose cause is looked at again
// whenever quota moves. Any others keep theirs until they are next tried.
const maxAttributed = 256

// waiters is what a queue needs to name the causes of its waits.
type waiters struct {
	// blocked is whether the last head stayed in front without being admitted.
	blocked bool
	// waiting lists the kinds that have waiters; fitting has a bit for each attributed one that fits.
	waiting []*kind
	fitting [maxAttributed / 64]uint64
}

// charging is the state of a kind while it has waiters, who share its clock.
type charging struct {
	// fitting is whether its quota is free.
	fitting bool
	// It is queue.waiting[index] and, if attributed, size.kinds[inSize].
	index  int32
	size   *size
	clock  sim.Clock
	inSize int

	waiters int
}

// attributed reports whether the cause is looked at again whenever quota moves.
func (c *charging) attributed() bool { return c.index < maxAttributed }

// wait starts charging the wait of w to the clock of its kind.
func (g *Gate) wait(w *workload) {
	k, q := w.kind, w.queue
	k.waiters++
	if k.waiters == 1 {
		k.index, q.waiting = int32(len(q.waiting)), append(q.waiting, k)
		k.joinSize()
		g.attribute(k)
	}
	g.bar(w, false)
}

// joinSize lists k in its size if it is attributed.
func (k *kind) joinSize() {
	if k.attributed() {
		s := k.size
		k.inSize, s.stranded = len(s.kinds), false
		s.kinds = append(s.kinds, k)
	}
}

// bar charges the wait of w to a coming reservation, or with false to the clock of its kind again.
func (g *Gate) bar(w *workload, barred bool) {
	w.status().barred = barred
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
	g.placer.unstrand(&k.strands)
	if k.attributed() {
		s := k.size
		s.kinds[len(s.kinds)-1].inSize = k.inSize
		s.kinds = container.SwapOut(s.kinds, k.inSize)
	}
	// The last kind of the queue takes its place, and its bit.
	q := k.queue
	last := q.waiting[len(q.waiting)-1]
	fitting, joined := last.fitting, last.attributed()
	last.setFitting(false)
	last.index = k.index
	q.waiting = container.SwapOut(q.waiting, int(k.index))
	if !joined {
		last.joinSize()
	}
	last.setFitting(fitting)
}

func (k *kind) setFitting(fitting bool) {
	if k.fitting == fitting {
		return
	}
	k.fitting = fitting
	if !k.attributed() {
		return
	}
	k.queue.fitting[k.index>>6] ^= 1 << (k.index & 63)
	if fitting {
		k.size.fitting++
	} else {
		k.size.fitting--
	}
}

// attribute finds the cause of k anew.
func (g *Gate) attribute(k *kind) { g.charge(k, g.fits(k, k.room.current())) }

func (g *Gate) charge(k *kind, fitting bool) {
	k.setFitting(fitting)
	cause := sim.CauseQuota
	if fitting {
		cause = k.queue.causeIfFitting()
	}
	if k.places {
		cause, k.size.stranded = g.causeOnNodes(k, cause), false
	}
	g.port.Charge(&k.clock, cause)
}

// causeOnNodes returns what keeps k off the nodes although it has quota. If nothing does, it returns otherwise.
func (g *Gate) causeOnNodes(k *kind, otherwise sim.Cause) sim.Cause {
	var lacking *topology.Request
	switch {
	case !k.fitting:
	case k.request == nil || g.plain:
		lacking = k.smallest.unplaceable(k.room.current(), g.placer.hosts, topology.Now)
	case g.placer.hosts.Short(k.request, topology.Now) > 0:
		lacking = k.request
	}
	if lacking == nil {
		g.placer.unstrand(&k.strands)
		return otherwise
	}
	cause := lacking.Cause()
	g.placer.strand(&k.strands, lacking, cause)
	return cause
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

// setBlocked notes whether the head of q stays in front. The kinds that fit then wait for their order.
func (g *Gate) setBlocked(q *queue, blocked bool) {
	if q.blocked == blocked {
		return
	}
	q.blocked = blocked
	for i := range container.Set(q.fitting[:]).All {
		k := q.waiting[i]
		if k.clock.Cause() == sim.CauseOrder || k.clock.Cause() == sim.CauseControlPlane {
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
			g.reattributeSize(s)
		}
	}
}

func (g *Gate) reattributeSize(s *size) {
	free := s.room.current()
	switch {
	case g.plain:
		for _, k := range s.kinds {
			g.attribute(k)
		}
	case s.gpus > s.room.gpus:
		if s.fitting > 0 {
			g.chargeAll(s, false)
		}
	case s.irregular || lack(s.most, free) > 0:
		for _, k := range s.kinds {
			if fitting := g.fits(k, free); fitting != k.fitting || fitting && k.places {
				g.charge(k, fitting)
			}
		}
	case s.places:
		scattered := s.requests.Scattered()
		if scattered && s.stranded {
			return
		}
		for _, k := range s.kinds {
			g.charge(k, true)
		}
		s.stranded = scattered
	case s.fitting < len(s.kinds):
		g.chargeAll(s, true)
	}
}

// chargeAll is charge for all the kinds of a size, where nodes play no part in the cause.
func (g *Gate) chargeAll(s *size, fitting bool) {
	s.stranded = false
	for _, k := range s.kinds {
		k.setFitting(fitting)
		cause := sim.CauseQuota
		if fitting {
			cause = k.queue.causeIfFitting()
		} else if k.places {
			g.placer.unstrand(&k.strands)
		}
		g.port.Charge(&k.clock, cause)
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
