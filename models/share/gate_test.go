package share

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

var oneGPU = &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: units.OneGPU}}}}

func job(submit, duration, hold float64) sim.Job {
	return sim.Job{
		Submit: units.FromSeconds(submit), Duration: units.FromSeconds(duration),
		Shape: oneGPU, Owner: &sim.Owner{}, Details: &sim.Details{Hold: units.FromSeconds(hold)},
	}
}

func ends(t testing.TB, cfg sim.Config) []float64 {
	for i := range cfg.Jobs {
		cfg.Jobs[i].ID = strconv.Itoa(i)
	}
	result, err := sim.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	var seconds []float64
	for _, r := range result.Records {
		seconds = append(seconds, r.End.Seconds())
	}
	return seconds
}

// pairs is a scheduler that puts jobs 0 and 1 on one card, and gives the rest whole ones.
type pairs struct{}

func (pairs) SplitGPU(t *sim.Task) (node, share int, ok bool) { return 0, 0, t.Index() < 2 }

func TestSharing(t *testing.T) {
	cancelled, cpuOnly, failsOnce := job(0, 10, 2), job(0, 10, 0), job(0, 3, 1)
	cancelled.Details.Cancel, cpuOnly.Shape, failsOnce.Fails = sim.At(4*units.Second), &sim.Shape{}, 1
	equal := func(n int) []sim.Job { return slices.Repeat([]sim.Job{job(0, 6, 0)}, n) }
	curve := Config{Throughput: map[string]float64{"2": 2, "4": 1}}
	for name, c := range map[string]struct {
		cfg       Config
		scheduler Splitter
		process   sim.Time
		jobs      []sim.Job
		want      []float64
	}{
		"two jobs halve each other until one ends": {jobs: []sim.Job{job(0, 10, 0), job(2, 3, 0)}, want: []float64{13, 8}},
		"a hold neither slows nor is slowed":       {jobs: []sim.Job{job(0, 32, 30), job(0, 10, 0)}, want: []float64{34, 12}},
		"a job that only holds is never busy":      {jobs: []sim.Job{job(0, 5, 5), job(0, 10, 0)}, want: []float64{5, 10}},
		"start-up neither slows nor is slowed": {
			process: 5 * units.Second, jobs: []sim.Job{job(0, 4, 0), job(4, 4, 0)}, want: []float64{9, 13},
		},
		"a cancel gives the card back":            {jobs: []sim.Job{cancelled, job(0, 10, 0)}, want: []float64{4, 12}},
		"a retry shares again":                    {jobs: []sim.Job{failsOnce, job(0, 10, 0)}, want: []float64{10, 14}},
		"a job without a GPU does not share":      {jobs: []sim.Job{cpuOnly, job(0, 10, 0)}, want: []float64{10, 10}},
		"jobs spread over the cards":              {cfg: Config{Cards: 2}, jobs: equal(3), want: []float64{12, 6, 12}},
		"the scheduler says who shares":           {scheduler: pairs{}, jobs: equal(3), want: []float64{12, 12, 6}},
		"the curve is linear between its numbers": {cfg: curve, jobs: equal(3), want: []float64{12, 12, 12}},
		"the curve is level past its last number": {cfg: curve, jobs: equal(5), want: []float64{30, 30, 30, 30, 30}},
	} {
		got := ends(t, sim.Config{
			Jobs: c.jobs, Gates: []sim.Gate{New(&c.cfg, c.scheduler)},
			Startup: sim.Startup{Process: units.Fixed(c.process)}, Retry: sim.Retry{Limit: 1},
		})
		if !floats.EqualApprox(got, c.want, 1e-5) {
			t.Errorf("%s: ends %v, want %v", name, got, c.want)
		}
	}
}

// poisson returns jobs of 1 s that arrive at random, at the given load.
func poisson(n int, load float64) []sim.Job {
	jobs, stream, at := make([]sim.Job, n), sim.NewStream(1, 0), 0.0
	for i := range jobs {
		at -= math.Log(stream.Uniform(i)) / load
		jobs[i] = job(at, 1, 0)
	}
	return jobs
}

func TestMeanStayIsThatOfTheProcessorSharingQueue(t *testing.T) {
	// It is 1/(1-load) whatever the durations; first come first served gives 1.75 here.
	jobs, stay := poisson(100_000, 0.6), 0.0
	for i, end := range ends(t, sim.Config{Jobs: jobs, Gates: []sim.Gate{New(&Config{}, nil)}}) {
		stay += (end - jobs[i].Submit.Seconds()) / float64(len(jobs))
	}
	if math.Abs(stay/2.5-1) > 0.03 {
		t.Errorf("mean stay %.3f s, want 2.5 s", stay)
	}
}

func TestCrowdedCardDoesAllTheWorkWithinOnePercent(t *testing.T) {
	got := slices.Max(ends(t, sim.Config{Jobs: poisson(3000, 10), Gates: []sim.Gate{New(&Config{}, nil)}}))
	if math.Abs(got/3000-1) > 0.01 {
		t.Errorf("3000 s of work ended at %.0f s", got)
	}
}

func TestCheckRefusesBadCurves(t *testing.T) {
	for key, total := range map[string]float64{"1": 1, "two": 1, "02": 1, "99999": 1, "2": 0, "3": math.NaN()} {
		if err := (&Config{Throughput: map[string]float64{key: total}}).Check(); err == nil {
			t.Errorf("{%s: %v} was accepted", key, total)
		}
	}
}

func BenchmarkOverloadedCard(b *testing.B) {
	jobs := poisson(100_000, 2)
	for b.Loop() {
		ends(b, sim.Config{Jobs: jobs, Gates: []sim.Gate{New(&Config{}, nil)}})
	}
}
