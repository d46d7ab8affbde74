package autoscale

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A pool is the machines of one Config.
type pool struct {
	rules
	scaler  *Scaler
	nodes   *fleet.Pool
	sources []*source
	luck    sim.Stream
	// lanes lists those whose jobs may use the pool.
	lanes []*lane

	// total counts every machine, from its launch until it is gone.
	total, phantoms int
	// booting is in order of launch. roomy lists those that may seat more pods, and unclaimed counts the empty ones.
	booting, roomy list[machine]
	unclaimed      int
	// idle holds the ready machines that nobody uses or waits for, longest idle first.
	idle       list[machine]
	lastLaunch sim.Time

	level
	requests

	launches, timeouts, peakMachines int
	// futile counts the launches in a row that have timed out.
	futile int
	// queue is how many jobs waited after the last pass.
	queue, peakQueue int
}

// maxFutile ends a run in which no launch ever succeeds.
const maxFutile = 1_000_000

// hasRoom reports whether the pool may have another machine.
func (p *pool) hasRoom() bool { return p.total < p.max && p.futile < maxFutile }

type phase uint8

const (
	gone     phase = iota
	phantom        // launched from a silent source that had none
	booting        // launched, and not ready yet
	ready          // open to jobs
	retiring       // it goes with its last job
)

// A machine is a node of a scaled pool, or a phantom. Without a pool, it is a fixed
// node on which some pods are seated.
type machine struct {
	pool   *pool
	source *source
	node   *fleet.Node
	phase  phase

	launched, idleSince sim.Time
	// timer ends the boot, which fails if doomed.
	timer  sim.Timer
	doomed bool
	// retriesLeft belongs to the edge request that launched it.
	retriesLeft int

	// guests have seats here, which take up planned.
	guests    []*waiter
	planned   []int64
	unclaimed bool
	// tenants has an entry for each claim on the node.
	tenants []tenant

	inBooting, inRoomy, inIdle link[machine]
}

// configure puts settings in force. Sources keep their state by name.
func (p *pool) configure(c *Config) {
	known := p.sources
	p.rules, p.sources, p.futile = c.rules(), nil, 0
	p.scaler.anyEdge = p.scaler.anyEdge || p.edge
	for _, supply := range p.supplies {
		s := &source{shortAt: -1}
		if i := slices.IndexFunc(known, func(s *source) bool { return s.name == supply.name }); i >= 0 {
			s = known[i]
		}
		s.supply = supply
		p.sources = append(p.sources, s)
	}
	for _, warning := range c.warnings() {
		p.scaler.port.Warn("nodes." + p.name() + ".autoscale: " + warning)
	}
}

func (p *pool) name() string { return p.nodes.Config.Name }

// fill readies the machines that the pool starts with, as far as the cloud allows.
func (p *pool) fill() {
	want := container.ValueOr(p.nodes.Config.Count, 0)
	for _, s := range p.sources {
		for p.total < min(max(want, p.min), p.max) && s.hasMachine(0) {
			p.open(p.newMachine(s))
		}
	}
}

func (p *pool) newMachine(s *source) *machine {
	m := p.scaler.machineOf(p.scaler.cluster.Add(p.nodes))
	m.pool, m.source, m.phase = p, s, booting
	s.held++
	p.total++
	p.peakMachines = max(p.peakMachines, p.total-p.phantoms)
	return m
}

func (p *pool) newPhantom(s *source) *machine {
	p.total++
	p.phantoms++
	return &machine{pool: p, source: s, phase: phantom, planned: make([]int64, len(p.nodes.Capacity()))}
}

func (p *pool) startBoot(m *machine, length, now sim.Time) *machine {
	if m.timer.Fire == nil {
		m.timer.Fire = func() { m.pool.endBoot(m) }
	}
	m.launched, m.doomed, m.retriesLeft = now, length > p.bootTimeout, 0
	p.scaler.port.Set(&m.timer, now+min(length, p.bootTimeout))
	p.launches++
	p.lastLaunch = now
	p.booting.add(&m.inBooting, m)
	p.roomy.add(&m.inRoomy, m)
	m.recount()
	return m
}

func (p *pool) endBoot(m *machine) {
	port := p.scaler.port
	port.RequestPass()
	if !m.doomed {
		if m.launched > max(m.source.shortAt, m.source.failedAt) {
			m.source.failures = 0
		}
		p.futile = 0
		p.open(m)
		return
	}
	p.timeouts++
	p.futile++
	if p.futile == maxFutile {
		port.Warn("nodes." + p.name() + ".autoscale: gave up after 1,000,000 launches in a row had timed out; check boot, boot_timeout and cloud")
	}
	if p.edge {
		p.retry(m.retriesLeft, port.Now())
	} else {
		m.source.fail(&p.backoff, port.Now())
	}
	p.remove(m)
}

func (p *pool) open(m *machine) {
	p.move(m, ready)
	p.scaler.cluster.SetOpen(m.node, true)
}

// remove takes a machine away, at once or when its jobs have ended.
func (p *pool) remove(m *machine) {
	if m.phase == phantom {
		p.phantoms--
	} else {
		p.scaler.cluster.Remove(m.node)
	}
	p.move(m, retiring)
}

// move changes the phase of a machine. The pods seated on it are packed anew.
func (p *pool) move(m *machine, to phase) {
	m.timer.Stop()
	p.booting.remove(&m.inBooting)
	p.roomy.remove(&m.inRoomy)
	p.scaler.unseatAll(m)
	m.phase = to
	m.recount()
}

// recount follows a change in a machine's phase, guests or tenants.
func (m *machine) recount() {
	p := m.pool
	if p == nil {
		return
	}
	if unclaimed := m.inBooting.item != nil && len(m.guests) == 0; unclaimed != m.unclaimed {
		m.unclaimed = unclaimed
		if unclaimed {
			p.unclaimed++
		} else {
			p.unclaimed--
		}
	}
	if m.phase != ready || len(m.guests)+len(m.tenants) > 0 {
		p.idle.remove(&m.inIdle)
	} else if m.inIdle.item == nil {
		m.idleSince = p.scaler.port.Now()
		p.idle.add(&m.inIdle, m)
	}
	if m.phase == retiring && len(m.tenants) == 0 {
		m.phase = gone
		p.total--
		if m.node != nil {
			m.source.held--
		}
	}
}

// scaleDown removes the machines that have been idle long enough, and returns when the next will have.
func (p *pool) scaleDown(now sim.Time) sim.Time {
	for p.idle.len > p.spare && p.total > p.min && p.idleAge < units.Never {
		m := p.idle.first.item
		if at := max(now, m.idleSince+p.idleAge, p.lastLaunch+p.downHold).NextTick(p.downScan); at > now {
			return at
		}
		p.remove(m)
	}
	return units.Never
}

// shrink removes the machines above a maximum that was lowered: the booting,
// then the idle, then those that must first finish their jobs.
func (p *pool) shrink() {
	for p.total > p.max && p.booting.len > 0 {
		p.remove(p.booting.last.item)
	}
	for p.total > p.max && p.idle.len > 0 {
		p.remove(p.idle.first.item)
	}
	kept := 0
	for _, m := range p.scaler.machines {
		if m != nil && m.pool == p && m.phase == ready {
			kept++
			if kept > p.max {
				p.remove(m)
			}
		}
	}
}
