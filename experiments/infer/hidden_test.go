package infer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// A job is one row of a made-up workload. Its eligible, after, priority and cpus are hidden from the log.
type job struct {
	submit, duration, limit, eligible int
	gpus, user, after, priority, cpus int
	queue, gpuType                    string
}

// workload makes n jobs that offer 80% of 64 GPUs, in bursts from 24 users.
func workload(n int, seed uint64) []job {
	r := rand.New(rand.NewPCG(seed, 0))
	jobs, work := make([]job, n), 0.0
	gaps := make([]float64, n)
	for i := range jobs {
		j := &jobs[i]
		j.user, j.gpus, gaps[i] = r.IntN(24), []int{1, 1, 1, 2, 2, 4, 4, 8, 8, 16}[r.IntN(10)], r.ExpFloat64()
		if i > 0 && r.IntN(2) == 0 {
			j.user, j.gpus, gaps[i] = jobs[i-1].user, jobs[i-1].gpus, gaps[i]/20
		}
		j.duration = min(int(7200*math.Exp(r.NormFloat64()))+60, 24*3600)
		j.limit = (int(float64(j.duration)*(1+2*r.Float64()))/1800 + 1) * 1800
		j.queue = []string{"a", "a", "b", "c"}[j.user%4]
		work += float64(j.duration * j.gpus)
	}
	total, at := 0.0, 0.0
	for _, gap := range gaps {
		total += gap
	}
	for i := range jobs {
		jobs[i].submit = int(at)
		at += gaps[i] * work / (0.8 * 64) / total
	}
	return jobs
}

func read(t testing.TB, files map[string]string, names ...string) *scenario.Inputs {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	in, err := scenario.ReadWith(traces.Opener{FS: fsys}, names...)
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// outcomeOf runs the inputs with a factor on their capacity.
func outcomeOf(t testing.TB, in *scenario.Inputs, capacity string) *run.Outcome {
	t.Helper()
	s, err := in.Resolve(scenario.Setting{Path: "capacity", Value: capacity}, scenario.Setting{Path: "replications", Value: "1"})
	if err != nil {
		t.Fatal(err)
	}
	o, err := run.Scenario(s, run.Options{NoFindings: true})
	if err != nil {
		t.Fatal(err)
	}
	if jobs := o.Summary.Jobs; jobs.Succeeded != jobs.Total {
		t.Fatalf("not every job ran: %+v", jobs)
	}
	return o
}

// trueCluster returns a cluster with all that is known of its jobs.
func trueCluster(t testing.TB, cluster string, jobs []job) *scenario.Inputs {
	t.Helper()
	var csv strings.Builder
	csv.WriteString("id,submit,duration,limit,gpu,user,account,queue,gpu_type,eligible,after,priority,cpu\n")
	for i, j := range jobs {
		after := ""
		if j.after > 0 {
			after = fmt.Sprint(j.after)
		}
		fmt.Fprintf(&csv, "%d,%d,%d,%d,%d,u%d,g%d,%s,%s,%d,%s,%d,%d\n", i+1, j.submit, j.duration, j.limit, j.gpus, j.user, j.user%3, j.queue, j.gpuType, max(j.submit, j.eligible), after, j.priority, j.cpus)
	}
	return read(t, map[string]string{"cluster.yaml": cluster, "jobs.csv": csv.String()}, "cluster.yaml", "jobs.csv")
}

// logOf keeps of a run only what an accounting export would.
func logOf(r *sim.Result) string {
	var csv strings.Builder
	csv.WriteString("id,submit,start,end,limit,gpu,user,account,queue,gpu_type\n")
	for i, j := range r.Jobs {
		fmt.Fprintf(&csv, "%s,%.0f,%.0f,%.0f,%.0f,%d,%s,%s,%s,%s\n", j.ID, j.Submit.Seconds(), r.Records[i].Start.Seconds(), r.Records[i].End.Seconds(),
			j.Limit.Seconds()+1, j.Shape.GPUs()/units.OneGPU, j.Owner.User, j.Owner.Account, j.Owner.Queue, j.Shape.GPUType)
	}
	return csv.String()
}

func mustInfer(t testing.TB, log, given string) *Result {
	t.Helper()
	r, err := Run(read(t, map[string]string{"log.csv": log, "given.yaml": "version: 1\n" + given}, "log.csv", "given.yaml"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// saved reads back the files that the command would save.
func saved(t testing.TB, r *Result, log string) *scenario.Inputs {
	t.Helper()
	files := map[string]string{"log.csv": log}
	list := func(name, header string, rows [][]string) []string {
		if len(rows) == 0 {
			return nil
		}
		files[name] = header
		for _, row := range rows {
			files[name] += strings.Join(row, ",") + "\n"
		}
		return []string{name}
	}
	text, err := r.Scenario.WithLists(list("holds.csv", scenario.HoldsHeader, r.Scenario.HoldRows()), list("outages.csv", OutagesHeader, r.OutageRows())).YAML("log.csv")
	if err != nil {
		t.Fatal(err)
	}
	files["s.yaml"] = string(text)
	return read(t, files, "s.yaml")
}

const easy = "gpus: 64\nscheduler: {backfill: easy}\n"

// hiddenClusters each hide one thing from the log. found lists settings that must be inferred.
var hiddenClusters = []struct {
	name, cluster string
	change        func(i int, jobs []job)
	found         map[string]string
	// unseen marks what leaves no trace in the log, and is known to be missed by more.
	unseen bool
	// overtrusted marks a what-if that is over 15% off although the verdict is good.
	overtrusted bool
}{
	{name: "nothing", cluster: easy, found: map[string]string{"gpus": "64", "scheduler.order": "priority", "scheduler.backfill": "easy"}},
	{name: "no backfill", cluster: "gpus: 72", found: map[string]string{"scheduler.backfill": "none"}},
	{name: "shortest first", cluster: "gpus: 64\nscheduler: {order: sjf, backfill: greedy}", found: map[string]string{"scheduler.order": "sjf"}},
	{name: "an urgent queue", cluster: "gpus: 64\nscheduler: {backfill: easy, queues: {b: {tier: 1}}}", found: map[string]string{"scheduler.queues.b.tier": "2"}},
	{name: "GPUs per user", cluster: "gpus: 64\nscheduler: {backfill: easy, qos: {normal: {per_user: {gpu: 16}}}}", found: map[string]string{"scheduler.qos.normal.per_user.gpu": "16"}},
	{name: "a queue's cap", cluster: "gpus: 64\nscheduler: {backfill: easy, queues: {a: {limit: {gpu: 36}}}}", found: map[string]string{"scheduler.queues.a.limit.gpu": "36"}},
	{name: "an account's cap", cluster: "gpus: 64\nscheduler: {backfill: easy, accounts: {g0: {limit: {gpu: 24}}}}", found: map[string]string{"scheduler.accounts.g0.limit.gpu": "24"}},
	{name: "announced maintenance", cluster: easy + "reservations: {m: {at: 9d, duration: 12h, every: 14d}}"},
	{name: "sudden outages", cluster: easy + "outages: {o: {at: 9d, duration: 16h, every: 12d}}"},
	{name: "a delivery", cluster: "gpus: 80\nscheduler: {backfill: easy}\noutages: {before: {at: 0s, duration: 25d, gpus: 20}}", found: map[string]string{"gpus": "80"}},
	{name: "a slow start", cluster: easy + "startup: {delay: 'uniform(20s, 90s)'}"},
	{
		name: "two GPU types", cluster: "nodes: {a100: {gpus: 48}, v100: {gpus: 20}}\nscheduler: {backfill: easy}",
		change: func(i int, jobs []job) { jobs[i].gpuType = []string{"a100", "a100", "a100", "v100"}[jobs[i].user%4] },
		found:  map[string]string{"nodes.a100.gpus": "48", "nodes.v100.gpus": "20"},
	},
	{
		name: "one partition of its own", found: map[string]string{"nodes.a.gpus": "48", "nodes.c.gpus": "20"},
		cluster: "nodes: {main: {gpus: 48}, own: {gpus: 20}}\nscheduler: {backfill: easy, queues: {a: {nodes: [main]}, b: {nodes: [main]}, c: {nodes: [own]}}}",
	},
	{name: "chains of jobs", cluster: easy, change: func(i int, jobs []job) {
		if i > 0 && jobs[i].user == jobs[i-1].user && jobs[i].user < 6 {
			jobs[i].after = i
		}
	}},
	{name: "jobs held for the night", cluster: easy, change: func(i int, jobs []job) {
		if i%25 == 0 {
			jobs[i].eligible = (jobs[i].submit/86400 + 1) * 86400
		}
	}},
	{name: "jobs held for days on a full cluster", unseen: true, cluster: "gpus: 56\nscheduler: {backfill: easy}", change: func(i int, jobs []job) {
		if i%50 == 0 {
			jobs[i].eligible = jobs[i].submit + (3+i%7)*86400
		}
	}},
	{name: "priorities of single jobs", cluster: "gpus: 56\nscheduler: {backfill: easy}", change: func(i int, jobs []job) { jobs[i].priority = i % 3 }},
	{name: "users who go last", cluster: "gpus: 56\nscheduler: {backfill: easy}", change: func(i int, jobs []job) { jobs[i].priority = min(1, jobs[i].user/4) }},
	{name: "Slurm's priorities and timers", cluster: "nodes: {n: {count: 8, gpu: 8}}\nscheduler: {split: true, order: multifactor, backfill: slurm, multifactor: {age: 1000, fair_share: 2000, size: 1000}}"},
	{name: "failing nodes", cluster: "nodes: {n: {count: 9, gpu: 8, mtbf: 15d, repair: 2d}}\nscheduler: {split: true, backfill: easy}"},
	{name: "a group's reservation", overtrusted: true, cluster: "nodes: {n: {count: 9, gpu: 8}}\nscheduler: {split: true, backfill: easy}\nreservations: {r: {at: 5d, duration: 4d, every: 10d, gpus: 24, accounts: [g0]}}"},
	{
		name: "too few cores", cluster: "nodes: {n: {count: 4, gpu: 20, cpu: 160}}\nscheduler: {backfill: easy}",
		change: func(i int, jobs []job) { jobs[i].cpus = jobs[i].gpus * []int{4, 10, 10}[jobs[i].user%3] },
	},
}

// TestHiddenClusters infers each cluster from its log alone, and then asks both what a
// quarter more GPUs would do. A model that only copied the recorded waits would fail that.
func TestHiddenClusters(t *testing.T) {
	for n, c := range hiddenClusters {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			jobs := workload(3000, uint64(n))
			for i := 0; c.change != nil && i < len(jobs); i++ {
				c.change(i, jobs)
			}
			truth := trueCluster(t, c.cluster, jobs)
			log := logOf(outcomeOf(t, truth, "1").First)
			r := mustInfer(t, log, "")
			inferred := saved(t, r, log)
			if again := outcomeOf(t, inferred, "1").Summary.Wait; again != r.Predicted.Wait {
				t.Errorf("the saved scenario gives %+v, and infer reported %+v", again, r.Predicted.Wait)
			}
			for path, want := range c.found {
				if r.Inferred[path] != want {
					t.Errorf("%s is not %s in %v", path, want, r.Inferred)
				}
			}
			replay, whatIf := *r.Error.Wait.Mean, outcomeOf(t, inferred, "1.25").Summary.Wait.Mean/outcomeOf(t, truth, "1.25").Summary.Wait.Mean-1
			t.Logf("replay %+.0f%%, what-if %+.0f%%, held %.0f%%, fitted %.0f%%, trust %s", 100*replay, 100*whatIf, 100*r.HeldShare, 100*r.Trust.FittedShare, r.Trust.Level)
			if good := r.Trust.Level == metrics.TrustGood; good != (math.Abs(whatIf) <= 0.15 || c.overtrusted) {
				t.Errorf("the what-if is off by %+.2f, and the verdict is %v", whatIf, r.Trust)
			}
			if missed := math.Abs(replay) > 0.15 || math.Abs(whatIf) > 0.35; missed != c.unseen || max(math.Abs(replay), math.Abs(whatIf)) > 0.5 {
				t.Errorf("the mean wait is off by %+.2f, and by %+.2f with more GPUs; inferred %v", replay, whatIf, r.Inferred)
			}
		})
	}
}
