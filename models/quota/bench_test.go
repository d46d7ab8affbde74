package quota_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const benchQueues = 30

// benchJobs offers the given load to 510 GPUs.
func benchJobs(n int, load float64) []sim.Job {
	random := rand.New(rand.NewPCG(1, 2))
	var shapes []*sim.Shape
	for gpus, twentieths := range []int{1: 10, 2: 4, 4: 3, 8: 2, 16: 1} {
		shape := gpuShape(gpus)
		for range twentieths {
			shapes = append(shapes, shape)
		}
	}
	owners := make([]sim.Owner, benchQueues)
	for i := range owners {
		owners[i].Queue = fmt.Sprint("q", i)
	}
	const meanGPUs, median, sigma = 3.1, 600, 1.5
	gap, now := meanGPUs*median*math.Exp(sigma*sigma/2)/(load*510), 0.0
	jobs := make([]sim.Job, n)
	for i := range jobs {
		now += gap * random.ExpFloat64()
		jobs[i] = sim.Job{
			Submit: units.FromSeconds(now), Duration: units.FromSeconds(median * math.Exp(sigma*random.NormFloat64())),
			Priority: random.Int32N(3), Shape: shapes[random.IntN(len(shapes))], Owner: &owners[random.IntN(benchQueues)],
		}
	}
	return jobs
}

func gpuShape(gpus int) *sim.Shape {
	return &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: int64(gpus) * units.OneGPU}}}}
}

func BenchmarkCohorts(b *testing.B) {
	for _, c := range []struct {
		strategy, policy, within string
		jobs                     int
		load                     float64
	}{
		{"best-effort", "classic", "lower-priority", 200_000, 0.9},
		{"best-effort", "classic", "lower-priority", 30_000, 2},
		{"best-effort", "fair-sharing", "never", 30_000, 0.9},
		{"strict", "classic", "lower-priority", 100_000, 0.9},
	} {
		b.Run(fmt.Sprintf("%s/%s/jobs=%d/load=%v", c.strategy, c.policy, c.jobs, c.load), func(b *testing.B) {
			cfg := &quota.Config{}
			for i := range benchQueues {
				q := quota.Queue{Name: fmt.Sprint("q", i), Cohort: fmt.Sprint("c", i%3), Strategy: c.strategy}
				q.Preemption.Within, q.Preemption.Reclaim = c.within, "any"
				q.Nominal.Flavors = []quota.FlavorAmounts{
					{Name: "a100", Resources: map[string]units.Quantity{units.GPU: 9}},
					{Name: "h100", Resources: map[string]units.Quantity{units.GPU: 8}},
				}
				cfg.Queues = append(cfg.Queues, q)
			}
			jobs, preemption := benchJobs(c.jobs, c.load), &preempt.Config{Policy: c.policy, Checkpoint: 10 * units.Minute}
			b.ReportAllocs()
			for b.Loop() {
				r, err := sim.Run(sim.Config{Jobs: jobs, Gates: []sim.Gate{quota.New(cfg, preemption)}, Preemption: preemption.Cost()})
				if err != nil || r.Stop != sim.StopDrained {
					b.Fatal(err, r.Stop)
				}
				b.ReportMetric(r.Figures[3].Value/float64(c.jobs), "attempts/job")
				b.ReportMetric(float64(len(r.Evictions))/float64(c.jobs), "evictions/job")
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.jobs), "ns/job")
		})
	}
}
