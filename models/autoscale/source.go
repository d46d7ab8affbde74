package autoscale

import (
	"sort"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A supply is the settings of one source. Its first step is at time 0.
type supply struct {
	name   string
	silent bool
	steps  []step
}

type step struct {
	from sim.Time
	most int
}

// A source is a supply in the course of a run.
type source struct {
	supply
	held int
	// failures is how many came in a row, the last of them at failedAt.
	failures               int
	failedAt, blockedUntil sim.Time
	// shortAt is when it last lacked a machine, even if silently.
	shortAt sim.Time
}

// cloud returns how many machines the source allows now, and when that next changes.
func (s *source) cloud(now sim.Time) (most int, until sim.Time) {
	if last := s.steps[len(s.steps)-1]; last.from <= now {
		return last.most, units.Never
	}
	next := sort.Search(len(s.steps), func(i int) bool { return s.steps[i].from > now })
	return s.steps[next-1].most, s.steps[next].from
}

func (s *source) hasMachine(now sim.Time) bool {
	most, _ := s.cloud(now)
	return s.held < most
}

// fail starts a backoff, unless one is running.
func (s *source) fail(b *backoff, now sim.Time) {
	if now < s.blockedUntil {
		return
	}
	if now-s.failedAt >= b.reset {
		s.failures = 0
	}
	s.failures++
	s.failedAt, s.blockedUntil = now, now+b.after(s.failures)
}

// launch asks each source in turn for one machine. It returns nil if none takes the launch.
func (p *pool) launch(now sim.Time) *machine {
	for _, s := range p.sources {
		if !p.edge && now < s.blockedUntil {
			continue
		}
		if s.hasMachine(now) {
			return p.startBoot(p.newMachine(s), p.boot.Quantile(p.luck.Uniform(p.launches)), now)
		}
		s.shortAt = now
		if s.silent {
			return p.startBoot(p.newPhantom(s), units.Never, now)
		}
		if !p.edge {
			s.fail(&p.backoff, now)
		}
	}
	return nil
}

// nextAttempt returns the earliest time from now on at which a launch would change anything.
func (p *pool) nextAttempt(now sim.Time) sim.Time {
	at := units.Never
	for _, s := range p.sources {
		switch most, until := s.cloud(now); {
		case s.held >= most && !s.silent && (p.edge || p.backoff.first == 0):
			at = min(at, until)
		case p.edge:
			return now
		default:
			at = min(at, max(now, s.blockedUntil))
		}
	}
	return at
}

// nextSupplyChange returns when the cloud or the end of a backoff next changes what can be had.
func (p *pool) nextSupplyChange(now sim.Time) sim.Time {
	at := units.Never
	for _, s := range p.sources {
		_, until := s.cloud(now)
		at = min(at, until)
		if s.blockedUntil > now {
			at = min(at, s.blockedUntil)
		}
	}
	return at
}
