package autoscale

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Scaler runs all the autoscaled pools of one run. It has no periodic timer:
// each pass works out the next tick at which anything would happen.
type Scaler struct {
	configs map[string]*Config
	port    *sim.Port
	cluster *fleet.Cluster
	pools   []*pool
	// machines is by node ID.
	machines []*machine
	timer    sim.Timer
	// passed is the time of the last pass.
	passed sim.Time
	// anyEdge is whether a pool has had the edge trigger.
	anyEdge bool

	waiters sim.Table[waiter]
	// turns numbers the waiters in order of arrival.
	turns   int64
	lanes   []*lane
	classes map[*fleet.Demand]*class
	changed []*waiter
	// parked holds the jobs that a reservation keeps off all new machines.
	parked list[waiter]
	// untidy is whether packing afresh might give other seats.
	untidy            bool
	somePodsNeedNoGPU bool

	// order and room are scratch space for packing.
	order  container.Heap[*class]
	room   []int64
	usable fleet.Filter
	// booked avoids the ready machines with no job whose GPUs are all planned for.
	booked fleet.Filter
}

// New returns the scaler for checked settings, by pool name. It does not change them.
func New(configs map[string]*Config) *Scaler {
	return &Scaler{configs: configs, classes: map[*fleet.Demand]*class{}}
}

// Open implements fleet.Scaler.
func (s *Scaler) Open(port *sim.Port, cluster *fleet.Cluster) {
	s.port, s.cluster = port, cluster
	s.timer.Fire = port.RequestPass
	cluster.Watch(s.followNodes)
	cluster.ScaledBy(s)
	cluster.WatchLodgers(port.RequestPass)
	for _, members := range cluster.Pools() {
		name := members.Config.Name
		if c := s.configs[name]; c != nil {
			p := &pool{scaler: s, nodes: members, luck: port.Stream("boot").Key(name), lastLaunch: -units.MaxTime}
			s.pools = append(s.pools, p)
			p.configure(c)
			p.fill()
		}
	}
	port.RequestPass()
}

// Update puts new settings for the same pools in force.
func (s *Scaler) Update(configs map[string]*Config) {
	for _, p := range s.pools {
		p.configure(configs[p.name()])
		p.shrink()
	}
	s.followNodes()
}

// followNodes packs the waiting pods anew, since the nodes that they counted on may have changed.
func (s *Scaler) followNodes() {
	for _, m := range s.machines {
		if m != nil {
			s.unseatAll(m)
			s.restretch(m)
		}
	}
	s.unpark()
	s.port.RequestPass()
}

func (s *Scaler) machineOf(n *fleet.Node) *machine {
	for n.ID >= len(s.machines) {
		s.machines = append(s.machines, nil)
	}
	if s.machines[n.ID] == nil {
		s.machines[n.ID] = &machine{node: n, planned: make([]int64, len(n.Free()))}
	}
	return s.machines[n.ID]
}

// Pass implements fleet.Scaler.
func (s *Scaler) Pass() {
	now, next := s.port.Now(), units.Never
	for _, l := range s.lanes {
		if l.waiters.len > 0 {
			next = min(next, s.expire(l, now))
		}
	}
	s.pack()
	if s.untidy {
		s.repack()
	}
	s.scan(now)
	if s.anyEdge {
		next = min(next, s.answerRequests(now))
	}
	for _, p := range s.pools {
		next = min(next, p.scaleDown(now))
	}
	for _, p := range s.pools {
		p.countQueue(now > s.passed)
		next = min(next, p.nextScan(now))
		if p.queue > 0 && p.total < p.max {
			next = min(next, p.nextSupplyChange(now))
		}
	}
	s.attribute(now)
	s.passed = now
	if next != s.timer.When() {
		s.port.Set(&s.timer, next)
	}
}

// answerRequests runs the edge trigger, and returns when it next has work.
func (s *Scaler) answerRequests(now sim.Time) sim.Time {
	next := units.Never
	for _, p := range s.pools {
		next = min(next, p.answer(now))
	}
	for _, l := range s.lanes {
		if l.waiters.len > 0 {
			next = min(next, l.sweep(now))
		}
	}
	if slices.ContainsFunc(s.pools, func(p *pool) bool { return p.edge && p.unclaimed > 0 }) {
		s.pack()
	}
	return next
}

// countQueue counts the waiting jobs. The previous count can be a peak only if time has passed since.
func (p *pool) countQueue(lasted bool) {
	if lasted {
		p.peakQueue = max(p.peakQueue, p.queue)
	}
	p.queue = 0
	for _, l := range p.lanes {
		p.queue += l.waiters.len
	}
}

// Report implements fleet.Scaler. The cluster reports machine hours and cost.
func (s *Scaler) Report() (figures []sim.Figure) {
	for _, p := range s.pools {
		add := func(key string, value int) {
			figures = append(figures, sim.Figure{Section: "pools", Name: p.name(), Key: key, Value: float64(value)})
		}
		p.countQueue(true)
		add("launches", p.launches)
		add("boot_timeouts", p.timeouts)
		add("peak_machines", p.peakMachines)
		add("peak_queue", p.peakQueue)
	}
	return figures
}
