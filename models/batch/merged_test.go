package batch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// fullPool has 12 CPUs and 100 of memory for each GPU, which unlikeJobs ask for on average.
func fullPool(count int, gpus units.Quantity) nodes.Config {
	p := pool("n", count, gpus)
	p.Resources[units.CPU], p.Resources[units.Memory] = 12*gpus, 100*gpus
	return p
}

func unlikeJobs(r *rand.Rand, specs []spec) []sim.Job {
	for i := range specs {
		s := &specs[i]
		s.cpu, s.memory = float64(1+r.IntN(min(48, int(20*s.gpu)))), float64(1+r.IntN(min(400, int(150*s.gpu))))
	}
	return jobsOf(specs...)
}

func TestAMergedJobPreemptsPastOneThatCannot(t *testing.T) {
	defer func(classes int) { backlog.CrowdedClasses = classes }(backlog.CrowdedClasses)
	backlog.CrowdedClasses = 0
	for _, backfill := range []string{"greedy", "easy"} {
		setup := onNodes(Config{Backfill: backfill}, fullPool(1, 2))
		setup.Preemption = "priority"
		wantStarts(t, simulate(t, setup,
			spec{run: 60, gpu: 1, cpu: 12, priority: 9}, spec{run: 30, gpu: 1, cpu: 12},
			spec{at: 1, run: 5, gpu: 1, cpu: 20, priority: 5}, spec{at: 1, run: 5, gpu: 1, cpu: 16, priority: 5},
			spec{at: 1, run: 5, gpu: 1, cpu: 8, priority: 5}), 0, 6, 60, 65, 1)
	}
}

func TestMergingClassesChangesNoStart(t *testing.T) {
	defer func(classes, lanes int) { backlog.CrowdedClasses, backlog.CrowdedLanes = classes, lanes }(backlog.CrowdedClasses, backlog.CrowdedLanes)
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 9))
		setup := onNodes(Config{
			Order: pick(r, namesOf(orders)...), Backfill: pick(r, backfills...),
			Accounts: []Account{{Name: "x", Limit: pick(r, nil, gpuLimit(12), &Limit{Resources: map[string]units.Quantity{units.CPU: 150}},
				&Limit{Resources: map[string]units.Quantity{units.CPU: 100, units.Memory: 700}})}},
		}, fullPool(5, 4))
		jobs := unlikeJobs(r, randomSpecs(r, 80))
		backlog.CrowdedClasses, backlog.CrowdedLanes = math.MaxInt, math.MaxInt
		want := startsOf(mustRun(t, configOf(setup, jobs)))
		backlog.CrowdedClasses = r.IntN(4)
		cfg := configOf(setup, jobs)
		cfg.Watch = []int{40, 79}
		got := startsOf(mustRun(t, cfg))
		merged := slices.ContainsFunc(cfg.Gates[0].(*Gate).records.All, func(j *backlog.Job) bool { return j.Row != nil && j.Row.Class.Merged != nil })
		if !merged || !slices.Equal(got, want) {
			t.Errorf("seed %d, merged %t:\n got %v\nwant %v", seed, merged, got, want)
		}
	}
}
