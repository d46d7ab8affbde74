package accuracy

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
)

const volcanoData = "testdata/volcano"

// volcanoRuns predicts a recording from its manifests, its nodes and its jobs alone.
func volcanoRuns(t *testing.T, folder, set string, seeds int) (results []*sim.Result) {
	t.Helper()
	inputs, settings := readInputs(t, set, folder+"/cluster.yaml", folder+"/nodes.json", folder+"/jobs.csv")
	s, err := inputs.Resolve(settings...)
	if err != nil {
		t.Fatal(err)
	}
	if len(s.Warnings) > 0 {
		t.Errorf("%s: %q", folder, s.Warnings)
	}
	for seed := range seeds {
		jobs, err := s.Jobs(seed)
		if err != nil {
			t.Fatal(err)
		}
		cfg, err := s.Config(jobs, seed)
		if err != nil {
			t.Fatal(err)
		}
		cfg.Log = true
		r, err := sim.Run(cfg)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, r)
	}
	return results
}

// volcanoAgreement counts the jobs with the recorded outcome, and those with the recorded nodes.
func volcanoAgreement(t *testing.T, r *sim.Result, observed string) (outcomes, nodes int) {
	t.Helper()
	for _, row := range readRows(t, observed) {
		i := slices.IndexFunc(r.Jobs, func(j sim.Job) bool { return j.ID == row["id"] })
		var pods []string
		for place := range strings.SplitSeq(r.NodeList(i), "+") {
			name, count, _ := strings.Cut(place, ":")
			n, _ := strconv.Atoi(count)
			pods = append(pods, slices.Repeat([]string{name}, max(1, n))...)
		}
		if slices.Equal(slices.Sorted(slices.Values(pods)), slices.Sorted(strings.SplitSeq(row["nodes"], "+"))) {
			nodes++
		}
		if row["outcome"] == r.Records[i].Outcome.String() {
			outcomes++
		}
	}
	return outcomes, nodes
}

func TestAccuracyVolcano(t *testing.T) {
	folders, _ := filepath.Glob(volcanoData + "/*")
	folders = slices.DeleteFunc(folders, func(folder string) bool { return strings.Contains(folder, "mix-") })
	if len(folders) < 20 {
		t.Fatalf("found only %d recordings", len(folders))
	}
	table := newMarkdownTable(t, "Volcano: recorded / predicted", "Volcano recording", "jobs", "drain (s)", "error", "worst start (s)", "restarts", "same nodes")
	for _, folder := range folders {
		r, name := volcanoRuns(t, folder, "", 1)[0], filepath.Base(folder)
		m := kueueCompare(t, r, folder+"/observed.csv")
		outcomes, nodes := volcanoAgreement(t, r, folder+"/observed.csv")
		table.add("%s | %d | %.1f / %.1f | %+.1f%% | %.2f | %d / %d | %d", name, m.jobs, m.drain[0], m.drain[1], kueueError(m.drain),
			m.worstStart, m.evictions[0], m.evictions[1], nodes)
		// In proportion-weights four jobs end together, and real Volcano's nodes differ from run to run.
		if m.worstStart > 3 || math.Abs(kueueError(m.drain)) > 3 || m.evictedAlike < m.jobs || outcomes < m.jobs || nodes < m.jobs && name != "proportion-weights" {
			t.Errorf("%s: %+v; %d outcomes and %d jobs' nodes agree", name, m, outcomes, nodes)
		}
	}
}

// Real Volcano differs from itself on the mixes, so those are held to totals.
func TestAccuracyVolcanoMixes(t *testing.T) {
	const seeds = 20
	table := newMarkdownTable(t, "Volcano, random mixes: recorded / mean of 20 seeds", "mix", "drain (s)", "error", "mean wait to last start (s)", "error", "restarts")
	for _, name := range []string{"mix-1", "mix-2"} {
		for _, set := range []string{"", "volcano.shuffle=true"} {
			var drain, wait, restarts [2]float64
			for _, r := range volcanoRuns(t, volcanoData+"/"+name, set, seeds) {
				m := kueueCompare(t, r, volcanoData+"/"+name+"/observed.csv")
				for i := range 2 {
					drain[i], wait[i], restarts[i] = drain[i]+m.drain[i]/seeds, wait[i]+m.meanWait[i]/seeds, restarts[i]+float64(m.evictions[i])/seeds
				}
			}
			table.add("%s %s | %.1f / %.1f | %+.1f%% | %.1f / %.1f | %+.1f%% | %.0f / %.1f", name, set, drain[0], drain[1], kueueError(drain),
				wait[0], wait[1], kueueError(wait), restarts[0], restarts[1])
			if math.Abs(kueueError(drain)) > 8 || math.Abs(kueueError(wait)) > 20 || restarts[1] > 2*restarts[0] || restarts[0] > 2*restarts[1] {
				t.Errorf("%s %s: drain %v, mean wait %v, restarts %v", name, set, drain, wait, restarts)
			}
		}
	}
}

func TestVolcanoTrapsAreFound(t *testing.T) {
	want := map[string]string{
		"never-fits": "holds_share", "proportion-deadlock": "gang_deadlock", "preempt-stock": "preemptor_kept_out",
		"reclaim": "preemptor_kept_out", "hierarchy": "preemptor_kept_out",
	}
	folders, _ := filepath.Glob(volcanoData + "/*")
	for _, folder := range folders {
		outcome := predict(t, "", folder+"/cluster.yaml", folder+"/nodes.json", folder+"/jobs.csv")
		var got []string
		for _, f := range outcome.Summary.Findings {
			if f.Kind == "holds_share" || f.Kind == "gang_deadlock" || f.Kind == "preemptor_kept_out" {
				got = append(got, f.Kind)
			}
		}
		if name := filepath.Base(folder); strings.Join(got, " ") != want[name] {
			t.Errorf("%s: found %q, want %q", name, got, want[name])
		}
	}
}
