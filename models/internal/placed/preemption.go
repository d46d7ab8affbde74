package placed

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Evictions are a controller's settings for preemption.
type Evictions struct {
	// SitOut passes before a victim may start again.
	SitOut sim.Time
	// Slurm's rules take victims in these ways; see slurm.conf's preempt_reorder_count and preempt_youngest_first.
	ReorderCount  int
	YoungestFirst bool
	// NoClaim leaves a victim's place to whoever is first once it has stopped.
	NoClaim bool
}

// Preemption chooses victims and hands their places over. Unless there is NoClaim, a
// victim's place is given away at once, so that nobody else takes it, but no job
// starts on a node before there is really room.
type Preemption struct {
	// Rule is nil if nobody is preempted.
	Rule *preempt.Rule
	// Pending lists the jobs that wait for victims to stop, and leavers counts those victims.
	Pending []*backlog.Job
	leavers int
	// Told counts the victims that have been told to go.
	Told uint64

	jobs    *Jobs
	requeue func(*backlog.Job)
	// victims holds the preemptible jobs in the order in which they go.
	victims backlog.Tree
	// slack is, by node ID, what pending jobs have claimed less what victims still use.
	slack      [][]int64
	candidates []*backlog.Job
	trial      trial
}

func (p *Preemption) addVictim(j *backlog.Job) {
	v := &p.jobs.holdings[j.PlacedSlot].victim
	v.Key, v.Tie, v.Index = p.level(j), -int64(j.Since), -j.Task.Index()
	if p.Rule.Slurm && !p.jobs.YoungestFirst {
		v.Tie, v.Index = int64(len(j.Claims)), j.Task.Index()
	}
	p.victims.Insert(v)
}

func (p *Preemption) level(j *backlog.Job) int64 {
	j.Lane.Standing.Priority = j.Task.Priority // the rest is the same for all of a lane
	return p.Rule.Level(&j.Lane.Standing)
}

// MayPreempt reports whether a waiting job may have victims.
func (p *Preemption) MayPreempt(j *backlog.Job) bool {
	lowest := p.victims.First
	if lowest != nil && p.Rule.Listed != nil {
		return len(j.Lane.Standing.Preempts) > 0
	}
	return lowest != nil && lowest.Key < p.level(j)
}

// MakeRoom evicts jobs, if that is enough, and reports whether j has claimed their place.
func (p *Preemption) MakeRoom(j *backlog.Job, f *fleet.Filter) bool {
	if !p.MayPreempt(j) || !p.gatherCandidates(j, f) {
		return false
	}
	t := &p.trial
	t.jobs, t.demand, t.filter = p.jobs, j.Demand(), f
	var victims []*backlog.Job
	if p.Rule.Slurm {
		victims = preempt.Reordered(p.candidates, t, p.jobs.ReorderCount+1)
	} else {
		victims = preempt.Minimal(p.candidates, t)
	}
	stopping := func(v *backlog.Job) bool { return v.Task != nil && v.State == backlog.Granted }
	if p.jobs.NoClaim && slices.ContainsFunc(victims, stopping) {
		// The others would be back in their places before these have stopped.
		victims = slices.DeleteFunc(victims, func(v *backlog.Job) bool { return !stopping(v) })
	}
	for _, v := range victims {
		p.Evict(v, j.Task)
	}
	return len(victims) > 0 && p.jobs.Claim(j, f)
}

// WithoutVictims calls look while all whom a job may evict are off their nodes, unless they hold too few GPUs.
func (p *Preemption) WithoutVictims(j *backlog.Job, look func()) {
	if !p.gatherCandidates(j, backlog.Anywhere) {
		return
	}
	for _, v := range p.candidates {
		p.jobs.cluster.Give(v.Claims)
	}
	look()
	for _, v := range p.candidates {
		p.jobs.cluster.Take(v.Claims)
	}
}

// gatherCandidates lists whom a job may evict, and reports whether they hold GPUs enough.
func (p *Preemption) gatherCandidates(j *backlog.Job, f *fleet.Filter) bool {
	d, level, gpus, going := j.Demand(), p.level(j), p.jobs.cluster.FreeGPUs(), 0
	p.candidates = p.candidates[:0]
	for x := p.victims.First; x != nil && (p.Rule.Listed != nil || x.Key < level); x = x.Next() {
		v := x.Job
		if p.Rule.Listed != nil && !p.Rule.Listed(&j.Lane.Standing, &v.Lane.Standing) || !InTheWay(v, d, f.Avoid) {
			continue
		}
		for i := range v.Claims { // which may hold more than it asked for
			gpus += int64(v.Claims[i].Pods) * v.Claims[i].Need.Amounts[0]
		}
		if v.Task != nil && v.Task.Evicting() {
			// It has been evicted already, so it costs nothing.
			p.candidates = slices.Insert(p.candidates, going, v)
			going++
		} else {
			p.candidates = append(p.candidates, v)
		}
	}
	return gpus >= d.GPUs
}

// Evict tells a victim to go.
func (p *Preemption) Evict(v *backlog.Job, by *sim.Task) {
	switch {
	case v.Task == nil:
		p.jobs.Release(v) // it has ended in this very instant
	case v.State != backlog.Granted:
		p.jobs.Release(v)
		p.requeue(v)
	default:
		if !v.Task.Evicting() {
			p.Told++
		}
		if !p.jobs.NoClaim {
			p.jobs.giveBack(v)
			v.State = backlog.Leaving
			p.leavers++
			p.shift(v, -1)
		}
		p.jobs.port.Evict(v.Task, sim.Eviction{By: by, Delay: v.Lane.Grace, SitOut: p.jobs.SitOut, Cancel: v.Lane.Cancel, Requeue: v.Lane.Requeue})
	}
}

// EvictFromFailedNodes takes every job off the nodes that have failed.
func (p *Preemption) EvictFromFailedNodes() {
	var struck []*backlog.Job
	for _, h := range p.jobs.holdings {
		if j := h.victim.Job; fleet.Failed(j.Claims) {
			struck = append(struck, j)
		}
	}
	for _, j := range struck {
		switch {
		case j.Task == nil: // it has ended in this very instant
		case j.State == backlog.Granted || j.State == backlog.Leaving:
			p.jobs.port.Evict(j.Task, sim.Eviction{Failure: true, SitOut: p.jobs.SitOut})
		default:
			p.Evict(j, nil)
		}
	}
}

// endHandover forgets a victim that has stopped, or a job that no longer waits for any.
func (p *Preemption) endHandover(j *backlog.Job) {
	if j.State == backlog.Leaving {
		p.leavers--
		p.shift(j, 1)
		return
	}
	p.Pending = container.Without(p.Pending, j)
	p.shift(j, -1)
}

// shift adds a job's claims to the slack of its nodes, or with sign -1 takes them off.
func (p *Preemption) shift(j *backlog.Job, sign int64) {
	for _, claim := range j.Claims {
		for claim.Node.ID >= len(p.slack) {
			p.slack = append(p.slack, make([]int64, len(claim.Need.Amounts)))
		}
		for r, amount := range claim.Need.Amounts {
			p.slack[claim.Node.ID][r] += sign * amount * int64(claim.Pods)
		}
	}
}

// await sends a placed job off as soon as victims no longer use what it has claimed.
func (p *Preemption) await(j *backlog.Job) {
	p.shift(j, 1)
	if !p.takeOver(j) {
		j.State, p.Pending = backlog.Pending, append(p.Pending, j)
		p.jobs.port.Hold(j.Task, sim.CauseCapacity)
	}
}

// SendPending sends off the jobs whose victims have stopped.
func (p *Preemption) SendPending() {
	if len(p.Pending) > 0 {
		p.Pending = slices.DeleteFunc(p.Pending, p.takeOver)
	}
}

func (p *Preemption) takeOver(j *backlog.Job) bool {
	p.shift(j, -1)
	for _, claim := range j.Claims {
		for r, free := range claim.Node.Free() {
			if p.leavers > 0 && claim.Need.Amounts[r] > 0 && free+p.slack[claim.Node.ID][r] < 0 {
				p.shift(j, 1)
				return false
			}
		}
	}
	p.jobs.send(j)
	return true
}

// A trial lets package preempt try the cluster without some jobs.
type trial struct {
	jobs   *Jobs
	demand *fleet.Demand
	filter *fleet.Filter
	chosen fleet.Set
}

func (t *trial) Remove(j *backlog.Job)  { t.jobs.cluster.Give(j.Claims) }
func (t *trial) Restore(j *backlog.Job) { t.jobs.cluster.Take(j.Claims) }

func (t *trial) Fits() bool {
	if t.jobs.Rule.Slurm {
		return t.jobs.Choose(t.demand, t.filter, &t.chosen)
	}
	return t.jobs.cluster.Fits(t.demand, t.filter)
}

func (t *trial) Shared(j *backlog.Job) (shared int) {
	for i := range j.Claims {
		if t.chosen.Has(j.Claims[i].Node.ID) {
			shared++
		}
	}
	return shared
}
