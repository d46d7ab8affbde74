package compare

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestEffects(t *testing.T) {
	const eight = "workload: {generate: {j: {count: 8, duration: 10m}}}\n"
	for name, test := range map[string]struct{ scenario, variant, effect, reason string }{
		"jobs start sooner and end later": {eight + "lock: {limit: 1, handoff: 0s}\nsharing: {cards: 1, throughput: {2: 0.8}}",
			"lock.limit=8", Worse, "the mean turnaround rises from 45 min to 100 min, though jobs start sooner"},
		"more GPUs":           {eight + "gpus: 1", "gpus=8", Better, "the mean wait falls from 35 min to 0 s"},
		"GPUs that stay idle": {eight + "gpus: 8", "gpus=16", Same, "the mean wait stays near 0 s"},
		"idle GPUs that cost": {eight + "nodes: {a: {count: 1, gpu: 8, cost: 1}}", "nodes.a.count=2", Worse, "the cost a month rises from 730 to 1,460"},
		"cheaper, but some jobs cannot run": {"workload: {generate: {a: {count: 1, duration: 1h}, b: {count: 2, pods: 2, duration: 1s}}}\nnodes: {a: {count: 2, gpu: 1, cost: 1}}",
			"nodes.a.count=1", Worse, "2 more jobs remain unserved"},
		"faster at equal cost":  {eight + "nodes: {a: {count: 1, gpu: 1, cost: 1}}", "nodes.a.count=2", Better, "the mean wait falls"},
		"faster and dearer":     {eight + "nodes: {a: {count: 4, gpu: 1, cost: 1}}", "nodes.a.count=16", Mixed, ", but the cost a month rises"},
		"jobs that are cut off": {eight + "gpus: 1", "workload.generate.j.limit=1m", Mixed, "but 8 more jobs fail"},
		"a short wait of long jobs": {"gpus: 1\nstartup: {process: 1m}\nworkload: {generate: {j: {count: 1, duration: 1d}}}",
			"startup.process=1s", Better, "the mean wait falls from 60 s to 1 s"},
		"one team pays": {"gpus: 1\nworkload: {generate: {a: {queue: a, count: 2, duration: 1m}, b: {queue: b, count: 2, duration: 1m, priority: 1}}}",
			"workload.generate.a.priority=2", Mixed, "jobs of queue a end 2 min sooner, but jobs of queue b end 2 min later"},
		"large but in the noise": {"gpus: 2\nreplications: 3\nworkload: {generate: {j: {count: 40, every: exp(1m), duration: 'lognormal(median=30s, p95=10m)'}}}",
			"gpus=3", Mixed, "a large but uncertain change"},
	} {
		_, got := against(t, inputsOf(t, test.scenario), test.variant)
		if got.Effect != test.effect || !strings.Contains(got.Reason, test.reason) || got.Uncertain != strings.Contains(test.reason, "uncertain") {
			t.Errorf("%s: got %s (%s), want %s (%s)", name, got.Effect, got.Reason, test.effect, test.reason)
		}
	}
}

func TestAComparisonCanBeCancelled(t *testing.T) {
	inputs := inputsOf(t, markovian)
	c, err := New([]Variant{{Name: "a", Inputs: inputs}, {Name: "b", Inputs: inputs}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.RunContext(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
