package batch

import (
	"cmp"
	"time"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Setup is all that a gate needs for one run.
type Setup struct {
	// Configs holds the settings for each of the cluster's states. If there are
	// fewer, the last one stays; none is the defaults.
	Configs []*Config
	Cluster nodes.Setup
	// Scaler runs the cluster's scaled pools. It may be nil.
	Scaler fleet.Scaler
	// Preemption is the scenario's preemption.policy.
	Preemption string
	// UnderQuota says that a quota admits the jobs first. One that fits no node then stays pending.
	UnderQuota bool
	// Origin is the wall clock at second 0, to which Slurm rounds its plans.
	Origin time.Time
}

type state uint8

const (
	absent  state = iota
	arrived       // in Gate.fresh, until the next pass
	waiting       // in its row
	parked        // can never start
	pending       // placed, until victims have left its nodes
	sent          // placed, and on its way
	granted
	leaving // told to go, and its place already given away
)

// An entry is the gate's record of one task.
type entry struct {
	// item is in the row while the job waits, and then in Gate.deadlines.
	item
	// task is nil once a Slurm job has ended, until the pass that takes note.
	task *sim.Task
	// lane says how the job is treated, and row is the lane that it waits in.
	lane, row *lane
	state     state
	// offered is whether the scaler has the job, and at its place in Gate.placed.
	offered bool
	at      int
	claims  []fleet.Claim
	// since is when the job began to wait, and then when it was placed.
	since sim.Time

	// victim is in Gate.victims if the lane is exposed.
	victim item
	// young is its place in multifactor.young, plus 1.
	young int
	// The job is granted setup after it has reached its nodes.
	setup sim.Time
	timer sim.Timer
	// card is its place in Gate.cards, plus 1.
	card int
}

// A Gate is the scheduler of one run.
type Gate struct {
	setup   Setup
	port    *sim.Port
	cluster *fleet.Cluster
	scaler  fleet.Scaler
	rule    *preempt.Rule
	// configs has the settings of each phase: the start, and each event after it.
	configs []*directory
	phase   int
	policy

	entries    sim.Table[*entry]
	all, spare []*entry
	// fresh lists the jobs that have come since the last pass.
	fresh []*entry
	// lanes and classes list those with waiting jobs.
	lanes   []*lane
	classes []*class
	// placed lists the jobs that hold nodes, from openAccount to closeAccount.
	placed []*entry
	// version changes with whatever is free. The classes' causes are as of attributed.
	version, attributed uint64
	// switches and capacity are the cluster's, as last seen.
	switches uint64
	capacity int64

	walk
	handover
	// victims and deadlines hold placed jobs: in the order of eviction, and of their expected ends.
	victims, deadlines tree
	wake               sim.Timer
	// warned is whether the run has been told of a job with no time limit.
	warned bool
	// cards is what is in use of each split GPU of an undivided pool; see SplitGPU.
	cards []int64
}

// policy is the part of a gate that follows from its settings.
type policy struct {
	config    *directory
	key       sortKey
	ranker    ranker
	backfill  func(*Gate)
	placement fleet.Placement
	// byPriority is whether each lane is sorted by priority.
	byPriority bool
	// plans is whether backfill looks at time limits.
	plans bool
	// yields is whether a job that cannot start is of no concern to any other.
	yields bool
	plan   *plan
	slurm  *slurm

	// recent caches byKind. misses picks the entry to replace.
	recent [recentKinds]struct {
		kind
		lane *lane
	}
	misses   uint
	byKind   map[kind]*lane
	byKey    map[laneKey]*lane
	rows     map[rowKey]*lane
	byDemand map[*fleet.Demand]*class
	blends   map[string]*class
	queues   map[*Queue]*queue
	counters map[ceiling]*counter
}

// New returns a gate for one run.
func New(setup Setup) *Gate {
	g := &Gate{setup: setup, scaler: setup.Scaler, rule: preempt.NodeRule(setup.Preemption), version: 1, capacity: -1}
	for _, config := range setup.Configs {
		g.configs = append(g.configs, newDirectory(config))
	}
	if len(g.configs) == 0 {
		g.configs = append(g.configs, newDirectory(&Config{}))
	}
	return g
}

// Open implements [sim.Gate].
func (g *Gate) Open(p *sim.Port) {
	g.port, g.cluster = p, fleet.New(p, g.setup.Cluster)
	g.wake.Fire = p.RequestPass
	g.configure()
	if g.scaler != nil {
		g.scaler.Open(p, g.cluster)
	}
	g.noteCapacity()
}

func (g *Gate) configure() {
	config, was := g.configs[g.phase], g.policy
	order := orders[cmp.Or(config.Order, "priority")]
	fallback := "none"
	if g.setup.UnderQuota || g.scaler != nil {
		fallback = "greedy"
	}
	name := cmp.Or(config.Backfill, fallback)
	backfill := backfills[name]
	g.policy = policy{
		config: config, key: order.key, backfill: backfill.pass, plans: backfill.plans,
		byPriority: order.byPriority && config.Ageing == 0,
		yields:     name == "greedy" && order.ranker == nil && g.rule == nil,
		placement:  fleet.PlacementNamed(config.Placement),
		byKind:     map[kind]*lane{}, byKey: map[laneKey]*lane{}, byDemand: map[*fleet.Demand]*class{},
		rows: map[rowKey]*lane{}, blends: map[string]*class{},
		queues: map[*Queue]*queue{}, counters: map[ceiling]*counter{},
	}
	if order.ranker != nil {
		if g.ranker = was.ranker; was.config == nil || was.config.Order != config.Order {
			g.ranker = order.ranker(g)
		}
		g.ranker.configure()
	}
	// Slurm reserves whole nodes, which an undivided pool does not have.
	if g.plans && (config.Backfill != "slurm" || g.cluster.Undivided()) {
		g.plan = newPlan(g)
	}
	if config.isSlurm() {
		g.slurm = newSlurm(g)
	}
}

// Enter implements [sim.Gate].
func (g *Gate) Enter(t *sim.Task) {
	slot := g.entries.At(t)
	if *slot == nil {
		*slot = g.newEntry()
	}
	e := *slot
	e.task, e.since = t, g.port.Now()
	g.admit(e)
	if g.slurm != nil && !t.Evicted() {
		g.slurm.submitted = true
	}
}

func (g *Gate) newEntry() *entry {
	if n := len(g.spare); n > 0 {
		e := g.spare[n-1]
		g.spare = g.spare[:n-1]
		return e
	}
	e := &entry{}
	e.entry, e.victim.entry = e, e
	g.all = append(g.all, e)
	return e
}

// admit puts a job before the next pass.
func (g *Gate) admit(e *entry) {
	e.lane = g.laneOf(e.task)
	if e.lane.refusal != "" || e.task.Limit > e.lane.maxTime {
		g.refuse(e)
		return
	}
	if e.state, e.length = arrived, 0; g.plans {
		e.length = g.estimate(e.task, g.slowest(e.lane.class.demand))
	}
	g.fresh = append(g.fresh, e)
	g.port.RequestPass()
}

// Leave implements [sim.Gate].
func (g *Gate) Leave(t *sim.Task, _ bool) {
	slot := g.entries.At(t)
	e := *slot
	switch e.state {
	case absent, arrived, parked:
		e.state = absent
		return
	case waiting:
		g.dequeue(e)
		e.state = absent
	case granted:
		if g.slurm != nil {
			// Slurm takes this second's submissions first, and t will be reused.
			g.slurm.ended, e.task, *slot = append(g.slurm.ended, e), nil, nil
			break
		}
		fallthrough
	case pending, sent, leaving:
		g.release(e)
	}
	if g.slurm != nil {
		g.slurm.freed = true
	}
	if len(g.lanes) > 0 || len(g.pending) > 0 || g.scaler != nil || g.slurm != nil {
		g.port.RequestPass()
	}
}

// Pass implements [sim.Gate].
func (g *Gate) Pass() {
	if g.scaler != nil {
		g.followScaler()
	}
	if len(g.pending) > 0 {
		g.sendPending()
	}
	switch {
	case g.slurm != nil:
		g.slurm.pass()
	case g.startAlone():
	default:
		g.enqueueFresh()
		g.refresh(g.port.Now())
		g.backfill(g)
		if g.ranker != nil {
			g.port.Set(&g.wake, g.nextReordering())
		}
	}
	g.attribute()
	if g.scaler != nil {
		g.scaler.Pass()
		g.followScaler()
		g.noteCapacity()
	}
}

// followScaler takes note if the scaler has opened or closed nodes.
func (g *Gate) followScaler() {
	if switches := g.cluster.Switches(); switches != g.switches {
		g.switches = switches
		g.version++
	}
}

// startAlone starts a job that has nobody to compete with, as most have not.
func (g *Gate) startAlone() bool {
	if len(g.fresh) != 1 || len(g.lanes) > 0 && (!g.yields || g.anyHope()) {
		return false
	}
	e := g.fresh[0]
	if e.state != arrived || e.lane.limiting() != nil || !g.claim(e, &g.anywhere) {
		return false
	}
	g.start(e)
	return true
}

func (g *Gate) enqueueFresh() {
	for _, e := range g.fresh {
		if e.state == arrived {
			g.enqueue(e)
		}
	}
}

func (g *Gate) noteCapacity() {
	if gpus := g.cluster.GPUs(); gpus != g.capacity {
		if gpus > 0 || g.capacity > 0 {
			g.port.SetCapacity(sim.BasisGPUs, gpus)
		}
		g.capacity = gpus
	}
}

// Report implements [sim.Reporter].
func (g *Gate) Report() []sim.Figure {
	figures := g.cluster.Report()
	if g.scaler != nil {
		figures = append(figures, g.scaler.Report()...)
	}
	return figures
}
