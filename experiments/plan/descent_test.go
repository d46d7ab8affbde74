package plan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
)

func question(minimize, goal string, axes ...string) (q Question) {
	if minimize != "" {
		q.Minimize = new(must(metrics.ParseMetric(minimize)))
	}
	if goal != "" {
		q.Goals = []metrics.Goal{must(metrics.ParseGoal(goal))}
	}
	for _, axis := range axes {
		q.Grid = append(q.Grid, must(sweep.ParseAxis(axis)))
	}
	return q
}

// threeTeams may borrow from one another, and reclaim what they lent.
func threeTeams(t *testing.T, seed int) *scenario.Inputs {
	return inputsOf(t, fmt.Sprintf(`
seed: %d
replications: 1
preemption: {policy: fair-sharing, checkpoint: 1m}
quota: {queues: {"*": {cohort: all, nominal: {gpu: 1}}}}
workload:
  generate:
    a: {count: 25, every: exp(10m), duration: exp(20m), gpu: 1, queue: a}
    b: {count: 12, every: exp(20m), duration: exp(20m), gpu: 2, queue: b}
    c: {count: 25, every: exp(2m), duration: exp(5m), gpu: 1, queue: c}`, seed))
}

func TestDescentAgreesWithTryingEverything(t *testing.T) {
	for seed := range 2 {
		inputs, q := threeTeams(t, seed), question("gpus", "wait.p95[queue=*]<=5m", "quota.queues.*.nominal.gpu=0..7")
		q.Budget = 8 * 8 * 8
		all := must(Search(inputs, nil, q))
		q.Budget = 200
		descent := must(Search(inputs, nil, q))
		if all.Search.Method != Exhaustive || descent.Search.Method != Descent || descent.Search.Tried > q.Budget {
			t.Fatalf("the searches went %+v and %+v", all.Search, descent.Search)
		}
		if got, want := *descent.Best.Summary.GPUs, *all.Best.Summary.GPUs; got != want {
			t.Errorf("seed %d: the descent found %s, and trying everything %s", seed, descent.Best.Name, all.Best.Name)
		}
	}
}

func TestDescentLowersKnobsThatCostNothing(t *testing.T) {
	inputs := inputsOf(t, `
replications: 1
nodes:
  used: {gpu: 1, cost: 1, autoscale: {boot: 0s, max: 1}}
  never: {cpu: 1, cost: 1, autoscale: {boot: 0s, max: 1}}
workload: {generate: {job: {count: 3, duration: 1h, gpu: 1}}}`)
	r := must(Search(inputs, nil, question("cost", "wait.max<=10m", "nodes.*.autoscale.max=1..40")))
	if want := "nodes.used.autoscale.max=3, nodes.never.autoscale.max=1"; r.Search.Method != Descent || r.Best.Set.String() != want {
		t.Errorf("%s found %s, want %s", r.Search.Method, r.Best.Set, want)
	}
}

func TestDescentIsTheSameOnAnyNumberOfCores(t *testing.T) {
	search := func(cores int) *Result {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		return must(Search(threeTeams(t, 1), nil, question("gpus", "wait.p95[queue=*]<=5m", "quota.queues.*.nominal.gpu=0..40")))
	}
	if one, many := search(1), search(7); one.Best.Name != many.Best.Name || one.Search != many.Search {
		t.Errorf("one core found %s (%+v), and seven %s (%+v)", one.Best.Name, one.Search, many.Best.Name, many.Search)
	}
}

func TestOnlyRunsThatWouldMissAreStoppedEarly(t *testing.T) {
	inputs := inputsOf(t, "replications: 1\ngpus: 1\nworkload: {generate: {job: {count: 6000, every: exp(1s), duration: exp(5s)}}}")
	for _, goal := range []string{"wait.p95<=4s", "wait.mean<=1s", "wait.max<30s"} {
		p := must(newPlanner(inputs, nil, question("gpus", goal, "gpus=3..9")))
		stopped := 0
		for i := range p.Grid[0].Len() {
			hopeful, whole := must(p.probeUntilMissed([]int{i}, run.Options{NoFindings: true})), must(p.probe([]int{i}, run.Options{NoFindings: true}))
			if hopeful.Met != whole.Met || !reflect.DeepEqual(hopeful.missed, whole.missed) {
				t.Errorf("%s with %s: met is %v if stopped early, and else %v", goal, whole.Name, hopeful.Met, whole.Met)
			}
			if unfinished(hopeful) {
				stopped++
			}
		}
		if stopped < 2 {
			t.Errorf("%s: %d runs were stopped early", goal, stopped)
		}
	}
}

func TestACancelledSearchEnds(t *testing.T) {
	q := question("gpus", "wait.p95[queue=*]<=5m", "quota.queues.*.nominal.gpu=0..40")
	ctx, cancel := context.WithCancel(t.Context())
	q.Context, q.Progress = ctx, func(int) { cancel() }
	if _, err := Search(threeTeams(t, 1), nil, q); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Daly (2006) gives the time of work that is checkpointed under exponential failures.
func TestTheCheckpointIntervalIsNearDalysOptimum(t *testing.T) {
	inputs := inputsOf(t, `
replications: 20
nodes: {train: {count: 40, gpu: 8, mtbf: 8d, repair: 1h}}
preemption: {checkpoint: 1h, checkpoint_cost: 3m}
workload: {generate: {run: {count: 1, pods: 32, gpu: 8, duration: 60d}}}`)
	const cost, mtbf = 3.0, 8 * 24 * 60 / 32.0
	slowdown := func(minutes float64) float64 { return mtbf * math.Expm1((minutes+cost)/mtbf) / minutes }
	r := must(Search(inputs, nil, question("turnaround.mean", "", "preemption.checkpoint=5m..180m:5m")))
	found, optimum := float64(5*(r.Best.At[0]+1)), math.Sqrt(2*cost*mtbf)-cost
	if slowdown(found) > 1.005*slowdown(optimum) {
		t.Errorf("got %s, and the optimum is %.0f minutes", r.Best.Name, optimum)
	}
}

func TestGrowthBuysWhatEachMonthNeeds(t *testing.T) {
	// A batch of 100 one-hour jobs, which must all start at once. Small nodes cost more for each GPU.
	inputs := inputsOf(t, `
nodes: {large: {count: 14, gpu: 8, cost: 8}, small: {count: 0, gpu: 1, cost: 1.5}}
workload: {generate: {job: {count: 100, duration: 1h}}}`)
	q := question("", "wait.max<=1m")
	q.Growth, q.Months = 0.1, 5
	g := must(Search(inputs, nil, q)).Growth
	if g.BreaksIn == nil || *g.BreaksIn != 2 || len(g.Months) != 6 {
		t.Fatalf("112 GPUs hold 110 jobs but not 121; got %+v", g)
	}
	owned := 0.0
	for _, m := range g.Months {
		jobs, gpus := m.Best.Summary.Jobs.Total, *m.Best.Summary.GPUs
		if math.Abs(jobs-100*m.Demand) > 1.5 || gpus < max(jobs, owned) || gpus > max(jobs+2, 112) {
			t.Errorf("month %d: %v GPUs for %v jobs, after buying %s", m.Month, gpus, jobs, m.Buy)
		}
		owned = gpus
	}
	if got := g.Months[2].Buy.String(); got != "nodes.large.count=15, nodes.small.count=1" {
		t.Errorf("the cheapest way to 121 GPUs is not %s", got)
	}
}

func TestParseRate(t *testing.T) {
	for text, want := range map[string]float64{"8%": 0.08, "8 %": 0.08, "0.08": 0.08, "150%": 1.5, "8": 0, "-5%": 0, "0": 0, "NaN": 0, "": 0} {
		if got, err := ParseRate(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestWeeksShowTheOneThatMisses(t *testing.T) {
	inputs := inputsOf(t, `
workload:
  generate:
    steady: {count: 672, every: 1h, duration: 30m}
    rush: {count: 20, at: 15d, duration: 30m}`)
	weeks := must(Search(inputs, nil, question("", "wait.p95<=1h", "gpus=1..8"))).Weeks
	for i, w := range weeks {
		if w.Met != (i != 2) {
			t.Errorf("week %d: %+v", i, w)
		}
	}
	if len(weeks) != 4 {
		t.Errorf("got %d weeks", len(weeks))
	}
}
