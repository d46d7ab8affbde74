package batch

import (
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// pinned passes on the tasks that an earlier gate has placed, and holds the timers of those on their way.
type pinned map[*sim.Task]*sim.Timer

func (p pinned) enter(port *sim.Port, cluster *fleet.Cluster, t *sim.Task, claims []fleet.Claim) {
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

func (p pinned) leave(t *sim.Task) {
	if timer := p[t]; timer != nil {
		timer.Stop()
		delete(p, t)
	}
}
