package findings

import (
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestTheHeaviestHolderMayHaveComeLongBefore(t *testing.T) {
	job := func(submit, duration sim.Time, gpus int64) sim.Job {
		requests := []sim.Request{{Resource: units.GPU, Amount: gpus * units.OneGPU}}
		shape := &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: requests}}
		return sim.Job{Submit: submit * units.Hour, Duration: duration * units.Hour, Shape: shape, Owner: &sim.Owner{}}
	}
	// The last job waits from hour 98 to 100 for the second, and for one hour for the third too.
	jobs := []sim.Job{job(0, 1, 4), job(0, 99, 3), job(97, 2, 1), job(98, 1, 4)}
	var setup batch.Setup
	setup.Cluster.States = []nodes.State{{GPUs: 4}}
	r, err := sim.Run(sim.Config{Jobs: jobs, Gates: []sim.Gate{batch.NewLine(setup, jobs)}})
	if err != nil {
		t.Fatal(err)
	}
	a := &analysis{Result: r, rules: metrics.Rules{StarvedAfter: units.Hour}}
	a.overview = a.readRecords()
	if len(a.starved) != 1 || a.starved[0] != 3 {
		t.Fatalf("starved: got %v, want job 3", a.starved)
	}
	if got, want := a.byCause[sim.CauseCapacity], (waiters{jobs: 2, worst: 3, longest: 2 * units.Hour}); got != want {
		t.Errorf("waited for capacity: got %+v, want %+v", got, want)
	}
	if holder, found := a.heaviestHolder(3); !found || holder != 1 {
		t.Errorf("got holder %d (%t), want 1", holder, found)
	}
}
