package preempt

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// FairSharing returns Kueue's preemption under fair sharing, which takes from the
// queue with the highest share. finalShare and initialShare switch on the
// strategies LessThanOrEqualToFinalShare and LessThanInitialShare.
func FairSharing(finalShare, initialShare bool) QuotaPolicy {
	return &fairSharing{finalShare: finalShare, initialShare: initialShare, targets: map[*ledger.Node]*target{}}
}

type fairSharing struct {
	trial
	finalShare, initialShare bool

	targets map[*ledger.Node]*target
	// gathered lists the targets of the present search.
	gathered []*target
}

// A target is a queue with candidates. Those before next have been dealt with.
type target struct {
	queue             *ledger.Node
	candidates, aside []*ledger.Holding
	next              int
}

func (f *fairSharing) Victims(bid *ledger.Bid) []*ledger.Holding {
	for _, t := range f.gathered {
		t.candidates, t.aside, t.next = t.candidates[:0], t.aside[:0], 0
	}
	f.Bid, f.gathered, f.removed = bid, f.gathered[:0], f.removed[:0]
	f.gather(f.Queue.Root())
	if !f.couldSuffice() {
		return nil
	}
	for _, t := range f.gathered {
		slices.SortFunc(t.candidates, f.compare)
	}
	// Shares are judged as if the bid had been admitted.
	f.Queue.Take(f.Claims)
	fits := f.firstRound() || f.finalShare && f.initialShare && f.secondRound()
	f.Queue.Return(f.Claims)
	return conclude(f.removed, &f.trial, fits)
}

func (f *fairSharing) gather(n *ledger.Node) {
	for _, child := range n.Children {
		f.gather(child)
	}
	reach := f.Rules.Reclaim
	if n == f.Queue {
		reach = f.Rules.Within
	} else if n.Closed || !n.OverInAny(f.Contested) {
		return
	}
	var t *target
	for _, h := range n.Holders {
		if f.pastReach(h, reach) {
			return
		}
		if f.wants(h, reach) {
			if t == nil {
				t = f.open(n)
			}
			t.candidates = append(t.candidates, h)
		}
	}
}

func (f *fairSharing) open(queue *ledger.Node) *target {
	t := f.targets[queue]
	if t == nil {
		t = &target{queue: queue}
		f.targets[queue] = t
	}
	f.gathered = append(f.gathered, t)
	return t
}

func (f *fairSharing) couldSuffice() bool {
	for _, claim := range f.Claims {
		short := claim.Amount - f.Queue.Free(claim.Cell)
		for _, t := range f.gathered {
			for i := 0; short > 0 && i < len(t.candidates); i++ {
				short -= ledger.AmountOf(t.candidates[i].Claims, claim.Cell)
			}
		}
		if short > 0 {
			return false
		}
	}
	return true
}

func (f *fairSharing) compare(a, b *ledger.Holding) int {
	return cmp.Or(trueFirst(a.Leaving, b.Leaving), trueFirst(a.Queue != f.Queue, b.Queue != f.Queue), compareVictims(a, b))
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
	root := f.Queue.Root()
	withinNominal := !f.Queue.OverInAny(f.Contested)
	for t := f.pick(root); t != nil; t = f.pick(root) {
		for t.next < len(t.candidates) {
			h := t.candidates[t.next]
			t.next++
			if t.queue != f.Queue && !withinNominal && !f.fairToEvict(h, f.finalShare) {
				t.aside = append(t.aside, h)
				continue
			}
			if f.take(h) {
				return true
			}
			break
		}
	}
	return false
}

func (f *fairSharing) secondRound() bool {
	for _, t := range f.gathered {
		t.candidates, t.aside, t.next = t.aside, t.candidates, 0
	}
	root := f.Queue.Root()
	for t := f.pick(root); t != nil; t = f.pick(root) {
		t.next = len(t.candidates)
		if h := t.candidates[0]; f.fairToEvict(h, false) && f.take(h) {
			return true
		}
	}
	return false
}

// fairToEvict compares the shares of the two sides: the other side's without h if
// final is set, else with it.
func (f *fairSharing) fairToEvict(h *ledger.Holding, final bool) bool {
	ours, theirs := ledger.Branches(f.Queue, h.Queue)
	if !final {
		return ours.Share() < theirs.Share()
	}
	f.Remove(h)
	fair := ours.Share() <= theirs.Share()
	f.Restore(h)
	return fair
}

// pick descends from n by the highest share to a queue that still has candidates.
func (f *fairSharing) pick(n *ledger.Node) *target {
	if len(n.Children) == 0 {
		if t := f.targets[n]; t != nil && t.next < len(t.candidates) {
			return t
		}
		return nil
	}
	var best *target
	highest, bestIsCohort := -1.0, false
	for _, child := range n.Children {
		share := child.Share()
		if share < highest || share == 0 && !f.leadsToBid(child) {
			continue
		}
		t, isCohort := f.pick(child), len(child.Children) > 0
		if t == nil {
			continue
		}
		if share > highest || isCohort || !bestIsCohort && f.compare(t.candidates[t.next], best.candidates[best.next]) < 0 {
			best, highest, bestIsCohort = t, share, isCohort
		}
	}
	return best
}

func (f *fairSharing) leadsToBid(n *ledger.Node) bool {
	for own := f.Queue; own != nil; own = own.Parent {
		if own == n {
			return true
		}
	}
	return false
}
