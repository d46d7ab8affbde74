package preempt

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// FairSharing returns Kueue's preemption under fair sharing, which takes from the
// queue with the highest share. finalShare and initialShare switch on the
// strategies LessThanOrEqualToFinalShare and LessThanInitialShare.
func FairSharing(finalShare, initialShare bool) QuotaPolicy {
	return &fairSharing{finalShare: finalShare, initialShare: initialShare}
}

type fairSharing struct {
	trial
	finalShare, initialShare bool
	// withinNominal is whether the bid needs no borrowing in the contested cells,
	// in which case it reclaims whatever the shares.
	withinNominal bool
	// targets is in the order of a walk through the tree; own is from the bid's own queue.
	targets []target
	own     candidates
}

// A target is a queue with candidates, or a cohort with such queues below it.
type target struct {
	node *ledger.Node
	// The targets below a cohort follow it, up to the index end.
	end int
	candidates
	// aside begins with the first candidate that the first strategy spared.
	aside []*ledger.Holding
	// towardsBid marks the bid's queue and its ancestors.
	towardsBid bool
}

func (f *fairSharing) Victims(bid *ledger.Bid) []*ledger.Holding {
	f.begin(bid)
	f.targets, f.own = f.targets[:0], f.candidatesOf(f.Queue, f.Rules.Within)
	f.withinNominal = !slices.ContainsFunc(f.Contested, func(cell int) bool {
		return f.Queue.Cells[cell].Used+ledger.AmountOf(f.Claims, cell) > f.Queue.Cells[cell].Total
	})
	f.gather(f.Queue.Root())
	if len(f.targets) == 0 || !f.couldSuffice() {
		return nil
	}
	// Shares are judged as if the bid had been admitted.
	f.Queue.Take(f.Claims)
	fits := f.firstRound() || f.finalShare && f.initialShare && f.secondRound()
	f.Queue.Return(f.Claims)
	return fillBack(f.removed, &f.trial, fits)
}

// gather adds the targets at and below n, and reports whether the bid's queue is there.
func (f *fairSharing) gather(n *ledger.Node) (towardsBid bool) {
	at := len(f.targets)
	if len(n.Children) == 0 {
		l := f.own
		if n != f.Queue {
			if n.Closed || !n.OverInAny(f.Contested) {
				return false
			}
			l = f.candidatesOf(n, f.Rules.Reclaim)
		}
		if len(l.rest) > 0 {
			f.targets = append(f.targets, target{node: n, end: at + 1, candidates: l, towardsBid: n == f.Queue})
		}
		return n == f.Queue
	}
	f.targets = append(f.targets, target{node: n})
	for _, child := range n.Children {
		towardsBid = f.gather(child) || towardsBid
	}
	f.targets[at].end, f.targets[at].towardsBid = len(f.targets), towardsBid
	if len(f.targets) == at+1 {
		f.targets = f.targets[:at]
	}
	return towardsBid
}

// couldSuffice saves the rounds where the candidates together hold too little,
// not counting the queues beside the bid's whose share is too low to lose any.
func (f *fairSharing) couldSuffice() bool {
	least := 0.0
	if !f.withinNominal {
		least = f.leastShare()
	}
	for _, claim := range f.Claims {
		short := claim.Amount - f.Queue.Free(claim.Cell)
		for i := 0; short > 0 && i < len(f.targets); i++ {
			t := &f.targets[i]
			if len(t.rest) > 0 && (t.towardsBid || t.node.Parent != f.Queue.Parent || t.node.Share() >= least) {
				short = f.shortAfter(t.candidates, claim.Cell, short)
			}
		}
		if short > 0 {
			return false
		}
	}
	return true
}

// leastShare returns a bound below which the share of the bid's queue cannot fall
// by the eviction of its own candidates. It gives up if there are many.
func (f *fairSharing) leastShare() (least float64) {
	const longest = 16
	l := f.own
	for len(l.rest) > 0 && len(f.removed) < longest {
		f.evict(f.pop(&l))
	}
	if len(l.rest) == 0 {
		f.Queue.Take(f.Claims)
		least = f.Queue.Share()
		f.Queue.Return(f.Claims)
	}
	fillBack(f.removed, &f.trial, false)
	f.removed = f.removed[:0]
	return least
}

// take evicts h, and reports whether that is enough.
func (f *fairSharing) take(h *ledger.Holding) bool {
	f.evict(h)
	f.Queue.Return(f.Claims)
	fits := f.Fits()
	f.Queue.Take(f.Claims)
	return fits
}

func (f *fairSharing) firstRound() bool {
	for t := f.pick(0); t != nil; t = f.pick(0) {
		if h := f.firstFair(t); h != nil && f.take(h) {
			return true
		}
	}
	return false
}

// firstFair takes candidates off t until one passes the first strategy.
func (f *fairSharing) firstFair(t *target) *ledger.Holding {
	if t.towardsBid || f.withinNominal {
		return f.pop(&t.candidates)
	}
	ours, theirs := ledger.Branches(f.Queue, t.node)
	share, initial := ours.Share(), theirs.Share()
	if !f.finalShare && share < initial {
		return f.pop(&t.candidates)
	}
	// No eviction raises a share, so a bid above the initial one spares them all.
	for f.finalShare && share <= initial && len(t.rest) > 0 {
		h := t.rest[0]
		f.Remove(h)
		final := theirs.Share()
		f.Restore(h)
		if share <= final {
			return f.pop(&t.candidates)
		}
		t.setAside()
		f.pop(&t.candidates)
	}
	t.setAside()
	t.rest = nil
	return nil
}

func (t *target) setAside() {
	if len(t.aside) == 0 {
		t.aside = t.rest
	}
}

// secondRound tries the first candidate that each queue was spared.
func (f *fairSharing) secondRound() bool {
	for i := range f.targets {
		f.targets[i].rest = f.targets[i].aside
	}
	for t := f.pick(0); t != nil; t = f.pick(0) {
		h := t.rest[0]
		t.rest = nil
		if ours, theirs := ledger.Branches(f.Queue, t.node); ours.Share() < theirs.Share() && f.take(h) {
			return true
		}
	}
	return false
}

// pick descends from a target by the highest share to a queue that still has
// candidates. A cohort wins a tie against a queue.
func (f *fairSharing) pick(at int) (best *target) {
	if t := &f.targets[at]; t.end == at+1 && len(t.rest) > 0 {
		return t
	}
	highest, viaCohort := -1.0, false
	for i := at + 1; i < f.targets[at].end; i = f.targets[i].end {
		child := &f.targets[i]
		isCohort := child.end > i+1
		if !isCohort && len(child.rest) == 0 {
			continue
		}
		share := child.node.Share()
		if share < highest || share == 0 && !child.towardsBid {
			continue
		}
		if t := f.pick(i); t != nil && (share > highest || isCohort || !viaCohort && t.before(best)) {
			best, highest, viaCohort = t, share, isCohort
		}
	}
	return best
}

// before settles a tie between two queues by their first candidates, the bid's own last.
func (t *target) before(other *target) bool {
	if t.rest[0].Leaving == other.rest[0].Leaving && t.towardsBid != other.towardsBid {
		return other.towardsBid
	}
	return ledger.CompareHoldings(t.rest[0], other.rest[0]) < 0
}
