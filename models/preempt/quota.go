package preempt

import (
	"cmp"
	"slices"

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
	// resorted backs the candidates of usage-based queues.
	resorted []*ledger.Holding
}

func (t *trial) begin(bid *ledger.Bid) {
	t.Bid, t.removed, t.resorted = bid, t.removed[:0], t.resorted[:0]
}

func (t *trial) Remove(h *ledger.Holding) {
	h.Queue.Return(h.Claims)
	if t.Nodes != nil {
		t.Nodes.Remove(h)
	}
}

func (t *trial) Restore(h *ledger.Holding) {
	h.Queue.Take(h.Claims)
	if t.Nodes != nil {
		t.Nodes.Restore(h)
	}
}

func (t *trial) Fits() bool {
	return t.Queue.Fits(t.Claims) && (!t.ownQuota || t.Queue.Covers(t.Queue, t.Claims)) && (t.Nodes == nil || t.Nodes.Fits())
}

func (t *trial) evict(h *ledger.Holding) {
	t.Remove(h)
	t.removed = append(t.removed, h)
}

// candidates lists the holders of one queue that may be evicted, in order. It is a view
// of the queue's holders, which the ledger keeps in that order, so a search looks
// at no more of them than it needs.
type candidates struct {
	// rest begins with a candidate, if it is not empty.
	rest []*ledger.Holding
	// maxPriority is the highest priority of a candidate. With newerOnly, one of the
	// bid's own priority must also be newer than the bid.
	maxPriority int64
	newerOnly   bool
}

func (t *trial) candidatesOf(queue *ledger.Node, reach ledger.Reach) candidates {
	if reach == ledger.Never {
		return candidates{}
	}
	l := candidates{rest: queue.Holders, maxPriority: reach.MaxPriority(t.Priority), newerOnly: reach == ledger.LowerOrNewerEqual}
	t.seek(&l)
	if len(l.rest) > 1 && l.rest[0].Usage != nil {
		t.sortByUsage(&l)
	}
	return l
}

// seek drops the holders before the first candidate.
func (t *trial) seek(l *candidates) {
	for ; len(l.rest) > 0; l.rest = l.rest[1:] {
		h := l.rest[0]
		switch {
		case int64(h.Priority) > l.maxPriority:
			if !h.Leaving && h.Usage == nil {
				l.rest = nil
				return
			}
		case l.newerOnly && h.Priority == t.Priority && h.Queued <= t.Queued:
		default:
			for _, cell := range t.Contested {
				if ledger.AmountOf(h.Claims, cell) > 0 {
					return
				}
			}
		}
	}
}

func (t *trial) pop(l *candidates) *ledger.Holding {
	h := l.rest[0]
	l.rest = l.rest[1:]
	t.seek(l)
	return h
}

// sortByUsage puts the workloads of the LocalQueues that have used most first.
func (t *trial) sortByUsage(l *candidates) {
	from := len(t.resorted)
	for len(l.rest) > 0 {
		t.resorted = append(t.resorted, t.pop(l))
	}
	l.rest = t.resorted[from:]
	slices.SortStableFunc(l.rest, func(a, b *ledger.Holding) int {
		if a.Leaving != b.Leaving || a.Usage == nil || b.Usage == nil {
			return ledger.CompareHoldings(a, b)
		}
		return cmp.Compare(*b.Usage, *a.Usage)
	})
}

// shortAfter returns what is left of short once all of l has given up a cell. It
// stops counting at nothing.
func (t *trial) shortAfter(l candidates, cell int, short int64) int64 {
	for short > 0 && len(l.rest) > 0 {
		short -= ledger.AmountOf(t.pop(&l).Claims, cell)
	}
	return short
}
