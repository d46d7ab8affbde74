package accuracy

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/forecast"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// exportFiles returns those of the named files that a recording has, compressed or not.
func exportFiles(folder string, names ...string) (files []string) {
	for _, name := range names {
		matches, _ := filepath.Glob(filepath.Join(folder, name+"*"))
		files = append(files, matches...)
	}
	return files
}

func replayExport(t *testing.T, set string, fit bool, files ...string) *replay.Comparison {
	t.Helper()
	inputs, settings := readInputs(t, set, files...)
	c, _, err := replay.Run(inputs, replay.Options{Settings: settings, Fit: fit})
	if err != nil {
		t.Fatal(err)
	}
	if c.Error.Drain == nil {
		t.Fatalf("%s: the model does not drain", files)
	}
	return c
}

// lacking lists the exports that miss 5% by themselves, with what they do not hold.
// Where a setting can supply that, it must bring them within 5%.
var lacking = map[string]struct{ what, set string }{
	"argo/cancel-delete":                {"the deleted Workflows", ""},
	"argo/limit-raised":                 {"the change of limit", "events.raise={at: 27s, set: {lock.limit: 3}}"},
	"argo/short-batch-limit8":           {"fractions of a second", ""},
	"argo/short-batch-notify3s":         {"the controller's notify delay", "lock.notify=3s"},
	"argo/short-batch-requeue2s":        {"the controller's requeue time", "lock.requeue=2s"},
	"slurm/mix-fairshare":               {"the phase of the controller's timers", "scheduler.uptime=30s"},
	"slurm-site/mix-site-a":             {"the order of events within one second", ""},
	"kueue-topology/provisioning-retry": {"the requests that failed", ""},
}

func TestAccuracyReplayOfExports(t *testing.T) {
	table := newMarkdownTable(t, "Replay of the exports alone", "recording", "drain (s)", "predicted", "error", "mean wait (s)", "predicted", "the export lacks", "error once given")
	replayed := 0
	folders, _ := filepath.Glob("testdata/*/*")
	for _, folder := range folders {
		files := exportFiles(folder, "workflows.json", "workloads.json", "sacct.txt", "export.json")
		if len(files) == 0 {
			continue
		}
		files = append(files, exportFiles(folder, "pods.json", "semaphore.yaml", "cluster-export.yaml", "slurm.conf", "assoc.txt", "qos.txt",
			"topology.conf", "gres.conf", "node-events.txt", "reservations-history.txt")...)
		name := strings.TrimPrefix(filepath.ToSlash(folder), "testdata/")
		if strings.HasPrefix(name, "kueue-topology/") || strings.HasPrefix(name, "volcano/") {
			files = append(files[:1], exportFiles(folder, "cluster.yaml", "nodes.json")...)
		}
		c, lacks, given := replayExport(t, "", false, files...), lacking[name], ""
		if lacks.what == "" && math.Abs(*c.Error.Drain) > 0.05 {
			t.Errorf("%s: the drain is off by %+.1f%%", name, *c.Error.Drain*100)
		}
		if lacks.set != "" {
			off := *replayExport(t, lacks.set, false, files...).Error.Drain * 100
			if given = fmt.Sprintf("%+.1f%%", off); math.Abs(off) > 5 {
				t.Errorf("%s with %s: the drain is off by %s", name, lacks.set, given)
			}
		}
		replayed++
		table.add("%s | %.0f | %.1f | %+.1f%% | %.1f | %.1f | %s | %s", name, *c.Recorded.Drain, *c.Predicted.Drain, *c.Error.Drain*100,
			c.Recorded.Wait.Mean, c.Predicted.Wait.Mean, lacks.what, given)
	}
	if replayed < 46 {
		t.Errorf("only %d exports were found", replayed)
	}
}

func TestFitFindsTheRequeueTime(t *testing.T) {
	for folder, want := range map[string]string{"short-batch-requeue2s": "2s", "short-batch": "", "mutex": "", "mix-2": ""} {
		c := replayExport(t, "", true, exportFiles("testdata/argo/"+folder, "workflows.json", "pods.json", "semaphore.yaml")...)
		if c.Fit.Set["lock.requeue"] != want || len(c.Fit.Set) > 1 || math.Abs(*c.Error.Drain) > 0.02 {
			t.Errorf("%s: fitted %v with an error of %.3f, want a requeue time of %q", folder, c.Fit.Set, *c.Error.Drain, want)
		}
	}
}

func TestReplayInfersTheSemaphore(t *testing.T) {
	c := replayExport(t, "", false, exportFiles("testdata/argo/short-batch-limit4", "workflows.json", "pods.json")...)
	if c.Inferred["lock.limit"] != "4" || !slices.Contains(c.Gaps, "handoff") || math.Abs(c.Recorded.Gap.Handoff-c.Predicted.Gap.Handoff) > 1.5 {
		t.Errorf("inferred %v, with a recorded gap of %+v and a predicted one of %+v", c.Inferred, c.Recorded.Gap, c.Predicted.Gap)
	}
}

func TestAccuracyForecast(t *testing.T) {
	table := newMarkdownTable(t, "Forecast from a Kueue snapshot, seconds from it to the start", "recording", "--arrivals", "job", "recorded", "median", "range")
	for _, c := range []struct {
		name, set string
		// within bounds each job's error, and bias their mean, in seconds.
		within, bias float64
		arrivals     units.Time
	}{
		{"lab-7b", "workload.assume.duration=40s", 0.5, 0.5, 0},
		// Run times can only be guessed here, and later arrivals went first. Expecting
		// them must take away over half of the forecast's earliness.
		{"random-mix-1", "", 45, 30, 0},
		{"random-mix-1", "", 45, 14, units.Minute},
	} {
		folder := "testdata/kueue/" + c.name
		inputs, settings := readInputs(t, c.set, exportFiles(folder, "cluster-export.yaml", "snapshot.json")...)
		r, err := forecast.Run(inputs, forecast.Options{Settings: settings, Arrivals: c.arrivals})
		if err != nil {
			t.Fatal(err)
		}
		pending, errors := 0, 0.0
		for _, observed := range readRows(t, folder+"/observed.csv") {
			i := slices.IndexFunc(r.Forecast.Jobs, func(j forecast.Job) bool { return j.ID == observed["id"] && j.State == forecast.Pending })
			if i < 0 {
				continue
			}
			pending++
			start, _ := observed.number("start")
			if first, _ := observed.number("first_start"); first > r.Forecast.NowSeconds {
				start = first
			}
			recorded, got := start-r.Forecast.NowSeconds, r.Forecast.Jobs[i].Start
			if got.High == nil || math.Abs(*got.Median-recorded) > c.within {
				t.Fatalf("%s: %s started in %.1f s, and the forecast is %+v", c.name, observed["id"], recorded, got)
			}
			errors += *got.Median - recorded
			table.add("%s | %s | %s | %.1f | %.1f | %.1f to %.1f", c.name, c.arrivals, observed["id"], recorded, *got.Median, *got.Low, *got.High)
		}
		if bias := errors / float64(pending); pending < 2 || math.Abs(bias) > c.bias {
			t.Errorf("%s: %d pending jobs were forecast, with a mean error of %.1f s", c.name, pending, bias)
		}
	}
}
