package examples_test

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

// variantSummaries runs an example as it is, under the name "", and with each variant.
func variantSummaries(t *testing.T, example string) map[string]*metrics.Summary {
	t.Helper()
	in, err := scenario.Read("example:" + example)
	if err != nil {
		t.Fatal(err)
	}
	baseline, err := in.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	summaries := map[string]*metrics.Summary{}
	for _, v := range slices.Concat([]scenario.Variant{{}}, baseline.Variants) {
		s, err := in.Resolve(v.Set...)
		if err != nil {
			t.Fatal(err)
		}
		outcome, err := run.Scenario(s, run.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if warnings := slices.Concat(s.Warnings, outcome.Warnings); len(warnings) > 0 {
			t.Errorf("variant %q warns: %q", v.Name, warnings)
		}
		summaries[v.Name] = outcome.Summary
	}
	return summaries
}

func findingText(s *metrics.Summary, kind string) string {
	for _, f := range s.Findings {
		if f.Kind == kind {
			return f.Message
		}
	}
	return ""
}

func TestAutoscaledRunnersNameThreeCausesOfOneAlert(t *testing.T) {
	summaries := variantSummaries(t, "autoscaled-runners")
	for variant, cause := range map[string]string{"": "maximum", "cautious-scaler": "threshold", "cloud-shortage": "cloud"} {
		s := summaries[variant]
		if s.Wait.Max != 62*60 || s.PeakQueue != 29 {
			t.Errorf("%q: the longest wait is %v s with %v queued, want 62 minutes and 29", variant, s.Wait.Max, s.PeakQueue)
		}
		if share := s.WaitByCause[cause] / (29 * s.Wait.Mean); share < 0.5 || !regexp.MustCompile(`because of [^(]*`+cause).MatchString(findingText(s, "starved")) {
			t.Errorf("%q: %s has %.2f of the wait, and the findings are %v", variant, cause, share, s.Findings)
		}
	}
}

func TestModelStarvesJobs(t *testing.T) {
	const minute = 60
	summaries := variantSummaries(t, "model-starves-jobs")
	type figures = map[string]float64
	cases := map[string]struct {
		// wait is the longest, and with the services' figures is right to within slack.
		wait, slack, preemptions float64
		finding                  string
		services                 map[string]figures
	}{
		"":                  {wait: 30*minute + 3.5, slack: 3.5, finding: "starved", services: map[string]figures{"model-7b": {"evictions": 0}}},
		"reaper":            {wait: 60 * minute, slack: 5, finding: "starved", services: map[string]figures{"model-7b": {"up_s": 20 + 60*minute + 4}}},
		"steady-traffic":    {wait: 7 * 24 * 60 * minute, slack: 30, finding: "unbounded", services: map[string]figures{"model-7b": {"cold_starts": 1}}},
		"training-priority": {wait: 4, slack: 0.5, services: map[string]figures{"model-7b": {"evictions": 1}}},
		"gpu-window":        {wait: 5*minute + 4 - 27, slack: 2, services: map[string]figures{"model-7b": {"up_s": 5*minute + 4, "cold_starts": 1, "delayed_requests": 2}}},
		"two-models": {wait: 60 * minute, slack: 10, finding: "starved", services: map[string]figures{
			"model-7b": {"cold_starts": 2, "max_delay_s": 36*minute + 20}, "model-12b": {"cold_starts": 1, "max_delay_s": 56 * minute}}},
		"wake-waits":  {wait: 0, slack: 0.5, services: map[string]figures{"model-7b": {"up_s": 0, "max_delay_s": 27 + 4*minute}}},
		"wake-evicts": {wait: 60*minute + 25, slack: 2, preemptions: 2, finding: "starved", services: map[string]figures{"model-7b": {"max_delay_s": 4 + 20}}},
	}
	for variant, s := range summaries {
		c, known := cases[variant]
		if !known || math.Abs(s.Wait.Max-c.wait) > c.slack || s.Preemptions != c.preemptions || s.Jobs.Failed > 0 {
			t.Errorf("%q: the longest wait is %v s, with %v evictions and jobs %+v", variant, s.Wait.Max, s.Preemptions, s.Jobs)
		}
		if drains := s.Drain != nil; drains != (c.finding != "unbounded") || drains && findingText(s, "unbounded") != "" {
			t.Errorf("%q: it stopped as %s, with the findings %v", variant, s.Stop, s.Findings)
		}
		text := findingText(s, c.finding)
		namesBlocker := strings.Contains(text, "model-7b") && strings.Contains(text, "404 MiB")
		if c.finding == "" && len(s.Findings) > 0 || c.finding != "" && !namesBlocker {
			t.Errorf("%q: the findings are %v", variant, s.Findings)
		}
		for name, want := range c.services {
			for key, value := range want {
				got := s.Models["services"][name][key]
				if got != value && (!strings.HasSuffix(key, "_s") || math.Abs(got-value) > c.slack) {
					t.Errorf("%q: %s of %s is %v, want %v", variant, key, name, got, value)
				}
			}
		}
	}
}
