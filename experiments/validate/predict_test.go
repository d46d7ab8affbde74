package validate

import (
	"math"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/matmul"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/validate/internal/launch"
	"github.com/gpuqsim/gpuqsim/sim"
)

func predictBatch(t *testing.T, o Options, set string, levels ...Level) *Prediction {
	t.Helper()
	inputs, err := scenario.Read("example:matmul-batch")
	if err != nil {
		t.Fatal(err)
	}
	settings, err := scenario.ParseSettings("workload.generate.job.hold=0s, " + set)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := NewPlan(inputs, settings, o)
	if err != nil {
		t.Fatal(err)
	}
	prediction, err := plan.Predict(&Calibration{
		Via: plan.options.Via, Job: jobMatmul, Backend: matmul.CPU, Size: 8, PerRepeat: 0.1, Launch: 0.1, Exit: 0.05, Levels: levels,
	})
	if err != nil {
		t.Fatal(err)
	}
	return prediction
}

func TestPredictionFollowsTheCalibration(t *testing.T) {
	twoCores := []Level{{1, 1, 0.2}, {2, 2, 0.2}, {4, 2, 0.4}}
	// Each wave takes the launch, the start-up and its share of work; an exit lies between two.
	for set, want := range map[string]float64{
		"lock.limit=1": 8*(0.1+0.2+2) + 7*0.05,
		"lock.limit=2": 4*(0.1+0.2+2) + 3*0.05,
		"lock.limit=4": 2*(0.1+0.4+4) + 0.05,
		"lock.limit=8": 0.1 + 0.4 + 8,
		"lock.limit=4, workload.generate.job.hold=1s":                     2*(0.1+0.4+2+1) + 0.05,
		"lock.limit=2, workload.generate.job.at=1h, startup.container=1m": 4*(0.1+0.2+2) + 3*0.05,
		"lock=null, gpus=2": 4 * (0.1 + 0.05 + 0.2 + 2),
	} {
		if got := predictBatch(t, Options{}, set, twoCores...).First.End.Seconds(); math.Abs(got-want) > 1e-3 {
			t.Errorf("%s: ends at %v s, want %v s", set, got, want)
		}
	}
}

func TestClusterJobsBeyondTheProbesKeepTheirSpeed(t *testing.T) {
	p := predictBatch(t, Options{Via: viaSlurm}, "gpus=8", Level{1, 1, 0}, Level{2, 2, 0})
	if got := *p.Summary.Drain; math.Abs(got-2.1) > 1e-3 || !strings.Contains(strings.Join(p.Warnings, ""), "their speed is a guess") {
		t.Errorf("drain %v s, want 2.1 s and a warning; got %q", got, p.Warnings)
	}
}

func TestMeasureTrustsTheJobsOwnStamps(t *testing.T) {
	const running = `{"launched":1700000001.25,"start":1700000002.5,"outcome":"running"}` + "\n"
	const failed = running + `{"launched":1700000001.25,"start":1700000002.5,"end":1700000003.75,"outcome":"failed"}`
	for name, c := range map[string]struct {
		queue, want sim.Outcome
		output      string
		start, end  float64
	}{
		"a wrapper hid the failure":     {sim.Succeeded, sim.Failed, failed, 2.5, 3.75},
		"killed while working":          {sim.Cancelled, sim.Cancelled, running, 2.5, 4},
		"cancelled during its start-up": {sim.Cancelled, sim.Cancelled, "", 0, 4},
		"its output is lost":            {sim.Succeeded, sim.Succeeded, "", 1, 4},
	} {
		m := measure(launch.Observation{Started: instant(1), Exited: instant(4), Outcome: c.queue, Output: c.output}, true)
		job := m.record(sim.Job{}, instant(0), false)
		if r := job.Details.Recorded; r.Outcome != c.want || r.Start.Known != (c.start > 0) || r.Start.At.Seconds() != c.start || r.End.At.Seconds() != c.end {
			t.Errorf("%s: %+v", name, r)
		}
	}
}
