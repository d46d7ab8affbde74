package service

import (
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A Gate runs the services of one run. Jobs pass straight through it, except
// while a window is open for another queue.
type Gate struct {
	port     *sim.Port
	configs  []Config
	services []*service
	tasks    sim.Table[entry]
	// timeOfDay is that of second 0.
	timeOfDay TimeOfDay

	windows []Window
	// closed and open hold until boundary, when timer fires.
	boundary sim.Time
	timer    sim.Timer
	// closed is whether no service may be up.
	closed bool
	// open lists the open windows that belong to a queue.
	open []*Window
	// held is in order of arrival, with nil for a job that has left.
	held []*sim.Task
}

// An entry is a replica's task, or a job with its place in held.
type entry struct {
	replica *replica
	place   int
}

// New returns the gate for checked settings, which it does not change.
func New(services []Config, windows []Window) *Gate {
	return &Gate{configs: services, windows: windows}
}

// SetOrigin gives the wall clock at second 0, which is otherwise midnight.
func (g *Gate) SetOrigin(origin time.Time) { g.timeOfDay = timeOfDay(origin) }

// Open implements sim.Gate.
func (g *Gate) Open(p *sim.Port) {
	g.port = p
	g.timer.Fire = g.followWindows
	g.warnOfMissedTicks()
	g.followWindows()
	g.Update(g.configs)
}

// Update makes the given settings those in force. Services are matched by name.
func (g *Gate) Update(configs []Config) {
	known := make(map[string]*Config, len(configs))
	for i := range configs {
		known[configs[i].Name] = &configs[i]
	}
	for _, s := range g.services {
		s.reconfigure(known[s.config.Name])
		delete(known, s.config.Name)
	}
	for i := range configs {
		if c := known[configs[i].Name]; c != nil {
			g.services = append(g.services, newService(g, c))
		}
	}
	g.stepAll()
}

func (g *Gate) stepAll() {
	for _, s := range g.services {
		g.port.Set(&s.timer, g.port.Now())
	}
}

// Enter implements sim.Gate.
func (g *Gate) Enter(t *sim.Task) {
	g.followWindows()
	g.admit(t)
}

func (g *Gate) admit(t *sim.Task) {
	if len(g.open) == 0 || slices.ContainsFunc(g.open, func(w *Window) bool { return w.Queue == t.Owner.Queue }) {
		g.port.Grant(t)
		return
	}
	g.tasks.At(t).place = len(g.held)
	g.held = append(g.held, t)
	g.port.Hold(t, sim.CauseWindow)
}

// Leave implements sim.Gate.
func (g *Gate) Leave(t *sim.Task, granted bool) {
	if t.Background() {
		g.tasks.At(t).replica.left()
	} else if !granted {
		g.held[g.tasks.At(t).place] = nil
	}
}

// Pass implements sim.Gate. The gate never asks for one.
func (g *Gate) Pass() {}

// ContainerStarted implements sim.Observer.
func (g *Gate) ContainerStarted(*sim.Task) {}

// ProcessStarted implements sim.Observer.
func (g *Gate) ProcessStarted(t *sim.Task) {
	if t.Background() {
		g.tasks.At(t).replica.started()
	}
}

// Report implements sim.Reporter.
func (g *Gate) Report() (figures []sim.Figure) {
	for _, s := range g.services {
		figures = append(figures, s.report()...)
	}
	return figures
}
