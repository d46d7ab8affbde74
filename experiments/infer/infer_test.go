package infer

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

func logUnder(t testing.TB, cluster string, jobs []job) string {
	t.Helper()
	return logOf(outcomeOf(t, trueCluster(t, cluster, jobs), "1").First)
}

func TestGivenSettingsStay(t *testing.T) {
	r := mustInfer(t, logUnder(t, easy, workload(600, 1)), "gpus: 70\nscheduler: {order: sjf}")
	if r.Scenario.Value("gpus") != "70" || r.Scenario.Value("scheduler.order") != "sjf" || r.Inferred["gpus"]+r.Inferred["scheduler.order"] != "" {
		t.Errorf("inferred %v over what was given", r.Inferred)
	}
}

func TestAnEmptyNodesSectionGivesNoCapacity(t *testing.T) {
	if r := mustInfer(t, logUnder(t, "gpus: 1000", workload(50, 1)), "nodes: {}"); r.Cluster.GPUs == 0 || len(r.Inferred) == 0 {
		t.Errorf("inferred %d GPUs and %v", r.Cluster.GPUs, r.Inferred)
	}
}

func TestGivenOutagesAreNotInferredAgain(t *testing.T) {
	const nodes = "nodes: {n: {count: 9, gpu: 8, names: ['n[1-9]']}}\nscheduler: {split: true, backfill: easy}\n"
	for name, c := range map[string]struct{ cluster, outages, given string }{
		"of a cluster of unknown size": {easy, "outages: {o: {at: 4d, duration: 1d, every: 8d}}", ""},
		"announced":                    {easy, "reservations: {o: {at: 4d, duration: 1d, every: 8d}}", easy},
		"of named nodes":               {nodes, "outages: {o: {at: 2d, duration: 12d, hosts: ['n[1-2]']}}", nodes},
	} {
		r := mustInfer(t, logUnder(t, c.cluster+c.outages, workload(1200, 2)), c.given+c.outages)
		if rows := r.OutageRows(); len(rows) > 0 || r.HeldShare > 0 || math.Abs(*r.Error.Wait.Mean) > 0.01 {
			t.Errorf("%s: inferred the outages %v and %.2f held, with an error of %.2f", name, rows, r.HeldShare, *r.Error.Wait.Mean)
		}
		if o := r.Past.Outages; len(o) == 0 || !o[0].Given || r.Past.Waiting[Down] < 0.2 {
			t.Errorf("%s: the past has the outages %+v and the waiting %v", name, o, r.Past.Waiting)
		}
	}
}

func TestNodeListsTellThePools(t *testing.T) {
	// Nothing waits, so only the nodes can show that a and b share some, and c has its own.
	log := "submit,start,end,gpu,queue,node_list\n"
	for i, row := range []string{"8,a,g[1-2]", "4,b,g2", "4,a,g3", "2,c,h1:1+h2:1"} {
		log += fmt.Sprintf("%d,%[1]d,1000,%s\n", i, row)
	}
	got := mustInfer(t, log, "").Inferred
	for path, want := range map[string]string{"nodes.a.gpus": "16", "nodes.c.gpus": "2", "scheduler.queues.b.nodes": `["a"]`, "scheduler.queues.c.nodes": `["c"]`} {
		if got[path] != want {
			t.Errorf("%s is not %s in %v", path, want, got)
		}
	}
}

func TestMuchHeldIsAnsweredBothWays(t *testing.T) {
	jobs := workload(1000, 3)
	for i := 0; i < len(jobs); i += 10 {
		jobs[i].eligible = jobs[i].submit + 86400
	}
	log := logUnder(t, "gpus: 96\nscheduler: {backfill: easy}", jobs)
	r := mustInfer(t, log, "")
	s, err := saved(t, r, log).Resolve(scenario.Setting{Path: "capacity", Value: "2"})
	if err != nil {
		t.Fatal(err)
	}
	o, err := run.Scenario(s, run.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if r.Trust.Level == metrics.TrustGood || !reflect.DeepEqual(o.Summary.Trust, r.Trust) {
		t.Errorf("the verdict was %v, and is repeated as %v", r.Trust, o.Summary.Trust)
	}
	// A tenth of the jobs wait for a day, however many GPUs there are.
	if with, without := o.Summary.Wait.Mean, o.Summary.WithoutHolds; with < 0.8*8640 || without == nil || without.Wait.Mean > 60 {
		t.Errorf("the mean wait is %.0f s with the holds, and without them %+v", with, without)
	}
}

func TestHoldsDoNotHideASample(t *testing.T) {
	var sample strings.Builder
	for i, line := range strings.SplitAfter(logUnder(t, "gpus: 56\nscheduler: {backfill: easy}", workload(3000, 4)), "\n") {
		if i%5 == 0 {
			sample.WriteString(line)
		}
	}
	if trust := mustInfer(t, sample.String(), "").Trust; trust.Level != metrics.TrustPoor || !strings.Contains(trust.String(), "a sample of its cluster") {
		t.Errorf("got %v", trust)
	}
}

func TestBacktestKnowsNothingOfItsPeriod(t *testing.T) {
	jobs := workload(1600, 5)
	last := jobs[1400].submit
	r := mustInfer(t, logUnder(t, easy+fmt.Sprintf("outages: {o: {at: %ds, duration: 3d}}", last+3600), jobs), "")
	if len(r.Backtest) != periods {
		t.Fatalf("the backtest is %+v", r.Backtest)
	}
	if p := r.Backtest[0]; p.Model != p.Recorded || p.Naive == p.Recorded {
		t.Errorf("before the outage the model should be exact, and \"same as before\" not: %+v", p)
	}
	if p := r.Backtest[periods-1]; max(p.Model, p.Corrected, p.Naive) > p.Recorded/3 || math.Abs(*r.Error.Wait.Mean) > 0.05 {
		t.Errorf("only the reconstruction can know of the outage: it is off by %.2f, and the backtest has %+v", *r.Error.Wait.Mean, p)
	}
}

func TestProgressReachesItsEnd(t *testing.T) {
	for _, n := range []int{10, 500} {
		var steps []int
		_, err := Run(read(t, map[string]string{"log.csv": logUnder(t, easy, workload(n, 6))}, "log.csv"), Options{Progress: func(done int) {
			if len(steps) > 0 && done < steps[len(steps)-1] {
				t.Errorf("the progress went back to %d after %v", done, steps)
			}
			steps = append(steps, done)
		}})
		if err != nil || steps[len(steps)-1] != Steps {
			t.Errorf("%d jobs: got %v and the steps %v", n, err, steps)
		}
	}
}

func BenchmarkInfer(b *testing.B) {
	for _, n := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			log := logUnder(b, easy+"outages: {o: {at: 9d, duration: 16h, every: 30d}}", workload(n, 1))
			for b.Loop() {
				mustInfer(b, log, "")
			}
		})
	}
}

func TestShortWaitsOnAFullClusterAreNoDelay(t *testing.T) {
	// Batches of eight one-minute jobs go through two GPUs.
	log := "submit,start,end\n"
	for i := range 80 {
		start := i/8*1000 + i%8/2*60
		log += fmt.Sprintf("%d,%d,%d\n", i/8*1000, start, start+60)
	}
	if r := mustInfer(t, log, ""); r.Cluster.NeverFull || r.Inferred["gpus"] != "2" || r.Inferred["startup.delay"] != "" || r.Past.Waiting[Full] != 1 {
		t.Errorf("inferred %v, with the waiting %v", r.Inferred, r.Past.Waiting)
	}
}
