package batch

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestOrders(t *testing.T) {
	jobs := []spec{{run: 10, gpu: 1}, {at: 1, run: 5, gpu: 1}, {at: 2, run: 1, gpu: 1}, {at: 9, run: 3, gpu: 1, priority: 1}}
	wantStarts(t, simulate(t, onGPUs(Config{Order: "fifo"}, 1), jobs...), 0, 10, 15, 16)
	wantStarts(t, simulate(t, onGPUs(Config{}, 1), jobs...), 0, 13, 18, 10)
	wantStarts(t, simulate(t, onGPUs(Config{Order: "sjf"}, 1), jobs...), 0, 14, 10, 11)
	// One point is worth 7.5 minutes, which passes the job of minute 2 but not that of minute 1.
	wantStarts(t, simulate(t, onGPUs(Config{Ageing: minutes(7.5)}, 1), jobs...), 0, 10, 18, 15)
	// Priorities as high as those of Kubernetes are worth more than any time, and still differ.
	jobs[1].priority, jobs[2].priority = 100_000_000, 1_000_000_000
	wantStarts(t, simulate(t, onGPUs(Config{Ageing: units.Hour}, 1), jobs...), 0, 11, 10, 16)
}

func TestPaddedTimeLimitsSwitchBackfillOff(t *testing.T) {
	exact := []spec{{run: 60, limit: 60, pods: 3}, {at: 5, run: 30, limit: 30, pods: 4}, {at: 10, run: 20, limit: 20}, {at: 15, run: 20, limit: 20}}
	padded := slices.Clone(exact)
	for i := range exact {
		exact[i].gpu, padded[i].gpu, padded[i].limit = 1, 1, 480
	}
	for _, backfill := range []string{"easy", "conservative", "slurm"} {
		for _, setup := range []Setup{onNodes(Config{Backfill: backfill}, pool("n", 4, 1)), onGPUs(Config{Backfill: backfill}, 4)} {
			wantStarts(t, simulate(t, setup, exact...), 0, 60, 10, 30)
			r := simulate(t, setup, padded...)
			wantStarts(t, r, 0, 60, 90, 90)
			wantWaits(t, r, 2, "capacity 30 order 50")
		}
	}
}

func TestOnlyConservativeProtectsTheSecondInLine(t *testing.T) {
	jobs := []spec{{run: 10, gpu: 3}, {at: 1, run: 10, gpu: 2}, {at: 2, run: 10, gpu: 4}, {at: 3, run: 50, gpu: 1}}
	r := simulate(t, onGPUs(Config{Backfill: "easy"}, 4), jobs...)
	wantStarts(t, r, 0, 10, 53, 3)
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "no time limit") {
		t.Errorf("planning with durations gave the warnings %q", r.Warnings)
	}
	wantStarts(t, simulate(t, onGPUs(Config{Backfill: "conservative"}, 4), jobs...), 0, 10, 20, 30)
}

func TestFragmentation(t *testing.T) {
	jobs := []spec{{run: 30, gpu: 1}, {run: 30, gpu: 1}, {at: 5, run: 1, gpu: 2}}
	r := simulate(t, onNodes(Config{Placement: "spread"}, pool("n", 2, 2)), jobs...)
	wantWaits(t, r, 2, "fragmentation 25")
	wantStarts(t, simulate(t, onNodes(Config{}, pool("n", 2, 2)), jobs...), 0, 0, 5)

	thirds := slices.Repeat([]spec{{run: 10, gpu: 0.6}}, 3)
	wantWaits(t, simulate(t, onNodes(Config{}, pool("n", 1, 2)), thirds...), 2, "fragmentation 10")
	wantStarts(t, simulate(t, onGPUs(Config{}, 2), thirds...), 0, 0, 0)
}

func TestTooLargeJobsBlockNobody(t *testing.T) {
	r := simulate(t, onNodes(Config{}, pool("a100", 2, 8)),
		spec{run: 1, gpu: 8, pods: 3}, spec{run: 1, gpu: 16}, spec{run: 1, gpu: 1, gpuType: "h100"}, spec{run: 1, gpu: 1, gpuType: "h100|A100"})
	wantStarts(t, r, never, never, never, 0)
	for i, want := range []string{"needs 24 GPUs and the cluster has 16", "16 GPUs on one node", "GPU type h100 and the cluster has a100"} {
		if r.Records[i].Outcome != sim.Rejected || !strings.Contains(r.Misfits[i].Why, want) {
			t.Errorf("job %d is %s because it %q; want %q", i, r.Records[i].Outcome, r.Misfits[i].Why, want)
		}
	}
	wantStarts(t, simulate(t, onNodes(Config{Split: true}, pool("a100", 2, 8)), spec{run: 1, gpu: 16}), 0)

	quota := onGPUs(Config{}, 1)
	quota.UnderQuota = true
	if r := simulate(t, quota, spec{run: 1, gpu: 2}); r.Records[0].Outcome != sim.Pending || len(r.Misfits) != 1 {
		t.Errorf("under a quota the job is %s, with the findings %v", r.Records[0].Outcome, r.Misfits)
	}
}

func TestNodeEvents(t *testing.T) {
	run := func(later nodes.Config, specs ...spec) *sim.Result {
		setup := onNodes(Config{}, pool("n", 2, 1))
		setup.Cluster.States = append(setup.Cluster.States, nodes.State{Pools: []nodes.Config{later}})
		return mustRun(t, configOf(setup, jobsOf(specs...), 5))
	}
	three := slices.Repeat([]spec{{run: 10, gpu: 1}}, 3)
	wantStarts(t, run(pool("n", 3, 1), spec{run: 1, gpu: 1, pods: 3}), 5)

	drained := pool("n", 2, 1)
	drained.Drained = 1
	wantStarts(t, run(drained, append(three, three[0])...), 0, 0, 10, 20)
	// A job that only the whole cluster held stays pending, and lets others by.
	r := run(drained, three[0], spec{run: 1, gpu: 1, pods: 2}, three[0])
	if wantStarts(t, r, 0, never, 10); r.Records[1].Outcome != sim.Pending || len(r.Misfits) != 1 {
		t.Errorf("the large job is %s, with the findings %v", r.Records[1].Outcome, r.Misfits)
	}

	failed := pool("n", 2, 1)
	failed.Failed = 1
	r = run(failed, three...)
	if wantStarts(t, r, 10, 0, 20); r.Records[0].Lost != minutes(5) {
		t.Errorf("the failure lost %s of work, want 5m", r.Records[0].Lost)
	}
}

func TestDispatchSpeedAndCost(t *testing.T) {
	near, far := pool("near", 1, 1), pool("far", 1, 1)
	near.Cost, far.Cost, far.Speed, far.Dispatch = new(3.0), new(1.0), new(0.5), new(units.Fixed(minutes(20)))
	r := simulate(t, onNodes(Config{}, near, far), spec{at: 600, run: 60, gpu: 1}, spec{at: 600, run: 50, gpu: 1})
	wantWaits(t, r, 1, "dispatch 20")
	var got []float64
	for _, f := range r.Figures {
		got = append(got, f.Value)
	}
	// Machine hours, idle hours and cost of each pool, over the two hours from the first submit.
	if want := []float64{2, 1, 6, 2, 0, 2}; !slices.Equal(got, want) {
		t.Errorf("figures %v, want the values %v", r.Figures, want)
	}
}

func TestLimitsBlockNobody(t *testing.T) {
	config := Config{
		Accounts: []Account{{Name: "lab", Limit: gpuLimit(2)}, {Name: "team", Parent: "lab"}},
		Queues:   []Queue{{Name: "debug", Limits: Limits{PerUser: &Limit{Jobs: new(1)}, MaxTime: minutes(30)}}},
	}
	team, debug := sim.Owner{Account: "team"}, sim.Owner{Queue: "debug", User: "u"}
	r := simulate(t, onGPUs(config, 8),
		spec{run: 10, gpu: 2, owner: sim.Owner{Account: "lab"}}, spec{run: 1, gpu: 1, owner: team}, spec{run: 1, gpu: 3, owner: team},
		spec{run: 4, gpu: 1, owner: debug}, spec{run: 4, gpu: 1, owner: debug}, spec{run: 4, limit: 31, gpu: 1, owner: debug})
	wantStarts(t, r, 0, 10, never, 0, 4, never)
	wantWaits(t, r, 1, "limit 10")
	if why := r.Misfits[0].Why; why != "needs 3 GPUs and account lab is limited to 2 GPUs" {
		t.Errorf("the job over its limit %s", why)
	}

	raised := config
	raised.Accounts = []Account{{Name: "team", Limit: gpuLimit(3)}}
	setup := onGPUs(config, 8)
	setup.Configs, setup.Cluster.States = append(setup.Configs, &raised), slices.Repeat(setup.Cluster.States, 2)
	wantWaits(t, mustRun(t, configOf(setup, jobsOf(spec{run: 1, gpu: 3, owner: team}), 7)), 0, "limit 7")
}

func TestABlockedQueueWithholdsOnlyItsOwnNodes(t *testing.T) {
	config := Config{Queues: []Queue{{Name: "high", Tier: 2, Nodes: []string{"a"}}, {Name: "low", Tier: 1}}}
	high, low := sim.Owner{Queue: "high"}, sim.Owner{Queue: "low"}
	r := simulate(t, onNodes(config, pool("a", 1, 2), pool("b", 1, 1)),
		spec{run: 10, gpu: 1, owner: low}, spec{at: 1, run: 5, gpu: 2, owner: high}, spec{at: 2, run: 20, gpu: 1, owner: low}, spec{at: 3, run: 1, gpu: 1, owner: low})
	wantStarts(t, r, 0, 10, 2, 15)
}

func TestFairShare(t *testing.T) {
	a, b := spec{run: 10, gpu: 1, owner: sim.Owner{Account: "a"}}, spec{run: 10, gpu: 1, owner: sim.Owner{Account: "b"}}
	config := Config{Order: "fair-share"}
	wantStarts(t, simulate(t, onGPUs(config, 2), a, a, a, b, b, b), 0, 10, 20, 0, 10, 20)
	config.Accounts = []Account{{Name: "a", Shares: new(3.0)}}
	wantStarts(t, simulate(t, onGPUs(config, 1), a, a, a, b, b, b), 0, 20, 30, 10, 40, 50)

	// a used 100 minutes long ago and b 10 just now.
	long, late := a, b
	long.run, late.at, a.at, b.at = 100, 1000, 1001, 1001
	for halfLife, want := range map[sim.Time][]float64{0: {0, 1000, 1020, 1010}, units.Hour: {0, 1000, 1010, 1020}} {
		wantStarts(t, simulate(t, onGPUs(Config{Order: "fair-share", FairShare: &FairShare{HalfLife: halfLife}}, 1), long, late, a, b), want...)
	}
}

func TestBillingNamesResources(t *testing.T) {
	a, b := spec{run: 10, gpu: 1, owner: sim.Owner{Account: "a"}}, spec{run: 10, gpu: 1, owner: sim.Owner{Account: "b"}}
	config := Config{Order: "fair-share", FairShare: &FairShare{Billing: map[string]float64{"nvidia.com/gpu": 1}}}
	wantStarts(t, simulate(t, onGPUs(config, 1), a, a, b), 0, 20, 10)
	config.Queues = []Queue{{Name: "q", Billing: map[string]float64{"gpus": 1}}}
	if err := config.Check(); err == nil || !strings.HasPrefix(err.Error(), "queues.q.billing.gpus: ") {
		t.Errorf("a price for gpus gives %v", err)
	}
}

func TestPreemptionByPriority(t *testing.T) {
	setup := onGPUs(Config{Backfill: "greedy"}, 6)
	setup.Preemption = "priority"
	cfg := configOf(setup, jobsOf(
		spec{run: 60, gpu: 2}, spec{at: 1, run: 60, gpu: 4}, spec{at: 10, run: 5, gpu: 3, priority: 1}, spec{at: 11, run: 1, gpu: 1}))
	cfg.Preemption.Grace, cfg.Watch = units.Fixed(minutes(2)), []int{2}
	r := mustRun(t, cfg)
	// The latest goes, and the GPU that the urgent job leaves over is not used before that.
	wantStarts(t, r, 0, 17, 12, 12)
	if len(r.Evictions) != 1 || r.Evictions[0].Job != 1 || r.Evictions[0].By != 2 || r.Stories[0].Blockers[0].Job != 1 {
		t.Errorf("evictions %+v, blockers %+v", r.Evictions, r.Stories[0].Blockers)
	}
}

func TestSlurmPreemptsByTierAndTheVictimSitsOut(t *testing.T) {
	timers := orDefaults[Slurm](nil)
	timers.CredExpire = 10 * units.Minute
	setup := onNodes(Config{Slurm: timers, Queues: []Queue{{Name: "high", Tier: 1}, {Name: "safe", Protected: true}, {Name: "low"}}}, pool("n", 2, 1))
	setup.Preemption = "tier"
	r := simulate(t, setup,
		spec{run: 60, gpu: 1, owner: sim.Owner{Queue: "safe"}}, spec{run: 60, gpu: 1, owner: sim.Owner{Queue: "low"}},
		spec{at: 5, run: 1, gpu: 1, owner: sim.Owner{Queue: "high"}})
	// Eligible at 15:01, it waits for the scheduler's timer.
	wantStarts(t, r, 0, 16, 5)
	if waits := r.Waits(1); len(waits) != 2 || waits[1] != (sim.Share{Cause: sim.CauseDispatch, Time: 59 * units.Second}) {
		t.Errorf("the victim waited for %v", waits)
	}
}

func TestSlurmVictimQueuesAsOfItsEviction(t *testing.T) {
	setup := onNodes(Config{
		Order: "multifactor", Multifactor: &Multifactor{QOS: 1000, MaxAge: units.Day, Period: units.Minute}, Slurm: orDefaults[Slurm](nil),
		QOS: []QOS{{Name: "high", Priority: 1, Preempts: []string{"normal"}}},
	}, pool("n", 1, 1))
	setup.Preemption = "qos"
	// The victim sits out until 7:01. It goes after the job from 4, but before that from 6.
	r := simulate(t, setup, spec{run: 20, gpu: 1}, spec{at: 4, run: 1, gpu: 1},
		spec{at: 5, run: 10, gpu: 1, owner: sim.Owner{QOS: "high"}}, spec{at: 6, run: 1, gpu: 1})
	wantStarts(t, r, 16, 15, 5, 36)
}

func TestSlurmTimersRestWhileNothingCanChange(t *testing.T) {
	const year = 365 * 24 * 60
	cfg := configOf(onNodes(Config{Backfill: "slurm", Order: "fifo"}, pool("n", 2, 1)), jobsOf(
		spec{run: year, limit: year, gpu: 1}, spec{run: 1, limit: 1, gpu: 1, pods: 2}, spec{run: 1, limit: 2 * year, gpu: 1}))
	cfg.Gates[0].(*Gate).phases[0].config.Slurm = orDefaults[Slurm](nil)
	cfg.Gates[0].(*Gate).phases[0].config.Slurm.Window = 3 * units.Year
	wantStarts(t, mustRun(t, cfg), 0, year, year+1)
	if passes := cfg.Gates[0].(*Gate).backlog.Passes; passes > 20 {
		t.Errorf("a year of waiting took %d passes", passes)
	}
}

func TestExplain(t *testing.T) {
	cfg := configOf(onNodes(Config{Placement: "spread"}, pool("n", 2, 2)), jobsOf(
		spec{run: 9, gpu: 1}, spec{run: 9, gpu: 1}, spec{run: 1, gpu: 2}, spec{run: 1, gpu: 1}))
	cfg.Watch = []int{2, 3}
	stories := mustRun(t, cfg).Stories
	if span := stories[0].Spans[0]; span.Detail != "needed 2 GPUs, 2 GPUs free, at most 1 on one node" || !slices.Equal(span.Holders, []int{0, 1}) {
		t.Errorf("the fragmented job: %+v", span)
	}
	if span := stories[1].Spans[0]; span.Cause != sim.CauseOrder || !slices.Equal(span.Holders, []int{2}) {
		t.Errorf("the job behind it: %+v", span)
	}
}

// A lateGate holds the job with the id "1" for five minutes.
type lateGate struct {
	port  *sim.Port
	timer sim.Timer
}

func (l *lateGate) Open(p *sim.Port)      { l.port = p }
func (l *lateGate) Leave(*sim.Task, bool) {}
func (l *lateGate) Pass()                 {}

func (l *lateGate) Enter(t *sim.Task) {
	if t.ID != "1" {
		l.port.Grant(t)
		return
	}
	l.timer.Fire = func() { l.port.Grant(t) }
	l.port.Set(&l.timer, l.port.Now()+minutes(5))
}

func TestAJobThatAnEarlierGateDelaysKeepsItsPlace(t *testing.T) {
	setup, jobs := onGPUs(Config{}, 1), jobsOf(spec{run: 10, gpu: 1}, spec{at: 1, run: 10, gpu: 1}, spec{at: 2, run: 10, gpu: 1})
	for _, gate := range []sim.Gate{New(setup), NewLine(setup, jobs)} {
		wantStarts(t, mustRun(t, sim.Config{Jobs: jobs, Gates: []sim.Gate{&lateGate{}, gate}}), 0, 10, 20)
	}
}

func TestAnUnknownPolicyIsRefusedWithTheKnownOnes(t *testing.T) {
	want := `backfill: "eazy" is not one of none, greedy, easy, conservative, slurm; did you mean "easy"?`
	if err := (&Config{Backfill: "eazy"}).Check(); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
