package batch

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
)

// traffic returns Poisson arrivals of 1 to 16 GPUs from 50 users, at some load of a cluster.
func traffic(count, gpus int, load float64, users int) []sim.Job {
	return jobsOf(trafficSpecs(count, gpus, load, users)...)
}

func trafficSpecs(count, gpus int, load float64, users int) []spec {
	r := rand.New(rand.NewPCG(1, 1))
	specs, at := make([]spec, count), 0.0
	for i := range specs {
		at += r.ExpFloat64() * 3.1 * 10 * math.Exp(1.125) / (load * float64(gpus))
		run, user := 10*math.Exp(1.5*r.NormFloat64()), r.IntN(users)
		size := pick(r, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 4, 4, 4, 8, 8, 16)
		specs[i] = spec{
			at: at, run: run, limit: math.Ceil(run * (1 + 2*r.Float64())), gpu: float64(min(size, 8)), pods: size / 8,
			owner: sim.Owner{User: fmt.Sprint(user), Account: fmt.Sprint(user % 10)},
		}
	}
	return specs
}

func benchmark(b *testing.B, setup Setup, jobs []sim.Job) {
	for b.Loop() {
		mustRun(b, configOf(setup, jobs))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(jobs)), "ns/job")
}

func BenchmarkFIFO(b *testing.B) { benchmark(b, onGPUs(Config{}, 512), traffic(200_000, 512, 0.9, 1)) }

func BenchmarkEasyFairShare(b *testing.B) {
	benchmark(b, onNodes(Config{Order: "fair-share", Backfill: "easy"}, pool("n", 1000, 8)), traffic(200_000, 8000, 0.9, 50))
}

// BenchmarkOverload runs at twice the load that the cluster can serve.
func BenchmarkOverload(b *testing.B) {
	for _, count := range []int{25_000, 250_000} {
		jobs := traffic(count, 512, 2, 50)
		for _, order := range namesOf(orders) {
			for _, backfill := range backfills {
				b.Run(fmt.Sprintf("%s/%s/%d", order, backfill, count), func(b *testing.B) {
					benchmark(b, onNodes(Config{Order: order, Backfill: backfill}, pool("n", 64, 8)), jobs)
				})
			}
		}
	}
}

// BenchmarkUnlikeJobs is BenchmarkOverload where each job asks for its own amount of CPU and memory.
func BenchmarkUnlikeJobs(b *testing.B) {
	for _, count := range []int{20_000, 200_000} {
		jobs := unlikeJobs(rand.New(rand.NewPCG(1, 2)), trafficSpecs(count, 512, 2, 50))
		for _, order := range []string{"priority", "fair-share", "multifactor"} {
			for _, backfill := range []string{"none", "greedy", "easy", "slurm"} {
				b.Run(fmt.Sprintf("%s/%s/%d", order, backfill, count), func(b *testing.B) {
					benchmark(b, onNodes(Config{Order: order, Backfill: backfill}, fullPool(64, 8)), jobs)
				})
			}
		}
	}
}

func BenchmarkThousandUsers(b *testing.B) {
	jobs := traffic(20_000, 512, 2, 1000)
	for _, c := range []Config{{Order: "fair-share", Backfill: "none"}, {Order: "fair-share", Backfill: "easy"}, {Order: "multifactor", Backfill: "slurm"}} {
		b.Run(c.Order+"/"+c.Backfill, func(b *testing.B) { benchmark(b, onNodes(c, pool("n", 64, 8)), jobs) })
	}
}
