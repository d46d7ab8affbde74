package batch

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A meddler is a gate of a user's own. It delays jobs, evicts them, and starts work of its own.
type meddler struct {
	port   *sim.Port
	r      *rand.Rand
	timers sim.Table[sim.Timer]
}

func (m *meddler) Open(p *sim.Port)          { m.port = p }
func (m *meddler) Leave(t *sim.Task, _ bool) { m.timers.At(t).Stop() }
func (m *meddler) Pass()                     {}

func (m *meddler) Enter(t *sim.Task) {
	timer := m.timers.At(t)
	timer.Fire = func() {
		m.port.Grant(t)
		switch m.r.IntN(10) {
		case 0:
			m.port.Spawn(&sim.Job{ID: "own", Submit: m.port.Now(), Duration: minutes(3), Priority: 1, Shape: t.Shape, Owner: t.Owner})
		case 1:
			timer.Fire = func() { m.port.Evict(t, sim.Eviction{}) }
			m.port.Set(timer, m.port.Now()+minutes(2))
		}
	}
	m.port.Set(timer, m.port.Now()+minutes(pick(m.r, 0.0, 0, 5)))
}

// awkwardJobs have all that a job may have, but for what NewLine looks out for.
func awkwardJobs(r *rand.Rand) []sim.Job {
	jobs := jobsOf(randomSpecs(r, 60)...)
	for i := range jobs {
		j := &jobs[i]
		j.Submit -= j.Submit % minutes(1) // so that many things happen at one instant
		j.Duration -= j.Duration % minutes(1)
		j.Priority, j.Fails, j.Details = pick[int32](r, 0, 0, 1, 2), pick[int32](r, 0, 0, 0, 1), &sim.Details{}
		j.Owner = &sim.Owner{Queue: pick(r, "", "a", "a|b"), Account: pick(r, "", "x"), QOS: pick(r, "", "high")}
		reshape(j, func(s *sim.Shape) {
			s.Requests = []sim.Request{{Resource: units.CPU, Amount: r.Int64N(9000) + 1}, {Resource: units.GPU, Amount: pick[int64](r, 0, 250, 1000, 3000, 9000)}}
			s.GPUType, s.Exclusive, s.Segment = pick(r, "", "h100"), r.IntN(2) == 0, r.IntN(2)
			s.Constraints = pick(r, nil, &sim.Constraints{NodeSelector: map[string]string{"zone": "a"}})
			s.Licenses = pick(r, nil, []sim.Request{{Resource: "solver", Amount: 1}})
			s.Others = pick(r, nil, nil, []sim.PodSet{{Pods: 1, Features: "ib", Requests: []sim.Request{{Resource: units.GPU, Amount: 1000}}}})
		})
		switch r.IntN(8) {
		case 0:
			j.Details.Cancel = sim.At(j.Submit + minutes(pick(r, 0.0, 1, 10)))
		case 1:
			j.Details.Eligible = j.Submit + minutes(4)
		case 2:
			j.Details.Singleton, j.Details.Array = "one", &sim.Array{Name: "array"}
		}
	}
	return jobs
}

func TestTheLineGivesWhatTheGeneralGateDoes(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 0))
		setup := onGPUs(Config{Order: pick(r, "", "fifo", "priority"), Backfill: pick(r, "", "none")}, pick(r, 4, 8, 24))
		cfg := sim.Config{Jobs: awkwardJobs(r), Retry: sim.Retry{Limit: r.IntN(2)}, Until: minutes(pick(r, 0.0, 100)), Log: true}
		cfg.Startup.Process = units.Fixed(minutes(pick(r, 0.0, 1)))
		for i := range cfg.Jobs {
			cfg.Watch = append(cfg.Watch, i)
		}
		run := func(gate sim.Gate) *sim.Result {
			own := &meddler{r: rand.New(rand.NewPCG(seed, 1))}
			cfg.Gates = [][]sim.Gate{{gate}, {own, gate}, {gate, own}}[seed%3]
			return mustRun(t, cfg)
		}
		fast, isLine := NewLine(setup, cfg.Jobs).(*line)
		if !isLine {
			t.Fatalf("seed %d: the line was not chosen", seed)
		}
		if got, want := run(fast), run(New(setup)); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d (-general +line):\n%s", seed, cmp.Diff(want, got, cmp.AllowUnexported(sim.Result{}, sim.Record{})))
		}
	}
}

func TestTheLineIsNotChosenWhereMoreThanOrderCounts(t *testing.T) {
	for name, change := range map[string]func(*Setup, *sim.Job){
		"backfill":    func(s *Setup, _ *sim.Job) { s.Configs[0].Backfill = "easy" },
		"order":       func(s *Setup, _ *sim.Job) { s.Configs[0].Order = "sjf" },
		"ageing":      func(s *Setup, _ *sim.Job) { s.Configs[0].Ageing = units.Hour },
		"preemption":  func(s *Setup, _ *sim.Job) { s.Preemption = "priority" },
		"nodes":       func(s *Setup, _ *sim.Job) { *s = onNodes(Config{}, pool("a", 1, 8)) },
		"throttle":    func(_ *Setup, j *sim.Job) { j.Details = &sim.Details{Array: &sim.Array{Limit: 1}} },
		"constraint":  func(_ *Setup, j *sim.Job) { j.Shape.Features = "ib" },
		"switches":    func(_ *Setup, j *sim.Job) { j.Shape.Switches = 1 },
		"reservation": func(_ *Setup, j *sim.Job) { j.Owner = &sim.Owner{Reservation: "demo"} },
	} {
		setup, jobs := onGPUs(Config{}, 8), jobsOf(spec{run: 10, gpu: 1})
		change(&setup, &jobs[0])
		if _, isGeneral := NewLine(setup, jobs).(*Gate); !isGeneral {
			t.Errorf("the line was chosen despite %s", name)
		}
	}
}
