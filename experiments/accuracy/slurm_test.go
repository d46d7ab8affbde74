package accuracy

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A slurmScore sets one run against its recording.
type slurmScore struct {
	drain, wait, predictedDrain, predictedWait float64
	near, jobs                                 int
}

// scoreSlurm goes by each job's last start, as sacct does. A job that never started must not.
func scoreSlurm(t *testing.T, name string, r *sim.Result, observed []row) (s slurmScore) {
	t.Helper()
	records := map[string]sim.Record{}
	for i := range r.Jobs {
		records[r.Jobs[i].ID] = r.Records[i]
	}
	preempted := map[string]float64{}
	for _, e := range r.Evictions {
		if e.By >= 0 { // and not by a node's failure
			preempted[r.Jobs[e.Job].ID]++
		}
	}
	observed = slices.DeleteFunc(observed, func(o row) bool {
		if start := records[o["id"]].Start; o["start"] == "" && start != units.Never {
			t.Errorf("%s: job %s started at %s, recorded %s", name, o["id"], start, o["outcome"])
		}
		return o["start"] == ""
	})
	s.jobs = len(observed)
	for _, o := range observed {
		record := records[o["id"]]
		submit, _ := o.number("submit")
		start, _ := o.number("start")
		end, _ := o.number("end")
		preemptions, _ := o.number("preemptions")
		if succeeded := record.Outcome == sim.Succeeded; !record.Outcome.Ended() || succeeded != (o["outcome"] == "completed") || preempted[o["id"]] != preemptions {
			t.Errorf("%s: job %s %s after %v preemptions, recorded %s after %v", name, o["id"], record.Outcome, preempted[o["id"]], o["outcome"], preemptions)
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

// slurmBounds are in per cent. One second's difference can reorder a random mix, so only its totals are held to account.
type slurmBounds struct{ drain, near, mixDrain, mixWait float64 }

func (b slurmBounds) hold(name string, s slurmScore) bool {
	drain := math.Abs(percentOff(s.predictedDrain, s.drain))
	if strings.HasPrefix(name, "mix") {
		return drain <= b.mixDrain && math.Abs(percentOff(s.predictedWait, s.wait)) <= b.mixWait
	}
	return drain <= b.drain && 100*float64(s.near) >= b.near*float64(s.jobs)
}

func TestAccuracySlurm(t *testing.T) {
	checkSlurm(t, "slurm", 16, "Slurm, from each recording's slurm.conf and jobs", slurmBounds{drain: 3, near: 80, mixDrain: 5, mixWait: 15})
}

func TestAccuracySlurmSite(t *testing.T) {
	checkSlurm(t, "slurm-site", 23, "Slurm with a site's features", slurmBounds{drain: 3, near: 85, mixDrain: 6, mixWait: 20})
}

// checkSlurm sets one prediction against both recordings of a scenario that has a repeat. One must hold.
func checkSlurm(t *testing.T, folder string, count int, title string, bounds slurmBounds) {
	t.Helper()
	scenarios, _ := filepath.Glob(filepath.Join("testdata", folder, "*", "scenario.yaml"))
	if len(scenarios) < count {
		t.Fatalf("found %d recordings, want %d", len(scenarios), count)
	}
	table := newMarkdownTable(t, title, "recording", "recorded drain (s)", "predicted", "error", "recorded mean wait (s)", "predicted", "starts within 5 s")
	for _, file := range scenarios {
		dir, result, held := filepath.Dir(file), predict(t, "", file).First, false
		repeats, _ := filepath.Glob(filepath.Join(dir, "repeat"))
		for i, recording := range append([]string{dir}, repeats...) {
			name := filepath.Base(dir) + strings.Repeat(", again", i)
			s := scoreSlurm(t, name, result, readRows(t, filepath.Join(recording, "observed.csv")))
			held = held || bounds.hold(name, s)
			table.add("%s | %.0f | %.0f | %+.1f%% | %.1f | %.1f | %d of %d",
				name, s.drain, s.predictedDrain, percentOff(s.predictedDrain, s.drain), s.wait, s.predictedWait, s.near, s.jobs)
		}
		if !held {
			t.Errorf("%s is outside %+v; run with -v for its figures", dir, bounds)
		}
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
