package run_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A combination is a random scenario, and the most that may ever run in it at once.
type combination struct {
	t                 *rapid.T
	lines, events     []string
	mostJobs, mostGPU int
	// named defines the named locks, which some jobs then take.
	named string
}

func (c *combination) pick(options ...string) string {
	return rapid.SampledFrom(options).Draw(c.t, "option")
}

func (c *combination) between(low, high int) int {
	return rapid.IntRange(low, high).Draw(c.t, "number")
}

func (c *combination) has(what string) bool { return rapid.Bool().Draw(c.t, what) }

func (c *combination) add(format string, args ...any) {
	c.lines = append(c.lines, fmt.Sprintf(format, args...))
}

func (c *combination) event(set string) {
	if c.has("event") {
		c.events = append(c.events, fmt.Sprintf("e%d: {at: %dm, set: {%s}}", len(c.events), c.between(0, 60), set))
	}
}

func (c *combination) addJobs() {
	c.add("replications: 1\nseed: %d\n%s", c.between(0, 1000), c.pick("", "", "until: 50m"))
	c.add("workload:\n  generate:")
	for i := range c.between(1, 3) {
		c.add("    g%d:\n      count: %d\n      every: %s\n      duration: %s", i, c.between(1, 15)*c.between(1, 4), c.pick("0s", "exp(2m)", "1m"), c.pick("exp(5m)", "1m", "choice(0s, 20m)"))
		c.add("      gpu: %s\n      pods: %s", c.pick("1", "choice(1, 2, 4)", "choice(0.5, 1, 16)"), c.pick("1", "choice(1, 2)"))
		c.add("      %s", c.pick("", "cpu: uniform(1, 20)\n      memory: choice(1Gi, 30Gi, 50Gi)", "gpu_type: choice(own, cloud)"))
		if c.named != "" {
			c.add("      %s", c.pick("", "locks: m", "locks: s", "locks: m s"))
		}
		c.add("      account: choice(x, y)\n      qos: choice(low, high)")
		c.add("      queue: choice(a, b)\n      user: choice(u, v)\n      priority: choice(0, 5, 9)")
		c.add("      %s", c.pick("", "fails: choice(0, 1, 3)", "cancel: uniform(0s, 1h)", "limit: 10m"))
	}
	c.add("startup: %s\nretry: %s", c.pick("{}", "{container: 'exp(20s)', process: 3s}"), c.pick("{}", "{limit: 2, backoff: 15s}"))
	c.add("preemption: {%s grace: %s, checkpoint: %s, then: %s}",
		c.pick("", "policy: priority,", "policy: priority,", "policy: tier,", "policy: qos,", "policy: none,"), c.pick("0s", "30s"), c.pick("0s", "2m"), c.pick("requeue", "fail"))
}

func (c *combination) addLock() {
	limit := c.between(1, 4)
	c.mostJobs = limit + 1
	c.add("lock: {limit: %d, named: {%s}, level: %s, cancel: %s, %s}", limit, c.named, c.pick("template", "workflow", "step"),
		c.pick("terminate", "stop", "delete"), c.pick("", "handoff: 0s", "handoff: 5s", "parallelism: 3"))
	c.event(fmt.Sprintf("lock.limit: %d", limit+c.between(-1, 1)))
}

func (c *combination) addQuota() {
	a, b := c.between(0, 8), c.between(0, 8)
	c.mostGPU = min(c.mostGPU, a+b)
	c.add("quota:\n  version: %q\n  fair_sharing: %s\n  queues:", c.pick("0.19", "0.15"), c.pick("false", "true"))
	for i, nominal := range []int{a, b} {
		c.add("    %c: {%s strategy: %s, nominal: {gpu: %d}, preemption: {within: %s, reclaim: %s}}", 'a'+i, c.pick("cohort: c,", ""),
			c.pick("best-effort", "strict"), nominal, c.pick("never", "lower-priority"), c.pick("never", "any", "lower-priority"))
	}
	c.event("quota.queues.a." + c.pick("nominal.gpu: 0", "stop: drain", "stop: hold"))
}

func (c *combination) addVolcano() {
	actions := []string{"[enqueue, allocate]", "[enqueue, allocate, preempt, reclaim]", "[allocate, reclaim, preempt]", "[reclaim, allocate]"}
	c.add("volcano:\n  actions: %s\n  shuffle: %s\n  scale_for_pending: %s", c.pick(actions...), c.pick("false", "true"), c.pick("true", "false"))
	c.add("  plugins: {%s %s %s}", c.pick("", "sla: {tier: 1, waiting_time: 5m},"), c.pick("", "overcommit: false,", "drf: {preemptable: true},"),
		c.pick("", "proportion: false, capacity: {tier: 2}", "proportion: false, capacity: {tier: 2, hierarchy: true}"))
	c.add("  queues: {a: {%s}, b: {%s}}", c.pick("", "weight: 3", "deserved: {gpu: 4}", "guarantee: {gpu: 2}"), c.pick("", "capability: {gpu: 4}", "reclaimable: false"))
	c.event(c.pick("volcano.actions: "+c.pick(actions...), "volcano.queues.b.capability.gpu: 2", "volcano.queues.a.closed: true"))
}

func (c *combination) addScheduler() {
	if c.has("volcano") {
		c.addVolcano()
		return
	}
	orders, backfills := []string{"priority", "fifo", "sjf", "fair-share", "multifactor"}, []string{"none", "greedy", "easy", "conservative", "slurm"}
	c.add("scheduler:\n  order: %s\n  backfill: %s\n  placement: %s", c.pick(orders...), c.pick(backfills...), c.pick("first-fit", "best-fit", "spread", "slurm"))
	c.add("  %s", c.pick("", "ageing: 5m", "split: true", "slurm: {cred_expire: 10s}"))
	c.add("  queues: {a: {tier: 1, %s}, b: {%s}}", c.pick("", "limit: {gpu: 4}", "per_user: {jobs: 1}"), c.pick("", "protected: true", "grace: 1m"))
	c.add("  qos: {high: {priority: 1, preempts: [low]}}\n  accounts: {x: {shares: 2, %s}}", c.pick("", "limit: {gpu: 6, cpu: 40}"))
	c.event(c.pick("scheduler.order: "+c.pick(orders...), "scheduler.backfill: "+c.pick(backfills...), "scheduler.queues.b.limit.gpu: 2"))
}

func (c *combination) addPool() {
	gpus := c.between(1, 8)
	c.mostGPU = min(c.mostGPU, gpus+2)
	c.addScheduler()
	c.add("gpus: %d", gpus)
	c.event(fmt.Sprintf("gpus: %d", max(1, gpus+c.between(-2, 2))))
}

func (c *combination) addNodes() {
	if c.between(0, 3) == 3 {
		c.addPool()
		return
	}
	fixed, most := c.between(1, 3), 0
	c.addScheduler()
	c.add("nodes:\n  own: {count: %d, gpu: 4, cost: 2, %s}", fixed, c.pick("", "cpu: 32, memory: 64Gi", "dispatch: exp(1m), speed: 0.5"))
	if c.has("autoscaler") {
		most = c.between(1, 3)
		c.add("  cloud: {gpu: 4, autoscale: {%s boot: 3m, max: %d, %s}}",
			c.pick("", "preset: pytorch,", "preset: arc,", "preset: cluster-autoscaler,", "preset: karpenter,"), most, c.pick("", "cloud: {0s: 0, 20m: 2}", "setup: 10s",
				"spare: 1, idle: 1m", "patience: 10m", "boot_timeout: 5m, sources: {dead: {cloud: 0, silent: true}, live: {}}, backoff: 6m"))
		c.event("nodes.cloud.autoscale." + c.pick("max: 1", "stretch: 2"))
	}
	c.mostGPU = min(c.mostGPU, 4*(fixed+most))
	c.event("nodes.own." + c.pick("count: 0", "failed: 1", "drained: 1"))
}

func (c *combination) addService() {
	c.add("services:\n  model: {queue: b, gpu: %d, priority: %d, requests: %q, idle: %s, %s}", c.between(1, 4), c.between(0, 10), c.pick("exp(20m)", "3h"), c.pick("5m", "1h"),
		c.pick("", "evicted: requeue", "load: 30s, shutdown: 10s"))
	c.event("services.model.replicas: 0")
	if c.has("window") {
		c.add("windows: {w: {at: 10m, duration: 20m, tick: 5m, %s}}", c.pick("", "queue: a"))
	}
}

func drawCombination(t *rapid.T) *combination {
	c := &combination{t: t, mostJobs: 1000, mostGPU: 10000}
	if c.has("lock") {
		c.named = c.pick("", "", "m: 1, s: 2")
		c.addLock()
	}
	c.addJobs()
	for _, add := range []func(){c.addQuota, c.addNodes, c.addService} {
		if c.has("model") {
			add()
		}
	}
	c.add("events: {%s}", strings.Join(c.events, ", "))
	return c
}

func TestAnyCombinationOfModelsKeepsItsPromises(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		c := drawCombination(t)
		text := strings.Join(c.lines, "\n")
		t.Log("\n" + text)
		outcome := runText(t, dir, text, run.Options{Log: true})
		checkAccounts(t, outcome)
		c.checkCapacity(outcome.First)

		err := outcome.Scenario.Save(func(name string, write func(io.Writer) error) error {
			var content bytes.Buffer
			if err := write(&content); err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o600)
		})
		if err != nil {
			t.Fatal(err)
		}
		again := runFile(t, filepath.Join(dir, "scenario.yaml"), run.Options{Log: true})
		first, _ := json.Marshal(outcome.Summary)
		second, err := json.Marshal(again.Summary)
		if err != nil || !bytes.Equal(first, second) || !slices.Equal(outcome.First.Events, again.First.Events) {
			t.Fatalf("the saved scenario gives another result (%v):\n%s\n%s", err, first, second)
		}
	})
}

func checkAccounts(t *rapid.T, outcome *run.Outcome) {
	r, submitted := outcome.First, 0
	for i, record := range r.Records {
		if r.Jobs[i].Submit > r.End {
			continue
		}
		submitted++
		wait := sim.Time(0)
		for _, share := range r.Waits(i) {
			if wait += share.Time; share.Time <= 0 {
				t.Fatalf("%s has the waits %v", r.Jobs[i].ID, r.Waits(i))
			}
		}
		if wait != record.Wait || wait+record.Ran != min(record.End, r.End)-r.Jobs[i].Submit {
			t.Fatalf("%s: the waits %v do not add up to %+v", r.Jobs[i].ID, r.Waits(i), record)
		}
	}
	if total := outcome.Summary.Jobs.Total; total != float64(submitted) {
		t.Fatalf("%v jobs are accounted for, of %d", total, submitted)
	}
	if r.Stop != sim.StopDrained && r.Stop != sim.StopUntil && len(outcome.Summary.Findings) == 0 {
		t.Fatalf("the run stopped as %s with no finding", r.Stop)
	}
}

func (c *combination) checkCapacity(r *sim.Result) {
	running := map[int32]bool{}
	for _, e := range r.Events {
		if e.Kind == sim.EventStart {
			running[e.Job] = true
		} else if e.Kind != sim.EventCancel {
			delete(running, e.Job)
		}
		jobs, gpus := 0, int64(0)
		for index := range running {
			if gpus += r.Job(int(index)).Shape.GPUs(); int(index) < len(r.Jobs) {
				jobs++
			}
		}
		if jobs > c.mostJobs || gpus > int64(c.mostGPU)*units.OneGPU {
			c.t.Fatalf("at %s, %d jobs run on %d thousandths of a GPU", e.At, jobs, gpus)
		}
	}
}
