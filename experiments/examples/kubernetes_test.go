package examples_test

import (
	"strings"
	"testing"
)

func TestRacksCostWaitingAndPackingBuysItBack(t *testing.T) {
	summaries := variantSummaries(t, "racks")
	wait := func(variant string) float64 { return summaries[variant].ByQueue["training"].Wait.Mean }
	if wait("prefer-rack") > wait("")/2 || wait("packed") > wait("")/3 {
		t.Errorf("training waits %v s, %v s if it prefers a rack, and %v s if small jobs are packed", wait(""), wait("prefer-rack"), wait("packed"))
	}
	if text := findingText(summaries[""], "topology"); !strings.Contains(text, "GPUs are free, but no rack has") {
		t.Errorf("the finding is %q", text)
	}
	if met := summaries["prefer-rack"].Models["quota"]["kueue"]["preferred_met"]; met < 0.5 || met >= 1 {
		t.Errorf("%v of the jobs that preferred a rack got one", met)
	}
}

func TestThreeSchedulersEachWaitForTheirOwnReasons(t *testing.T) {
	summaries := variantSummaries(t, "three-schedulers")
	for variant, want := range map[string]struct {
		cause  string
		evicts bool
	}{"": {"quota", true}, "slurm": {"order", false}, "volcano": {"dispatch", true}} {
		s := summaries[variant]
		if s.Drain == nil || s.Jobs.Total != summaries[""].Jobs.Total || s.WaitByCause[want.cause] == 0 || (s.Preemptions > 0) != want.evicts || (s.APIWrites != nil) != (variant == "") {
			t.Errorf("%q: jobs %+v, %v evictions, waits %v", variant, s.Jobs, s.Preemptions, s.WaitByCause)
		}
	}
}
