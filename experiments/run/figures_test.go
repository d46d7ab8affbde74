package run_test

import (
	"maps"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
)

func wantRoots(t *testing.T, text string, want map[string]float64) *run.Outcome {
	t.Helper()
	o := runText(t, t.TempDir(), text, run.Options{})
	if diff := cmp.Diff(want, o.Summary.WaitByRootCause, cmpopts.EquateApprox(0, 1e-3), cmpopts.IgnoreMapEntries(func(_ string, v float64) bool { return v == 0 })); diff != "" {
		t.Errorf("root causes (-want +got):\n%s", diff)
	}
	return o
}

// The first job holds the lock from 1 s, gets the quota at 100 s and runs for 10 s.
// The second waits for the lock all the while.
func TestAWaitBehindAStuckHolderGoesToWhatHoldsIt(t *testing.T) {
	o := wantRoots(t, `
lock: {limit: 1, handoff: 0s}
quota: {ideal: true, queues: {q: {nominal: {gpu: 1}}}}
services: {model: {queue: q, gpu: 1, at: 0s, load: 0s, shutdown: 0s, idle: 1h}}
events: {stop: {at: 100s, set: {services.model.replicas: 0}}}
workload: {generate: {j: {count: 2, at: 1s, duration: 10s, queue: q}}}`, map[string]float64{"quota": 198, "lock": 10})
	if f := o.Summary.Findings[0]; f.Kind != "root_cause" || f.Behind != "service model" {
		t.Errorf("the first finding is %+v", f)
	}
}

// A job of another queue has the only GPU for 100 s. Of three that follow, one holds lock and
// quota and waits for the GPU, one holds the lock and waits for quota, and one waits for the lock.
func TestRootCausesAreFollowedThroughThreeGates(t *testing.T) {
	wantRoots(t, `
gpus: 1
lock: {limit: 3, handoff: 0s}
quota: {ideal: true, queues: {a: {nominal: {gpu: 1}}, b: {nominal: {gpu: 1}}}}
workload:
  generate:
    first: {count: 1, duration: 100s, queue: a}
    j: {count: 3, at: 10s, duration: 10s, queue: b}`,
		// The lock's waiter has two stuck holders of three for 90 s, and then waits 20 s for quota.
		// A holder counts with the mix of its whole wait, which for one of them is a tenth quota.
		map[string]float64{"capacity": 90 + 90 + 30 + 27, "quota": 10 + 20 + 3, "lock": 30})
}

func TestARunningHolderIsTheRootCauseItself(t *testing.T) {
	wantRoots(t, `
quota: {ideal: true, queues: {q: {nominal: {gpu: 2}, strategy: strict}}}
workload:
  generate:
    a: {count: 1, duration: 100s, queue: q}
    b: {count: 1, at: 10s, duration: 10s, gpu: 2, queue: q}
    c: {count: 1, at: 20s, duration: 10s, queue: q}`, map[string]float64{"quota": 100, "order": 80})
}

const crowded = `
replications: 1
nodes: {n: {count: 2, gpu: 4, cost: 10}}
lock: {limit: 6}
quota: {queues: {a: {cohort: c, nominal: {gpu: 6}, preemption: {within: lower-priority}}, b: {cohort: c, nominal: {gpu: 6}}}}
preemption: {checkpoint: 1m}
workload:
  generate:
    a: {queue: a, count: 200, every: exp(4m), duration: exp(5m), gpu: "choice(1:2, 4:1)", priority: "choice(0:1, 1:1)"}
    b: {queue: b, count: 200, every: exp(4m), duration: exp(5m), gpu: "choice(1:2, 3:1)"}`

func TestCausesAndRootCausesAddUpToTheWait(t *testing.T) {
	s := runText(t, t.TempDir(), crowded, run.Options{NoFindings: true}).Summary
	if s.WaitByRootCause["lock"] > 0.9*s.WaitByCause["lock"] || s.Preemptions == 0 {
		t.Fatalf("the scenario must have stuck holders and evictions: %v", s.WaitByRootCause)
	}
	groups := maps.Clone(s.ByQueue)
	groups["all"] = &metrics.Group{Jobs: s.Jobs, Wait: s.Wait, WaitByCause: s.WaitByCause, WaitByRootCause: s.WaitByRootCause}
	for name, g := range groups {
		_, causes := metrics.RankCauses(g.WaitByCause)
		_, roots := metrics.RankCauses(g.WaitByRootCause)
		if wait := g.Wait.Mean * g.Jobs.Total; math.Abs(causes-wait) > 1e-3 || math.Abs(roots-wait) > 1e-3 {
			t.Errorf("%s: the wait is %f s, its causes %f s and its root causes %f s", name, wait, causes, roots)
		}
	}
}

func TestSeriesAndPeriodsAddUpToTheSummary(t *testing.T) {
	o := runText(t, t.TempDir(), crowded, run.Options{NoFindings: true, Log: true})
	r, want := o.First, o.Summary.ByQueue["b"]
	series := metrics.NewSeries(r, metrics.EvenEdges(0, r.End, 50), "b")
	for cause, seconds := range want.WaitByCause {
		if got := floats.Sum(series.Causes[cause]) * r.End.Seconds() / 50; math.Abs(got-seconds) > 1 {
			t.Errorf("%s: the series of queue b has %f s, its summary %f s", cause, got, seconds)
		}
	}
	early, late := metrics.SummarizePeriod(r, o.Rules(), 0, r.End/2).ByQueue["b"], metrics.SummarizePeriod(r, o.Rules(), r.End/2, r.End).ByQueue["b"]
	if got := (early.Wait.Mean*early.Jobs.Total + late.Wait.Mean*late.Jobs.Total) / 200; early.Jobs.Total*late.Jobs.Total == 0 || math.Abs(got-want.Wait.Mean) > 1e-5 {
		t.Errorf("the two halves wait %f s, the whole %f s", got, want.Wait.Mean)
	}
}
