package batch

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// An auditedGate calls check after each of its passes.
type auditedGate struct {
	*Gate
	check func(*Gate)
}

func (a *auditedGate) Pass() {
	a.Gate.Pass()
	a.check(a.Gate)
}

// overfilled names what the jobs that are really on the nodes have too much of.
func overfilled(g *Gate) string {
	used, cards, counted := map[[2]int]int64{}, map[[2]int]int64{}, map[*limits.Counter]int64{}
	for _, e := range g.placed.All() {
		for _, t := range e.Lane.Charges {
			if counted[t.Counter] += t.Amount; g.phase == 0 && counted[t.Counter] > t.Most {
				return "the limit of " + t.Holder
			}
		}
		if e.State == backlog.Pending || g.cluster.Undivided() {
			continue
		}
		for _, claim := range e.Claims {
			for r, amount := range claim.Need.Amounts {
				at := [2]int{claim.Node.ID, r}
				if used[at] += amount * int64(claim.Pods); used[at] > claim.Node.Pool.Capacity()[r] {
					return "a node"
				}
			}
			at := [2]int{claim.Node.ID, claim.Share}
			if cards[at] += claim.Need.Amounts[0] % units.OneGPU; cards[at] > units.OneGPU && !anyLeaving(g) {
				return "a GPU"
			}
		}
	}
	return ""
}

func anyLeaving(g *Gate) bool {
	return slices.ContainsFunc(g.placed.All(), func(j *backlog.Job) bool { return j.State == backlog.Leaving })
}

func randomConfig(r *rand.Rand) *Config {
	c := &Config{
		Order:     pick(r, namesOf(orders)...),
		Backfill:  pick(r, backfills...),
		Placement: pick(r, "first-fit", "best-fit", "spread", "slurm"),
		QOS:       []QOS{{Name: "high", Priority: 1, Preempts: []string{"low"}}},
	}
	if r.IntN(2) == 0 {
		c.Queues = []Queue{{Name: "a", Tier: 1, Nodes: []string{"big"}}, {Name: "b", Limits: Limits{PerUser: &Limit{Jobs: new(3)}}}}
		c.Accounts = []Account{{Name: "x", Limit: gpuLimit(12)}}
	}
	return c
}

// randomState always holds the largest job.
func randomState(r *rand.Rand, undivided bool) nodes.State {
	if undivided {
		return nodes.State{GPUs: 16 + r.IntN(8)}
	}
	big, small := pool("big", 6+r.IntN(2), 4), pool("small", 2+r.IntN(2), 2)
	big.Resources[units.CPU], big.Failed, big.Drained, small.Failed = 8, r.IntN(2), r.IntN(2), r.IntN(3)
	small.Speed, small.Dispatch = new(0.5), new(units.Fixed(units.Minute))
	return nodes.State{Pools: []nodes.Config{big, small}}
}

func randomRun(seed uint64, check func(*Gate)) sim.Config {
	r := rand.New(rand.NewPCG(seed, 4))
	specs := randomSpecs(r, 60)
	for i := range specs {
		specs[i].gpu, specs[i].cpu = pick(r, specs[i].gpu, specs[i].gpu, 0.3, 0.5, 1.5, 0), pick(r, 0.0, 1, 3)
		specs[i].limit *= float64(r.IntN(2))
	}
	jobs := jobsOf(specs...)
	for i := range jobs {
		switch r.IntN(10) {
		case 0:
			jobs[i].Details = &sim.Details{Cancel: sim.At(jobs[i].Submit + minutes(float64(r.IntN(20))))}
		case 1:
			jobs[i].Shape = &sim.Shape{PodSet: spec{cpu: 2}.podSet(), Others: []sim.PodSet{jobs[i].Shape.PodSet}}
		case 2, 3, 4:
			jobs[i].Fails = 1
		}
	}
	setup, undivided := Setup{Preemption: pick(r, "", "priority", "qos", "tier")}, r.IntN(4) == 0
	config, updates := randomConfig(r), []float64{20, 50, 90}[:r.IntN(4)]
	for range len(updates) + 1 {
		setup.Configs, setup.Cluster.States = append(setup.Configs, config), append(setup.Cluster.States, randomState(r, undivided))
		config = pick(r, config, randomConfig(r))
	}
	cfg := configOf(setup, jobs, updates...)
	cfg.Gates[0] = &auditedGate{cfg.Gates[0].(*Gate), check}
	cfg.Retry.Limit, cfg.Preemption.Grace, cfg.Startup.Process = 1, units.Fixed(minutes(pick(r, 0.0, 2))), units.Fixed(minutes(pick(r, 0.0, 1)))
	return cfg
}

func TestRandomClustersAreNeverOverfilledAndDrain(t *testing.T) {
	for seed := range uint64(600) {
		var last *Gate
		check := func(g *Gate) {
			if what := overfilled(g); what != "" {
				t.Fatalf("seed %d: %s is over-filled at %s", seed, what, g.port.Now())
			}
			last = g
		}
		r := mustRun(t, randomRun(seed, check))
		if r.Stop != sim.StopDrained || len(r.Misfits) > 0 || len(last.backlog.Lanes)+len(last.placed.All()) > 0 {
			t.Fatalf("seed %d: the run is %s, with misfits %v and %d jobs on nodes", seed, r.Stop, r.Misfits, len(last.placed.All()))
		}
		watched := randomRun(seed, check)
		watched.Watch = []int{10, 30, 50}
		if again := mustRun(t, watched); !reflect.DeepEqual(r.Records, again.Records) {
			t.Fatalf("seed %d: a watched rerun differs", seed)
		}
	}
}

// guaranteedStart returns when a job has room at the latest, if no other starts first.
func guaranteedStart(g *Gate, head *backlog.Job) sim.Time {
	running := g.placed.All()
	slices.SortFunc(running, func(a, b *backlog.Job) int { return cmp.Compare(a.Since+a.Task.Limit, b.Since+b.Task.Limit) })
	for _, e := range running {
		g.cluster.Give(e.Claims)
		defer g.cluster.Take(e.Claims)
		if g.cluster.Fits(head.Demand(), backlog.Anywhere) {
			return e.Since + e.Task.Limit
		}
	}
	return units.Never
}

func TestBackfillNeverDelaysTheReservationOfTheHead(t *testing.T) {
	overtaken := 0
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 5))
		config := Config{Order: "fifo", Backfill: pick(r, "easy", "conservative"), Placement: pick(r, "first-fit", "best-fit", "spread", "slurm")}
		promised := map[int]sim.Time{}
		gate := &auditedGate{New(onNodes(config, pool("n", 4, 4))), func(g *Gate) {
			g.backlog.Begin()
			if head := g.backlog.Front(); head != nil {
				promised[head.Index] = min(cmp.Or(promised[head.Index], units.Never), guaranteedStart(g, head))
			}
		}}
		result := mustRun(t, sim.Config{Jobs: jobsOf(randomSpecs(r, 60)...), Gates: []sim.Gate{gate}})
		for job, latest := range promised {
			start := result.Records[job].Start
			if start > latest {
				t.Fatalf("seed %d: job %d was promised %s and started at %s", seed, job, latest, start)
			}
			if slices.ContainsFunc(result.Records[job:], func(later sim.Record) bool { return later.Start < start }) {
				overtaken++
			}
		}
	}
	if overtaken < 1000 {
		t.Errorf("only %d heads were passed by backfill, which proves little", overtaken)
	}
}
