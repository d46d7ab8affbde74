package service

import (
	"fmt"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// maxWakes bounds the work of a service that stops and starts without end.
	maxWakes = 1_000_000
	// heartbeat is how often a service looks up under traffic that never lets it
	// idle, so that the kernel can tell such a run from one that is stuck.
	heartbeat = units.Day
)

type state uint8

const (
	asleep   state = iota
	queued         // at the later gates, or starting up
	loading        // its process runs, but does not answer yet
	serving        // it answers at once
	stopping       // told to stop, and holding on
)

// A service is the life of one Config in a run.
type service struct {
	gate    *Gate
	config  *Config
	job     *sim.Job
	traffic traffic
	created sim.Time
	timer   sim.Timer

	state state
	task  *sim.Task
	// due ends loading or stopping.
	due     sim.Time
	upSince sim.Stamp
	// lastAnswer is what the idle time counts from.
	lastAnswer sim.Time
	// removed is set by an event, and broken when it could never be up again.
	removed, broken bool
	// requeued makes it start without a request, until it would have been reaped.
	requeued bool
	wakes    int

	totals
}

func newService(g *Gate, c *Config) *service {
	s := &service{gate: g, config: c, job: c.job(), created: g.port.Now()}
	s.timer.Fire = s.step
	s.startTraffic()
	return s
}

func (s *service) startTraffic() {
	port := s.gate.port
	s.traffic = newTraffic(s.config, port.Stream("requests").Key(s.config.Name), s.created, port.Now())
}

// reconfigure takes up new settings, or with nil the service's removal. What it
// asks for changes from its next start.
func (s *service) reconfigure(c *Config) {
	s.catchUp(s.gate.port.Now())
	old, wasRemoved := s.config, s.removed
	s.removed = c == nil
	if s.removed {
		s.traffic = traffic{}
		return
	}
	s.config, s.job, s.broken = c, c.job(), s.wakes >= maxWakes
	if wasRemoved {
		s.created = s.gate.port.Now()
	}
	if wasRemoved || !sameTraffic(old, c) {
		s.startTraffic()
	}
	s.traffic.chooseSpacing(sim.Time(c.Idle))
}

func (s *service) off() bool { return s.removed || s.broken || s.config.Replicas == 0 }

// catchUp accounts for the requests that came before end. It goes before any
// change in whether the service answers or takes requests.
func (s *service) catchUp(end sim.Time) {
	b := s.traffic.take(end)
	s.requests += b.count
	switch {
	case s.off():
		s.dropped += b.count
	case s.state == serving:
		s.lastAnswer = max(s.lastAnswer, b.last)
	default:
		s.hold(b, end)
	}
}

// step does whatever is due, and sets the timer for what comes next.
func (s *service) step() {
	port, now := s.gate.port, s.gate.port.Now()
	s.gate.followWindows()
	s.catchUp(now)
	if s.off() {
		s.drop(now)
		s.requeued = false
	}
	barred := s.off() || s.gate.closed
	if s.state == loading && s.due <= now && !barred {
		if s.waiting > 0 {
			s.lastAnswer = now
		}
		s.release(now)
		s.state, s.requeued = serving, false
	}
	next := units.Never
	switch {
	case s.state == stopping:
		next = s.finishStopping(now)
	case s.state == asleep && !barred:
		next = s.wakeIfAsked(now)
	case s.state == asleep:
	case barred:
		next = s.stop(now)
	case s.state == loading:
		next = s.due
	default:
		next = s.reapIfIdle(now)
	}
	port.Set(&s.timer, next)
}

func (s *service) wakeIfAsked(now sim.Time) (next sim.Time) {
	next = s.traffic.next()
	if next > now && s.waiting == 0 && !s.requeued {
		return next
	}
	port := s.gate.port
	if s.wakes >= maxWakes {
		port.Warn(fmt.Sprintf("services.%s was woken %s times and is left off from then on; raise its idle time, or shorten the run",
			s.config.Name, units.HumanNumber(maxWakes)))
		s.broken = true
		return now
	}
	s.wakes++
	job := *s.job
	job.Submit = now
	s.state, s.task = queued, port.Spawn(&job)
	s.gate.tasks.At(s.task).service = s
	return now
}

// reapIfIdle stops a service that nobody has needed for its idle time.
func (s *service) reapIfIdle(now sim.Time) (next sim.Time) {
	if s.state == serving {
		s.catchUp(now + 1)
	} else if s.waiting > 0 || s.traffic.next() <= now {
		return units.Never
	}
	idle := sim.Time(s.config.Idle)
	next = max(now, s.lastAnswer+idle)
	if s.state == serving && s.traffic.due <= next && next < units.Never {
		next = max(next, min(s.traffic.steadyUntil(idle), now+heartbeat))
	}
	next = next.NextTick(s.config.Tick)
	if next > now {
		return next
	}
	return s.stop(now)
}

func (s *service) stop(now sim.Time) (next sim.Time) {
	s.state, s.due, s.requeued = stopping, now, false
	if s.upSince.Known {
		s.due += s.config.Shutdown
	}
	return s.finishStopping(now)
}

func (s *service) finishStopping(now sim.Time) (next sim.Time) {
	if s.due > now {
		return s.due
	}
	s.gate.port.End(s.task, sim.Succeeded)
	return units.Never
}

func (s *service) started() {
	port := s.gate.port
	s.coldStarts++
	s.upSince = sim.At(port.Now())
	if s.state == queued {
		luck := port.Stream("load").Key(s.config.Name).Uniform(s.coldStarts)
		s.state, s.due = loading, port.Now()+s.config.Load.Quantile(luck)
		port.Set(&s.timer, s.due)
	}
}

// left follows the end of the service's task, whoever ended it.
func (s *service) left(t *sim.Task) {
	port, now := s.gate.port, s.gate.port.Now()
	s.catchUp(now)
	s.countUptime(now)
	switch {
	case t.Evicted():
		s.evictions++
		s.requeued = s.config.Evicted == "requeue" && s.state != stopping
	case t.Outcome() == sim.Rejected:
		port.Warn(fmt.Sprintf("services.%s never starts: no node of this cluster can hold it", s.config.Name))
		s.broken = true
	case s.state != stopping:
		// A later gate gave up on it, and with it go the requests that waited.
		s.catchUp(now + 1)
		s.drop(now + 1)
		s.requeued = false
	}
	s.state, s.task = asleep, nil
	port.Set(&s.timer, now)
}
