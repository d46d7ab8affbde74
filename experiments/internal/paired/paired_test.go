package paired

import (
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
)

func TestJobsAreSharedOnlyByEqualWorkloads(t *testing.T) {
	inputs, err := scenario.Read("example:lock-baseline")
	if err != nil {
		t.Fatal(err)
	}
	var runner Runner
	firstJob := func(path, value string) *sim.Job {
		s, err := inputs.Resolve(scenario.Setting{Path: path, Value: value})
		if err != nil {
			t.Fatal(err)
		}
		outcome, err := runner.Run(s, run.Options{NoFindings: true})
		if err != nil {
			t.Fatal(err)
		}
		return &outcome.First.Jobs[0]
	}
	base := firstJob("lock.limit", "1")
	for path, shared := range map[string]bool{"lock.limit": true, "seed": false, "until": false, "workload.load": false} {
		if got := firstJob(path, "2") == base; got != shared {
			t.Errorf("with %s changed, shared = %v, want %v", path, got, shared)
		}
	}
}
