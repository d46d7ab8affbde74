// Package placed follows the jobs that a scheduler has put on nodes: their claims,
// their way there, their deadlines, and their eviction to make room for others.
package placed

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Settings are what the scheduler's configuration says of placed jobs.
type Settings struct {
	Placement *fleet.Placement
	// Planner, if set, hears of each job's deadline.
	Planner Planner
	// Lazy keeps the planner from hearing of a job that is placed while none waits, until [Jobs.UpdatePlanner].
	// On a cluster with room to spare, most jobs have ended by then.
	Lazy bool
	// Latency passes between a placement and the job's setting off.
	Latency sim.Time
	Evictions
}

// A Planner plans with the deadlines of placed jobs.
type Planner interface {
	Add(j *backlog.Job)
	Drop(j *backlog.Job)
}

// Jobs are those of one gate that hold nodes.
type Jobs struct {
	Settings
	Preemption
	// Deadlines holds the jobs in the order of their expected ends, if there is a planner.
	Deadlines backlog.Tree

	backlog *backlog.Backlog
	port    *sim.Port
	cluster *fleet.Cluster
	scaler  fleet.Scaler
	// holdings is by the jobs' PlacedSlot. Past its length lie those that may be reused.
	holdings []*holding
	// unplanned lists the holdings that Lazy has kept from the planner.
	unplanned []*holding
	// warned is whether the run has been told of a job with no time limit.
	warned bool
	// cards is what is in use of each split GPU of an undivided pool; see SplitGPU.
	cards []int64
}

// A holding is what is kept about a job while it holds nodes.
type holding struct {
	// victim is among the possible victims if the job is preemptible. Its Job is always set.
	victim backlog.Item
	// The job is granted setup after it has reached its nodes.
	setup sim.Time
	timer sim.Timer
	// card is its place in Jobs.cards, plus 1.
	card int
	// unplanned is its place in Jobs.unplanned, plus 1.
	unplanned int
}

// New returns an empty set of jobs. The rule may be nil. requeue takes
// back a job that has lost its place before it was granted.
func New(b *backlog.Backlog, rule *preempt.Rule, requeue func(*backlog.Job)) *Jobs {
	p := &Jobs{backlog: b, port: b.Port, cluster: b.Cluster, scaler: b.Scaler}
	p.Preemption = Preemption{Rule: rule, jobs: p, requeue: requeue}
	return p
}

// All lists the jobs.
func (p *Jobs) All() (all []*backlog.Job) {
	for _, h := range p.holdings {
		all = append(all, h.victim.Job)
	}
	return all
}

// Claim takes room for a job, if there is any.
func (p *Jobs) Claim(j *backlog.Job, f *fleet.Filter) (ok bool) {
	j.Claims, ok = p.cluster.Place(j.Demand(), p.Placement, f, j.Claims[:0])
	return ok
}

// Choose finds the nodes that Claim would take, and takes none.
func (p *Jobs) Choose(d *fleet.Demand, f *fleet.Filter, chosen *fleet.Set) (fits bool) {
	return p.cluster.Choose(d, p.Placement, f, chosen)
}

// Start sets off a job that has its claims and is in no lane.
func (p *Jobs) Start(j *backlog.Job) {
	p.backlog.Version++
	p.cluster.Occupy(j.Claims)
	j.PlacedSlot, j.Since = len(p.holdings), p.port.Now()
	p.holdings = slices.Grow(p.holdings, 1)[:j.PlacedSlot+1]
	if p.holdings[j.PlacedSlot] == nil {
		h := &holding{}
		p.holdings[j.PlacedSlot], h.timer.Fire = h, func() { p.grantAfter(h.victim.Job, 0) }
	}
	h := p.holdings[j.PlacedSlot]
	h.victim.Job, h.setup = j, 0
	p.charge(j)
	if !p.cluster.Undivided() {
		p.setSpeed(j, h)
	}
	p.list(j)
	if p.leavers > 0 {
		p.await(j)
	} else {
		p.send(j)
	}
}

// setSpeed gives a job the pace of its slowest node, and tells the scaler of the job.
func (p *Jobs) setSpeed(j *backlog.Job, h *holding) {
	speed := fleet.Speed(j.Claims)
	if p.scaler != nil {
		setup, factor := p.scaler.Placed(j.Task, j.Claims)
		h.setup, speed = setup, speed*factor
	}
	if speed != 1 {
		p.port.SetSpeed(j.Task, speed)
	}
}

// send grants a job once it has reached the farthest of its pools and been set up.
func (p *Jobs) send(j *backlog.Job) {
	p.grantAfter(j, p.Latency+p.cluster.Dispatch(j.Task, j.Claims))
}

func (p *Jobs) grantAfter(j *backlog.Job, delay sim.Time) {
	h, cause := p.holdings[j.PlacedSlot], sim.CauseDispatch
	if delay == 0 {
		cause, delay, h.setup = sim.CauseContainer, h.setup, 0
	}
	if delay == 0 {
		j.State = backlog.Granted
		p.cluster.Record(j.Task, j.Claims)
		p.port.Grant(j.Task)
		return
	}
	j.State = backlog.Sent
	p.port.Hold(j.Task, cause)
	p.port.Set(&h.timer, p.port.Now()+delay)
}

// Started notes that a granted job's process has started. Its time limit counts from here.
func (p *Jobs) Started(j *backlog.Job) {
	if j.Since != p.port.Now() && p.Planner != nil {
		p.unlist(j)
		j.Since = p.port.Now()
		p.list(j)
	}
}

// Release frees what a job holds, wherever it has got to.
func (p *Jobs) Release(j *backlog.Job) {
	h, last := p.holdings[j.PlacedSlot], len(p.holdings)-1
	if j.State == backlog.Pending || j.State == backlog.Leaving {
		p.endHandover(j)
	}
	if j.State != backlog.Leaving {
		h.timer.Stop()
		p.giveBack(j)
	}
	if h.card > 0 {
		p.cards[h.card-1] -= j.Demand().GPUs % units.OneGPU
	}
	j.State, h.card = backlog.Absent, 0
	p.cluster.Vacate(j.Claims)
	p.holdings[last].victim.Job.PlacedSlot = j.PlacedSlot
	p.holdings[j.PlacedSlot], p.holdings[last] = p.holdings[last], h
	p.holdings = p.holdings[:last]
	p.discharge(j)
	if p.scaler != nil {
		p.scaler.Released(j.Claims)
	}
}

// giveBack lets other jobs be placed where a job is.
func (p *Jobs) giveBack(j *backlog.Job) {
	p.backlog.Version++
	p.cluster.Give(j.Claims)
	p.unlist(j)
}

// charge counts a job against its limits and its fair share, until discharge.
func (p *Jobs) charge(j *backlog.Job) {
	j.Lane.Charges.Hold(p.cluster, j.Claims, 1)
	if r := p.backlog.Ranker; r != nil {
		r.Start(j)
	}
}

func (p *Jobs) discharge(j *backlog.Job) {
	j.Lane.Charges.Hold(p.cluster, j.Claims, -1)
	if r := p.backlog.Ranker; r != nil {
		r.Stop(j)
	}
}

// list puts a job where backfill and preemption look for it, until unlist.
func (p *Jobs) list(j *backlog.Job) {
	if t := j.Task; p.Planner != nil {
		end := p.port.Now() + p.Estimate(j, t.Speed())
		if j.Limit > 0 {
			end = j.Since + j.Limit
		}
		j.Key, j.Tie, j.Index = int64(min(end, units.Never)), 0, t.Index()
		if h := p.holdings[j.PlacedSlot]; p.Lazy && len(p.backlog.Lanes) == 0 {
			p.unplanned = append(p.unplanned, h)
			h.unplanned = len(p.unplanned)
		} else {
			p.plan(j)
		}
	}
	if j.Lane.Preemptible {
		p.addVictim(j)
	}
}

func (p *Jobs) plan(j *backlog.Job) {
	p.Deadlines.Insert(&j.Item)
	p.Planner.Add(j)
}

// UpdatePlanner tells the planner of the jobs that Lazy has kept from it.
func (p *Jobs) UpdatePlanner() {
	for _, h := range p.unplanned {
		h.unplanned = 0
		p.plan(h.victim.Job)
	}
	p.unplanned = p.unplanned[:0]
}

func (p *Jobs) unlist(j *backlog.Job) {
	if h := p.holdings[j.PlacedSlot]; h.unplanned > 0 {
		p.unplanned[len(p.unplanned)-1].unplanned = h.unplanned
		p.unplanned, h.unplanned = container.SwapOut(p.unplanned, h.unplanned-1), 0
	} else if p.Planner != nil {
		p.Deadlines.Remove(&j.Item)
		p.Planner.Drop(j)
	}
	if j.Lane.Preemptible {
		p.victims.Remove(&p.holdings[j.PlacedSlot].victim)
	}
}

// Deadline returns when an item of Deadlines is expected to end. One that is overdue may end at any moment.
func Deadline(x *backlog.Item, now sim.Time) sim.Time { return max(sim.Time(x.Key), now+1) }

// Reconfigure keeps the jobs on their nodes while configure replaces the settings and the lanes.
func (p *Jobs) Reconfigure(configure func(), laneOf func(*backlog.Job) *backlog.Lane) {
	for _, j := range p.All() {
		if j.State != backlog.Leaving {
			p.unlist(j)
		}
		p.discharge(j)
	}
	configure()
	for _, j := range p.All() {
		j.Lane = laneOf(j)
		p.charge(j)
		if j.State != backlog.Leaving {
			p.list(j)
		}
	}
}

// Estimate returns how long a job is expected to run at some speed.
func (p *Jobs) Estimate(j *backlog.Job, speed float64) sim.Time {
	t := j.Task
	switch {
	case j.Limit > 0:
		return j.Limit
	case t.Duration == units.Never:
		return units.Never
	}
	if p.Planner != nil && !p.warned && !t.Background() {
		p.warned = true
		p.port.Warn("some jobs have no time limit, so backfill plans with their true durations, which a real scheduler does not know")
	}
	if speed == 1 {
		return max(1, p.port.WorkLeft(t))
	}
	return max(1, p.port.WorkLeft(t).Scale(1/speed))
}

// SplitGPU names the card that holds the fraction of a granted job's first pod,
// if it has one. An undivided pool has no cards, so there the job gets the first
// that has room, or else the one least used.
func (p *Jobs) SplitGPU(j *backlog.Job) (node, share int, ok bool) {
	if j.State != backlog.Granted && j.State != backlog.Leaving {
		return 0, 0, false
	}
	claim, h := &j.Claims[0], p.holdings[j.PlacedSlot]
	fraction := claim.Need.Amounts[0] % units.OneGPU
	if fraction == 0 || !p.cluster.Undivided() {
		return claim.Node.ID, claim.Share, fraction > 0
	}
	if h.card == 0 {
		card := slices.IndexFunc(p.cards, func(used int64) bool { return used+fraction <= units.OneGPU })
		if card < 0 && len(p.cards) < int(max(1, p.cluster.GPUs()/units.OneGPU)) {
			card, p.cards = len(p.cards), append(p.cards, 0)
		} else if card < 0 {
			card = slices.Index(p.cards, slices.Min(p.cards))
		}
		p.cards[card] += fraction
		h.card = card + 1
	}
	return claim.Node.ID, h.card - 1, true
}

// Holders returns the tasks of the jobs that pass a test, largest first, and oldest first among equals.
func (p *Jobs) Holders(test func(*backlog.Job) bool) (tasks []*sim.Task) {
	found := slices.DeleteFunc(p.All(), func(j *backlog.Job) bool { return j.Task == nil || !test(j) })
	slices.SortFunc(found, func(a, b *backlog.Job) int {
		return cmp.Or(cmp.Compare(b.Demand().GPUs, a.Demand().GPUs), a.Task.Index()-b.Task.Index())
	})
	for _, j := range found {
		tasks = append(tasks, j.Task)
	}
	return tasks
}

// LargestFirst sorts the tasks that an explanation blames: by their GPUs, and oldest first among equals.
func LargestFirst(tasks []*sim.Task) {
	slices.SortFunc(tasks, func(a, b *sim.Task) int { return cmp.Or(cmp.Compare(b.GPUs(), a.GPUs()), a.Index()-b.Index()) })
}

// InTheWay reports whether a placed job is on a node that a demand could use.
func InTheWay(j *backlog.Job, d *fleet.Demand, avoid fleet.Set) bool {
	for i := range j.Claims {
		for k := range d.Needs {
			if n := j.Claims[i].Node; d.Needs[k].Accepts(n) && !avoid.Has(n.ID) {
				return true
			}
		}
	}
	return false
}
