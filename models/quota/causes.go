package quota

import (
	"math"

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
	waiting []waitingKind
	fitting int
	// blocked is whether the last head stayed in front without being admitted.
	blocked bool
}

// A waitingKind copies what it takes to skip a kind that still lacks GPUs, which keeps the scan in one array.
type waitingKind struct {
	*kind
	// gpus is the most that it needs of one flavor.
	gpus    int64
	fitting bool
}

// wait starts charging the wait of w to the clock of its kind.
func (g *Gate) wait(w *workload) {
	k := w.kind
	k.waiters++
	if k.waiters == 1 {
		k.index, w.queue.waiting = len(w.queue.waiting), append(w.queue.waiting, waitingKind{kind: k, gpus: k.smallest.gpus})
		need := &w.queue.tree.needs[w.queue.number]
		need.gpus = min(need.gpus, k.smallest.gpus)
		g.attribute(k)
	}
	g.bar(w, false)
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
		q.setFitting(&q.waiting[k.index], false)
		g.strand(k, nil)
		last := q.waiting[len(q.waiting)-1]
		q.waiting[k.index], last.index = last, k.index
		q.waiting = q.waiting[:len(q.waiting)-1]
	}
	if q.sticky == w {
		q.sticky = nil
	}
}

func (q *queue) setFitting(k *waitingKind, fitting bool) {
	if k.fitting == fitting {
		return
	}
	change := -1
	k.fitting = fitting
	if fitting {
		change = 1
	}
	q.fitting += change
	q.tree.fitting += change
}

func (g *Gate) attribute(k *kind) {
	q := k.queue
	g.charge(q, &q.waiting[k.index], g.fits(k, q.room.current()))
}

func (g *Gate) charge(q *queue, k *waitingKind, fitting bool) {
	q.setFitting(k, fitting)
	cause := sim.CauseControlPlane
	if !fitting {
		cause = sim.CauseQuota
	} else if q.blocked {
		cause = sim.CauseOrder
	}
	if k.places {
		var lacking *topology.Request
		if fitting {
			lacking = k.smallest.unplaceable(q.room.current(), g.placer.hosts, topology.Now)
		}
		if lacking != nil {
			cause = lacking.Cause()
		}
		if cause != sim.CauseTopology {
			lacking = nil
		}
		g.strand(k.kind, lacking)
	}
	g.port.Charge(&k.clock, cause)
}

// strand notes that k waits only for the topology of a request, or with nil that it does not.
func (g *Gate) strand(k *kind, lacking *topology.Request) {
	before := k.strands
	k.strands = nil
	if lacking != nil {
		k.strands = lacking.Tree()
	}
	g.placer.stranded.move(&g.placer, before, k.strands)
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

func (g *Gate) reattributeTree(t *tree) {
	for i := 0; t.fitting > 0 && i < len(t.queues); i++ {
		g.reattribute(t.queues[i])
	}
}

// reattribute looks again at the causes in a queue, where no quota was freed: what
// did not fit still does not.
func (g *Gate) reattribute(q *queue) {
	for i := 0; q.fitting > 0 && i < min(len(q.waiting), maxAttributed); i++ {
		if k := &q.waiting[i]; k.fitting {
			g.charge(q, k, g.fits(k.kind, q.room.current()))
		}
	}
}

// A need lets a whole queue be passed over while its room has fewer GPUs than any of
// its waiting kinds asks for.
type need struct {
	room *room
	gpus int64
}

// attributeFreed looks again at the causes in a tree in which quota was freed.
func (g *Gate) attributeFreed(t *tree) {
	for number := range t.needs {
		need := &t.needs[number]
		if need.gpus == math.MaxInt64 {
			continue
		}
		free := need.room.current()
		if need.gpus > need.room.gpus && t.fitting == 0 {
			continue
		}
		q := t.queues[number]
		need.gpus = math.MaxInt64
		for i := range min(len(q.waiting), maxAttributed) {
			k := &q.waiting[i]
			if fitting := k.gpus <= need.room.gpus && g.fits(k.kind, free); fitting || k.fitting {
				g.charge(q, k, fitting)
			}
			need.gpus = min(need.gpus, k.gpus)
		}
		if len(q.waiting) > maxAttributed {
			need.gpus = 0 // others may move up
		}
	}
}

// fits reports whether the room that its queue has now would do for k.
func (g *Gate) fits(k *kind, room []int64) bool {
	k = k.smallest
	if k.claims == nil {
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
