package placed

import (
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Pinned passes on the tasks that an earlier gate has placed, and holds the timers of those on their way.
type Pinned map[*sim.Task]*sim.Timer

// Enter grants a task once it has reached its nodes and been set up there.
func (p Pinned) Enter(port *sim.Port, cluster *fleet.Cluster, t *sim.Task, claims []fleet.Claim) {
	setup, speed := cluster.Terms(t, claims)
	if speed != 1 {
		port.SetSpeed(t, speed)
	}
	p.after(port, t, sim.CauseDispatch, cluster.Dispatch(t, claims), func() {
		p.after(port, t, sim.CauseContainer, setup, func() { port.Grant(t) })
	})
}

// after holds a task for a delay, if there is any, and then goes on with next.
func (p Pinned) after(port *sim.Port, t *sim.Task, cause sim.Cause, delay sim.Time, next func()) {
	if delay == 0 {
		next()
		return
	}
	p[t] = &sim.Timer{Fire: next}
	port.Hold(t, cause)
	port.Set(p[t], port.Now()+delay)
}

// Leave forgets a task, if it was on its way.
func (p Pinned) Leave(t *sim.Task) {
	if timer := p[t]; timer != nil {
		timer.Stop()
		delete(p, t)
	}
}
