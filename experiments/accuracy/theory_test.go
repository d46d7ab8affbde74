package accuracy

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
)

// erlangCWait is the mean wait of an M/M/c queue.
func erlangCWait(servers int, gap, duration float64) float64 {
	load, blocked := duration/gap, 1.0
	for k := 1; k <= servers; k++ {
		blocked = load * blocked / (float64(k) + load*blocked)
	}
	waits := blocked / (1 - load/float64(servers)*(1-blocked))
	return waits * duration / (float64(servers) - load)
}

// A poissonClass is jobs of one priority on a single server.
type poissonClass struct{ gap, mean, sd float64 }

// cobhamWait is the mean wait of the k-th highest class, with no preemption. With
// one class it is the formula of Pollaczek and Khinchine.
func cobhamWait(k int, classes ...poissonClass) float64 {
	var residual, above float64
	for i, c := range classes {
		if residual += (c.mean*c.mean + c.sd*c.sd) / c.gap / 2; i < k {
			above += c.mean / c.gap
		}
	}
	return residual / (1 - above) / (1 - above - classes[k].mean/classes[k].gap)
}

func TestAccuracyQueueingTheory(t *testing.T) {
	table := newMarkdownTable(t, "Generated arrivals against queueing theory, mean wait", "queue", "formula (s)", "simulated, with its 95% interval", "error")
	const priorities = `gpus: 1, workload: {generate: {
		high: {every: exp(200s), duration: exp(40s), priority: 2, queue: high},
		middle: {every: exp(200s), duration: 50s, priority: 1, queue: middle},
		low: {every: exp(400s), duration: exp(100s), queue: low}}}`
	classes := []poissonClass{{200, 40, 40}, {200, 50, 0}, {400, 100, 100}}
	summaries := map[string]*metrics.Summary{}
	single := func(duration string) string {
		return `gpus: 1, workload: {generate: {a: {every: exp(100s), duration: "` + duration + `"}}}`
	}
	for _, c := range []struct {
		name, scenario, queue string
		wait                  float64
	}{
		{"Erlang C: M/M/1 at 70%", single("exp(70s)"), "default", erlangCWait(1, 100, 70)},
		{"Erlang C: M/M/8 at 80%", "gpus: 8, workload: {generate: {a: {every: exp(50s), duration: exp(320s)}}}", "default", erlangCWait(8, 50, 320)},
		{"Pollaczek-Khinchine: M/D/1", single("70s"), "default", cobhamWait(0, poissonClass{100, 70, 0})},
		{"Pollaczek-Khinchine: uniform", single("uniform(0s, 140s)"), "default", cobhamWait(0, poissonClass{100, 70, 140 / math.Sqrt(12)})},
		{"Pollaczek-Khinchine: lognormal", single("lognormal(mean=50s, sd=75s)"), "default", cobhamWait(0, poissonClass{100, 50, 75})},
		{"Cobham: high", priorities, "high", cobhamWait(0, classes...)},
		{"Cobham: middle", priorities, "middle", cobhamWait(1, classes...)},
		{"Cobham: low", priorities, "low", cobhamWait(2, classes...)},
	} {
		file := filepath.Join(t.TempDir(), "queue.yaml")
		if err := os.WriteFile(file, []byte("{seed: 1, replications: 40, until: 15d, warmup: 12h, starvation: {after: 1y}, "+c.scenario+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
		if summaries[c.scenario] == nil {
			summaries[c.scenario] = predict(t, "", file).Summary
		}
		summary := summaries[c.scenario]
		wait := summary.ByQueue[c.queue].Wait.Mean
		low, high, _ := summary.Interval("by_queue", c.queue, "wait_s", "mean")
		// Half as wide again as the 95% interval is over 99%, and it must be narrow to mean anything.
		half := (high - low) / 2
		if math.Abs(wait-c.wait) > 1.5*half || half > 0.04*c.wait {
			t.Errorf("%s: the mean wait is %.2f ± %.2f s, and should be %.2f s", c.name, wait, half, c.wait)
		}
		table.add("%s | %.2f | %.2f ± %.2f | %+.1f%%", c.name, c.wait, wait, half, percentOff(wait, c.wait))
	}
}
