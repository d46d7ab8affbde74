// Package quota models Kueue: ClusterQueues that admit workloads against quota
// by flavor, borrow within cohorts and preempt, and the control plane that does
// this in cycles, with its timers and its rate limit.
//
// It follows Kueue 0.19 with default feature gates, and earlier releases back to
// 0.15 where they differ. Like Kueue, it looks at machines only in flavors with a topology.
// docs/kueue.md lists what is left out.
package quota

import (
	"math"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Gate is Kueue in one run.
type Gate struct {
	port *sim.Port
	*cluster
	tuning
	cost         sim.Preemption
	countsGPUs   bool
	cells        cellNumbers
	shrunkShapes map[shrunkShape]*sim.Shape
	// plain switches every short cut off, for the tests to compare.
	plain   bool
	placer  placer
	checker checker

	tasks sim.Table[taskState]
	// workloads holds every workload object, by its Owner number; spare, the unused ones.
	workloads, spare []*workload
	created          int

	loop
	current cycle
	api     api
	// The delay queues carry workloads to their queue, to their start, and to the release
	// of their quota. evicting first frees the quota of a victim, and then requeues it.
	arriving, starting, finishing, evicting delayQueue
	readiness
	// loopEvictions counts the victims that got back in ahead of their preemptor, and were evicted for it again.
	loopEvictions int
	nextSample    sim.Timer

	// These are reused from one search for victims to the next.
	scratch  []ledger.Claim
	bid      ledger.Bid
	trial    nodeTrial
	oneClaim [1]ledger.Claim
	oneCell  [1]int
	// found holds the victims for the last cell that was graded.
	found []*ledger.Holding
}

// taskState is what outlasts one workload object of a task.
type taskState struct {
	w *workload
	// requeued is whether the task will enter again as the same Workload.
	requeued bool
	index    int
	history
}

// New returns the gate for a Config that has passed [Config.Check]. preemption may be nil.
func New(cfg *Config, preemption *preempt.Config) *Gate {
	g := &Gate{cells: cellNumbers{numbers: map[cellName]int{}}, shrunkShapes: map[shrunkShape]*sim.Shape{}}
	g.placer.g, g.checker.g, g.trial.placer = g, g, &g.placer
	g.configure(cfg, preemption)
	return g
}

func (g *Gate) configure(cfg *Config, preemption *preempt.Config) {
	if preemption == nil {
		preemption = &preempt.Config{}
	}
	g.cluster, g.tuning = newCluster(cfg, preemption.Policy, &g.cells), cfg.tuning()
	g.api.tuning = &g.tuning
	g.cost = preemption.Cost()
	for _, t := range g.trees {
		t.unparkTimer.Fire = func() { g.unpark(t) }
		for _, q := range t.queues {
			q.statusTimer.Fire = func() { g.unparkSoon(t) }
		}
	}
}

// Open implements [sim.Gate].
func (g *Gate) Open(p *sim.Port) {
	g.port = p
	g.nextCycle.Fire, g.nextSample.Fire = p.RequestPass, g.wakeSampled
	g.arriving.open(p, g.arrive)
	g.starting.open(p, g.grant)
	g.finishing.open(p, g.free)
	g.evicting.open(p, func(w *workload) {
		if w.state == leaving {
			g.free(w)
		} else {
			g.arrive(w)
		}
	})
	g.deadlines.open(p, g.timeOut)
	g.placer.configure()
	g.announce()
}

// announce tells the kernel of the present settings.
func (g *Gate) announce() {
	for _, warning := range g.warnings {
		g.port.Warn(warning)
	}
	if gpus := g.cfg.gpus(); gpus > 0 || g.countsGPUs {
		g.countsGPUs = true
		g.port.SetCapacity(sim.BasisQuota, gpus)
	}
}

// Enter implements [sim.Gate].
func (g *Gate) Enter(t *sim.Task) {
	now, state := g.port.Now(), g.tasks.At(t)
	if state.requeued && state.index == t.Index() {
		g.evicting.send(g.create(t, state.history), now+g.evict)
		return
	}
	created := wholeSeconds(now)
	h := history{created: created, requeuedAs: created, uid: g.newUID(t), checkHistory: checkHistory{pendingSince: created}}
	g.arriving.send(g.create(t, h), now+g.submit)
}

// create returns the workload of a task that begins to wait.
func (g *Gate) create(t *sim.Task, h history) *workload {
	w, state := g.newWorkload(), g.tasks.At(t)
	state.w, state.index, state.requeued = w, t.Index(), false
	w.history, w.task, w.state = h, t, arriving
	w.Queued, w.UID = w.requeuedAs, w.uid
	g.classify(w)
	return w
}

func wholeSeconds(t sim.Time) sim.Time { return t - t%units.Second }

func (g *Gate) newUID(t *sim.Task) uint64 {
	g.created++
	if !g.cfg.Shuffle {
		return uint64(g.created)
	}
	// The count in the lower half keeps it unique.
	draw := g.port.Stream("uid").Key(t.ID).Uniform(t.Preemptions())
	return uint64(draw*math.MaxUint32)<<32 | uint64(uint32(g.created))
}

// Leave implements [sim.Gate].
func (g *Gate) Leave(t *sim.Task, granted bool) {
	if g.checker.ended(t) {
		return
	}
	state := g.tasks.At(t)
	w, now := state.w, g.port.Now()
	state.w = nil
	if w.state < reserved {
		g.withdraw(w)
		return
	}
	evicted := granted && t.Evicted() && w.Leaving
	if evicted && !g.evictionFails(w) && !t.Outcome().Ended() {
		w.spent += now - w.started
		w.pendingSince = wholeSeconds(now)
		state.requeued, state.history = true, w.history
	}
	if w.placement != nil {
		g.placer.fleet.Unpin(t)
	} else if granted {
		g.placer.otherPodsEnded()
	}
	g.detach(w)
	if evicted {
		g.evicting.send(w, now+g.evict)
	} else {
		g.finishing.send(w, now+g.release)
	}
}

// detach parts a workload that holds quota from its task.
func (g *Gate) detach(w *workload) {
	g.markReady(w)
	g.checker.giveUp(w)
	g.placer.unstrand(&w.strands)
	w.limit.Stop()
	w.task, w.state = nil, leaving
	w.serial++
}

// Pass implements [sim.Gate].
func (g *Gate) Pass() {
	g.deadlines.arm()
	if len(g.busy) > 0 && !g.halted && g.begins <= g.port.Now() {
		g.runCycles()
	}
}
