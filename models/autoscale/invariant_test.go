package autoscale

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// audit recounts what the scaler keeps count of.
func audit(t failer, s *Scaler) {
	planned := map[*machine]int64{}
	for _, l := range s.lanes {
		unseated := 0
		for k := l.waiters.first; k != nil; k = k.next {
			unseated += min(1, k.item.unseated)
			for _, seat := range k.item.seats {
				planned[seat.machine] += k.item.class.pods[seat.set].Amounts[0] * int64(seat.pods)
			}
		}
		if unseated != l.unseated {
			t.Fatalf("%d jobs lack seats, and the lane counts %d", unseated, l.unseated)
		}
	}
	present := map[*pool]int{}
	for _, m := range s.machines {
		if m == nil {
			continue
		}
		if planned[m] != m.planned[0] || s.roomOn(m)[0] < 0 {
			t.Fatalf("node %d has seats for %d, counts %d, and has %d left", m.node.ID, planned[m], m.planned[0], s.roomOn(m)[0])
		}
		if m.phase != gone {
			present[m.pool]++
		}
	}
	for _, p := range s.pools {
		if present[p]+p.phantoms != p.total || p.total > p.max || !p.edge && p.booting.len > p.maxBooting {
			t.Fatalf("pool %s has %d machines, %d booting, and counts %d", p.name(), present[p]+p.phantoms, p.booting.len, p.total)
		}
	}
}

func TestMixedJobsOnSeveralPools(t *testing.T) {
	boot, err := units.ParseDelay("uniform(0s, 30s)")
	if err != nil {
		t.Fatal(err)
	}
	launcher := job(0, 0, 2, 2)
	launcher.Shape.Others = []sim.PodSet{{Pods: 1}}
	shapes := []sim.Job{job(0, 0, 1, 1), job(0, 0, 0.4, 1), job(0, 0, 3, 1), job(0, 0, 4, 2), job(0, 0, 1.5, 3), launcher}
	rapid.Check(t, func(t *rapid.T) {
		pools := []testPool{{gpus: 4, count: rapid.IntRange(0, 1).Draw(t, "fixed")}, {gpus: 2, autoscale: drawConfig(t)}, {gpus: 4, autoscale: drawConfig(t)}}
		// Nothing keeps the last pool from serving every job in the end.
		sure := pools[2].autoscale
		sure.Trigger, sure.Threshold, sure.Patience, sure.Sources, sure.Boot = "level", nil, nil, nil, &boot
		sure.Scan, sure.DownScan = maybe(t, *sure.Scan), maybe(t, *sure.DownScan)
		pools[1].autoscale.Patience = nil
		for i := range pools[1].autoscale.Sources {
			pools[1].autoscale.Sources[i].Silent = false
		}
		pools[1].autoscale.BootTimeout = nil
		scheduler := batch.Config{
			Backfill:   rapid.SampledFrom([]string{"greedy", "none", "easy", "conservative", "slurm"}).Draw(t, "backfill"),
			Order:      rapid.SampledFrom([]string{"fifo", "sjf", "fair-share", "multifactor"}).Draw(t, "order"),
			PodPerNode: maybe(t, true),
		}
		if rapid.Bool().Draw(t, "limited") {
			scheduler.Accounts = []batch.Account{{Name: "root", Limit: &batch.Limit{Jobs: new(rapid.IntRange(1, 4).Draw(t, "jobs"))}}}
		}
		jobs := drawJobs(t, shapes...)
		cfg, scaler := build(t, jobs, scheduler, pools...)
		scaler.after = func() { audit(t, scaler.Scaler) }
		cfg.Watch = []int{len(jobs) - 1}
		r := mustRun(t, cfg)
		for i, record := range r.Records {
			var sum sim.Time
			for _, share := range r.Waits(i) {
				sum += share.Time
			}
			if record.Outcome != sim.Succeeded || sum != record.Wait {
				t.Fatalf("job %d is %s after a wait of %s, with causes %v; the run stopped as %s", i, record.Outcome, record.Wait, r.Waits(i), r.Stop)
			}
		}
		again, _ := build(t, jobs, scheduler, pools...)
		if !slices.Equal(r.Records, mustRun(t, again).Records) {
			t.Fatalf("a second run differs")
		}
	})
}
