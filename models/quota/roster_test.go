package quota

import (
	"math/rand/v2"
	"testing"
)

func TestRosterOffersTheFirstTicketThatIsNotParked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var r roster
	// Several times shortFront, so that tickets move between the front and the rest.
	workloads, parked := make([]workload, 8*shortFront), map[*ticket]bool{}
	for step := range 50_000 {
		w := &workloads[random.IntN(len(workloads))]
		switch own, u := &w.ownTicket, random.IntN(1000); {
		case u < 2 || u < 200 && step/5000%2 == 1:
			r.wake()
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
		var got, want *ticket
		for i := range workloads {
			if own := &workloads[i].ownTicket; own.first != nil && !parked[own] && (want == nil || own.before(&want.rank)) {
				want = own
			}
		}
		if !r.empty() {
			got = r.front[r.next]
		}
		if got != want {
			t.Fatalf("step %d: the first ticket is %v, want %v", step, got, want)
		}
	}
}
