package run_test

import (
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
)

// BenchmarkFigures measures what is worked out from a run of a million jobs.
func BenchmarkFigures(b *testing.B) {
	o := runText(b, b.TempDir(), `
replications: 1
gpus: 512
workload:
  generate:
    j: {count: 1000000, every: exp(12s), duration: "lognormal(median=10m, p95=2h)", gpu: "choice(1:8, 2:4, 4:3, 8:2)", queue: "choice(a:3, b:2, c:1)"}`,
		run.Options{NoFindings: true, Log: true})
	for name, work := range map[string]func(){
		"summary": func() { metrics.Summarize(o.First, o.Rules()) },
		"series":  func() { metrics.NewSeries(o.First, metrics.EvenEdges(0, o.First.End, 400)) },
		"week":    func() { metrics.NewSeries(o.First, metrics.EvenEdges(o.First.End/2, o.First.End/20*11, 400), "a") },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				work()
			}
		})
	}
}
