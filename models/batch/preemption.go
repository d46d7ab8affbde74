package batch

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// handover is the state of preemptions in progress. A victim's place is given
// away at once, so that nobody else takes it, but no job starts on a node before
// there is really room.
type handover struct {
	// leavers counts the victims that have not stopped; pending lists the jobs that wait for them.
	leavers int
	pending []*entry
	// slack is, by node ID, what pending jobs have claimed less what victims still use.
	slack      [][]int64
	candidates []*entry
	room       room
}

func (g *Gate) setStanding(l *lane, t *sim.Task) {
	qos := g.config.qosOf(t.Owner)
	l.standing = preempt.Standing{Tier: l.tier, QOS: qos.Name, QOSPriority: qos.Priority, Preempts: qos.Preempts}
	l.exposed, l.grace = !l.queue.Protected, l.queue.Grace
	if g.rule.Listed != nil {
		l.exposed = l.exposed && slices.ContainsFunc(g.config.QOS, func(by QOS) bool { return slices.Contains(by.Preempts, qos.Name) })
		l.grace = qos.Grace
	}
}

// expose lists a job among the possible victims, in the order in which they go.
func (g *Gate) expose(e *entry) {
	v := &e.victim
	v.key, v.tie, v.index = g.level(e), -int64(e.since), -e.task.Index()
	if g.rule.Slurm && (g.slurm == nil || !g.slurm.YoungestFirst) {
		v.tie, v.index = int64(len(e.claims)), e.task.Index()
	}
	g.victims.insert(v)
}

func (g *Gate) level(e *entry) int64 {
	e.lane.standing.Priority = e.task.Priority // the rest is the same for all of a lane
	return g.rule.Level(&e.lane.standing)
}

// mayPreempt reports whether a job may have victims.
func (g *Gate) mayPreempt(e *entry) bool {
	lowest := g.victims.first
	if lowest != nil && g.rule.Listed != nil {
		return len(e.lane.standing.Preempts) > 0
	}
	return lowest != nil && lowest.key < g.level(e)
}

// makeRoom evicts jobs and claims their place for e, if that is enough.
func (g *Gate) makeRoom(e *entry, f *fleet.Filter) bool {
	if !g.mayPreempt(e) || !g.gatherCandidates(e, f) {
		return false
	}
	r := &g.room
	r.g, r.demand, r.filter = g, e.lane.class.demand, f
	var victims []*entry
	if g.rule.Slurm {
		victims = preempt.Reordered(g.candidates, r, orDefaults(g.config.Slurm).ReorderCount+1)
	} else {
		victims = preempt.Minimal(g.candidates, r)
	}
	for _, v := range victims {
		g.evict(v, e)
	}
	return len(victims) > 0 && g.claim(e, f)
}

// gatherCandidates lists whom a job may evict, and reports whether they hold GPUs enough.
func (g *Gate) gatherCandidates(e *entry, f *fleet.Filter) bool {
	l := e.lane
	d, level, gpus := l.class.demand, g.level(e), g.cluster.FreeGPUs()
	g.candidates = g.candidates[:0]
	going := 0
	for x := g.victims.first; x != nil && (g.rule.Listed != nil || x.key < level); x = x.next() {
		v := x.entry
		if g.rule.Listed != nil && !g.rule.Listed(&l.standing, &v.lane.standing) || !inTheWay(v, d, f.Avoid) {
			continue
		}
		gpus += v.lane.class.demand.GPUs
		if v.task != nil && v.task.Evicting() {
			// An earlier gate has evicted it already, so it costs nothing.
			g.candidates = slices.Insert(g.candidates, going, v)
			going++
		} else {
			g.candidates = append(g.candidates, v)
		}
	}
	return gpus >= d.GPUs
}

func (g *Gate) evict(v, by *entry) {
	switch {
	case v.task == nil:
		g.release(v) // it has ended in this very instant
	case v.state != granted:
		g.release(v)
		g.admit(v)
	default:
		g.giveBack(v)
		v.state = leaving
		g.leavers++
		g.shift(v, -1)
		g.port.Evict(v.task, sim.Eviction{By: by.task, Delay: v.lane.grace, SitOut: g.sitOut()})
	}
}

func (g *Gate) sitOut() sim.Time {
	if g.slurm == nil {
		return 0
	}
	return g.slurm.CredExpire + units.Second
}

// left notes that a victim has stopped.
func (g *Gate) left(v *entry) {
	g.leavers--
	g.shift(v, 1)
}

// shift adds a job's claims to the slack of its nodes, or with sign -1 takes them off.
func (g *Gate) shift(e *entry, sign int64) {
	for _, claim := range e.claims {
		for claim.Node.ID >= len(g.slack) {
			g.slack = append(g.slack, make([]int64, len(claim.Need.Amounts)))
		}
		for r, amount := range claim.Need.Amounts {
			g.slack[claim.Node.ID][r] += sign * amount * int64(claim.Pods)
		}
	}
}

// await sends a placed job off as soon as victims no longer use what it has claimed.
func (g *Gate) await(e *entry) {
	if g.shift(e, 1); g.takeOver(e) {
		return
	}
	e.state, g.pending = pending, append(g.pending, e)
	g.port.Hold(e.task, sim.CauseCapacity)
}

func (g *Gate) sendPending() { g.pending = slices.DeleteFunc(g.pending, g.takeOver) }

func (g *Gate) takeOver(e *entry) bool {
	g.shift(e, -1)
	for _, claim := range e.claims {
		for r, free := range claim.Node.Free() {
			if g.leavers > 0 && claim.Need.Amounts[r] > 0 && free+g.slack[claim.Node.ID][r] < 0 {
				g.shift(e, 1)
				return false
			}
		}
	}
	g.send(e)
	return true
}

// A room lets package preempt try the cluster without some jobs.
type room struct {
	g      *Gate
	demand *fleet.Demand
	filter *fleet.Filter
	trial  []fleet.Claim
	chosen fleet.Set
}

func (r *room) Remove(e *entry)  { r.g.cluster.Give(e.claims) }
func (r *room) Restore(e *entry) { r.g.cluster.Take(e.claims) }

func (r *room) Fits() (fits bool) {
	if !r.g.rule.Slurm {
		return r.g.cluster.Fits(r.demand, r.filter)
	}
	r.trial, fits = r.g.cluster.Place(r.demand, r.g.placement, r.filter, r.trial[:0])
	r.g.cluster.Give(r.trial)
	r.chosen = nodesOf(r.trial, r.chosen[:0])
	return fits
}

func (r *room) Shared(e *entry) (shared int) {
	for i := range e.claims {
		if r.chosen.Has(e.claims[i].Node.ID) {
			shared++
		}
	}
	return shared
}

func nodesOf(claims []fleet.Claim, set fleet.Set) fleet.Set {
	for i := range claims {
		set.Add(claims[i].Node.ID)
	}
	return set
}
