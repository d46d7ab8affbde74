package volcano

import (
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Setup is all that a gate needs for one run.
type Setup struct {
	// Configs holds checked settings: those at the start, and those for each Update.
	Configs []*Config
	Cluster nodes.Setup
	// Scaler runs the cluster's scaled pools. It may be nil.
	Scaler fleet.Scaler
}

// A Gate is Volcano's scheduler and job controller for one run.
type Gate struct {
	setup Setup
	// state is the index of the settings in force.
	state int
	port  *sim.Port
	jobs  *controller
	// timer is set for the next cycle that may change anything. due says that it has fired.
	timer sim.Timer
	due   bool
	// last is the time of the last cycle.
	last sim.Time
}

// New returns a gate for one run.
func New(setup Setup) *Gate { return &Gate{setup: setup, last: -units.MaxTime} }

// Open implements [sim.Gate].
func (g *Gate) Open(p *sim.Port) {
	machines := fleet.Of(p, g.setup.Cluster)
	cl, shared := newCluster(p, machines, g.setup.Configs), backlog.New(p, machines, g.setup.Scaler)
	shared.Reset(backlog.Order{})
	g.port = p
	g.jobs = &controller{
		cycle:    &cycle{statement: statement{cluster: cl}},
		requests: requests{backlog: shared, resources: cl.resources, byShape: map[requestKey]*request{}, families: map[familyKey]*family{}},
		scaler:   g.setup.Scaler,
		ages:     ages{},
		pinned:   placed.Pinned{},
	}
	g.jobs.placed = placed.New(shared, nil, func(j *backlog.Job) { g.jobs.displace(*g.jobs.byTask.At(j.Task)) })
	g.jobs.configure(g.setup.Configs[0])
	g.timer.Fire = func() {
		g.due = true
		p.RequestPass()
	}
	machines.Watch(func() {
		g.jobs.placed.EvictFromFailedNodes()
		g.wake()
	})
	machines.WatchNodes(func(*fleet.Node) { g.wake() })
	machines.WatchRoom(g.wake)
	if g.setup.Scaler != nil {
		g.setup.Scaler.Open(p, machines)
	}
	g.warnOfSize(machines)
	if machines.HasReservations() {
		p.Warn("Volcano knows no run times, so jobs start right up to a reservation and run on through it; for maintenance that stops them, give an outage with kind: down")
	}
}

func (g *Gate) warnOfSize(machines *fleet.Cluster) {
	const allScored = 100
	if len(machines.Nodes()) > allScored {
		g.port.Warn("on more than 100 nodes Volcano scores only a part of those that fit, which is not modelled; real pods may be packed or spread a little less well")
	}
}

// wake schedules the next cycle, if any job waits.
func (g *Gate) wake() {
	if g.jobs.anyWaiting() {
		g.runAt(g.port.Now())
	}
}

// runAt schedules the first cycle at or after a time, unless an earlier one is scheduled.
func (g *Gate) runAt(at sim.Time) {
	c := g.jobs.config
	at = max(at, g.last+1)
	at += ((c.Offset-at)%c.Period + c.Period) % c.Period
	if at < g.timer.When() && !g.due {
		g.port.Set(&g.timer, at)
	}
}

// Enter implements [sim.Gate].
func (g *Gate) Enter(t *sim.Task) {
	g.jobs.create(t)
	g.wake()
}

// Leave implements [sim.Gate].
func (g *Gate) Leave(t *sim.Task, _ bool) {
	g.jobs.remove(*g.jobs.byTask.At(t))
	g.wake()
	if g.setup.Scaler != nil {
		g.port.RequestPass()
	}
}

// Pass implements [sim.Gate].
func (g *Gate) Pass() {
	if now := g.port.Now(); g.due {
		changed := g.jobs.runCycle(now-g.last == g.jobs.config.Period)
		g.due, g.last = false, now
		if changed || tryEveryJob {
			g.wake()
		}
		if deadline := g.jobs.nextDeadline(); deadline < units.Never {
			g.runAt(deadline)
		}
	}
	if g.setup.Scaler != nil {
		g.setup.Scaler.Pass()
	}
}

// Update moves to the next of the settings.
func (g *Gate) Update() {
	g.state = min(g.state+1, len(g.setup.Configs)-1)
	g.reconfigure()
}

// Advance moves to the next of the cluster's states.
func (g *Gate) Advance() {
	g.jobs.fleet.Advance()
	g.reconfigure()
}

func (g *Gate) reconfigure() {
	g.jobs.configure(g.setup.Configs[g.state])
	g.timer.Stop()
	g.wake()
	g.port.RequestPass()
}

// SplitGPU names the card that holds the fraction of a granted task's first pod, if it has one.
func (g *Gate) SplitGPU(t *sim.Task) (node, share int, ok bool) {
	return g.jobs.placed.SplitGPU(&(*g.jobs.byTask.At(t)).Job)
}

// Explain implements [sim.Explainer].
func (g *Gate) Explain(t *sim.Task) sim.Blocker { return g.jobs.explain(*g.jobs.byTask.At(t)) }

// Report implements [sim.Reporter].
func (g *Gate) Report() []sim.Figure {
	g.jobs.noteDeadlocks()
	figures := g.jobs.fleet.Report()
	if g.setup.Scaler != nil {
		figures = append(figures, g.setup.Scaler.Report()...)
	}
	return figures
}
