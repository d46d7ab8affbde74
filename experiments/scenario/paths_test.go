package scenario

import (
	"slices"
	"strings"
	"testing"
)

func TestAStarStandsForEachEntry(t *testing.T) {
	s := changedBy(t, "nodes={a: {count: 1, gpu: 8}, b: {count: 4, gpu: 1}}, nodes.*.cost=2", "example:lock-baseline")
	if s.Value("nodes.a.cost") != "2" || s.Value("nodes.b.cost") != "2" || len(s.Warnings) > 0 {
		t.Errorf("got %s, with the warnings %q", s.Value("nodes"), s.Warnings)
	}
	if got, _ := s.Paths("nodes.*.speed"); !slices.Equal(got, []string{"nodes.a.speed", "nodes.b.speed"}) {
		t.Errorf("got %q", got)
	}
	if _, err := s.Paths("quota.queues.*.weight"); err == nil || !strings.Contains(err.Error(), "quota.queues, and there is none") {
		t.Errorf("got %v", err)
	}
	if got := s.Sizes(); !slices.Equal(got, []Setting{{Path: "nodes.a.count", Value: "1"}, {Path: "nodes.b.count", Value: "4"}}) {
		t.Errorf("got %v", got)
	}
}

func TestKeysListsWhatIsNotGivenToo(t *testing.T) {
	byPath := map[string]Key{}
	for _, key := range changedBy(t, "", "example:lock-baseline").Keys() {
		byPath[key.Path] = key
	}
	if byPath["lock.limit"].Value != "1" || !slices.Contains(byPath["scheduler.backfill"].Choices, "easy") ||
		!slices.Contains(byPath["preemption.policy"].Choices, "fair-sharing") || byPath["include"].Path != "" {
		t.Errorf("got %v", byPath)
	}
}

func TestLoadAndResampleSayWhatElseTheyChange(t *testing.T) {
	for setting, want := range map[string]string{"load=2": "length and cost change", "load=1": "", "demand=2": "", "resample=2": "breaks up the rushes"} {
		got := strings.Join(changedBy(t, "workload."+setting, recordings+"slurm/fifo/jobs.csv").Warnings, "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q", setting, got)
		}
	}
}

func TestVolcanosQueuesAreSizes(t *testing.T) {
	const dir = recordings + "volcano/hierarchy/"
	var got []string
	for _, size := range changedBy(t, "", dir+"cluster.yaml", dir+"nodes.json", dir+"jobs.csv").Sizes()[1:] {
		got = append(got, size.Path+"="+size.Value)
	}
	want := []string{"volcano.queues.research.capability.gpu=6", "volcano.queues.prod.deserved.gpu=4", "volcano.queues.research.deserved.gpu=4"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
