package batch

import (
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/models/internal/slurm"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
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

// A Gate is the scheduler of one run.
type Gate struct {
	setup   Setup
	port    *sim.Port
	cluster *fleet.Cluster
	// phases has the settings at the start, and after each event.
	phases []settings
	phase  int

	records backlog.Records
	backlog *backlog.Backlog
	placed  *placed.Jobs
	// lanes and controller are made anew when the settings change.
	lanes      *laneFinder
	controller controller
	// wake is the controller's timer, and crossing that for the backlog's next crossing.
	wake, crossing sim.Timer
	pinned         placed.Pinned
	// patience ends each job's wait for the switches that it asks for.
	patience sim.Table[sim.Timer]
	// nodeChanges is the cluster's count, as last seen.
	nodeChanges uint64
}

// New returns a gate for one run.
func New(setup Setup) *Gate {
	g := &Gate{setup: setup, pinned: placed.Pinned{}}
	for _, config := range setup.Configs {
		g.phases = append(g.phases, newSettings(config))
	}
	if len(g.phases) == 0 {
		g.phases = append(g.phases, newSettings(&Config{}))
	}
	g.setup.Cluster.States = slices.Clone(setup.Cluster.States)
	for i := range g.setup.Cluster.States {
		state := &g.setup.Cluster.States[i]
		state.Pools = g.phases[min(i, len(g.phases)-1)].withQueueCPUs(state.Pools)
	}
	return g
}

// Open implements [sim.Gate].
func (g *Gate) Open(p *sim.Port) {
	g.port, g.cluster, g.wake.Fire = p, fleet.Of(p, g.setup.Cluster), p.RequestPass
	g.crossing.Fire = p.RequestPass
	g.backlog = backlog.New(p, g.cluster, g.setup.Scaler)
	g.placed = placed.New(g.backlog, preempt.NodeRule(g.setup.Preemption), g.admit)
	g.configure()
	if g.setup.Scaler != nil {
		g.setup.Scaler.Open(p, g.cluster)
	}
	g.cluster.Watch(g.serviceChanged)
	g.cluster.WatchLodgers(func() {
		g.backlog.Version++
		g.controller.Freed()
	})
	if slices.ContainsFunc(g.phases, settings.LimitsSubmissions) {
		p.Follow(&submissions{gate: g, counters: limits.Counters{}})
	}
}

// configure wires the parts up for the settings now in force.
func (g *Gate) configure() {
	config := g.phases[g.phase].config
	rule := config.Backfill
	if rule == "" && (g.setup.UnderQuota || g.setup.Scaler != nil) {
		rule = "greedy"
	}
	g.placed.Settings = placed.Settings{Placement: fleet.PlacementNamed(config.Placement), Evictions: placed.Evictions{ReorderCount: 1}}
	scheduler := backfill.New(named(rule, backfill.Rules), config.Depth, g.backlog, g.placed)
	g.controller = &eager{scheduler, &g.wake}
	g.placed.Lazy = config.slurm() == nil
	if p := config.slurm(); p != nil {
		g.controller = slurm.New(p, g.clock(), scheduler, &g.records, &g.wake)
	}
	g.port.KillInvalid(config.KillInvalid)
	o := named(config.Order, orders)
	sorting := backlog.Order{Key: func(j *backlog.Job) (key, tie int64) { return o.key(g, j) }}
	if o.ranker != nil {
		sorting.Ranker = o.ranker(g, g.backlog.Ranker)
	}
	g.backlog.Reset(sorting)
	g.lanes = newLaneFinder(g, o)
}

func (g *Gate) clock() slurm.Clock {
	return slurm.Clock{Uptime: g.phases[g.phase].config.Uptime, Origin: g.setup.Origin}
}

// Enter implements [sim.Gate].
func (g *Gate) Enter(t *sim.Task) {
	if claims, is := g.cluster.Pinned(t); is {
		g.pinned.Enter(g.port, g.cluster, t, claims)
		return
	}
	j := g.records.Of(t)
	j.Task, j.Since = t, g.port.Now()
	g.admit(j)
	switch {
	case t.Evicted():
	case t.Details != nil && t.Details.Depends() && t.Submit != j.Since:
		g.controller.Freed() // by the end of another job, which comes first
	default:
		g.controller.Submitted()
	}
}

// Leave implements [sim.Gate].
func (g *Gate) Leave(t *sim.Task, _ bool) {
	if t.Shape.Switches > 0 {
		g.patience.At(t).Stop()
	}
	switch j := g.records.Of(t); j.State {
	case backlog.Absent:
		g.pinned.Leave(t)
		return
	case backlog.Arrived, backlog.Parked, backlog.Held:
		j.State = backlog.Absent
		return
	case backlog.Waiting:
		g.backlog.Remove(j)
		j.State = backlog.Absent
	case backlog.Granted:
		g.controller.Exited(j)
	case backlog.Pending, backlog.Sent, backlog.Leaving:
		g.placed.Release(j)
	}
	g.controller.Freed()
}

// Pass implements [sim.Gate].
func (g *Gate) Pass() {
	g.followNodes()
	g.placed.SendPending()
	fitting := g.controller.Schedule()
	g.backlog.Attribute(fitting)
	if g.backlog.Reserved {
		g.port.Set(&g.crossing, g.backlog.NextCrossing())
	}
	g.scale()
}

// serviceChanged follows an outage, a repair, a new state or the edge of a reservation.
func (g *Gate) serviceChanged() {
	g.backlog.Version++
	g.placed.EvictFromFailedNodes()
	g.controller.Changed()
}

// followNodes takes note if nodes have been opened or closed.
func (g *Gate) followNodes() {
	if nodeChanges := g.cluster.NodeChanges(); nodeChanges != g.nodeChanges {
		g.nodeChanges = nodeChanges
		g.backlog.Version++
	}
}

// scale gives the scaler its turn, when every job that can start has.
func (g *Gate) scale() {
	if g.setup.Scaler != nil {
		g.setup.Scaler.Pass()
		g.followNodes()
	}
}

// Update moves to the next of the cluster's states, and to its settings. Jobs on
// nodes that have failed are evicted.
func (g *Gate) Update() {
	g.controller.Settle()
	g.cluster.Advance()
	g.phase = min(g.phase+1, len(g.phases)-1)
	g.lanes.phase = g.phase
	if g.phases[g.phase].config != g.lanes.config || g.lanes.anyStranded() {
		g.reconfigure()
	}
	g.controller.Freed()
	g.port.RequestPass()
}

// reconfigure sorts every job into the lanes of the settings now in force.
func (g *Gate) reconfigure() {
	var queued []*backlog.Job
	for _, j := range g.records.All {
		if j.State == backlog.Waiting {
			g.backlog.Remove(j)
		}
		if j.State == backlog.Arrived || j.State == backlog.Waiting || j.State == backlog.Parked {
			queued = append(queued, j)
		}
	}
	slices.SortFunc(queued, func(a, b *backlog.Job) int { return a.Task.Index() - b.Task.Index() })
	g.placed.Reconfigure(g.configure, func(j *backlog.Job) *backlog.Lane {
		lanes := g.lanes.lanesOf(j)
		return lanes[max(0, slices.IndexFunc(lanes, func(l *backlog.Lane) bool { return l.Queue.Name == j.Lane.Queue.Name }))]
	})
	for _, j := range queued {
		g.admit(j)
	}
}

// ContainerStarted implements [sim.Observer].
func (g *Gate) ContainerStarted(*sim.Task) {}

// ProcessStarted implements [sim.Observer].
func (g *Gate) ProcessStarted(t *sim.Task) {
	if g.placed.Planner == nil && !g.lanes.setsDeadlines {
		return
	}
	if j := g.records.Of(t); j.State == backlog.Granted {
		g.placed.Started(j)
		g.port.SetDeadline(t, g.controller.Deadline(j))
	}
}

// SplitGPU names the card that holds the fraction of a granted task's first pod, if it has one.
func (g *Gate) SplitGPU(t *sim.Task) (node, share int, ok bool) {
	if claims, is := g.cluster.Pinned(t); is && len(claims) > 0 {
		return claims[0].Node.ID, claims[0].Share, claims[0].Need.Amounts[0]%units.OneGPU > 0
	}
	return g.placed.SplitGPU(g.records.Of(t))
}

// Report implements [sim.Reporter].
func (g *Gate) Report() []sim.Figure {
	figures := g.cluster.Report()
	if g.setup.Scaler != nil {
		figures = append(figures, g.setup.Scaler.Report()...)
	}
	return figures
}
