package service

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxStarts bounds the work of a service that stops and starts without end.
const maxStarts = 1_000_000

type state uint8

const (
	queued   state = iota // at the later gates, or starting up
	loading               // its process runs, but does not answer yet
	serving               // it answers at once
	stopping              // told to stop, and holding on
	states
)

// A replica is one copy of a service, from its submission until it has left the gates.
type replica struct {
	service *service
	task    *sim.Task
	state   state
	// due ends loading or stopping.
	due sim.Time
	// up is whether its process runs, and outdated whether the service was resized after it was submitted.
	up, outdated bool
}

func (r *replica) move(to state) {
	r.service.count[r.state]--
	r.service.count[to]++
	r.state = to
}

// active counts the replicas that have not been told to stop.
func (s *service) active() int { return len(s.replicas) - s.count[stopping] }

// start submits a replica, unless the service has had too many.
func (s *service) start(now sim.Time) {
	port := s.gate.port
	if s.starts >= maxStarts {
		port.Warn(fmt.Sprintf("services.%s was woken %s times and is left off from then on; raise its idle time, or shorten the run",
			s.config.Name, units.HumanNumber(maxStarts)))
		s.broken = true
		return
	}
	s.starts++
	job := *s.job
	job.Submit = now
	r := &replica{service: s, task: port.Spawn(&job)}
	s.gate.tasks.At(r.task).replica = r
	s.replicas = append(s.replicas, r)
	s.count[queued]++
}

// stopSurplus keeps so many replicas. The least advanced go first, and the newest
// among equals, as in a ReplicaSet (kubernetes.io, "Scaling a ReplicaSet").
func (s *service) stopSurplus(keep int, now sim.Time) {
	for state := queued; state < stopping && s.active() > keep; state++ {
		for _, r := range slices.Backward(s.replicas) {
			if r.state == state && s.active() > keep {
				r.stop(now)
			}
		}
	}
}

// replaceOutdated stops replicas of an old size: at once if they do not answer, and else one
// at a time while all others do. A Deployment with maxSurge 0 and maxUnavailable 1 does the same.
func (s *service) replaceOutdated(now sim.Time) {
	for _, r := range s.replicas {
		if r.outdated && (r.state < serving || s.count[serving] == len(s.replicas)) {
			r.stop(now)
		}
	}
}

func (r *replica) stop(now sim.Time) {
	r.move(stopping)
	r.due = now
	if r.up {
		r.due += r.service.config.Shutdown
	}
}

// finishStopping ends the replicas that have held on long enough, and returns when any is next due.
func (s *service) finishStopping(now sim.Time) sim.Time {
	next := units.Never
	for _, r := range s.replicas {
		if r.state == stopping && r.due <= now {
			r.due = units.Never
			s.gate.port.End(r.task, sim.Succeeded)
		}
		if r.state == stopping || r.state == loading {
			next = min(next, r.due)
		}
	}
	return next
}

func (r *replica) started() {
	s, port := r.service, r.service.gate.port
	s.countTime(port.Now())
	s.coldStarts++
	s.up++
	r.up = true
	if r.state == queued {
		luck := port.Stream("load").Key(s.config.Name).Uniform(s.coldStarts)
		r.move(loading)
		r.due = port.Now() + s.config.Load.Quantile(luck)
		port.Set(&s.timer, port.Now())
	}
}

// left is called at the end of the replica's task, whoever ended it.
func (r *replica) left() {
	s, port := r.service, r.service.gate.port
	now := port.Now()
	s.catchUp(now)
	s.countTime(now)
	switch {
	case r.task.Evicted():
		s.evictions++
		if r.state != stopping && s.config.Evicted != "requeue" && len(s.config.Daily) == 0 {
			s.asleep++
		}
	case r.task.Outcome() == sim.Rejected:
		port.Warn(fmt.Sprintf("services.%s never starts: no node of this cluster can hold it", s.config.Name))
		s.broken = true
	case r.state != stopping:
		// A later gate ended it. If it was the last replica, the waiting requests are dropped.
		s.asleep++
		if s.active() == 1 {
			s.catchUp(now + 1)
			s.drop(now + 1)
		}
	}
	if r.up {
		s.up--
	}
	s.count[r.state]--
	s.replicas = container.Without(s.replicas, r)
	port.Set(&s.timer, now)
}
