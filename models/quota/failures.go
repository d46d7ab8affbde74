package quota

import (
	"fmt"
	"math"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A failureCache spares the heads that are bound to fail their flavor assignment. Under
// load nearly every attempt fails, and mostly all that matters of it is the status
// message, which the cache finds with less work and never with another result.
// Queues that share a room share a cache.
type failureCache struct {
	room *room
	// shared holds the entries of kinds that never evict, by their claims. Those depend on
	// nothing but the room, so like kinds of different queues use one entry.
	shared map[string]*failure
}

// A failure says that a kind fails at these priorities, with that message, for as
// long as the ledger of its tree stays at that version.
type failure struct {
	version         int64
	lowest, highest int32
	status          statusMessage
}

// entryFor returns the place for the failures of a new kind.
func (c *failureCache) entryFor(k *kind) *failure {
	if k.claims == nil || k.evicts || k.oversize || k.places || k.spare > 0 {
		return &failure{}
	}
	key := fmt.Sprint(k.perOption, k.claims)
	if c.shared[key] == nil {
		c.shared[key] = &failure{}
	}
	return c.shared[key]
}

// fails reports whether w is bound to fail, in which case w.failure has the message.
func (c *failureCache) fails(w *workload) bool {
	f := w.failure
	known := f.version == c.room.root.Version && f.lowest <= w.Priority && w.Priority <= f.highest
	return len(w.resume) == 0 && (known || c.predict(w.kind, w.Priority))
}

// record keeps the failure that a full assignment found.
func (c *failureCache) record(w *workload, status statusMessage) {
	*w.failure = failure{c.room.root.Version, w.Priority, w.Priority, status}
}

// predict enters the failure of k if each of its flavors lacks something that no
// eviction can supply.
func (c *failureCache) predict(k *kind, priority int32) bool {
	if probablyFits := k.clock.Cause() != sim.CauseQuota; probablyFits || k.claims == nil || k.spare > 0 {
		return false
	}
	q, free := k.queue, c.room.current()
	status, short := plainMessage, 0
	for _, claim := range k.claims {
		by := claim.Amount - free[claim.Cell]
		if by <= 0 {
			continue
		}
		short++
		if !k.oversize || !q.exceeds(claim) {
			status = status.mention(int64(claim.Cell), by)
		}
	}
	if (k.evicts || short < len(k.claims)) && !k.hopeless(free, priority) {
		return false
	}
	if !k.evicts {
		priority = math.MaxInt32
	}
	*k.failure = failure{c.room.version, math.MinInt32, priority, status}
	return true
}

// hopeless reports whether every option of k has a claim that neither free quota nor victims can meet.
func (k *kind) hopeless(free []int64, priority int32) bool {
	q := k.queue
options:
	for rest := k.claims; len(rest) > 0; rest = rest[k.perOption:] {
		for _, c := range rest[:k.perOption] {
			if short := c.Amount - free[c.Cell]; short > 0 && (!k.evicts || q.exceeds(c) || !k.countsPods && !q.mayFindVictims(c, short, priority)) {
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
	return c.Amount <= q.node.Cells[c.Cell].Nominal || q.nested() || q.preemptsToBorrow
}

// mayFindVictims reports false only if no search finds victims for a workload of
// this priority, or a lower one, that is so much short of a claim.
func (q *queue) mayFindVictims(c ledger.Claim, short int64, priority int32) bool {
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

// failsQuietly reports whether a failing head of q leaves the other heads of a
// cycle as they would be without it, and fails wherever it comes in their order.
func (g *Gate) failsQuietly(q *queue) bool {
	return q.rules.Reclaim == ledger.Any && !g.cfg.PodsReady.Block && (!g.fair || q.node.Parent == q.tree.root)
}
