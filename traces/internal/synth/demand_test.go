package synth

import (
	"math"
	"strconv"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// rushedJobs come one an hour, but for a rush of 2,000 in the 500th hour. Their lengths have a long tail.
func rushedJobs() (jobs []sim.Job) {
	shape := &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: units.OneGPU}}}}
	for i := range 3000 {
		submit := sim.Time(min(i, 500)+max(0, i-2499))*units.Hour + sim.Time(i)*units.Second
		jobs = append(jobs, sim.Job{ID: strconv.Itoa(i), Submit: submit, Duration: units.Day / sim.Time(20+i*7919%3000), Shape: shape, Owner: &sim.Owner{}})
	}
	return jobs
}

func TestDemandScalesJobsWorkAndRushesOverTheSamePeriod(t *testing.T) {
	jobs := rushedJobs()
	totals := func(jobs []sim.Job) (all, rush, work float64) {
		for _, j := range jobs {
			if j.Submit/units.Hour == 500 {
				rush++
			}
			work += j.Duration.Seconds()
		}
		return float64(len(jobs)), rush, work
	}
	all, rush, work := totals(jobs)
	var fewer []sim.Job
	for _, demand := range []float64{0.5, 1.08, 1.5, 3.25} {
		scaled, err := scaleDemand(jobs, demand)
		if err != nil {
			t.Fatal(err)
		}
		a, r, w := totals(scaled)
		for name, ratio := range map[string]float64{"jobs": a / all, "rush": r / rush, "work": w / work} {
			if math.Abs(ratio/demand-1) > 0.02 {
				t.Errorf("demand %v scales %s by %.3f", demand, name, ratio)
			}
		}
		if last := scaled[len(scaled)-1].Submit; demand > 1 && last != jobs[len(jobs)-1].Submit {
			t.Errorf("demand %v moves the last submit to %s", demand, last)
		}
		ids := idsOf(scaled)
		for _, j := range fewer {
			if !ids[j.ID] {
				t.Fatalf("demand %v lacks %s, which a lower one has", demand, j.ID)
			}
		}
		if fewer = scaled; len(ids) != len(scaled) {
			t.Errorf("demand %v repeats ids", demand)
		}
	}
}
