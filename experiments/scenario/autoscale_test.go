package scenario_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
)

// runScaled runs a scenario's text under settings, and returns it as it is saved.
func runScaled(t *testing.T, text, set string) (r *sim.Result, saved string, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	in, err := scenario.Read(path)
	if err != nil {
		return nil, "", err
	}
	var settings []scenario.Setting
	if set != "" {
		if settings, err = scenario.ParseSettings(set); err != nil {
			t.Fatal(err)
		}
	}
	s, err := in.Resolve(settings...)
	if err != nil {
		return nil, "", err
	}
	yaml, err := s.YAML()
	if err != nil {
		t.Fatal(err)
	}
	r, err = s.Run(0)
	return r, string(yaml), err
}

// A timeline gives the ends of a scenario's jobs, or words from its error or warning.
type timeline struct{ set, ends, fault string }

func checkTimelines(t *testing.T, text string, cases map[string]timeline) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r, saved, err := runScaled(t, text, c.set)
			if err != nil {
				if c.ends != "" || !strings.Contains(err.Error(), c.fault) {
					t.Fatalf("got the error %q, want %q", err, c.fault)
				}
				return
			}
			var ends []string
			for _, record := range r.Records {
				ends = append(ends, record.End.String())
			}
			if got := strings.Join(ends, " "); got != c.ends {
				t.Errorf("the jobs end at %s, want %s", got, c.ends)
			}
			if warned := strings.Join(r.Warnings, "\n"); !strings.Contains(warned, c.fault) || c.fault == "" && warned != "" {
				t.Errorf("got the warnings %q, want %q", warned, c.fault)
			}
			if again, _, err := runScaled(t, saved, ""); err != nil || !slices.Equal(r.Records, again.Records) {
				t.Errorf("the saved scenario gives another result, or the error %v:\n%s", err, saved)
			}
		})
	}
}

const scaledPool = `
workload: {generate: {a: {count: 3, duration: 30m}}}
nodes:
  c:
    gpu: 1
    autoscale: {boot: 10m, max: 1}
`

func TestAutoscaleSettings(t *testing.T) {
	const key = "nodes.c.autoscale"
	event := func(name, at, set string) string { return "events." + name + "={at: " + at + ", set: {" + set + "}}" }
	checkTimelines(t, scaledPool, map[string]timeline{
		"without a preset everything is off": {ends: "40m 1h10m 1h40m"},
		"a preset fills in the rest":         {set: key + ".preset=arc", ends: "40m 1h20m 2h"},
		"a key overrides its preset":         {set: key + "={preset: arc, ephemeral: false, max: none, patience: never}", ends: "40m 40m 40m"},
		"count is the size at the start":     {set: "nodes.c.count=1", ends: "30m 1h 1h30m"},
		"cloud may be one number":            {set: key + "={max: none, cloud: 2}", ends: "40m 40m 1h10m"},
		"sources add up": {
			set: key + "={max: none, sources: {x: {cloud: 1}, y: {cloud: {0s: 0, 5m: 1}}}}", ends: "40m 45m 1h10m"},
		"an event raises the maximum": {set: event("e", "15m", key+".max: 3"), ends: "40m 55m 55m"},
		"a lower maximum drains machines": {
			set: "workload.generate.a.count=4, " + key + ".max=2, " + event("e", "15m", key+".max: 1"), ends: "40m 40m 1h10m 1h40m"},
		"a stretch slows running jobs too": {
			set: event("slow", "20m", key+".stretch: 2") + ", " + event("over", "70m", key+".stretch: 1"), ends: "1h 1h35m 2h5m"},
		"set-up is slow for a period": {
			set: event("slow", "20m", key+".setup: 15m") + ", " + event("over", "1h", key+".setup: 0s"), ends: "40m 1h25m 1h55m"},

		"an unused key is named":          {set: key + ".sweep=1m", ends: "40m 1h10m 1h40m", fault: "sweep: no effect with the level trigger"},
		"a preset needs a boot time":      {set: key + "={preset: arc, boot: null}", ends: "30m 1h 1h30m", fault: "boot is not set"},
		"min above max":                   {set: key + ".min=2", fault: "autoscale.min: 2 is more than max"},
		"a silent source with no timeout": {set: key + ".silent=true", fault: "boot_timeout"},
		"cloud beside sources":            {set: key + "={cloud: 1, sources: {x: {}}}", fault: "inside each source"},
		"a backoff that would spin":       {set: key + ".backoff=1ms", fault: "at least 1s"},
		"a limit that is no number":       {set: key + ".max=-1", fault: "or none"},
		"an event removes the autoscaler": {set: event("e", "1m", key+": null"), fault: "cannot be added or removed"},
		"an event counts machines":        {set: event("e", "1m", "nodes.c.count: 5"), fault: "change autoscale.min"},
	})
}

func TestSavedScenarioFollowsAnotherPreset(t *testing.T) {
	_, saved, err := runScaled(t, scaledPool, "nodes.c.autoscale.preset=cluster-autoscaler")
	if err != nil {
		t.Fatal(err)
	}
	checkTimelines(t, saved, map[string]timeline{
		"as saved": {ends: "40m30s 1h10m30s 1h40m30s"},
		"changed":  {set: "nodes.c.autoscale.preset=arc", ends: "40m 1h20m 2h"},
	})
}
