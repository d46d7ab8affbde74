package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// searched returns a line on which each goal is a function of the rank.
func searched(length int, goals ...func(rank int) bool) *line {
	l := &line{length: length, ordered: true, tried: map[int]*Probe{}, prefer: func(a, b *Probe) int { return a.At[0] - b.At[0] }}
	l.evaluate = func(ranks []int) (probes []*Probe, _ error) {
		for _, rank := range ranks {
			probe := &Probe{At: []int{rank}, Met: true}
			for _, holds := range goals {
				probe.Goals, probe.Met = append(probe.Goals, compare.Check{Met: holds(rank)}), probe.Met && holds(rank)
			}
			probes = append(probes, probe)
		}
		return probes, nil
	}
	return must(l, l.search())
}

func TestLineFindsAnyWindowBetweenOpposedGoals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(1, 1_000_000).Draw(t, "length")
		from, to := rapid.IntRange(0, length).Draw(t, "from"), rapid.IntRange(0, length).Draw(t, "to")
		l := searched(length, func(rank int) bool { return rank >= from }, func(rank int) bool { return rank < to })
		if best := l.best(); (best != nil) != (from < to) || best != nil && best.At[0] != from || len(l.tried) > 60 {
			t.Fatalf("got %+v in %d tries", best, len(l.tried))
		}
	})
}

func TestLineFindsLuckyNeighbours(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		edge, step := rapid.IntRange(100, 4000).Draw(t, "edge"), rapid.IntRange(2, neighbours).Draw(t, "step")
		l := searched(4096, func(rank int) bool { return rank >= edge || rank >= edge-5*step && (edge-rank)%step == 0 })
		if got := l.best().At[0]; got != edge-5*step {
			t.Fatalf("got %d, want %d", got, edge-5*step)
		}
	})
}

func TestShortLineIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		holds := rapid.SliceOfN(rapid.Bool(), 1, exhaustive).Draw(t, "holds")
		got, _ := searched(len(holds), func(rank int) bool { return holds[rank] }).first(meets)
		if want := slices.Index(holds, true); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func inputsOf(t *testing.T, text string) *scenario.Inputs {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	return must(scenario.Read(must(path, os.WriteFile(path, []byte(text), 0o600))))
}

func ask(inputs *scenario.Inputs, prefer Preference, goal string, axes ...string) *Result {
	q := Question{Prefer: prefer, Goals: []metrics.Goal{must(metrics.ParseGoal(goal))}}
	for _, axis := range axes {
		q.Grid = append(q.Grid, must(sweep.ParseAxis(axis)))
	}
	return must(Search(inputs, nil, q))
}

func TestGoalMustHoldAtTheBadEnd(t *testing.T) {
	inputs := inputsOf(t, "gpus: 2\nworkload: {generate: {job: {count: 200, every: exp(1s), duration: exp(1s)}}}")
	onTwo := must(run.Scenario(must(inputs.Resolve()), run.Options{})).Summary
	_, high, _ := onTwo.Interval("wait_s", "mean")
	for bound, want := range map[float64]string{(onTwo.Wait.Mean + high) / 2: "gpus=3", high + 0.001: "gpus=2"} {
		if got := ask(inputs, "", fmt.Sprintf("wait.mean<=%f", bound), "gpus=1..8").Best.Name; got != want {
			t.Errorf("a mean of %v up to %v, and a bound of %v: got %s, want %s", onTwo.Wait.Mean, high, bound, got, want)
		}
	}
}

func TestPreferences(t *testing.T) {
	inputs := inputsOf(t, `
nodes: {large: {count: 1, gpu: 4, cost: 3}, small: {count: 0, gpu: 1, cost: 1}}
workload: {generate: {job: {count: 9, duration: 1h}}}`)
	both := []string{"nodes.large.count=1..3", "nodes.small.count=0..99"}
	for _, c := range []struct {
		prefer     Preference
		goal, want string
		axes       []string
	}{
		{"", "drain<=1h", "nodes.large.count=2, nodes.small.count=1", both},
		{Least, "drain<=1h", "nodes.large.count=1, nodes.small.count=5", both},
		{"", "drain<=3h", "nodes.small.count=0", both[1:]},
		// Five GPUs for two hours cost 8; the least, four for three hours, cost 9.
		{Cheapest, "drain<=3h", "nodes.small.count=1", both[1:]},
		{Most, "drain<=2h", "workload.generate.job.count=8", []string{"workload.generate.job.count=1..500"}},
	} {
		if got := ask(inputs, c.prefer, c.goal, c.axes...).Best.Name; got != c.want {
			t.Errorf("%q of %v for %s: got %s, want %s", c.prefer, c.axes, c.goal, got, c.want)
		}
	}
}

func TestJobsThatWaitForGoodMeetNoGoal(t *testing.T) {
	inputs := inputsOf(t, `
quota: {queues: {q: {nominal: {gpu: 1}}}}
workload: {generate: {small: {count: 20, every: 1m, duration: 1s, queue: q}, large: {count: 1, gpu: 4, duration: 1s, queue: q}}}`)
	if got := ask(inputs, "", "wait.p50<=10s", "quota.queues.q.nominal.gpu=1..8").Best.Name; got != "quota.queues.q.nominal.gpu=4" {
		t.Errorf("got %s, want room for the large job", got)
	}
	if got := ask(inputs, "", "wait.p50[size=1]<=10s", "quota.queues.q.nominal.gpu=1..8").Best.Name; got != "quota.queues.q.nominal.gpu=1" {
		t.Errorf("got %s for a goal about the small jobs alone", got)
	}
}

func TestPhilly(t *testing.T) {
	const path = "../../../shared/traces/philly/philly.csv"
	if _, err := os.Stat(path); err != nil {
		t.Skip("the Philly trace is not here")
	}
	inputs := must(scenario.Read(path))
	r := ask(inputs, "", "wait.mean<=10m", "gpus=128..2048")
	fewer := must(inputs.Resolve(r.Grid[0].Setting(r.Best.At[0] - 1)))
	if wait := must(run.Scenario(fewer, run.Options{NoFindings: true})).Summary.Wait.Mean; wait <= 600 || r.Best.Summary.Wait.Mean > 600 {
		t.Errorf("%s waits %v s, and one GPU fewer %v s", r.Best.Name, r.Best.Summary.Wait.Mean, wait)
	}
}
