package quota_test

import (
	"fmt"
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
	rapid.Check(t, func(t *rapid.T) {
		compareWithTwin(t, drawConfig(t), drawJobs(t), nodes.Setup{}, drawGrace(t), 5*units.Minute)
	})
}

func TestShortCutsChangeNothingOnNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		compareWithTwin(t, drawPlacingConfig(t), drawPlacedJobs(t), drawMachines(t), drawGrace(t), 5*units.Minute)
	})
}

// Some short cuts only show with many heads in a cycle.
func TestShortCutsChangeNothingUnderOverload(t *testing.T) {
	pool := nodes.Config{Name: "n", Count: new(30), Resources: map[string]units.Quantity{units.GPU: 16}}
	machines := nodes.Setup{States: []nodes.State{{Pools: []nodes.Config{pool}}}}
	evicting := quota.Preemption{Within: "lower-priority", Reclaim: "any"}
	for name, c := range map[string]struct {
		cohorts    int
		fair       bool
		preemption quota.Preemption
		topology   []string
	}{
		"best effort":  {cohorts: 1},
		"fair sharing": {cohorts: 1, fair: true, preemption: evicting},
		"topology":     {cohorts: 1, preemption: evicting, topology: []string{"host"}},
		"fair sharing in cohorts that share their nodes": {cohorts: 2, fair: true, preemption: evicting, topology: []string{"host"}},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := &quota.Config{FairSharing: &quota.FairSharing{Enable: c.fair}, Topology: c.topology}
			for i := range benchQueues {
				q := quota.Queue{Name: fmt.Sprint("q", i), Cohort: fmt.Sprint("c", i%c.cohorts), Preemption: c.preemption}
				q.Nominal.Plain = map[string]units.Quantity{units.GPU: 17}
				cfg.Queues = append(cfg.Queues, q)
			}
			if err := cfg.Check(); err != nil {
				t.Fatal(err)
			}
			compareWithTwin(t, cfg, benchJobs(1500, 3), machines, 3*units.Second, 2*units.Hour)
		})
	}
}

func drawGrace(t *rapid.T) sim.Time { return pick(t, "grace", 0, 3*units.Second) }

func compareWithTwin(t rapid.TB, cfg *quota.Config, jobs []sim.Job, machines nodes.Setup, grace, until sim.Time) {
	preemption := &preempt.Config{Grace: units.Fixed(grace)}
	run := func(gate *quota.Gate) *sim.Result {
		gate.PlaceOn(machines)
		r, err := sim.Run(sim.Config{Jobs: jobs, Gates: []sim.Gate{gate}, Preemption: preemption.Cost(), Until: until, Log: true})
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
