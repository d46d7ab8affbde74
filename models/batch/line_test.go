package batch

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestALineGivesWhatAGateGives(t *testing.T) {
	var shapes []*sim.Shape
	for _, gpus := range []int64{500, 1000, 2000, 4000, 8000, 9000} {
		shapes = append(shapes, &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: gpus}}}})
	}
	setup := Setup{Cluster: nodes.Setup{States: []nodes.State{{GPUs: 8}}}}
	rapid.Check(t, func(t *rapid.T) {
		seconds := func(most int) sim.Time { return sim.Time(rapid.IntRange(0, most).Draw(t, "seconds")) * units.Second }
		cfg := sim.Config{Startup: sim.Startup{Process: units.Fixed(seconds(1))}}
		for i := range rapid.IntRange(1, 40).Draw(t, "jobs") {
			shape := rapid.SampledFrom(shapes).Draw(t, "shape")
			cfg.Jobs, cfg.Watch = append(cfg.Jobs, sim.Job{Submit: seconds(60), Duration: seconds(20), Shape: shape, Owner: &sim.Owner{}}), append(cfg.Watch, i)
		}
		sim.SortJobs(cfg.Jobs)
		var results [2][]any
		for i, gate := range []sim.Gate{New(setup), NewLine(setup, cfg.Jobs)} {
			cfg.Gates = []sim.Gate{gate}
			r, err := sim.Run(cfg)
			if err != nil {
				t.Fatal(err)
			}
			results[i] = []any{r.Usage, r.Idle, r.Misfits, r.Stories, r.PeakWaiting}
			for job, record := range r.Records {
				results[i] = append(results[i], record.Start, record.End, record.Outcome, r.Waits(job))
			}
		}
		if diff := cmp.Diff(results[0], results[1]); diff != "" {
			t.Fatal(diff)
		}
	})
}
