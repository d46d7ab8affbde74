package batch

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/internal/slurm"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A naiveGate schedules one pool of GPUs by the book: each pass sorts the whole
// queue and plans against a list of spans.
type naiveGate struct {
	Config
	gpus    int64
	port    *sim.Port
	waiting []*sim.Task
	running []span
}

type span struct {
	task     *sim.Task
	from, to sim.Time
}

func (n *naiveGate) Open(p *sim.Port) { n.port = p }

func (n *naiveGate) Enter(t *sim.Task) {
	n.waiting = append(n.waiting, t)
	n.port.RequestPass()
}

func (n *naiveGate) Leave(t *sim.Task, _ bool) {
	n.running = slices.DeleteFunc(n.running, func(s span) bool { return s.task == t })
	n.port.RequestPass()
}

func (n *naiveGate) fits(t *sim.Task, from sim.Time, plan []span) bool {
	for _, edge := range append(plan, span{from: from}) {
		used := t.Shape.GPUs()
		for _, s := range plan {
			if s.from <= edge.from && edge.from < s.to {
				used += s.task.Shape.GPUs()
			}
		}
		if from <= edge.from && edge.from < from+t.Limit && used > n.gpus {
			return false
		}
	}
	return true
}

func (n *naiveGate) Pass() {
	slices.SortFunc(n.waiting, func(a, b *sim.Task) int {
		by := map[string]int{"priority": cmp.Compare(b.Priority, a.Priority), "sjf": cmp.Compare(a.Limit, b.Limit)}[n.Order]
		return cmp.Or(by, a.Index()-b.Index())
	})
	now, plan, blocked := n.port.Now(), slices.Clone(n.running), 0
	n.waiting = slices.DeleteFunc(n.waiting, func(t *sim.Task) bool {
		if (blocked == 0 || n.Backfill != "none") && n.fits(t, now, plan) {
			n.running, plan = append(n.running, span{t, now, now + t.Limit}), append(plan, span{t, now, now + t.Limit})
			n.port.Grant(t)
			return true
		}
		if blocked++; n.Backfill == "conservative" || n.Backfill == "easy" && blocked == 1 {
			start := units.Never
			for _, s := range plan {
				if s.to < start && n.fits(t, s.to, plan) {
					start = s.to
				}
			}
			plan = append(plan, span{t, start, start + t.Limit})
		}
		return false
	})
}

func TestAgreesWithANaiveScheduler(t *testing.T) {
	for seed := range uint64(15) {
		specs := randomSpecs(rand.New(rand.NewPCG(seed, 1)), 40)
		jobs := jobsOf(specs...)
		for _, order := range []string{"fifo", "priority", "sjf"} {
			for _, backfill := range []string{"none", "greedy", "easy", "conservative"} {
				config := Config{Order: order, Backfill: backfill}
				want := startsOf(mustRun(t, sim.Config{Jobs: jobs, Gates: []sim.Gate{&naiveGate{Config: config, gpus: 16 * units.OneGPU}}}))
				// One large node is the same thing by another path.
				for _, setup := range []Setup{onGPUs(config, 16), onNodes(config, pool("n", 1, 16))} {
					if got := startsOf(mustRun(t, configOf(setup, jobs))); !slices.Equal(got, want) {
						t.Fatalf("seed %d, %s, %s:\n got %v\nwant %v", seed, order, backfill, got, want)
					}
				}
			}
		}
	}
}

// naiveNodes is conservative backfill of single pods in submit order, with a naiveGate for each node.
type naiveNodes struct {
	naiveGate
	nodes []naiveGate
}

func (n *naiveNodes) Leave(t *sim.Task, _ bool) {
	for i := range n.nodes {
		n.nodes[i].running = slices.DeleteFunc(n.nodes[i].running, func(s span) bool { return s.task == t })
	}
	n.port.RequestPass()
}

func (n *naiveNodes) Pass() {
	now, plans, blocked := n.port.Now(), make([][]span, len(n.nodes)), 0
	for i := range plans {
		plans[i] = slices.Clone(n.nodes[i].running)
	}
	n.waiting = slices.DeleteFunc(n.waiting, func(t *sim.Task) bool {
		if blocked == n.Depth {
			return false
		}
		node, start := 0, units.Never
		for i, plan := range plans {
			for _, s := range append(slices.Clip(plan), span{to: now}) {
				if s.to < start && n.nodes[i].fits(t, s.to, plan) {
					node, start = i, s.to
				}
			}
		}
		booked := span{t, start, start + t.Limit}
		if plans[node] = append(plans[node], booked); start > now {
			blocked++
			return false
		}
		n.nodes[node].running = append(n.nodes[node].running, booked)
		n.port.Grant(t)
		return true
	})
}

func TestConservativeAgreesWithANaiveOneOnNodes(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 6))
		specs := randomSpecs(r, 80)
		for i := range specs {
			// No two limits end together, so the earliest node is never a matter of choice. CPUs only set classes apart.
			specs[i].pods, specs[i].limit, specs[i].cpu = 1, specs[i].limit+r.Float64(), float64(r.IntN(3))
		}
		config, jobs := Config{Order: "fifo", Backfill: "conservative", Depth: pick(r, 3, 10)}, jobsOf(specs...)
		naive := &naiveNodes{naiveGate{Config: config}, slices.Repeat([]naiveGate{{gpus: 4 * units.OneGPU}}, 3)}
		want := startsOf(mustRun(t, sim.Config{Jobs: jobs, Gates: []sim.Gate{naive}}))
		if got := startsOf(mustRun(t, configOf(onNodes(config, fullPool(3, 4)), jobs))); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
	}
}

// A forgetfulGate begins every pass afresh.
type forgetfulGate struct{ *Gate }

func (f forgetfulGate) Pass() {
	f.backlog.Stuck = nil
	f.Gate.Pass()
}

func TestGoingOnFromTheLastPassChangesNothing(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 7))
		specs := randomSpecs(r, 80)
		for i := range specs {
			specs[i].gpu, specs[i].owner.Queue = pick(r, specs[i].gpu, specs[i].gpu, 0.5), pick(r, "a", "b", "b|a")
		}
		setup := onNodes(Config{
			Backfill: pick(r, "conservative", "conservative", "none"), Depth: pick(r, 2, 8), Queues: []Queue{{Name: "a", Tier: r.IntN(2)}, {Name: "b"}},
		}, fullPool(5, 4))
		cfg := configOf(setup, unlikeJobs(r, specs))
		cfg.Startup.Process = units.Fixed(minutes(pick(r, 0.0, 1)))
		got := startsOf(mustRun(t, cfg))
		cfg.Gates = []sim.Gate{forgetfulGate{New(setup)}}
		if want := startsOf(mustRun(t, cfg)); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
	}
}

// A restlessGate runs Slurm's timed passes at every tick.
type restlessGate struct {
	*Gate
	timer sim.Timer
}

func (r *restlessGate) Pass() {
	r.controller.(*slurm.Controller).Wake()
	r.Gate.Pass()
	r.timer.Fire = r.port.RequestPass
	r.port.Set(&r.timer, (r.port.Now()/(30*units.Second)+1)*30*units.Second)
}

func TestRestingSlurmTimersChangeNothing(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 3))
		timers := orDefaults[Slurm](nil)
		timers.Window, timers.Resolution, timers.CredExpire = pick(r, units.Day, units.Hour), pick(r, units.Second, 5*units.Minute), 29*units.Second
		weights := orDefaults[Multifactor](nil)
		weights.MaxAge = units.Hour
		setup := onNodes(Config{
			Backfill: pick(r, "slurm", "slurm", "none"), Placement: "slurm", Order: pick(r, "fifo", "multifactor"), Slurm: timers, Multifactor: weights,
			QOS: []QOS{{Name: "high", Priority: 1, Preempts: []string{"low"}}},
		}, pool("n", 5, 4))
		setup.Preemption = pick(r, "", "qos")
		jobs := jobsOf(randomSpecs(r, 40)...)
		got := startsOf(mustRun(t, configOf(setup, jobs)))
		want := startsOf(mustRun(t, sim.Config{Jobs: jobs, Gates: []sim.Gate{&restlessGate{Gate: New(setup)}}}))
		if !slices.Equal(got, want) {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
	}
}
