package replay

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

func inputsOf(t testing.TB, text, set string) (*scenario.Inputs, []scenario.Setting) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var settings []scenario.Setting
	in, err := scenario.Read(file)
	if err == nil && set != "" {
		settings, err = scenario.ParseSettings(set)
	}
	if err != nil {
		t.Fatal(err)
	}
	return in, settings
}

func mustReplay(t testing.TB, csv, set string, fit bool) *Comparison {
	t.Helper()
	in, settings := inputsOf(t, csv, set)
	c, _, err := Run(in, Options{Settings: settings, Fit: fit})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// recording returns what a cluster with the given settings does with random jobs.
func recording(t testing.TB, jobs int, set string) string {
	t.Helper()
	in, settings := inputsOf(t, fmt.Sprintf("workload: {generate: {j: {count: %d, every: exp(60s), duration: 'uniform(5s, 60s)'}}}", jobs), set)
	s, err := in.Resolve(settings...)
	if err != nil {
		t.Fatal(err)
	}
	r, err := s.Run(0)
	if err != nil {
		t.Fatal(err)
	}
	var csv strings.Builder
	csv.WriteString("id,submit,start,end\n")
	for i, j := range r.Jobs {
		fmt.Fprintf(&csv, "%s,%.6f,%.6f,%.6f\n", j.ID, j.Submit.Seconds(), r.Records[i].Start.Seconds(), r.Records[i].End.Seconds())
	}
	return csv.String()
}

const lateJobs = `id,submit,start,end,queue
a,0,0,10,x
b,0,15,25,x
c,5,30,40,y
`

func TestErrorIsPredictedMinusRecorded(t *testing.T) {
	c := mustReplay(t, lateJobs, "gpus=1", false)
	e := c.Error
	got := fmt.Sprint(*c.Recorded.Drain, *c.Predicted.Drain, *e.Drain, e.WaitSeconds.Mean, e.ByQueue["y"].WaitSeconds.Max, e.PerJob.P50, c.Recorded.Gap.P50, e.Misses[0].ID, len(e.Misses))
	if want := "40 30 -0.25 -5 -10 5 5c2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestInference(t *testing.T) {
	for name, c := range map[string]struct{ csv, set, want string }{
		"an end frees its GPUs first": {"submit,start,end,gpu\n0,0,10,2\n0,0,5,1\n0,5,10,1\n", "", "map[gpus:3]"},
		"overtaking means backfill":   {"submit,start,end,gpu\n0,0,10,1\n1,10,20,2\n2,2,5,1\n", "", "map[gpus:2 scheduler.backfill:greedy]"},
		"with limits it is easy":      {"submit,start,end,gpu,limit\n0,0,10,1,10\n1,10,20,2,10\n2,2,5,1,5\n", "", "map[gpus:2 scheduler.backfill:easy]"},
		"priority is no overtaking":   {"submit,start,end,priority\n0,0,10,0\n1,20,30,0\n2,10,20,5\n", "", "map[gpus:1]"},
		"a given capacity stays":      {"submit,start,end\n0,0,10\n", "gpus=4", "map[]"},
	} {
		got := mustReplay(t, c.csv, c.set, false)
		if fmt.Sprint(got.Inferred) != c.want || got.Error.PerJob.Max != 0 {
			t.Errorf("%s: inferred %v and missed by %v s, want %s and no miss", name, got.Inferred, got.Error.PerJob.Max, c.want)
		}
	}
}

func TestRunningJobsHoldTheirGPUs(t *testing.T) {
	c := mustReplay(t, "id,submit,start,end,outcome\nlong,0,0,,running\na,1,1,11,succeeded\nb,2,11,21,succeeded\n", "gpus=2", false)
	if c.Recorded.Jobs.Total != 2 || c.Predicted.Jobs.Total != 2 || c.Predicted.Wait.Max != 9 {
		t.Errorf("compared %v with %v jobs, and b waits %v s; want 2, 2 and 9", c.Recorded.Jobs.Total, c.Predicted.Jobs.Total, c.Predicted.Wait.Max)
	}
}

func TestStartupInsideTheRecordedRunIsSpentOnce(t *testing.T) {
	c := mustReplay(t, "submit,admitted,start,end\n0,0,0,10\n0,10,10,20\n", "gpus=1, startup.container=2s, startup.process=1s", false)
	if *c.Error.DrainSeconds != 0 || c.Error.PerJob.Max != 0 {
		t.Errorf("got %+v, want no error", c.Jobs)
	}
}

func TestFitRecoversOverheads(t *testing.T) {
	for name, c := range map[string]struct {
		cluster, hidden string
		want            map[string]string
	}{
		"nothing":    {"gpus=1", "seed=1", map[string]string{}},
		"start-up":   {"gpus=1", "startup.process=12s", map[string]string{"startup.process": "12s"}},
		"given":      {"gpus=1, startup.process=2s", "startup.container=7s", map[string]string{"startup.container": "7s"}},
		"Argo":       {"lock.limit=1", "lock.requeue=5s, startup.process=6s", map[string]string{"lock.requeue": "5s", "startup.process": "6s"}},
		"plain lock": {"lock.limit=1", "lock.handoff=25s", map[string]string{"lock.handoff": "25s"}},
	} {
		got := mustReplay(t, recording(t, 80, c.cluster+", "+c.hidden), c.cluster, true)
		if !maps.Equal(got.Fit.Set, c.want) || got.Recorded.Jobs.Total != 40 || got.Error.PerJob.Mean > 0.5 {
			t.Errorf("%s: fitted %v, then missed %v jobs by %v s; want %v", name, got.Fit.Set, got.Recorded.Jobs.Total, got.Error.PerJob.Mean, c.want)
		}
	}
}

func TestFitDoesNotSeeTheSecondHalf(t *testing.T) {
	c := mustReplay(t, "submit,start,end\n0,5,10\n100,105,110\n200,230,240\n300,330,340\n", "gpus=1", true)
	if c.Fit.Set["startup.process"] != "5s" || c.Error.WaitSeconds.Mean != -25 || c.Fit.Unfitted.WaitSeconds.Mean != -30 {
		t.Errorf("fitted %+v, with an error of %v s", c.Fit, c.Error.WaitSeconds.Mean)
	}
}

func TestTolerances(t *testing.T) {
	c := mustReplay(t, lateJobs, "gpus=1", false)
	for list, want := range map[string]int{
		"25%": 0, "24%": 1, "0.25": 0, "24": 1, "10s": 0, "9s": 1, "wait.mean<=5s, wait.max[queue=y]=9s, 1%": 2,
	} {
		var tolerances Tolerances
		if err := tolerances.Set(list); err != nil {
			t.Fatal(err)
		}
		if misses, err := tolerances.Missed(c); err != nil || len(misses) != want {
			t.Errorf("%s: got %q, %v; want %d misses", list, misses, err, want)
		}
	}
	c.Predicted.Drain = nil
	if misses, _ := (&Tolerances{{metric: metrics.Metric{Name: "drain"}, fraction: 1e9}}).Missed(c); len(misses) != 1 {
		t.Error("a queue that never drains is within a tolerance")
	}
}

func FuzzTolerances(f *testing.F) {
	for _, seed := range []string{"5%", "wait.p95=30s,0.1", "nan", "-1%", "drain=", "starved=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		var tolerances Tolerances
		_ = tolerances.Set(list) // those before a bad one must still be sound
		for _, one := range tolerances {
			if !(one.fraction >= 0 && one.seconds >= 0) || !one.metric.IsTime() {
				t.Errorf("%q gave %+v", list, one)
			}
		}
	})
}

func BenchmarkReplay(b *testing.B) {
	in, settings := inputsOf(b, recording(b, 200_000, "gpus=1"), "gpus=1")
	for b.Loop() {
		if _, _, err := Run(in, Options{Settings: settings}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestFitInventsNoOverheadForAWrongCapacity(t *testing.T) {
	// Most jobs started at once, so no start-up can have been long.
	c := mustReplay(t, recording(t, 400, "gpus=1"), "gpus=2", true)
	if len(c.Fit.Set) > 0 || c.Trust.Level != metrics.TrustPoor {
		t.Errorf("fitted %v, and the trust is %v", c.Fit.Set, c.Trust)
	}
}

// thinned keeps the header and a third of the rows, by chance.
func thinned(csv string) string {
	var kept strings.Builder
	chance := rand.New(rand.NewPCG(1, 0))
	for i, line := range strings.SplitAfter(csv, "\n") {
		if i == 0 || chance.IntN(3) == 0 {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func TestTrust(t *testing.T) {
	const slow = "workload.generate.j={every: exp(1h), duration: 'uniform(1h, 14h)'}, gpus=8"
	busy := recording(t, 1500, slow)
	for name, c := range map[string]struct{ csv, set, level, reason string }{
		"the true cluster":     {busy, "gpus=8", "good", "The mean wait is exact"},
		"rounded stamps":       {"submit,start,end\n0,1,10\n20,21,30\n", "gpus=1", "good", "within 1 s"},
		"an unknown overhead":  {lateJobs, "gpus=1", "rough", "try --fit"},
		"too many GPUs":        {busy, "gpus=10", "poor", "Check the capacity"},
		"an outage":            {"submit,start,end\n0,0,10\n20,9000,9010\n", "gpus=1", "poor", "100% of the recorded waiting was beside free GPUs: run gpuqsim infer"},
		"a sample":             {thinned(busy), "", "poor", "a sample of its cluster"},
		"a job that can't fit": {"submit,start,end,gpu\n0,0,10,1\n20,20,30,2\n", "gpus=1", "poor", "cannot run 1 job"},
	} {
		if got := mustReplay(t, c.csv, c.set, false).Trust; got.Level != c.level || !strings.Contains(got.String(), c.reason) {
			t.Errorf("%s: got %v; want %s because of %q", name, got, c.level, c.reason)
		}
	}
}

func TestReplayKeepsTheDoubtOfASavedScenario(t *testing.T) {
	log := recording(t, 200, "gpus=1")
	for saved, want := range map[string]string{
		"{level: good, fitted_share: 0.1}":  "good",
		"{level: rough, fitted_share: 0.4}": "rough",
		// These holds have been removed.
		"{level: rough, fitted_share: 0.4, held_share: 0.1}": "good",
	} {
		if got := mustReplay(t, log, "gpus=1, trust="+saved, false).Trust; got.Level != want {
			t.Errorf("after %s the verdict is %v, and not %s", saved, got, want)
		}
	}
}
