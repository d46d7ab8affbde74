package explain

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func outcomeOf(t *testing.T, text string) *run.Outcome {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	s := must(scenario.Load(must(path, os.WriteFile(path, []byte(text), 0o600))))
	return must(run.Scenario(s, run.Options{NoFindings: true}))
}

// checkCover checks that a story is short, and accounts for every second of the job's life.
func checkCover(t *testing.T, job Job) {
	t.Helper()
	at := job.Submit
	for _, in := range job.Intervals {
		sum := 0.0
		for _, length := range in.ByCause {
			sum += length
		}
		if in.From != at || in.Folded > 0 && math.Abs(sum-(in.To-in.From)) > 1e-6 {
			t.Errorf("%s: %+v does not follow %v, or does not add up", job.ID, in, at)
		}
		at = in.To
	}
	if len(job.Intervals) > maxIntervals || math.Abs(at-job.Submit-job.Wait-job.Ran) > 1e-6 {
		t.Errorf("%s: %d intervals end at %v, after a wait of %v and a run of %v", job.ID, len(job.Intervals), at, job.Wait, job.Ran)
	}
}

func TestThousandsOfSpansMakeAShortStory(t *testing.T) {
	o := outcomeOf(t, "lock: {handoff: 1s}\nworkload: {generate: {job: {count: 1500, duration: 5s}}}")
	r := must(Jobs(o, "job-1500", "job-400", "job-2"))
	for _, job := range r.Jobs {
		checkCover(t, job)
	}
	if last := r.Jobs[0]; last.WaitByCause["lock"] != 1499*5 || last.Intervals[len(last.Intervals)-1].Cause != Running {
		t.Errorf("got %+v", last)
	}
}

func TestEvictionsEndTheirIntervals(t *testing.T) {
	o := outcomeOf(t, `
gpus: 1
preemption: {policy: priority}
workload: {generate: {low: {count: 1, duration: 1h}, high: {count: 100, at: 1m, every: 1m, duration: 10s, priority: 9}}}`)
	r := must(Worst(o, 1))
	job := r.Jobs[0]
	checkCover(t, job)
	first := job.Intervals[0]
	if job.Preemptions != 100 || first.Cause != Running || len(first.Evictions) != 1 || first.Evictions[0] != (Eviction{At: 60, By: "high-1"}) {
		t.Errorf("%d evictions, and first %+v", job.Preemptions, first)
	}
}

func TestWorstWaitersAndBlockers(t *testing.T) {
	o := outcomeOf(t, "gpus: 1\nworkload: {generate: {hog: {count: 1, duration: 1h}, job: {count: 80, at: 1s, duration: 1s}}}")
	r := must(Worst(o, 2))
	if len(r.Jobs) != 2 || r.Jobs[0].ID != "job-80" || r.Jobs[1].ID != "job-79" {
		t.Errorf("the worst waiters are %+v", r.Jobs)
	}
	if b := r.Blockers[0]; b.Jobs != witnesses || b.Blocked < witnesses*3599 {
		t.Errorf("the worst blocker is %+v, want one that stood an hour before each witness", b)
	}
}
