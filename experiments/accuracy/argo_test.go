package accuracy

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestAccuracyArgo(t *testing.T) {
	scenarios, _ := filepath.Glob("testdata/argo/*/scenario.yaml")
	if len(scenarios) < 25 {
		t.Fatalf("found %d recordings, want 25", len(scenarios))
	}
	table := newMarkdownTable(t, "Argo, from each recording's inputs", "recording", "recorded last end (s)", "predicted", "error", "starts within 3.5 s")
	for _, file := range scenarios {
		dir := filepath.Dir(file)
		name, observed, outcome := filepath.Base(dir), readRows(t, filepath.Join(dir, "observed.csv")), predict(t, "", file)
		recorded, predicted := lastArgoEnd(observed), *outcome.Summary.LastEnd
		if math.Abs(predicted-recorded) > max(3, 0.015*recorded) {
			t.Errorf("%s: last end %.1f s, recorded %.1f s", name, predicted, recorded)
		}
		checkArgoOutcomes(t, name, outcome.First, observed)
		near, started := argoStartsWithin(3.5, outcome.First, observed)
		needed := 0.95
		if strings.HasPrefix(name, "mix") {
			needed = 0.7
		}
		if float64(near) < needed*float64(started) {
			t.Errorf("%s: %d of %d starts are within 3.5 s", name, near, started)
		}
		table.add("%s | %.1f | %.1f | %+.1f%% | %d of %d", name, recorded, predicted, percentOff(predicted, recorded), near, started)
	}
}

func lastArgoEnd(observed []row) (last float64) {
	for _, r := range observed {
		end, _ := r.number("end")
		last = max(last, end)
	}
	return last
}

func argoRecord(r *sim.Result, id string) sim.Record {
	return r.Records[slices.IndexFunc(r.Jobs, func(j sim.Job) bool { return j.ID == id })]
}

func checkArgoOutcomes(t *testing.T, name string, r *sim.Result, observed []row) {
	t.Helper()
	for _, o := range observed {
		record := argoRecord(r, o["id"])
		if record.Outcome.String() != o["outcome"] || strconv.Itoa(int(record.Attempts)) != o["attempts"] {
			t.Errorf("%s: %s %s after %d attempts, recorded %s after %s", name, o["id"], record.Outcome, record.Attempts, o["outcome"], o["attempts"])
		}
	}
}

// argoStartsWithin compares the jobs that were submitted in one second by rank,
// since real Argo orders them differently from run to run.
func argoStartsWithin(tolerance float64, r *sim.Result, observed []row) (near, started int) {
	recorded, predicted := map[int][]float64{}, map[int][]float64{}
	for _, o := range observed {
		submit, _ := o.number("submit")
		if start, ok := o.number("start"); ok {
			recorded[int(submit)] = append(recorded[int(submit)], start)
		}
		if start := argoRecord(r, o["id"]).FirstStart; start != units.Never {
			predicted[int(submit)] = append(predicted[int(submit)], start.Seconds())
		}
	}
	for second, starts := range recorded {
		slices.Sort(starts)
		slices.Sort(predicted[second])
		for i, start := range starts {
			if started++; i < len(predicted[second]) && math.Abs(predicted[second][i]-start) <= tolerance {
				near++
			}
		}
	}
	return near, started
}

func TestAccuracyArgoLab(t *testing.T) {
	table := newMarkdownTable(t, "Argo, against a lab's measurements", "example", "measured drain (s)", "predicted", "error", "measured gap (s)", "predicted")
	for _, lab := range []struct {
		example                   string
		drain, gap                float64
		leastHandoff, mostHandoff float64
	}{
		{"lock-baseline", 2.7 * 60, 16.1, 8, 11},
		{"lock-hold", 6.7 * 60, 18.1, 10, 12},
	} {
		s := predict(t, "", "example:"+lab.example).Summary
		off := percentOff(*s.Drain, lab.drain)
		if math.Abs(off) > 4 || s.Gap.Handoff < lab.leastHandoff || s.Gap.Handoff > lab.mostHandoff {
			t.Errorf("%s: drain %.1f s (%+.1f%%), hand-off %.1f s", lab.example, *s.Drain, off, s.Gap.Handoff)
		}
		table.add("%s | %.0f | %.1f | %+.1f%% | %.1f | %.1f", lab.example, lab.drain, *s.Drain, off, lab.gap, s.Gap.P50)
	}
}

func TestAccuracyArgoExport(t *testing.T) {
	const export = "testdata/argo/short-batch/"
	table := newMarkdownTable(t, "Argo, from the export of short-batch alone", "predicting", "with", "recorded last end (s)", "predicted", "error")
	for _, c := range []struct {
		recording, set string
		tolerance      float64
	}{
		{"short-batch", "", 3},
		{"short-batch-limit2", "lock.limit=2", 5},
		{"short-batch-requeue2s", "lock.requeue=2s", 5},
	} {
		recorded := lastArgoEnd(readRows(t, "testdata/argo/"+c.recording+"/observed.csv"))
		predicted := *predict(t, c.set, export+"workflows.json", export+"pods.json", export+"semaphore.yaml").Summary.Drain
		if math.Abs(percentOff(predicted, recorded)) > c.tolerance {
			t.Errorf("%s: drain %.1f s, recorded %.1f s", c.recording, predicted, recorded)
		}
		table.add("%s | %s | %.1f | %.1f | %+.1f%%", c.recording, c.set, recorded, predicted, percentOff(predicted, recorded))
	}
}
