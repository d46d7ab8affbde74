package accuracy

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A slurmScore sets one run against its recording.
type slurmScore struct {
	drain, wait, predictedDrain, predictedWait float64
	near, jobs                                 int
}

// scoreSlurm goes by each job's last start, as sacct does.
func scoreSlurm(t *testing.T, name string, r *sim.Result, observed []row) (s slurmScore) {
	t.Helper()
	records := map[string]sim.Record{}
	for i := range r.Jobs {
		records[r.Jobs[i].ID] = r.Records[i]
	}
	s.jobs = len(observed)
	for _, o := range observed {
		record := records[o["id"]]
		submit, _ := o.number("submit")
		start, _ := o.number("start")
		end, _ := o.number("end")
		if preemptions, _ := o.number("preemptions"); record.Outcome != sim.Succeeded || float64(record.Preemptions) != preemptions {
			t.Errorf("%s: job %s %s after %d preemptions, recorded %s after %v", name, o["id"], record.Outcome, record.Preemptions, o["outcome"], preemptions)
		}
		s.drain, s.predictedDrain = max(s.drain, end), max(s.predictedDrain, record.End.Seconds())
		s.wait += (start - submit) / float64(s.jobs)
		s.predictedWait += (record.Start.Seconds() - submit) / float64(s.jobs)
		if math.Abs(record.Start.Seconds()-start) <= 5 {
			s.near++
		}
	}
	return s
}

func TestAccuracySlurm(t *testing.T) {
	scenarios, _ := filepath.Glob("testdata/slurm/*/scenario.yaml")
	if len(scenarios) < 16 {
		t.Fatalf("found %d recordings, want 16", len(scenarios))
	}
	table := newMarkdownTable(t, "Slurm, from each recording's slurm.conf and jobs",
		"recording", "recorded drain (s)", "predicted", "error", "recorded mean wait (s)", "predicted", "starts within 5 s")
	for _, file := range scenarios {
		dir := filepath.Dir(file)
		name := filepath.Base(dir)
		s := scoreSlurm(t, name, predict(t, "", file).First, readRows(t, filepath.Join(dir, "observed.csv")))
		drainError := percentOff(s.predictedDrain, s.drain)
		// One second's difference can reorder a random mix, so only its totals are held to account.
		if strings.HasPrefix(name, "mix") {
			if math.Abs(drainError) > 5 || math.Abs(percentOff(s.predictedWait, s.wait)) > 15 {
				t.Errorf("%s: drain or mean wait is off: %+v", name, s)
			}
		} else if math.Abs(drainError) > 3 || float64(s.near) < 0.8*float64(s.jobs) {
			t.Errorf("%s: drain or starts are off: %+v", name, s)
		}
		table.add("%s | %.0f | %.0f | %+.1f%% | %.1f | %.1f | %d of %d", name, s.drain, s.predictedDrain, drainError, s.wait, s.predictedWait, s.near, s.jobs)
	}
}

func TestAccuracyReferenceSimulations(t *testing.T) {
	const traces = "../../../shared/traces/"
	if _, err := os.Stat(traces); err != nil {
		t.Skip("the public traces are not beside the checkout")
	}
	table := newMarkdownTable(t, "Public traces, against other simulators", "trace", "settings", "reference mean wait (s)", "ours", "error")
	for _, c := range []struct {
		file, set string
		wait      float64
	}{
		{"swf/KTH-SP2.swf", "workload.map.gpu=requested, gpus=100, scheduler.backfill=easy", 6835},
		{"swf/KTH-SP2.swf", "workload.map.gpu=requested, gpus=100, scheduler.backfill=none", 353776},
		{"philly/philly.csv", "gpus=768", 1341.86},
	} {
		wait := predict(t, c.set, traces+c.file).Summary.Wait.Mean
		if math.Abs(percentOff(wait, c.wait)) > 1 {
			t.Errorf("%s with %s: mean wait %.2f s, reference %.2f s", c.file, c.set, wait, c.wait)
		}
		table.add("%s | %s | %v | %.2f | %+.2f%%", filepath.Base(c.file), c.set, c.wait, wait, percentOff(wait, c.wait))
	}
}
