package batch

import (
	"testing"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
)

func spanOf(at, length float64) nodes.Span {
	return nodes.Span{Name: "r", At: nodes.Offset(minutes(at)), Duration: minutes(length)}
}

func TestALongJobStartsAfterMaintenance(t *testing.T) {
	for _, backfill := range backfills {
		for _, setup := range []Setup{onGPUs(Config{Backfill: backfill}, 8), onNodes(Config{Backfill: backfill}, pool("n", 2, 4))} {
			setup.Cluster.Reservations = []nodes.Reservation{{Span: spanOf(60, 100)}}
			r := simulate(t, setup, spec{run: 10, limit: 300, gpu: 4}, spec{at: 1, run: 59, limit: 59, gpu: 4}, spec{at: 2, run: 10, limit: 59, gpu: 1})
			wantStarts(t, r, 160, 1, 160)
			wantWaits(t, r, 0, "reservation 160")
		}
	}
}

func TestAWaitBecomesOneForAReservationOnceTheLimitReachesIt(t *testing.T) {
	setup := onGPUs(Config{}, 8)
	setup.Cluster.Reservations = []nodes.Reservation{{Span: spanOf(60, 100)}}
	r := simulate(t, setup, spec{run: 50, limit: 50, gpu: 6}, spec{run: 5, limit: 30, gpu: 8}, spec{run: 5, limit: 5, gpu: 1})
	if waits := r.Waits(1); len(waits) != 2 || waits[0] != (sim.Share{Cause: sim.CauseCapacity, Time: minutes(30) + 1}) || waits[1].Cause != sim.CauseReservation {
		t.Errorf("job 1 waited for %v, want 30 minutes of capacity and then the reservation", waits)
	}
	if start := r.Records[2].Start; start != minutes(30)+1 {
		t.Errorf("job 2 started at %s, want as soon as the head no longer could", start)
	}
}

func TestBackfillReservesPastMaintenance(t *testing.T) {
	for _, backfill := range []string{"easy", "conservative"} {
		setup := onNodes(Config{Backfill: backfill}, pool("a", 1, 4), pool("b", 1, 4))
		setup.Cluster.Reservations = []nodes.Reservation{{Span: spanOf(60, 40)}}
		setup.Cluster.Reservations[0].Pools = []string{"a"}
		// The head gets both nodes at 100, so on the one that stays up only a job that ends by then may pass it.
		wantStarts(t, simulate(t, setup,
			spec{run: 90, limit: 90, gpu: 4, pods: 2}, spec{run: 101, limit: 101, gpu: 1}, spec{run: 100, limit: 100, gpu: 1}), 100, 190, 0)
	}
}

func TestAnOutageIsACauseAndEvicts(t *testing.T) {
	setup := onNodes(Config{}, pool("n", 1, 4))
	setup.Cluster.Outages = []nodes.Outage{{Span: spanOf(10, 20), Kind: "down"}}
	r := simulate(t, setup, spec{run: 15, gpu: 2}, spec{at: 12, run: 5, gpu: 2})
	wantStarts(t, r, 30, 30)
	wantWaits(t, r, 1, "outage 18")
}
