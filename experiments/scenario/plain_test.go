package scenario_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

func onOneGPU(t *testing.T, lastRow string) *scenario.Scenario {
	t.Helper()
	writeFiles(t, map[string]string{"s.yaml": "gpus: 1\n", "j.csv": "id,submit,duration,priority,locks\na,0,10,0,\nb,1,10,0,\n" + lastRow})
	s, err := scenario.Load("s.yaml", "j.csv")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAFaultInTheLastJobIsFound(t *testing.T) {
	for row, want := range map[string]string{"c,2,10,0,db\n": `asks for the lock "db"`, "c,2,,0,\n": "has no duration"} {
		if _, err := onOneGPU(t, row).Run(0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", row, err, want)
		}
	}
}

func TestOnePriorityCountsWhereverItComesFrom(t *testing.T) {
	plain := onOneGPU(t, "c,2,10,0,\n")
	urgent := slices.Clone(plain.Trace().Jobs)
	urgent[2].Priority = 1
	wantOrder := func(name string, cBeforeB bool, r *sim.Result, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(name, err)
		}
		if got := r.Records[2].Start < r.Records[1].Start; got != cBeforeB {
			t.Errorf("%s: c starts before b is %t, want %t", name, got, cBeforeB)
		}
	}
	r, err := plain.Run(0)
	wantOrder("a plain trace", false, r, err)
	r, err = onOneGPU(t, "c,2,10,1,\n").Run(0)
	wantOrder("the file", true, r, err)
	r, err = plain.WithJobs(&traces.Trace{Jobs: urgent}, traces.Workload{}).Run(0)
	wantOrder("WithJobs", true, r, err)
	cfg, err := plain.Config(urgent, 0)
	if err == nil {
		r, err = sim.Run(cfg)
	}
	wantOrder("Config", true, r, err)
}
