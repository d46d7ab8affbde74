package volcano

import (
	"testing"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// a and b were created in one second, so they go by name, although a reaches the scheduler later.
func TestJobsOfOneSecondGoByNameWheneverTheyCome(t *testing.T) {
	config := &Config{}
	config.Defaults()
	config.Actions = []string{"allocate"}
	if err := config.Check(); err != nil {
		t.Fatal(err)
	}
	shape := &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: units.OneGPU}}}}
	job := func(id string, submit, eligible sim.Time) sim.Job {
		return sim.Job{ID: id, Submit: submit, Duration: units.Minute, Shape: shape, Owner: &sim.Owner{}, Details: &sim.Details{Eligible: eligible}}
	}
	jobs := []sim.Job{job("first", 0, 0), job("b", 5*units.Second, 0), job("a", 5*units.Second, 20*units.Second), job("later", 10*units.Second, 0)}
	gate := New(Setup{Configs: []*Config{config}, Cluster: nodes.Setup{States: []nodes.State{{GPUs: 1}}}})
	r, err := sim.Run(sim.Config{Jobs: jobs, Gates: []sim.Gate{gate}, Log: true})
	if err != nil {
		t.Fatal(err)
	}
	order := ""
	for _, e := range r.Events {
		if e.Kind == sim.EventStart {
			order += jobs[e.Job].ID + " "
		}
	}
	if want := "first a b later "; order != want {
		t.Errorf("the jobs start in the order %q, want %q", order, want)
	}
}
