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
	delay := cluster.Dispatch(t, claims) + setup
	if delay == 0 {
		port.Grant(t)
		return
	}
	p[t] = &sim.Timer{Fire: func() { port.Grant(t) }}
	port.Hold(t, sim.CauseDispatch)
	port.Set(p[t], port.Now()+delay)
}

// Leave forgets a task, if it was on its way.
func (p Pinned) Leave(t *sim.Task) {
	if timer := p[t]; timer != nil {
		timer.Stop()
		delete(p, t)
	}
}
