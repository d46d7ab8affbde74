package batch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A spec is a job in minutes and whole units. Pods is 1 when left out.
type spec struct {
	at, run, limit   float64
	gpu, cpu, memory float64
	pods             int
	gpuType          string
	priority         int32
	owner            sim.Owner
}

var backfills = namesOf(backfill.Rules)

func minutes(m float64) sim.Time { return units.Minute.Scale(m) }

func (s spec) podSet() sim.PodSet {
	set := sim.PodSet{Pods: max(1, s.pods), GPUType: s.gpuType}
	for _, r := range []sim.Request{{Resource: units.CPU, Amount: int64(s.cpu * 1000)}, {Resource: units.GPU, Amount: int64(s.gpu * 1000)}, {Resource: units.Memory, Amount: amountOfMemory(s.memory)}} {
		if r.Amount > 0 {
			set.Requests = append(set.Requests, r)
		}
	}
	return set
}

func amountOfMemory(bytes float64) int64 {
	amount, _ := units.Quantity(bytes).Amount(units.Memory) // far below the limit
	return amount
}

func jobsOf(specs ...spec) []sim.Job {
	var jobs []sim.Job
	shapes, owners := map[spec]*sim.Shape{}, map[sim.Owner]*sim.Owner{}
	for i, s := range specs {
		like := spec{gpu: s.gpu, cpu: s.cpu, memory: s.memory, pods: s.pods, gpuType: s.gpuType}
		if shapes[like] == nil {
			shapes[like] = &sim.Shape{PodSet: s.podSet()}
		}
		if owners[s.owner] == nil {
			owners[s.owner] = &s.owner
		}
		jobs = append(jobs, sim.Job{
			ID: fmt.Sprint(i), Submit: minutes(s.at), Duration: minutes(s.run), Limit: minutes(s.limit),
			Priority: s.priority, Shape: shapes[like], Owner: owners[s.owner],
		})
	}
	return jobs
}

func pool(name string, count int, gpus units.Quantity) nodes.Config {
	return nodes.Config{Name: name, Count: &count, Resources: map[string]units.Quantity{units.GPU: gpus}}
}

func onNodes(c Config, pools ...nodes.Config) Setup {
	return Setup{Configs: []*Config{&c}, Cluster: nodes.Setup{States: []nodes.State{{Pools: pools}}}}
}

func onGPUs(c Config, gpus int) Setup {
	return Setup{Configs: []*Config{&c}, Cluster: nodes.Setup{States: []nodes.State{{GPUs: gpus}}}}
}

func gpuLimit(gpus units.Quantity) *Limit {
	return &Limit{Resources: map[string]units.Quantity{units.GPU: gpus}}
}

func mustRun(t testing.TB, cfg sim.Config) *sim.Result {
	t.Helper()
	r, err := sim.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// configOf runs one gate, which moves to its next state at each of the given minutes.
func configOf(setup Setup, jobs []sim.Job, updates ...float64) sim.Config {
	g := New(setup)
	cfg := sim.Config{Jobs: jobs, Gates: []sim.Gate{g}}
	for _, at := range updates {
		cfg.Changes = append(cfg.Changes, sim.Change{At: minutes(at), Apply: g.Update})
	}
	return cfg
}

func simulate(t testing.TB, setup Setup, specs ...spec) *sim.Result {
	t.Helper()
	return mustRun(t, configOf(setup, jobsOf(specs...)))
}

// never is the start of a job that has none.
const never = -1

func startsOf(r *sim.Result) (starts []float64) {
	for _, record := range r.Records {
		if starts = append(starts, record.Start.Seconds()/60); record.Start == units.Never {
			starts[len(starts)-1] = never
		}
	}
	return starts
}

func wantStarts(t *testing.T, r *sim.Result, want ...float64) {
	t.Helper()
	if got := startsOf(r); !slices.Equal(got, want) {
		t.Errorf("starts in minutes: got %v, want %v", got, want)
	}
}

func wantWaits(t *testing.T, r *sim.Result, job int, want string) {
	t.Helper()
	got := ""
	for _, share := range r.Waits(job) {
		got += fmt.Sprintf("%s %v ", share.Cause, share.Time.Seconds()/60)
	}
	if got != want+" " {
		t.Errorf("job %d waited for %q, want %q", job, got, want)
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomSpecs returns an overload of whole-GPU jobs, with many events at one instant.
func randomSpecs(r *rand.Rand, count int) (specs []spec) {
	at := 0.0
	for range count {
		at += float64(r.IntN(4))
		run := float64(1 + r.IntN(30))
		specs = append(specs, spec{
			at: at, run: run, limit: run * pick(r, 1.0, 1, 2, 5), gpu: pick(r, 1.0, 1, 2, 3, 4), pods: pick(r, 1, 1, 1, 2, 3),
			priority: int32(r.IntN(3)),
			owner:    sim.Owner{Queue: pick(r, "a", "b"), Account: pick(r, "x", "y", "z"), User: pick(r, "u", "v"), QOS: pick(r, "low", "high")},
		})
	}
	return specs
}
