package service

import (
	"maps"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// heartbeat is how often a service's timer fires under traffic that never lets it
// idle, so that the kernel does not take the run for stuck.
const heartbeat = units.Day

// A service is the state of one Config in a run.
type service struct {
	gate    *Gate
	config  *Config
	job     *sim.Job
	traffic traffic
	created sim.Time
	timer   sim.Timer

	// replicas is oldest first, and count has how many are in each state.
	replicas []*replica
	count    [states]int
	starts   int
	// awake lasts from a request until the service is reaped or stopped.
	awake bool
	// asleep counts the replicas that were lost, and wait for a request or for the size to change.
	asleep int
	// size is the number of replicas that the settings last asked for.
	size int
	// lastAnswer is what the idle time counts from.
	lastAnswer sim.Time
	// removed is set by an event, and broken when it could never be up again.
	removed, broken bool

	requests
	usage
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

// reconfigure takes up new settings, or with nil the service's removal. A new
// queue or priority holds from the next start.
func (s *service) reconfigure(c *Config) {
	s.catchUp(s.gate.port.Now())
	old, wasRemoved := s.config, s.removed
	s.removed = c == nil
	if s.removed {
		s.traffic = traffic{}
		return
	}
	s.config, s.job, s.broken = c, c.job(), s.starts >= maxStarts
	if c.Pods != old.Pods || c.GPUType != old.GPUType || !maps.Equal(c.resources(), old.resources()) {
		for _, r := range s.replicas {
			r.outdated = true
		}
	}
	if wasRemoved {
		s.created = s.gate.port.Now()
	}
	if wasRemoved || !sameTraffic(old, c) {
		s.startTraffic()
	}
	s.traffic.chooseSpacing(sim.Time(c.Idle))
}

func (s *service) off() bool { return s.removed || s.broken || s.config.Replicas == 0 }

// catchUp accounts for the requests that came before end. Call it before any
// change in whether the service answers or takes requests.
func (s *service) catchUp(end sim.Time) {
	s.traffic.take(end, func(came span) {
		s.received += came.count
		switch {
		case s.off():
			s.dropped += came.count
			s.unanswered.add(came)
		case s.count[serving] > 0:
			s.lastAnswer = max(s.lastAnswer, came.last)
		default:
			s.hold(came, end)
		}
	})
}

// step does whatever is due, and sets the timer for what comes next.
func (s *service) step() {
	now := s.gate.port.Now()
	s.gate.followWindows()
	s.catchUp(now)
	s.countTime(now)
	if s.off() {
		s.drop(now)
	}
	next := units.Never
	if s.off() || s.gate.closed {
		s.awake, s.asleep = false, 0
	} else {
		next = s.wake(now)
		s.finishLoading(now)
		next = min(next, s.reapIfIdle(now))
	}
	s.wanted = 0
	if s.awake {
		s.wanted = max(0, s.size-s.asleep)
	}
	s.stopSurplus(s.wanted, now)
	if len(s.replicas) >= s.wanted {
		s.replaceOutdated(now)
	}
	for len(s.replicas) < s.wanted && !s.broken {
		s.start(now)
		next = now
	}
	s.gate.port.Set(&s.timer, min(next, s.finishStopping(now)))
}

// wake sets the size and whether the service is awake. It returns when a request or the daily cycle may next change that.
func (s *service) wake(now sim.Time) (next sim.Time) {
	size, next := s.config.replicasAt(now, s.gate.timeOfDay)
	request, daily := s.traffic.next(), len(s.config.Daily) > 0
	switch {
	case s.waiting > 0 || request <= now || daily && size != s.size:
		s.awake, s.asleep = true, 0
	case s.asleep >= size && !daily:
		s.awake, s.asleep = false, 0
	default:
		s.awake = s.awake || daily
	}
	s.size = size
	if !s.awake || s.asleep > 0 {
		next = min(next, request)
	}
	return next
}

func (s *service) finishLoading(now sim.Time) {
	for _, r := range s.replicas {
		if r.state != loading || r.due > now {
			continue
		}
		if s.waiting > 0 {
			s.lastAnswer = now
		}
		s.release(now)
		r.move(serving)
	}
}

// reapIfIdle stops a service that nobody has needed for its idle time, or returns when it may.
func (s *service) reapIfIdle(now sim.Time) (next sim.Time) {
	answers := s.count[serving] > 0
	switch {
	case s.active() == 0 || len(s.config.Daily) > 0:
		return units.Never
	case answers:
		s.catchUp(now + 1)
	case s.count[loading] > 0 || s.waiting > 0 || s.traffic.next() <= now:
		return units.Never
	}
	idle := sim.Time(s.config.Idle)
	next = max(now, s.lastAnswer+idle)
	if answers && s.traffic.due <= next && next < units.Never {
		next = max(next, min(s.traffic.steadyUntil(idle), now+heartbeat))
	}
	next = next.NextTick(s.config.Tick)
	if next > now {
		return next
	}
	s.awake, s.asleep = false, 0
	return units.Never
}
