package batch

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// The recordings in experiments/accuracy show each feature of a site. These tests are of what they leave out.

func slurmWith(change func(*Config)) Config {
	c := Config{Order: "fifo", Backfill: "slurm", Placement: "slurm", Slurm: orDefaults[Slurm](nil)}
	change(&c)
	return c
}

func reshape(job *sim.Job, change func(*sim.Shape)) {
	shape := *job.Shape
	change(&shape)
	job.Shape = &shape
}

func TestPlannedLicencesKeepSmallerRequestsFromStarvingALargeOne(t *testing.T) {
	jobs := jobsOf(spec{run: 10, limit: 10, gpu: 1}, spec{at: 1, run: 10, limit: 10, gpu: 1}, spec{at: 2, run: 20, limit: 20, gpu: 1}, spec{at: 3, run: 5, limit: 5, gpu: 1})
	for i, count := range []int64{1, 3, 1, 1} {
		reshape(&jobs[i], func(s *sim.Shape) { s.Licenses = []sim.Request{{Resource: "solver", Amount: count}} })
	}
	for plans, want := range map[bool][]float64{false: {0, 22, 2, 3}, true: {0, 10, 20, 3}} {
		config := slurmWith(func(c *Config) { c.Licenses, c.Slurm.Licenses = map[string]int{"solver": 3}, plans })
		wantStarts(t, mustRun(t, configOf(onNodes(config, pool("n", 4, 1)), jobs)), want...)
	}
}

func TestBackfillPlansForOnlySomeTasksOfAnArray(t *testing.T) {
	jobs := jobsOf(
		spec{run: 10, limit: 10, gpu: 4}, spec{run: 20, limit: 20, gpu: 3},
		spec{run: 60, limit: 60, gpu: 4}, spec{run: 60, limit: 60, gpu: 4}, spec{at: 1, run: 40, limit: 40, gpu: 1})
	jobs[2].Details = &sim.Details{Array: &sim.Array{Name: "sweep"}}
	jobs[3].Details = jobs[2].Details
	for most, want := range map[int][]float64{20: {0, 0, 10, 20, 70}, 1: {0, 0, 10, 41, 1}} {
		config := slurmWith(func(c *Config) { c.Slurm.MaxArrayResv = most })
		wantStarts(t, mustRun(t, configOf(onNodes(config, pool("n", 2, 4)), jobs)), want...)
	}
}

func TestEachPartitionOfAJobGetsAReservation(t *testing.T) {
	a, b := sim.Owner{Queue: "a"}, sim.Owner{Queue: "b"}
	for one, want := range map[bool][]float64{false: {0, 0, 10, 10}, true: {0, 0, 10, 1}} {
		config := slurmWith(func(c *Config) {
			c.Slurm.OneResvPerJob, c.Queues = one, []Queue{{Name: "a", Nodes: []string{"a"}}, {Name: "b", Nodes: []string{"b"}}}
		})
		wantStarts(t, simulate(t, onNodes(config, pool("a", 1, 4), pool("b", 1, 4)),
			spec{run: 10, limit: 10, gpu: 4, owner: a}, spec{run: 20, limit: 20, gpu: 3, owner: b},
			spec{run: 5, limit: 5, gpu: 4, owner: sim.Owner{Queue: "a|b"}}, spec{at: 1, run: 40, limit: 40, gpu: 1, owner: b}), want...)
	}
}

func TestAPreemptorIsPlannedAsIfItsPreyHadGone(t *testing.T) {
	setup := onNodes(slurmWith(func(c *Config) { c.QOS = []QOS{{Name: "high", Preempts: []string{"low"}}} }), pool("n", 2, 4))
	setup.Preemption = "qos"
	// The third job can start at 10, not 100, so the last may not take the free GPU for 30 minutes.
	wantStarts(t, simulate(t, setup,
		spec{run: 100, limit: 100, gpu: 4, owner: sim.Owner{QOS: "low"}}, spec{run: 10, limit: 10, gpu: 3},
		spec{at: 1, run: 5, limit: 5, gpu: 4, pods: 2, owner: sim.Owner{QOS: "high"}}, spec{at: 2, run: 30, limit: 30, gpu: 1}), 15, 0, 10, 15)
}

func TestAnExclusiveJobHoldsItsWholeNodeInPlansAndAsAVictim(t *testing.T) {
	whole := func(s *sim.Shape) { s.Exclusive = true }
	jobs := jobsOf(spec{run: 10, limit: 10, gpu: 1}, spec{at: 1, run: 5, limit: 5, gpu: 1}, spec{at: 2, run: 30, limit: 30, gpu: 1})
	reshape(&jobs[1], whole)
	for _, backfill := range []string{"easy", "conservative", "slurm"} {
		wantStarts(t, mustRun(t, configOf(onNodes(Config{Backfill: backfill}, pool("n", 1, 4)), jobs)), 0, 10, 15)
	}

	jobs = jobsOf(spec{run: 10, gpu: 1}, spec{at: 1, run: 5, gpu: 4, priority: 1})
	reshape(&jobs[0], whole)
	setup := onNodes(Config{}, pool("n", 1, 4))
	setup.Preemption = "priority"
	wantStarts(t, mustRun(t, configOf(setup, jobs)), 6, 1)
}

func TestALimitOnNodesHoldsWhenTheSharedNodeIsReserved(t *testing.T) {
	setup := onNodes(slurmWith(func(c *Config) {
		c.Accounts = []Account{{Name: "x", Limit: &Limit{Resources: map[string]units.Quantity{"pods": 1}}}}
	}), pool("a", 1, 4), pool("b", 1, 4))
	setup.Cluster.Reservations = []nodes.Reservation{{Span: spanOf(20, 10)}}
	setup.Cluster.Reservations[0].Pools = []string{"a"}
	x := sim.Owner{Account: "x"}
	wantStarts(t, simulate(t, setup,
		spec{run: 10, limit: 10, gpu: 1, owner: x}, spec{at: 1, run: 30, limit: 30, gpu: 1, owner: x},
		spec{at: 2, run: 5, limit: 5, gpu: 1, owner: x}, spec{at: 3, run: 30, limit: 30, gpu: 1}), 0, 10, 2, 3)
}

func TestAJobThatNamesAReservationUsesAllItsParts(t *testing.T) {
	setup := onNodes(slurmWith(func(*Config) {}), pool("a", 1, 4), pool("b", 1, 4))
	for i, span := range []nodes.Span{spanOf(10, 10), spanOf(20, 10), spanOf(50, 10)} {
		span.Name, span.Pools = []string{"r", "r~2", "r~3"}[i], []string{"a"}
		setup.Cluster.Reservations = append(setup.Cluster.Reservations, nodes.Reservation{Span: span, Users: []string{"ann"}})
	}
	inside := spec{run: 60, limit: 60, gpu: 4, owner: sim.Owner{User: "ann", Reservation: "r"}}
	r := simulate(t, setup, inside, inside, inside)
	wantStarts(t, r, 10, 50, never)
	if first := r.Records[0]; first.Outcome != sim.Failed || first.End != minutes(30.5) {
		t.Errorf("the first job %s at %s, want a timeout at the first check after 30m", first.Outcome, first.End)
	}
}

func TestADependencyThatFailsCancelsTheJobIfTheSiteSaysSo(t *testing.T) {
	jobs := jobsOf(spec{run: 1, gpu: 1}, spec{run: 1, gpu: 1})
	jobs[0].Fails, jobs[1].Details = 1, &sim.Details{After: []string{"0"}, AfterOK: []string{"0"}}
	for kills, want := range map[bool]sim.Outcome{false: sim.Pending, true: sim.Cancelled} {
		if got := mustRun(t, configOf(onGPUs(Config{KillInvalid: kills}, 1), jobs)).Records[1].Outcome; got != want {
			t.Errorf("with kill_invalid_depend %t the job is %s, want %s", kills, got, want)
		}
	}
}

func TestPastUseCountsFromTheStart(t *testing.T) {
	for _, order := range []string{"fair-share", "multifactor"} {
		for _, x := range []Account{{Name: "x", Usage: 1e6}, {Name: "x", Users: []User{{Name: "u", Usage: 1e6}}}} {
			wantStarts(t, simulate(t, onGPUs(Config{Order: order, Accounts: []Account{x, {Name: "y", Usage: 10}}}, 1),
				spec{run: 1, gpu: 1, owner: sim.Owner{Account: "x", User: "u"}}, spec{run: 1, gpu: 1, owner: sim.Owner{Account: "y"}}), 1, 0)
		}
	}
}

// randomSite mixes all the features. Every job that is not refused can run in the end.
func randomSite(seed uint64) (Setup, []sim.Job) {
	r := rand.New(rand.NewPCG(seed, 10))
	config := slurmWith(func(c *Config) {
		c.Order, c.Backfill = pick(r, "fifo", "multifactor"), pick(r, "slurm", "slurm", "slurm", "none", "easy", "conservative")
		c.Slurm.CredExpire, c.Slurm.Licenses, c.Slurm.OneResvPerJob = 29*units.Second, r.IntN(2) == 0, r.IntN(2) == 0
		c.Licenses, c.JobDefaults = map[string]int{"solver": 3}, &JobDefaults{Limit: units.Hour, CPUPerGPU: 2}
		c.Queues = []Queue{{Name: "a", Tier: r.IntN(2), Nodes: []string{"new"}, Exclusive: r.IntN(3) == 0}, {Name: "b", PreemptMode: pick(r, "", "cancel")}}
		c.QOS = []QOS{{Name: "high", Priority: 1, Preempts: []string{"low"}}, {Name: "low", Grace: pick(r, 0, units.Minute)}}
		c.Accounts = []Account{{Name: "x", Limit: &Limit{Submitted: new(8), Resources: map[string]units.Quantity{"pods": 4}}}}
	})
	old, recent := fullPool(4, 4), fullPool(4, 4)
	old.Name, old.Features, recent.Name, recent.Features, recent.Weight = "old", []string{"eth"}, "new", []string{"ib"}, r.IntN(2)
	old.Domains, recent.Domains = map[string]int{"rack": 2}, map[string]int{"rack": 2}
	setup := onNodes(config, old, recent)
	setup.Preemption, setup.Cluster.Topology = pick(r, "", "qos", "tier"), pick(r, nil, &nodes.Topology{Kind: "tree"})
	setup.Cluster.Reservations = pick(r, nil, []nodes.Reservation{{Span: spanOf(40, 20), Maint: true}})
	setup.Cluster.Outages = []nodes.Outage{{Span: spanOf(20, 30), Kind: pick(r, "down", "drain")}}
	setup.Cluster.Outages[0].Nodes = map[string]int{"new": 2}
	specs := randomSpecs(r, 40)
	for i := range specs {
		specs[i].owner.Queue, specs[i].limit = pick(r, "a", "b", "a|b"), specs[i].limit*float64(r.IntN(2))
	}
	jobs := jobsOf(specs...)
	for i := range jobs {
		reshape(&jobs[i], func(s *sim.Shape) {
			s.Features, s.Switches, s.Exclusive = pick(r, "", "", "ib", "[eth|ib]"), r.IntN(2), r.IntN(8) == 0
			s.Licenses = pick(r, nil, nil, []sim.Request{{Resource: "solver", Amount: 2}})
		})
		jobs[i].Details = pick(r, nil, nil, &sim.Details{Array: &sim.Array{Name: "sweep", Limit: 2}}, &sim.Details{Singleton: "x"},
			&sim.Details{Cancel: sim.At(jobs[i].Submit + 3*units.Minute)})
	}
	return setup, jobs
}

func TestRandomSitesDrainAndMissNoPass(t *testing.T) {
	for seed := range uint64(120) {
		setup, jobs := randomSite(seed)
		cfg := configOf(setup, jobs)
		cfg.Watch = []int{10, 20, 30}
		r := mustRun(t, cfg)
		if r.Stop != sim.StopDrained {
			t.Fatalf("seed %d: the run is %s, with starts %v", seed, r.Stop, startsOf(r))
		}
		if setup.Configs[0].Backfill != "slurm" {
			continue
		}
		want := startsOf(mustRun(t, sim.Config{Jobs: jobs, Gates: []sim.Gate{&restlessGate{Gate: New(setup)}}}))
		if got := startsOf(r); !slices.Equal(got, want) {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
	}
}

// Under bf_licenses no plan is put off, and where no job needs a licence it does nothing else.
func TestPuttingPlansOffChangesNothing(t *testing.T) {
	for seed := range uint64(100) {
		var starts [2][]float64
		for i := range starts {
			setup, jobs := randomSite(seed)
			for k := range jobs {
				jobs[k].Shape.Licenses = nil
			}
			setup.Configs[0].Backfill, setup.Configs[0].Slurm.Licenses = "slurm", i == 1
			starts[i] = startsOf(mustRun(t, configOf(setup, jobs)))
		}
		if !slices.Equal(starts[0], starts[1]) {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, starts[0], starts[1])
		}
	}
}
