package autoscale

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// level is the state of the trigger that looks at the queue.
type level struct {
	// allowance is how many more launches the present scan may make.
	allowance int
	scanned   sim.Stamp
	// launching is set while packing may launch machines for the pods that fit nowhere.
	launching bool
}

// scan launches machines in the pools whose tick this is.
func (s *Scaler) scan(now sim.Time) {
	anyLaunching := false
	for _, p := range s.pools {
		// A tick has one scan, however many passes its instant has.
		p.allowance = 0
		if p.scan == 0 || p.scanned != sim.At(now) && now%p.scan == 0 {
			p.scanned, p.allowance = sim.At(now), p.batch
		}
		p.launching = p.mayLaunch() && p.triggeredAt() <= now && p.nextAttempt(now) <= now
		anyLaunching = anyLaunching || p.launching
	}
	if anyLaunching {
		s.pack()
	}
	launched := false
	for _, p := range s.pools {
		p.launching = false
		for p.belowReserve() && p.launchInScan() {
			launched = true
		}
	}
	if launched {
		s.pack()
	}
}

// triggeredAt returns when the jobs without a seat meet the threshold and the delay.
func (p *pool) triggeredAt() sim.Time {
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

func (p *pool) mayGrow() bool { return !p.edge && p.hasRoom() && p.booting.len < p.maxBooting }

func (p *pool) mayLaunch() bool { return p.allowance > 0 && p.mayGrow() }

// launchInScan launches a machine if the scan may. A refusal ends the scan.
func (p *pool) launchInScan() bool {
	if !p.mayLaunch() || p.launch(p.scaler.port.Now()) == nil {
		p.allowance = 0
		return false
	}
	p.allowance--
	return true
}

// nextScan returns the next tick at which a scan would do anything, as things stand.
func (p *pool) nextScan(now sim.Time) sim.Time {
	if !p.mayGrow() {
		return units.Never
	}
	at := now
	if !p.belowReserve() {
		at = p.triggeredAt()
		if at == units.Never {
			return at
		}
	}
	at = max(at, p.nextAttempt(now))
	if at <= now && p.scan == 0 {
		return units.Never // the next event brings a scan
	}
	return max(at, now+1).NextTick(p.scan)
}
