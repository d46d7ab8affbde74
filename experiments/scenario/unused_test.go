package scenario_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/examples"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

const threeJobs = "workload: {generate: {j: {count: 3, duration: 1m}}}\n"

// warningsOf runs a scenario's text, and returns all its warnings and its saved form.
func warningsOf(t *testing.T, text string) (warnings []string, saved string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := scenario.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := s.Run(0)
	if err != nil {
		t.Fatal(err)
	}
	yaml, err := s.YAML()
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(s.Warnings, r.Warnings), string(yaml)
}

func TestSettingsWithNoEffectAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"lock: {}\npreemption: {policy: priority}":                            "preemption.policy",
		"gpus: 1\npreemption: {policy: classic}":                              "preemption.policy",
		"gpus: 1\npreemption: {policy: tier}":                                 "preemption.policy",
		"gpus: 1\npreemption: {policy: qos}":                                  "preemption.policy",
		"gpus: 1\npreemption: {grace: 4s, then: fail}":                        "preemption.grace preemption.then",
		"retry: {backoff: 5s}":                                                "retry.backoff",
		"gpus: 1\nnodes: {a: {gpu: 8}}":                                       "nodes",
		"scheduler: {order: fifo}":                                            "scheduler",
		"gpus: 1\nscheduler: {order: fifo, ageing: 1m, depth: 5}":             "scheduler.ageing scheduler.depth",
		"gpus: 1\nscheduler: {multifactor: {age: 1}, uptime: 1m}":             "scheduler.multifactor scheduler.uptime",
		"gpus: 1\nscheduler: {fair_share: {half_life: 1h}}":                   "scheduler.fair_share",
		"lock: {handoff: 0s, requeue: 2s}":                                    "lock.requeue",
		"lock: {named: {db: 1}}":                                              "lock.named",
		"windows: {w: {at: 0s, duration: 1m}}":                                "windows",
		"until: 1h\nwindows: {w: {at: 2h, duration: 1m, queue: q}}":           "windows.w",
		"gpus: 1\nevents: {late: {at: 1h, set: {gpus: 2}}}":                   "events.late",
		"gpus: 1\nevents: {e: {at: 1m, set: {gpus: 2}}}":                      "",
		"gpus: 1\npreemption: {policy: priority, grace: 4s}":                  "",
		"lock: {handoff: 0s, limit: none, named: {db: 1}}":                    "",
		"lock: {named: {db: 1}}\nevents: {e: {at: 1s, set: {lock.limit: 2}}}": "",
		"nodes: {a: {count: 2, gpu: 1}}\npreemption: {checkpoint: 1m}\nevents: {e: {at: 1s, set: {nodes.a.failed: 1}}}": "",
	} {
		warnings, saved := warningsOf(t, threeJobs+text)
		var named []string
		for _, w := range warnings {
			key, _, _ := strings.Cut(w, " has no effect: ")
			named = append(named, key)
		}
		if got := strings.Join(named, " "); got != want {
			t.Errorf("%q: warned of %q, want %q", text, got, want)
		}
		if again, _ := warningsOf(t, saved); !slices.Equal(again, warnings) {
			t.Errorf("%q: once saved, it warns of %q", text, again)
		}
	}
}

func TestExamplesHaveNoUnusedSetting(t *testing.T) {
	for _, name := range examples.Names() {
		in, err := scenario.Read("example:" + name)
		if err != nil {
			t.Fatal(err)
		}
		base, err := in.Resolve()
		if err != nil {
			t.Fatal(err)
		}
		for _, variant := range append(base.Variants, scenario.Variant{}) {
			if s, err := in.Resolve(variant.Set...); err != nil || len(s.Warnings) > 0 {
				t.Errorf("%s %s: %v %+v", name, variant.Name, err, s)
			}
		}
	}
}

func TestPoolsHaveALimitTogether(t *testing.T) {
	_, _, err := runScaled(t, threeJobs+"nodes: {a: {count: 600000, gpu: 1}, b: {gpu: 1, autoscale: {min: 600000}}}", "")
	if err == nil || !strings.Contains(err.Error(), "s.yaml:2: nodes.b: the pools come to more than") {
		t.Errorf("got %v", err)
	}
}

func TestAPoolWhoseLaunchesAllTimeOutGivesUp(t *testing.T) {
	warnings, _ := warningsOf(t, threeJobs+"until: 30000d\nnodes: {a: {gpu: 1, autoscale: {boot: 2s, boot_timeout: 1s}}}")
	if !strings.Contains(strings.Join(warnings, "\n"), "nodes.a.autoscale: gave up") {
		t.Errorf("got %q", warnings)
	}
}

func TestZeroSwitchesAnAutoscalersTimersOff(t *testing.T) {
	r, _, err := runScaled(t, threeJobs+"nodes: {a: {gpu: 1, autoscale: {preset: pytorch, boot: 1h, boot_timeout: 0s, sweep: 0s}}}", "")
	if err != nil || r.Records[2].Start.Seconds() != 3600 {
		t.Errorf("got %+v, %v", r, err)
	}
}
