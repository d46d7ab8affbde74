package preempt

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// A plainSearch is Kueue's search under fair sharing with both strategies. It lists every
// candidate first, and looks at every queue for each pick.
type plainSearch struct {
	trial
	lists map[*ledger.Node][]*ledger.Holding
}

func (s *plainSearch) towardsBid(n *ledger.Node) bool {
	return n == s.Queue || slices.ContainsFunc(n.Children, s.towardsBid)
}

func (s *plainSearch) pick(n *ledger.Node) (queue *ledger.Node) {
	if len(s.lists[n]) > 0 {
		return n
	}
	var best *ledger.Node
	for _, member := range n.Children {
		q := s.pick(member)
		if q == nil || member.Share() == 0 && !s.towardsBid(member) {
			continue
		}
		if best == nil || member.Share() > best.Share() || member.Share() == best.Share() &&
			(member != q || best == queue && q != s.Queue && (queue == s.Queue || ledger.CompareHoldings(s.lists[q][0], s.lists[queue][0]) < 0)) {
			best, queue = member, q
		}
	}
	return queue
}

func (s *plainSearch) take(h *ledger.Holding) bool {
	s.evict(h)
	s.Queue.Return(s.Claims)
	defer s.Queue.Take(s.Claims)
	return s.Fits()
}

func (s *plainSearch) victims(queues []*ledger.Node) []*ledger.Holding {
	for _, q := range queues {
		s.lists[q] = slices.DeleteFunc(slices.Clone(q.Holders), func(h *ledger.Holding) bool {
			return q == s.Queue && h.Priority >= s.Priority || q != s.Queue && !q.Over(0)
		})
	}
	s.Queue.Take(s.Claims)
	root, withinNominal, fits, aside := s.Queue.Root(), !s.Queue.Over(0), false, map[*ledger.Node][]*ledger.Holding{}
	for q := s.pick(root); q != nil && !fits; q = s.pick(root) {
		for passed := false; !passed && len(s.lists[q]) > 0; s.lists[q] = s.lists[q][1:] {
			h := s.lists[q][0]
			passed = q == s.Queue || withinNominal
			if !passed {
				ours, theirs := ledger.Branches(s.Queue, q)
				s.Remove(h)
				passed = ours.Share() <= theirs.Share()
				s.Restore(h)
			}
			if passed {
				fits = s.take(h)
			} else {
				aside[q] = append(aside[q], h)
			}
		}
	}
	s.lists = aside
	for q := s.pick(root); q != nil && !fits; q = s.pick(root) {
		ours, theirs := ledger.Branches(s.Queue, q)
		fits, s.lists[q] = ours.Share() < theirs.Share() && s.take(s.lists[q][0]), nil
	}
	s.Queue.Return(s.Claims)
	return fillBack(s.removed, &s.trial, fits)
}

func TestFairSharingAgreesWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		queues := drawLedger(t)
		own := rapid.SampledFrom(queues).Draw(t, "bid's queue")
		bid := &ledger.Bid{
			Queue: own, Priority: rapid.Int32Range(0, 3).Draw(t, "bid's priority"), Contested: []int{0},
			Claims: []ledger.Claim{{Amount: own.Free(0) + rapid.Int64Range(1, 6).Draw(t, "shortfall")}},
			Rules:  ledger.Rules{Within: ledger.LowerPriority, Reclaim: ledger.Any},
		}
		plain := plainSearch{trial{Bid: bid}, map[*ledger.Node][]*ledger.Holding{}}
		if got, want := FairSharing(true, true).Victims(bid), plain.victims(queues); !slices.Equal(got, want) {
			t.Fatalf("the victims are %v, and by a plain search %v", got, want)
		}
	})
}
