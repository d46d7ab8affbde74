package quota_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestShortCutsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { compareWithTwin(t, drawConfig(t), drawJobs(t), nodes.Setup{}) })
}

func TestShortCutsChangeNothingOnNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { compareWithTwin(t, drawPlacingConfig(t), drawPlacedJobs(t), drawMachines(t)) })
}

func compareWithTwin(t *rapid.T, cfg *quota.Config, jobs []sim.Job, machines nodes.Setup) {
	preemption := &preempt.Config{Grace: units.Fixed(pick(t, "grace", 0, 3*units.Second))}
	run := func(gate *quota.Gate) *sim.Result {
		gate.PlaceOn(machines)
		r, err := sim.Run(sim.Config{Jobs: jobs, Gates: []sim.Gate{gate}, Preemption: preemption.Cost(), Until: 5 * units.Minute, Log: true})
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	fast, plain := run(quota.New(cfg, preemption)), run(quota.New(cfg, preemption).Plain())
	for i, job := range jobs {
		if !slices.Equal(fast.Waits(i), plain.Waits(i)) || fast.NodeList(i) != plain.NodeList(i) {
			t.Fatalf("job %s has the waits %v and nodes %q; without short cuts %v and %q", job.ID, fast.Waits(i), fast.NodeList(i), plain.Waits(i), plain.NodeList(i))
		}
	}
	if !slices.Equal(fast.Records, plain.Records) {
		t.Fatalf("the records are %v, and without short cuts %v", fast.Records, plain.Records)
	}
	if !slices.Equal(fast.Figures, plain.Figures) {
		t.Fatalf("the figures are %v, and without short cuts %v", fast.Figures, plain.Figures)
	}
}
