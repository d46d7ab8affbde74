package quota

import (
	"fmt"
	"math"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Under load nearly every attempt fails, and mostly all that matters of a failure is
// its message. This file finds that out with less work than nominate, and never
// with another result.

// A failure says that a kind fails at these priorities, with that message, for as
// long as the books of its tree stay at that version.
type failure struct {
	version         int64
	lowest, highest int32
	digest          digest
}

// failureOf returns the failure of a kind that never evicts. It depends on nothing but
// the claims and the room, so like kinds of other queues share it.
func (r *room) failureOf(k *kind) *failure {
	key := fmt.Sprint(k.perOption, k.claims)
	if r.failures[key] == nil {
		r.failures[key] = &failure{}
	}
	return r.failures[key]
}

// knownToFail does what offer would in the commonest case, and reports whether this is
// it: the new head's failure is noted, and the last head's was foreseen too.
func (h *head) knownToFail(version int64) bool {
	w := h.workload
	if !h.foreseen || !w.failure.holds(version, w.Priority) || len(w.resume) > 0 {
		return false
	}
	h.digest = w.failure.digest
	return true
}

func (f *failure) holds(version int64, priority int32) bool {
	return f.version == version && f.lowest <= priority && priority <= f.highest
}

// offer gives a new head its assignment, unless it is bound to fail.
func (g *Gate) offer(h *head) {
	w := h.workload
	f, version := w.failure, w.queue.tree.root.Version
	if len(w.resume) == 0 && (f.holds(version, w.Priority) || w.kind.foreseeFailure(w.Priority)) {
		if h.digest = f.digest; !h.foreseen {
			h.mode, h.victims = noFit, h.victims[:0]
			h.foreseen, h.unfinished, h.resumed, h.madeFor = true, false, false, nil
		}
		return
	}
	g.nominate(w)
	if h.madeFor != nil && !h.hopeful() && !h.unfinished {
		*f = failure{version, w.Priority, w.Priority, h.digest}
	}
}

// foreseeFailure notes the failure of k if each of its flavors lacks something
// that no eviction can supply.
func (k *kind) foreseeFailure(priority int32) bool {
	if probablyFits := k.clock.Cause() != sim.CauseQuota; probablyFits || k.claims == nil {
		return false
	}
	q, free := k.queue, k.queue.room.current()
	message, short := plainMessage, 0
	for _, c := range k.claims {
		if by := c.Amount - free[c.Cell]; by > 0 {
			if short++; !k.oversize || !q.exceeds(c) {
				message = message.mention(int64(c.Cell), by)
			}
		}
	}
	if (k.evicts || short < len(k.claims)) && !k.hopeless(free, priority) {
		return false
	}
	if !k.evicts {
		priority = math.MaxInt32
	}
	*k.failure = failure{q.room.version, math.MinInt32, priority, message}
	return true
}

func (k *kind) hopeless(free []int64, priority int32) bool {
	q := k.queue
options:
	for rest := k.claims; len(rest) > 0; rest = rest[k.perOption:] {
		for _, c := range rest[:k.perOption] {
			if short := c.Amount - free[c.Cell]; short > 0 && (!k.evicts || q.exceeds(c) || !q.mayFindVictims(c, short, priority)) {
				continue options
			}
		}
		return false
	}
	return true
}

// exceeds reports whether c is more than q could ever use.
func (q *queue) exceeds(c ledger.Claim) bool { return c.Amount > q.node.Cells[c.Cell].Most }

// mayEverPreempt reports false only if gradeCell never searches for victims for c.
func (q *queue) mayEverPreempt(c ledger.Claim) bool {
	nested := q.node.Parent != nil && q.node.Parent != q.tree.root
	return c.Amount <= q.node.Cells[c.Cell].Nominal || nested || q.preemptsToBorrow
}

// mayFindVictims reports false only if no search finds victims for a workload of
// this priority, or a lower one, that is so much short of a claim.
func (q *queue) mayFindVictims(c ledger.Claim, short int64, priority int32) bool {
	n, ceiling := q.node, q.rules.Within.Ceiling(priority)
	own := n.HeldUpTo(c.Cell, ceiling)
	switch cell := &n.Cells[c.Cell]; {
	case own >= short:
		return true
	case q.rules.Reclaim == ledger.Never || n.Parent == nil:
		return false
	case q.byShare:
		return n.Parent != q.tree.root || cell.Used+c.Amount <= cell.Total || n.Outshared(c, ceiling)
	case q.rules.Borrow || cell.Used-own+c.Amount <= cell.Nominal:
		return true
	case n.Parent == q.tree.root:
		return false
	}
	_, belowRoot := n.Level(c.Cell, c.Amount)
	return belowRoot
}

// failsQuietly reports whether a failing head of q leaves the other heads of a
// cycle as they would be without it, and fails wherever it comes in their order.
func (g *Gate) failsQuietly(q *queue) bool {
	return q.rules.Reclaim == ledger.Any && !g.cfg.PodsReady.Block && (!g.fair || q.node.Parent == q.tree.root)
}
