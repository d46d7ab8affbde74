package preempt

import (
	"math"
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
	// targets[:used] belong to this search, the root first. The rest are kept for reuse.
	targets []*target
	used    int
}

// A target is a queue or a cohort that the search has got to. It opens the members of
// a cohort in order of share, and only as far as they can matter.
type target struct {
	node *ledger.Node
	candidates
	// aside begins with the first candidate that the first strategy spared.
	aside []*ledger.Holding
	// towardsBid marks the bid's queue and its ancestors. ours is the member of such a cohort that leads to the bid.
	towardsBid bool
	ours       *ledger.Node

	// A cohort's members are open, unopened, or have nothing left to give in this round.
	open     []*target
	unopened []ledger.Ranked
	parent   *target
}

func (t *target) isCohort() bool { return len(t.node.Children) > 0 }

func (f *fairSharing) Victims(bid *ledger.Bid) []*ledger.Holding {
	f.begin(bid)
	f.withinNominal = !slices.ContainsFunc(f.Contested, func(cell int) bool {
		return f.Queue.Cells[cell].Used+ledger.AmountOf(f.Claims, cell) > f.Queue.Cells[cell].Total
	})
	f.used = 0
	f.openPath(f.Queue, nil)
	// Shares are judged as if the bid had been admitted.
	f.Queue.Take(f.Claims)
	fits := f.firstRound() || f.finalShare && f.initialShare && f.secondRound()
	f.Queue.Return(f.Claims)
	return fillBack(f.removed, &f.trial, fits)
}

// openPath opens the targets from the root down to n, which is at or above the bid's queue.
func (f *fairSharing) openPath(n, below *ledger.Node) *target {
	var parent *target
	if n.Parent != nil {
		parent = f.openPath(n.Parent, n)
	}
	t := f.open(n, parent, f.Rules.Within)
	t.towardsBid, t.ours = true, below
	return t
}

func (f *fairSharing) open(n *ledger.Node, parent *target, reach ledger.Reach) *target {
	if f.used == len(f.targets) {
		f.targets = append(f.targets, &target{})
	}
	t := f.targets[f.used]
	f.used++
	*t = target{node: n, parent: parent, open: t.open[:0]}
	switch {
	case !t.isCohort():
		t.candidates = f.candidatesOf(n, reach)
	case f.Rules.Reclaim != ledger.Never:
		t.unopened = n.ByShare()
	}
	if parent != nil {
		parent.open = append(parent.open, t)
	}
	return t
}

// take evicts h, and reports whether that is enough. The bid is in the books, so nothing may be overdrawn.
func (f *fairSharing) take(h *ledger.Holding) bool {
	f.evict(h)
	for _, c := range f.Claims {
		if f.Queue.Free(c.Cell) < 0 {
			return false
		}
	}
	return f.Nodes == nil || f.Nodes.Fits()
}

func (f *fairSharing) firstRound() bool {
	for t := f.pick(f.targets[0]); t != nil; t = f.pick(f.targets[0]) {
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
	for first := true; f.finalShare && share <= initial && len(t.rest) > 0; first = false {
		if share <= theirs.ShareWithout(t.rest[0]) {
			return f.pop(&t.candidates)
		}
		t.setAside()
		f.pop(&t.candidates)
		// If not even the smallest holder would pass, the rest need no look.
		if first && len(t.rest) > 1 && theirs == t.node && share > theirs.BestShareWithout() {
			break
		}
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
	for _, t := range f.targets[:f.used] {
		t.rest, t.open = t.aside, t.open[:0]
		if t.parent != nil {
			t.parent.open = append(t.parent.open, t)
		}
	}
	for t := f.pick(f.targets[0]); t != nil; t = f.pick(f.targets[0]) {
		h := t.rest[0]
		t.rest = nil
		if ours, theirs := ledger.Branches(f.Queue, t.node); ours.Share() < theirs.Share() && f.take(h) {
			return true
		}
	}
	return false
}

// A choice is the member of a cohort with the highest share so far, and the queue at or below it.
type choice struct {
	member, queue *target
	share         float64
}

// pick descends from t by the highest share to a queue that still has candidates.
func (f *fairSharing) pick(t *target) *target {
	if !t.isCohort() {
		if len(t.rest) == 0 {
			return nil
		}
		return t
	}
	var best choice
	open := t.open[:0]
	for _, member := range t.open {
		if len(member.rest) > 0 || member.isCohort() {
			open = append(open, member)
			f.consider(member, &best)
		}
	}
	t.open = open
	// No strategy takes from a member whose share is below that of the bid's side.
	least := math.SmallestNonzeroFloat64
	if t.ours != nil && !f.withinNominal {
		least = max(least, t.ours.Share())
	}
	for len(t.unopened) > 0 && t.unopened[0].Share >= max(least, best.share) {
		n := t.unopened[0].Node
		t.unopened = t.unopened[1:]
		if n != t.ours && (len(n.Children) > 0 || !n.Closed && n.OverInAny(f.Contested)) {
			f.consider(f.open(n, t, f.Rules.Reclaim), &best)
		}
	}
	return best.queue
}

// consider makes member the best choice if it is. A cohort wins a tie against a queue.
func (f *fairSharing) consider(member *target, best *choice) {
	share := member.node.Share()
	if share < best.share || share == 0 && !member.towardsBid {
		return
	}
	queue := f.pick(member)
	switch {
	case queue == nil:
	case best.queue == nil || share > best.share,
		member.isCohort() && (!best.member.isCohort() || member.node.Index > best.member.node.Index),
		!member.isCohort() && !best.member.isCohort() && queue.before(best.queue):
		*best = choice{member, queue, share}
	}
}

// before settles a tie between two queues by their first candidates, the bid's own last.
func (t *target) before(other *target) bool {
	if t.rest[0].Leaving == other.rest[0].Leaving && t.towardsBid != other.towardsBid {
		return other.towardsBid
	}
	return ledger.CompareHoldings(t.rest[0], other.rest[0]) < 0
}
