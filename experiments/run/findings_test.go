package run_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

type tester interface {
	Helper()
	Fatal(args ...any)
}

func runFile(t tester, path string, opts run.Options) *run.Outcome {
	t.Helper()
	s, err := scenario.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := run.Scenario(s, opts)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func runText(t tester, dir, text string, opts run.Options) *run.Outcome {
	t.Helper()
	path := filepath.Join(dir, "test.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return runFile(t, path, opts)
}

const bigAmongSmall = `
gpus: 8
workload:
  generate:
    small: {count: 10, every: 10m, duration: 15m, gpu: 4}
    big: {count: 1, at: 1m, duration: 30m, gpu: 8}
`

// Each case lists every kind of finding that it must give, with a pattern for the first of that kind.
var findingCases = map[string]struct {
	scenario string
	want     map[string]string
}{
	"a quiet run has none": {"gpus: 8\nworkload: {generate: {a: {count: 3, duration: 1h}}}", map[string]string{}},
	"a job too large is rejected": {
		"gpus: 8\nworkload: {generate: {huge: {count: 1, duration: 1h, gpu: 16}, a: {count: 1, duration: 1h}}}",
		map[string]string{"never_fits": `^1 job \(huge\) can never start: .*16 GPUs.*Rejected`}},
	"a long wait that ends is only starvation": {
		"gpus: 1\nworkload: {generate: {long: {count: 1, duration: 2h}, next: {count: 2, at: 1m, duration: 1m, queue: q}}}",
		map[string]string{"starved": `^2 jobs \(next-1 and next-2\) in queue q waited longer than 15 min.*capacity \(needed 1 GPU, 0 free\), behind long`}},
	"a stream of small jobs shuts a big one out": {
		bigAmongSmall + "scheduler: {backfill: greedy}",
		map[string]string{
			"unbounded": `^1 job \(big\) will wait for as long as this traffic lasts`,
			"starved":   `waited 104 min.*overtaken 9 times, by small-2, small-3, small-4 and 6 more \(smaller than its 8 GPUs\)`}},
	"a blocked head idles GPUs, but its wait ends": {
		bigAmongSmall + "starvation: {after: 1h}",
		map[string]string{"idle_while_waiting": `idle for 5 min .*: all due to a blocked head.*small-2.*behind big`}},
	"overload grows without bound": {
		"gpus: 1\nworkload: {generate: {a: {count: 100, every: 5m, duration: 10m}}}",
		map[string]string{"unbounded": `backlog is 25 halfway through the arrivals and 50 at their end`, "starved": `^96 jobs`}},
	"a batch that arrives together is no overload": {
		"gpus: 1\nworkload: {generate: {a: {count: 100, duration: 10m}}}", map[string]string{"starved": `^98 jobs`}},
	"a lock that is shut for good": {
		"lock: {handoff: 0s}\nevents: {shut: {at: 1s, set: {lock.limit: 0}}}\nworkload: {generate: {a: {count: 2, duration: 1m}}}",
		map[string]string{"unbounded": `^1 job \(a-2\) will never start.*full at its limit of`}},
	"repeated evictions are a loop": {
		"gpus: 1\npreemption: {policy: priority}\nstarvation: {after: 1d}\n" +
			"workload: {generate: {low: {count: 1, duration: 1h}, high: {count: 7, at: 30m, every: 30m, duration: 5m, priority: 1}}}",
		map[string]string{"preemption_loop": `^1 job \(low\) was evicted 7 times, each time by another job, and lost 3 h of work`}},
	"hand-off idles the GPU": {
		"lock: {handoff: 10s}\nstartup: {process: 2s}\nworkload: {generate: {a: {count: 3, duration: 5s}}}",
		map[string]string{"idle_while_waiting": `idle for 26 s while jobs waited \(63% of the run\): 20 s due to lock hand-off and 6 s due to start-up`}},
}

func TestFindings(t *testing.T) {
	for name, c := range findingCases {
		t.Run(name, func(t *testing.T) {
			seen := map[string]bool{}
			for _, f := range runText(t, t.TempDir(), c.scenario, run.Options{}).Summary.Findings {
				pattern, wanted := c.want[f.Kind]
				if !wanted || !seen[f.Kind] && !regexp.MustCompile(pattern).MatchString(f.Message) {
					t.Errorf("got %s: %s\nwant %q", f.Kind, f.Message, pattern)
				}
				seen[f.Kind] = true
			}
			if len(seen) < len(c.want) {
				t.Errorf("got the kinds %v, want %v", seen, c.want)
			}
		})
	}
}

func TestResultsDoNotDependOnCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const text = "gpus: 4\nworkload: {generate: {a: {count: 300, every: exp(2m), duration: exp(7m), queue: 'choice(x, y)'}}}"
	dir := t.TempDir()
	one, many := runText(t, dir, text, run.Options{Serial: true}).Summary, runText(t, dir, text, run.Options{}).Summary
	if diff := cmp.Diff(one, many); diff != "" || one.Replications != 10 || one.CI95 == nil {
		t.Errorf("%d replications; difference: %s", one.Replications, diff)
	}
}
