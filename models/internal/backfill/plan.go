package backfill

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Plan holds the reservations of easy and conservative backfill. Each is for
// the very amounts that a job needs on chosen nodes, from the earliest time that
// the running jobs' limits guarantee. A pass makes them anew.
type Plan struct {
	backlog   *backlog.Backlog
	cluster   *fleet.Cluster
	deadlines *backlog.Tree
	endings   endings
	bounds    map[gpuKey]*LowerBound
	classes   []classPlan
	// profiles is by node ID. One is up to date if its epoch is the plan's.
	profiles []*profile
	epoch    uint64
	now      sim.Time
	// holdsUntil is when the passing of time alone could first change the plan.
	holdsUntil sim.Time
	// boundsEpoch changes whenever room comes free, which outdates the lower bounds.
	boundsEpoch uint64
	// starts and ends of the reservations are in time order.
	starts []sim.Time
	ends   []booking

	// filter caps a job of that demand and length to what delays no reservation.
	filter fleet.Filter
	demand *fleet.Demand
	length sim.Time

	// search numbers the calls of bookFrom. Each gathers candidates, which have room for total pods.
	search     uint64
	candidates []*profile
	total      int
	booked     []booking
	// gpusUntil is the first time at which the search found a node that had the GPUs but lacked something else.
	gpusUntil sim.Time
	// barred holds the nodes that the cluster's reservations keep from the job at the time under trial.
	barred fleet.Set
}

// A booking is a reservation's part on one node.
type booking struct {
	*profile
	need *fleet.Need
	pods int
	end  sim.Time
}

// A classPlan is what the plan remembers of one class.
type classPlan struct {
	// window is the longest job that can start without delaying a reservation, as of windowAt.
	window   sim.Time
	windowAt uint64
	// bound is its own, and byGPUs that of all classes which differ only in other resources.
	bound  LowerBound
	byGPUs *LowerBound
}

type gpuKey struct {
	nodes  *fleet.Set
	access fleet.Access
	gpus   int64
}

func newPlan(b *backlog.Backlog, deadlines *backlog.Tree) *Plan {
	p := &Plan{backlog: b, cluster: b.Cluster, deadlines: deadlines, bounds: map[gpuKey]*LowerBound{}, epoch: 1}
	p.filter.Cap = p.cap
	return p
}

// Reset begins a pass.
func (p *Plan) Reset() {
	p.epoch++
	p.boundsEpoch++
	p.now, p.starts, p.ends = p.backlog.Port.Now(), p.starts[:0], p.ends[:0]
	p.holdsUntil = units.Never
	if p.deadlines.First != nil {
		p.holdsUntil = sim.Time(p.deadlines.First.Key)
	}
}

// PlansPastLimit implements [Reservations].
func (p *Plan) PlansPastLimit(*backlog.Job) bool { return false }

// Considers implements [Reservations].
func (p *Plan) Considers(*backlog.Job) bool { return true }

// ConsidersAll implements [Reservations].
func (p *Plan) ConsidersAll(*backlog.Lane) bool { return true }

// AnyRival implements [Reservations].
func (p *Plan) AnyRival(*backlog.Job, *fleet.Filter, []*backlog.Job) bool { return true }

// Blocked implements [Reservations].
func (p *Plan) Blocked(*backlog.Job) {}

func (p *Plan) classPlan(c *backlog.Class) *classPlan {
	if short := c.ID + 1 - len(p.classes); short > 0 {
		p.classes = append(p.classes, make([]classPlan, short)...)
	}
	return &p.classes[c.ID]
}

func (p *Plan) profileOf(n *fleet.Node) *profile {
	for n.ID >= len(p.profiles) {
		p.profiles = append(p.profiles, &profile{undivided: p.cluster.Undivided()})
	}
	p.profiles[n.ID].node = n
	return p.profiles[n.ID]
}

// Add takes note of a job that has been placed.
func (p *Plan) Add(j *backlog.Job) {
	for i := range j.Claims {
		claim := &j.Claims[i]
		f := p.profileOf(claim.Node)
		f.hold(holder{sim.Time(j.Key), claim, j.Index})
		if f.epoch == p.epoch && f.reservedFrom < units.Never && p.now == p.backlog.Port.Now() {
			f.book(claim.Need, claim.Pods, p.now, placed.Deadline(&j.Item, p.now), 1)
		} else {
			f.epoch = 0
		}
	}
	p.follow(j, true)
}

// Drop forgets a job. Reservations that this pass has made around it stay as they are.
func (p *Plan) Drop(j *backlog.Job) {
	p.boundsEpoch, p.holdsUntil = p.boundsEpoch+1, 0
	for i := range j.Claims {
		f := p.profiles[j.Claims[i].Node.ID]
		f.release(holder{sim.Time(j.Key), &j.Claims[i], j.Index})
		if f.reservedFrom == units.Never {
			f.epoch = 0
		}
	}
	p.follow(j, false)
}

// Filter implements [Reservations].
func (p *Plan) Filter(j *backlog.Job) *fleet.Filter { return p.FilterFor(j.Demand(), j.Length) }

// FilterFor implements [Reservations]. A nil plan allows all.
func (p *Plan) FilterFor(d *fleet.Demand, length sim.Time) *fleet.Filter {
	if p == nil || len(p.starts) == 0 || p.now+length <= p.starts[0] {
		return backlog.Anywhere
	}
	p.demand, p.length = d, length
	return &p.filter
}

func (p *Plan) cap(n *fleet.Node, need *fleet.Need, pods int) int {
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
func (p *Plan) window(class *backlog.Class) sim.Time {
	c, d := p.classPlan(class), class.Demand
	// Both numbers only grow, so their sum changes whenever either does.
	if stamp := p.backlog.Version + p.search; c.windowAt != stamp {
		c.windowAt, c.window = stamp, units.Never
		for i := len(p.starts) - 1; i >= 0 && !p.cluster.Fits(d, p.FilterFor(d, c.window)); i-- {
			c.window = p.starts[i] - p.now
		}
	}
	return c.window
}

// Reserve books the earliest start of a job, if the ends of others ever make room.
func (p *Plan) Reserve(j *backlog.Job) bool {
	c := j.Lane.Class
	if len(c.Demand.Needs) > 1 || c.Demand.Needs[0].Pods > 1 || j.Lane.Endless {
		// Its choice of nodes depends on those that come free before its start.
		return p.bookFrom(j, p.now) < units.Never
	}
	own := p.classPlan(c)
	if own.byGPUs == nil {
		key := gpuKey{c.Demand.Needs[0].Nodes(), c.Access, c.Demand.GPUs}
		own.byGPUs = &LowerBound{}
		if c.Demand.Plain() {
			own.byGPUs = cmp.Or(p.bounds[key], own.byGPUs)
			p.bounds[key] = own.byGPUs
		}
	}
	shared := max(p.now, own.byGPUs.Earliest(p.boundsEpoch, j.Length))
	earliest := max(shared, own.bound.Earliest(p.boundsEpoch, j.Length))
	start := p.bookFrom(j, earliest)
	if forAll := min(start, p.gpusUntil); earliest == shared && forAll > shared {
		own.byGPUs.Note(j.Length, forAll)
		earliest = forAll
	}
	if start > earliest {
		own.bound.Note(j.Length, start)
	}
	return start < units.Never
}

// bookFrom books a job at its first room from some time on, and returns when that is, or Never.
func (p *Plan) bookFrom(j *backlog.Job, at sim.Time) sim.Time {
	d := j.Demand()
	p.search++
	p.candidates, p.total, p.gpusUntil = p.candidates[:0], 0, units.Never
	// Room on a node grows only when a job or a reservation on it ends.
	running, ended, gpus := p.endingsFrom(0), p.firstEnd(at), d.Needs[len(d.Needs)-1].Amounts[0]
	opening, openings := p.nextOpening(at), 0
	p.bar(j, at)
	if at == p.now {
		p.considerRoomy(j)
	} else if at > p.now+1 { // which is when overdue jobs end
		running = p.endingsFrom(at)
	}
	for p.total < d.Needs[0].Pods || !p.commit(j, at) {
		at, running = units.Never, p.endings.freeing(running, gpus, p.now)
		if len(running) > 0 {
			at = max(running[0].at, p.now+1)
		}
		if ended < len(p.ends) {
			at = min(at, p.ends[ended].end)
		}
		if at == units.Never {
			if openings == maxOpenings || opening == units.Never || !p.cluster.FitsEmpty(d, nil) {
				break
			}
			openings++
		}
		at = min(at, opening)
		p.bar(j, at)
		if at == opening {
			opening = p.nextOpening(at + 1)
			for _, n := range p.cluster.Nodes() {
				p.consider(n, j, at)
			}
		}
		for ; len(running) > 0 && running[0].at <= at; running = running[1:] {
			if running[0].gpus >= gpus || at == p.now+1 {
				p.consider(p.cluster.Nodes()[running[0].node], j, at)
			}
		}
		for ; ended < len(p.ends) && p.ends[ended].end == at; ended++ {
			p.consider(p.ends[ended].node, j, at)
		}
	}
	return at
}

// considerRoomy looks at the nodes that have room now.
func (p *Plan) considerRoomy(j *backlog.Job) {
	for n := range p.cluster.Roomy(&j.Demand().Needs[0], backlog.Anywhere) {
		p.consider(n, j, p.now)
	}
	for _, f := range p.candidates {
		// Once the job would reach a reservation there, the nodes come in another order.
		p.holdsUntil = min(p.holdsUntil, f.reservedFrom-min(f.reservedFrom, j.Length))
	}
}

// maxOpenings bounds the ends of reservations that are tried on an empty cluster, since they may repeat for ever.
const maxOpenings = 64

// nextOpening returns the first end of one of the cluster's reservations, from some time on and after now.
func (p *Plan) nextOpening(from sim.Time) sim.Time {
	if !p.backlog.Reserved {
		return units.Never
	}
	return p.cluster.NextEnd(max(from, p.now+1))
}

func (p *Plan) bar(j *backlog.Job, at sim.Time) {
	if p.backlog.Reserved {
		p.barred = p.cluster.Barred(j.Lane.Class.Access, at, at+j.Length, p.barred[:0])
	}
}

// firstEnd returns the place in ends of the first booking that ends at some time or later.
func (p *Plan) firstEnd(at sim.Time) int {
	return sort.Search(len(p.ends), func(i int) bool { return p.ends[i].end >= at })
}

// consider counts the job's largest pods that a node could take at some time.
func (p *Plan) consider(n *fleet.Node, j *backlog.Job, at sim.Time) {
	d := j.Demand()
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
	pods := p.room(f, j, &d.Needs[0], at)
	p.total, f.pods = p.total+pods-f.pods, pods
	if pods == 0 {
		f.notBefore = f.fullUntil
		if f.hadGPUs {
			p.gpusUntil = min(p.gpusUntil, at)
		}
	} else if !f.listed {
		f.listed, p.candidates = true, append(p.candidates, f)
	}
}

func (p *Plan) room(f *profile, j *backlog.Job, need *fleet.Need, at sim.Time) int {
	if f.epoch != p.epoch {
		f.epoch = p.epoch
		f.build(p.now)
	}
	if p.barred.Has(f.node.ID) {
		f.fullUntil, f.hadGPUs = at, false
		return 0
	}
	most := need.Pods
	if j.Demand().PodPerNode {
		most = 1
	}
	return f.room(need.On(f.node), most, at, min(at+j.Length, units.Never))
}

// commit books a job at some time, if all its pods still have room then.
func (p *Plan) commit(j *backlog.Job, at sim.Time) bool {
	d, end := j.Demand(), min(at+j.Length, units.Never)
	for _, f := range p.candidates {
		p.consider(f.node, j, at)
	}
	if p.total < d.Needs[0].Pods {
		return false
	}
	p.booked = p.booked[:0]
	for i := range d.Needs {
		if !p.bookPods(j, &d.Needs[i], at, end) {
			for _, b := range p.booked {
				b.book(b.need, b.pods, at, end, -1)
			}
			return false
		}
	}
	first, _ := slices.BinarySearch(p.starts, at)
	p.starts, p.holdsUntil = slices.Insert(p.starts, first, at), min(p.holdsUntil, at)
	p.ends = slices.Insert(p.ends, p.firstEnd(end), p.booked...)
	for _, b := range p.booked {
		b.reservedFrom = min(b.reservedFrom, at)
	}
	return true
}

// bookPods takes the nodes that come free last, which leaves the idle ones to backfill.
func (p *Plan) bookPods(j *backlog.Job, need *fleet.Need, at, end sim.Time) bool {
	d, choices, left := j.Demand(), p.candidates, need.Pods
	if need != &d.Needs[0] {
		choices = nil
		for _, n := range p.cluster.Nodes() {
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
		if pods := min(left, p.room(f, j, need, at)); pods > 0 {
			taken := need.On(f.node)
			f.book(taken, pods, at, end, 1)
			p.booked, left = append(p.booked, booking{f, taken, pods, end}), left-pods
		}
	}
	return left == 0
}
