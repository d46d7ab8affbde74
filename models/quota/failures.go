package quota

import (
	"math"
	"math/bits"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// Of most heads that fail, only the status message matters. This file finds that message
// with less work than an assignment takes.

// A failure says that a kind fails at these priorities, with that message, for as
// long as the ledger of its tree stays at that version.
type failure struct {
	version         int64
	lowest, highest int32
	status          statusMessage
	// noFit is whether it is known that no flavor is assigned, so that the head keeps no quota from others.
	noFit bool
}

// fails reports whether w is bound to fail, in which case the failure of its kind says how.
// Without predict it goes only by what is already known.
func (w *workload) fails(predict bool) bool {
	k := w.kind
	f := &k.failure
	known := f.version == k.room.root.Version && f.lowest <= w.Priority && w.Priority <= f.highest
	return len(w.resume) == 0 && (known || predict && k.predict(w.Priority))
}

// recordFailure keeps what a full assignment found.
func (h *head) recordFailure() {
	h.kind.failure = failure{h.kind.room.root.Version, h.Priority, h.Priority, h.status, h.mode == noFit}
}

// predict records the failure of k, and reports true, if each of its flavors lacks something that no
// eviction can supply.
func (k *kind) predict(priority int32) bool {
	if k.fitting || k.claims == nil || k.spare > 0 {
		return false
	}
	free := k.room.current()
	status, highest, unfit := plainMessage, int32(math.MaxInt32), true
	for from := 0; from < len(k.claims); from += k.perOption {
		var short uint64
		short, status = k.shortfall(from, free, status)
		if short&^k.evicts != 0 {
			continue
		}
		if !k.lacksVictims(short, free, priority) {
			return false
		}
		highest, unfit = priority, false
	}
	k.failure = failure{k.room.version, math.MinInt32, highest, status, unfit}
	return true
}

// shortfall returns a bit for each claim of one option that lacks room, and status with those in it.
func (k *kind) shortfall(from int, free []int64, status statusMessage) (short uint64, _ statusMessage) {
	bit := uint64(1) << from
	for _, c := range k.claims[from : from+k.perOption] {
		if by := c.Amount - free[c.Cell]; by > 0 {
			short |= bit
			if k.oversize&bit == 0 {
				status = status.mention(int64(c.Cell), by)
			}
		}
		bit <<= 1
	}
	return short, status
}

// lacksVictims reports whether victims cannot supply one of the claims that are short, which has a bit for each.
func (k *kind) lacksVictims(short uint64, free []int64, priority int32) bool {
	for ; short != 0 && !k.countsPods; short &= short - 1 {
		c := k.claims[bits.TrailingZeros64(short)]
		if !k.queue.mayFindVictims(c, c.Amount-free[c.Cell], priority) {
			return true
		}
	}
	return false
}

// exceeds reports whether c is more than q could ever use.
func (q *queue) exceeds(c ledger.Claim) bool { return c.Amount > q.node.Cells[c.Cell].Most }

// mayEverPreempt reports false only if gradeCell never searches for victims for c.
func (q *queue) mayEverPreempt(c ledger.Claim) bool {
	return c.Amount <= q.node.Cells[c.Cell].Nominal || q.nested || q.preemptsToBorrow
}

func (q *queue) preempts() bool {
	return q.rules.Within != ledger.Never || q.rules.Reclaim != ledger.Never
}

// mayFindVictims reports false only if no search finds victims for a workload of
// this priority, or a lower one, that is so much short of a claim.
func (q *queue) mayFindVictims(c ledger.Claim, short int64, priority int32) bool {
	if !q.preempts() {
		return false
	}
	n, maxPriority := q.node, q.rules.Within.MaxPriority(priority)
	own := n.HeldUpTo(c.Cell, maxPriority)
	switch cell := &n.Cells[c.Cell]; {
	case own >= short:
		return true
	case q.rules.Reclaim == ledger.Never || n.Parent == nil:
		return false
	case q.byShare:
		return n.Parent != q.tree.root || cell.Used+c.Amount <= cell.Total || n.Outshared(c, maxPriority)
	case q.rules.Borrow || cell.Used-own+c.Amount <= cell.Nominal:
		return true
	case n.Parent == q.tree.root:
		return false
	}
	_, belowRoot := n.Level(c.Cell, c.Amount)
	return belowRoot
}

// failsQuietly reports whether a cycle goes the same without a failing head of q. Otherwise the head
// keeps quota from others, may be cut off by a halt, or under fair sharing may win its cohort or tree a turn.
func (g *Gate) failsQuietly(q *queue) bool {
	if q.rules.Reclaim != ledger.Any || g.cfg.PodsReady.Block {
		return false
	}
	return !g.fair || q.node.Parent == q.tree.root && len(q.tree.scope.trees) == 1
}
