package quota

import (
	"math"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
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
		k.index, w.queue.waiting = len(w.queue.waiting), append(w.queue.waiting, waitingKind{kind: k, gpus: k.gpus})
		need := &w.queue.tree.needs[w.queue.number]
		need.gpus = min(need.gpus, k.gpus)
		g.attribute(k)
	}
	g.port.Join(w.task, &k.clock)
}

// stopWaiting undoes wait and enqueue.
func (w *workload) stopWaiting() {
	k, q := w.kind, w.queue
	q.remove(w)
	q.noteHead()
	k.waiters--
	if k.waiters == 0 {
		q.setFitting(&q.waiting[k.index], false)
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
	g.port.Charge(&k.clock, cause)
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
