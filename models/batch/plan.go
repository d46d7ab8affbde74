package batch

import (
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A plan holds the reservations of easy and conservative backfill. Each is for
// the very amounts that a job needs on chosen nodes, from the earliest time that
// the running jobs' limits guarantee. A pass makes them anew.
type plan struct {
	g *Gate
	// profiles is by node ID. One is up to date if its epoch is the plan's.
	profiles []*profile
	epoch    uint64
	now      sim.Time
	// filling changes whenever room comes free, which outdates the frontiers.
	filling uint64
	// starts and ends of the reservations are in time order.
	starts []sim.Time
	ends   []booking

	// clear caps a job of that demand and length to what delays no reservation.
	clear  fleet.Filter
	demand *fleet.Demand
	length sim.Time

	// search numbers the calls of reserve, which gathers candidates for total pods.
	search     uint64
	candidates []*profile
	total      int
	booked     []booking
}

// A booking is a reservation's part on one node.
type booking struct {
	*profile
	need *fleet.Need
	pods int
	end  sim.Time
}

func newPlan(g *Gate) *plan {
	p := &plan{g: g, epoch: 1}
	p.clear.Cap = p.cap
	return p
}

func (p *plan) reset() {
	p.epoch++
	p.filling++
	p.now, p.starts, p.ends = p.g.port.Now(), p.starts[:0], p.ends[:0]
}

func (p *plan) considers(*entry) bool { return true }

func (p *plan) profileOf(n *fleet.Node) *profile {
	for n.ID >= len(p.profiles) {
		p.profiles = append(p.profiles, &profile{undivided: p.g.cluster.Undivided()})
	}
	p.profiles[n.ID].node = n
	return p.profiles[n.ID]
}

// add takes note of a job that has been placed.
func (p *plan) add(e *entry) {
	for i := range e.claims {
		claim := &e.claims[i]
		f := p.profileOf(claim.Node)
		f.hold(sim.Time(e.key), claim)
		if f.epoch == p.epoch && f.reservedFrom < units.Never && p.now == p.g.port.Now() {
			f.book(claim.Need, claim.Pods, p.now, e.deadline(p.now), 1)
		} else {
			f.epoch = 0
		}
	}
}

// drop forgets a job. Reservations that this pass has made around it stay as they are.
func (p *plan) drop(e *entry) {
	p.filling++
	for i := range e.claims {
		f := p.profiles[e.claims[i].Node.ID]
		if f.release(sim.Time(e.key), &e.claims[i]); f.reservedFrom == units.Never {
			f.epoch = 0
		}
	}
}

func (p *plan) filter(e *entry) *fleet.Filter { return p.filterFor(e.lane.class.demand, e.length) }

func (p *plan) filterFor(d *fleet.Demand, length sim.Time) *fleet.Filter {
	if len(p.starts) == 0 || p.now+length <= p.starts[0] {
		return &p.g.anywhere
	}
	p.demand, p.length = d, length
	return &p.clear
}

func (p *plan) cap(n *fleet.Node, need *fleet.Need, pods int) int {
	f, end := p.profileOf(n), min(p.now+p.length, units.Never)
	switch {
	case f.epoch != p.epoch || f.reservedFrom >= end:
		return pods
	case len(p.demand.Needs) > 1:
		return 0 // the profile does not see the job's other pods
	}
	return f.room(need, pods, f.reservedFrom, end)
}

// window returns the length of the longest job of a class that can start now.
func (p *plan) window(c *class) sim.Time {
	// Both numbers only grow, so their sum changes whenever either does.
	if stamp := p.g.version + p.search; c.windowAt != stamp {
		c.windowAt, c.window = stamp, units.Never
		for i := len(p.starts) - 1; i >= 0 && !p.g.cluster.Fits(c.demand, p.filterFor(c.demand, c.window)); i-- {
			c.window = p.starts[i] - p.now
		}
	}
	return c.window
}

// reserve books the earliest start of a job, if the ends of others ever make room.
func (p *plan) reserve(e *entry) bool {
	c := e.lane.class
	if len(c.demand.Needs) > 1 || c.demand.Needs[0].Pods > 1 {
		// Its choice of nodes depends on those that come free before its start.
		return p.bookFrom(e, p.now) < units.Never
	}
	earliest := max(p.now, c.frontier.earliest(p.filling, e.length))
	start := p.bookFrom(e, earliest)
	if start > earliest {
		c.frontier.note(e.length, start)
	}
	return start < units.Never
}

// bookFrom books a job at its first room from some time on, and returns when that is, or Never.
func (p *plan) bookFrom(e *entry, at sim.Time) sim.Time {
	d := e.lane.class.demand
	p.search++
	p.candidates, p.total = p.candidates[:0], 0
	// Room on a node grows only when a job or a reservation on it ends.
	running, ended := p.g.deadlines.first, p.firstEnd(at)
	if at == p.now {
		for n := range p.g.cluster.Roomy(&d.Needs[0], &p.g.anywhere) {
			p.consider(n, e, at)
		}
	} else if at > p.now+1 { // which is when overdue jobs end
		running = p.g.deadlines.from(int64(at))
	}
	for p.total < d.Needs[0].Pods || !p.commit(e, at) {
		if at = units.Never; running != nil {
			at = running.deadline(p.now)
		}
		if ended < len(p.ends) {
			at = min(at, p.ends[ended].end)
		}
		if at == units.Never {
			break
		}
		for ; running != nil && running.deadline(p.now) == at; running = running.next() {
			for i := range running.entry.claims {
				p.consider(running.entry.claims[i].Node, e, at)
			}
		}
		for ; ended < len(p.ends) && p.ends[ended].end == at; ended++ {
			p.consider(p.ends[ended].node, e, at)
		}
	}
	return at
}

// firstEnd returns the place in ends of the first booking that ends at some time or later.
func (p *plan) firstEnd(at sim.Time) int {
	return sort.Search(len(p.ends), func(i int) bool { return p.ends[i].end >= at })
}

// consider counts the job's largest pods that a node could take at some time.
func (p *plan) consider(n *fleet.Node, e *entry, at sim.Time) {
	d := e.lane.class.demand
	if !d.Needs[0].Accepts(n) {
		return
	}
	f := p.profileOf(n)
	if f.search != p.search {
		f.search, f.pods, f.listed, f.notBefore = p.search, 0, false, 0
	}
	if at < f.notBefore {
		return
	}
	pods := p.room(f, e, &d.Needs[0], at)
	if p.total, f.pods = p.total+pods-f.pods, pods; pods == 0 {
		f.notBefore = f.fullUntil
	} else if !f.listed {
		f.listed, p.candidates = true, append(p.candidates, f)
	}
}

func (p *plan) room(f *profile, e *entry, need *fleet.Need, at sim.Time) int {
	if f.epoch != p.epoch {
		f.epoch = p.epoch
		f.build(p.now)
	}
	most := need.Pods
	if e.lane.class.demand.PodPerNode {
		most = 1
	}
	return f.room(need, most, at, min(at+e.length, units.Never))
}

// commit books a job at some time, if all its pods still have room then.
func (p *plan) commit(e *entry, at sim.Time) bool {
	d, end := e.lane.class.demand, min(at+e.length, units.Never)
	for _, f := range p.candidates {
		p.consider(f.node, e, at)
	}
	if p.total < d.Needs[0].Pods {
		return false
	}
	p.booked = p.booked[:0]
	for i := range d.Needs {
		if !p.bookPods(e, &d.Needs[i], at, end) {
			for _, b := range p.booked {
				b.book(b.need, b.pods, at, end, -1)
			}
			return false
		}
	}
	first, _ := slices.BinarySearch(p.starts, at)
	p.starts = slices.Insert(p.starts, first, at)
	p.ends = slices.Insert(p.ends, p.firstEnd(end), p.booked...)
	for _, b := range p.booked {
		b.reservedFrom = min(b.reservedFrom, at)
	}
	return true
}

// bookPods takes the nodes that come free last, which leaves the idle ones to backfill.
func (p *plan) bookPods(e *entry, need *fleet.Need, at, end sim.Time) bool {
	d, choices, left := e.lane.class.demand, p.candidates, need.Pods
	if need != &d.Needs[0] {
		choices = nil
		for _, n := range p.g.cluster.Nodes() {
			if need.Accepts(n) {
				choices = append(choices, p.profileOf(n))
			}
		}
	}
	earlier := p.booked
	for i := len(choices) - 1; i >= 0 && left > 0; i-- {
		f := choices[i]
		if d.PodPerNode && slices.ContainsFunc(earlier, func(b booking) bool { return b.profile == f }) {
			continue
		}
		if pods := min(left, p.room(f, e, need, at)); pods > 0 {
			f.book(need, pods, at, end, 1)
			p.booked, left = append(p.booked, booking{f, need, pods, end}), left-pods
		}
	}
	return left == 0
}
