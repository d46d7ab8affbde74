package ledger

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Claim is an amount of one cell.
type Claim struct {
	Cell   int
	Amount int64
}

// Take adds claims to what the queue n uses.
func (n *Node) Take(claims []Claim) {
	for _, c := range claims {
		n.add(c.Cell, c.Amount)
	}
	n.forgetShares()
}

// Return undoes Take.
func (n *Node) Return(claims []Claim) {
	for _, c := range claims {
		n.add(c.Cell, -c.Amount)
	}
	n.forgetShares()
}

// Fits reports whether the queue n has room for all the claims.
func (n *Node) Fits(claims []Claim) bool {
	for _, c := range claims {
		if c.Amount > n.Free(c.Cell) {
			return false
		}
	}
	return true
}

// AmountOf returns what claims ask of a cell.
func AmountOf(claims []Claim, cell int) int64 {
	for _, c := range claims {
		if c.Cell == cell {
			return c.Amount
		}
	}
	return 0
}

// A Holding is the quota of one admitted workload.
type Holding struct {
	Queue  *Node
	Claims []Claim
	// Usage is that of its LocalQueue under admission fair sharing, else nil.
	Usage *float64
	// Owner is the gate's number for the workload.
	Owner int
	// Queued and Admitted are cut to whole seconds, as Kubernetes stores them.
	Queued, Admitted units.Time
	UID              uint64
	Priority         int32
	// Leaving is set, by [Holding.Leave], once it has been evicted.
	Leaving bool
}

// CompareHoldings gives the order of eviction: those already leaving, then lower
// priority, then later admission, then lower UID.
func CompareHoldings(a, b *Holding) int {
	switch {
	case a.Leaving && !b.Leaving:
		return -1
	case b.Leaving && !a.Leaving:
		return 1
	case a.Priority != b.Priority:
		return cmp.Compare(a.Priority, b.Priority)
	case a.Admitted != b.Admitted:
		return cmp.Compare(b.Admitted, a.Admitted)
	case a.UID != b.UID:
		return cmp.Compare(a.UID, b.UID)
	}
	return a.Owner - b.Owner
}

// Book enters h in the books of its queue.
func (h *Holding) Book() {
	h.count(1)
	h.list()
}

// Release undoes Book.
func (h *Holding) Release() {
	h.count(-1)
	h.unlist()
}

// Leave marks h as evicted. It keeps its quota until Release.
func (h *Holding) Leave() {
	h.unlist()
	h.Leaving = true
	h.list()
}

func (h *Holding) list() {
	n := h.Queue
	low, high := 0, len(n.Holders)
	for low < high {
		if middle := (low + high) / 2; CompareHoldings(n.Holders[middle], h) < 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	n.Holders = slices.Insert(n.Holders, low, h)
	n.Root().Version++
}

func (h *Holding) unlist() {
	// A linear search is no slower than the deletion that follows it.
	n, i := h.Queue, slices.Index(h.Queue.Holders, h)
	n.Holders = slices.Delete(n.Holders, i, i+1)
	n.Root().Version++
}

// A tier is what the holders of one priority have of a cell.
type tier struct {
	priority int32
	amount   int64
}

// fewTiers is how many tiers a cell keeps even if they are empty, since they will soon be used again.
const fewTiers = 4

// count adds h to the sums of its queue (1), or takes it out of them (-1).
func (h *Holding) count(sign int64) {
	n := h.Queue
	n.leastKnown = false
	n.forgetShares()
	for _, c := range h.Claims {
		n.add(c.Cell, sign*c.Amount)
		tiers, i := n.tiers[c.Cell], 0
		for i < len(tiers) && tiers[i].priority < h.Priority {
			i++
		}
		if i == len(tiers) || tiers[i].priority != h.Priority {
			n.tiers[c.Cell] = slices.Insert(tiers, i, tier{h.Priority, c.Amount})
			continue
		}
		tiers[i].amount += sign * c.Amount
		if tiers[i].amount == 0 && len(tiers) > fewTiers {
			n.tiers[c.Cell] = slices.Delete(tiers, i, i+1)
		}
	}
}

// HeldUpTo returns how much of a cell the holders of the queue n have whose
// priority is at most maxPriority.
func (n *Node) HeldUpTo(cell int, maxPriority int64) (held int64) {
	for _, t := range n.tiers[cell] {
		if int64(t.priority) <= maxPriority {
			held += t.amount
		}
	}
	return held
}

// A Reach says which holders a preemption policy may evict.
type Reach uint8

// The reaches of Kueue's policies.
const (
	Never Reach = iota
	LowerPriority
	LowerOrNewerEqual
	Any
)

// Nobody is below every priority.
const Nobody = math.MinInt64

// MaxPriority returns the highest priority that r lets a workload of this priority evict.
func (r Reach) MaxPriority(priority int32) int64 {
	switch r {
	case Never:
		return Nobody
	case LowerPriority:
		return int64(priority) - 1
	case LowerOrNewerEqual:
		return int64(priority)
	default:
		return math.MaxInt32
	}
}

// Rules are the preemption settings of one ClusterQueue.
type Rules struct {
	Within, Reclaim Reach
	// Borrow lets a workload that must borrow evict borrowers of a lower priority
	// that is at most Threshold.
	Borrow    bool
	Threshold int32
}

// A Bid is the request of a waiting workload that does not fit.
type Bid struct {
	Queue    *Node
	Rules    Rules
	Priority int32
	Queued   units.Time
	Claims   []Claim
	// Contested lists the cells in which it needs others to go.
	Contested []int
	// Nodes is nil unless it must also fit on nodes.
	Nodes interface {
		Remove(h *Holding)
		Restore(h *Holding)
		Fits() bool
	}
}
