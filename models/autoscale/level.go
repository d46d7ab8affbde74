package autoscale

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// level is the state of the trigger that looks at the queue.
type level struct {
	// The scan at scanned has made spent launches.
	scanned sim.Time
	spent   int
	// launching is set while packing may launch machines for the pods that fit nowhere.
	launching bool
}

// scan launches machines in the pools whose tick this is.
func (s *Scaler) scan(now sim.Time) {
	for _, p := range s.pools {
		if p.scanned != now || p.scan == 0 {
			p.scanned, p.spent = now, 0
		}
	}
	if s.anyPressed(now) {
		s.repack()
		for _, p := range s.pools {
			p.launching = p.pressed(now)
		}
		s.pack()
	}
	launched := false
	for _, p := range s.pools {
		p.launching = false
		for p.belowReserve() && p.mayLaunch(now) && p.launchInScan(now) != nil {
			launched = true
		}
	}
	if launched {
		s.pack()
	}
}

func (s *Scaler) anyPressed(now sim.Time) bool {
	for _, p := range s.pools {
		if p.pressed(now) {
			return true
		}
	}
	return false
}

// pressed reports whether the pool launches for its jobs now.
func (p *pool) pressed(now sim.Time) bool {
	return p.mayLaunch(now) && p.pressedFrom() <= now && p.nextAttempt(now) <= now
}

// pressedFrom returns when the jobs without a seat are enough, and old enough, to launch for.
func (p *pool) pressedFrom() sim.Time {
	jobs, oldest := 0, units.Never
	for _, l := range p.lanes {
		if l.unseated > 0 {
			jobs, oldest = jobs+l.unseated, min(oldest, l.oldestUnseated)
		}
	}
	if jobs < p.threshold {
		return units.Never
	}
	return oldest + p.delay
}

func (p *pool) belowReserve() bool { return p.total < p.min || p.idle.len+p.unclaimed < p.spare }

func (p *pool) mayGrow() bool { return !p.edge && p.total < p.max && p.booting.len < p.maxBooting }

func (p *pool) mayLaunch(now sim.Time) bool {
	return p.mayGrow() && p.spent < p.batch && now.NextTick(p.scan) == now
}

func (p *pool) launchInScan(now sim.Time) *machine {
	m := p.launch(now)
	if m != nil {
		p.spent++
	}
	return m
}

// nextScan returns the next tick at which a scan would do anything, as things stand.
func (p *pool) nextScan(now sim.Time) sim.Time {
	if !p.mayGrow() {
		return units.Never
	}
	at := now
	if !p.belowReserve() {
		if at = p.pressedFrom(); at == units.Never {
			return at
		}
	}
	if at = max(at, p.nextAttempt(now)); at <= now && p.scan == 0 {
		return units.Never // the next event brings a scan
	}
	return max(at, now+1).NextTick(p.scan)
}
