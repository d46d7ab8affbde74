package preempt

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// A QuotaPolicy chooses victims for the quota gate. It serves one run.
type QuotaPolicy interface {
	// Victims returns the holders that must go for the bid to fit, or none if
	// that cannot be done. The slice is good until the next call.
	Victims(bid *ledger.Bid) []*ledger.Holding
}

// A trial is the ledger as the Room of one bid.
type trial struct {
	*ledger.Bid
	// ownQuota means that the bid must also fit without borrowing.
	ownQuota bool
	removed  []*ledger.Holding
}

func (*trial) Remove(h *ledger.Holding)  { h.Queue.Return(h.Claims) }
func (*trial) Restore(h *ledger.Holding) { h.Queue.Take(h.Claims) }

func (t *trial) Fits() bool {
	return t.Queue.Fits(t.Claims) && (!t.ownQuota || t.Queue.Covers(t.Queue, t.Claims))
}

func (t *trial) evict(h *ledger.Holding) {
	t.Remove(h)
	t.removed = append(t.removed, h)
}

// pastReach reports whether the priority of h alone keeps it, and so every later
// holder of its queue, from being a candidate.
func (t *trial) pastReach(h *ledger.Holding, reach ledger.Reach) bool {
	switch reach {
	case ledger.LowerPriority:
		return h.Priority >= t.Priority
	case ledger.LowerOrNewerEqual:
		return h.Priority > t.Priority
	default:
		return reach == ledger.Never
	}
}

// wants reports whether h, which is not past the reach, is a candidate.
func (t *trial) wants(h *ledger.Holding, reach ledger.Reach) bool {
	if reach == ledger.LowerOrNewerEqual && h.Priority == t.Priority && h.Queued <= t.Queued {
		return false
	}
	for _, cell := range t.Contested {
		if ledger.AmountOf(h.Claims, cell) > 0 {
			return true
		}
	}
	return false
}

// compareVictims orders two candidates that neither their class nor an eviction
// in progress tells apart.
func compareVictims(a, b *ledger.Holding) int {
	if a.Queue == b.Queue && a.Usage != nil && b.Usage != nil && *a.Usage != *b.Usage {
		return cmp.Compare(*b.Usage, *a.Usage)
	}
	return ledger.CompareHoldings(a, b)
}

// trueFirst orders true before false.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
