package preempt

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
)

// drawLedger returns four queues under two levels of cohorts, filled with holders of one cell.
func drawLedger(t *rapid.T) (queues []*ledger.Node) {
	root, inner := ledger.NewNode("root", 1), ledger.NewNode("inner", 1)
	root.Adopt(inner)
	for _, cohort := range []*ledger.Node{root, root, inner, inner} {
		q := ledger.NewNode("queue", 1)
		q.Cells[0].Nominal = rapid.Int64Range(0, 8).Draw(t, "nominal")
		q.Cells[0].LendingLimit = rapid.SampledFrom([]int64{ledger.Unlimited, q.Cells[0].Nominal / 2}).Draw(t, "lending")
		cohort.Adopt(q)
		queues = append(queues, q)
	}
	root.Derive([][]int{{0}})
	for i := range 30 {
		h := &ledger.Holding{
			Queue: rapid.SampledFrom(queues).Draw(t, "queue"), Priority: rapid.Int32Range(0, 2).Draw(t, "priority"),
			Claims: []ledger.Claim{{Amount: rapid.Int64Range(1, 4).Draw(t, "amount")}}, Owner: i,
		}
		if h.Queue.Fits(h.Claims) {
			h.Book()
		}
	}
	return queues
}

func TestQuotaVictimsAreAllowedEnoughAndNeeded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		queues := drawLedger(t)
		own, root := queues[2], queues[2].Root()
		bid := &ledger.Bid{
			Queue: own, Priority: rapid.Int32Range(0, 3).Draw(t, "bid's priority"), Contested: []int{0},
			Claims: []ledger.Claim{{Amount: own.Free(0) + rapid.Int64Range(1, 4).Draw(t, "shortfall")}},
			Rules:  ledger.Rules{Within: ledger.LowerPriority, Reclaim: ledger.Any, Borrow: rapid.Bool().Draw(t, "borrow"), Threshold: 1},
		}
		ownCandidates := int64(0)
		for _, h := range own.Holders {
			if h.Priority < bid.Priority {
				ownCandidates += h.Claims[0].Amount
			}
		}
		used := root.Cells[0].Used
		victims := rapid.SampledFrom([]QuotaPolicy{Classic(), FairSharing(true, true), FairSharing(false, true)}).Draw(t, "policy").Victims(bid)
		if root.Cells[0].Used != used {
			t.Fatal("the search changed the ledger")
		}
		if len(victims) == 0 && own.Free(0)+ownCandidates >= bid.Claims[0].Amount {
			t.Fatal("no victims, though its own queue has enough")
		}
		if slices.ContainsFunc(victims, func(v *ledger.Holding) bool {
			return v.Queue == own && v.Priority >= bid.Priority || v.Queue != own && !v.Queue.Over(0)
		}) {
			t.Fatal("a victim should have been safe")
		}
		for _, v := range victims {
			v.Release()
		}
		if len(victims) > 0 && !own.Fits(bid.Claims) {
			t.Fatal("the victims are not enough")
		}
		for _, v := range victims {
			v.Book()
			if own.Fits(bid.Claims) && own.Covers(own, bid.Claims) {
				t.Fatal("a victim is not needed")
			}
			v.Release()
		}
	})
}
