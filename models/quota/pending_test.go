package quota

import (
	"math/rand/v2"
	"testing"
)

func TestPendingListOffersTheFirstEntryThatIsNotParked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var r pendingList
	// Several times shortFront, so that entries move between the front and the rest.
	workloads, entries, parked := make([]workload, 8*shortFront), make([]pendingEntry, 8*shortFront), map[*pendingEntry]bool{}
	for step := range 50_000 {
		at := random.IntN(len(workloads))
		w := &workloads[at]
		switch own, u := &entries[at], random.IntN(1000); {
		case u < 2 || u < 200 && step/5000%2 == 1:
			r.unpark()
			clear(parked)
		case u < 500 && !r.empty():
			parked[r.front[r.next]] = true
			r.park(r.front[r.next])
		case own.first == nil:
			w.Priority, w.UID = random.Int32N(3), uint64(step)
			r.add(own, w)
		case u < 550:
			parked[own] = true
			r.park(own)
		default:
			r.remove(own)
		}
		var got, want *pendingEntry
		for i := range workloads {
			if own := &entries[i]; own.first != nil && !parked[own] && (want == nil || own.Before(&want.Key)) {
				want = own
			}
		}
		if !r.empty() {
			got = r.front[r.next]
		}
		if got != want {
			t.Fatalf("step %d: the first entry is %v, want %v", step, got, want)
		}
	}
}
