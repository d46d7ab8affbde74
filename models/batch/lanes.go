package batch

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A laneFinder sorts tasks into the lanes of one configuration.
type laneFinder struct {
	settings
	backlog *backlog.Backlog
	rule    *preempt.Rule
	// phases has the settings for the whole run, of which that at phase is in force.
	phases     []settings
	phase      int
	underQuota bool
	// sitOut is that of victims, and switchWait the longest that a job waits for its switches.
	sitOut, switchWait sim.Time
	// These say whether priority, the start of a job's age and the user set jobs apart.
	byPriority, ages, byUser bool
	// setsDeadlines is whether some job may time out otherwise than at its own limit.
	setsDeadlines bool

	// recent caches byInputs, which spares most jobs a map lookup. Its entries are replaced in turn, by misses.
	recent [8]struct {
		laneInputs
		lanes []*backlog.Lane
	}
	misses   int
	byInputs map[laneInputs][]*backlog.Lane
	byKey    map[backlog.LaneKey]*backlog.Lane
	queues   map[*Queue]*backlog.Queue
	groups   groups
}

// laneInputs holds the job fields that decide its lanes; it is the key of the lane cache.
type laneInputs struct {
	shape    *sim.Shape
	owner    *sim.Owner
	flavor   string
	array    sim.Array
	priority int32
	// late is [backlog.LaneKey.Late], and anySwitches whether the job has given up waiting for fewer.
	late, endless, anySwitches bool
}

func newLaneFinder(g *Gate, o *order) *laneFinder {
	s, rule := g.phases[g.phase], g.placed.Rule
	p := orDefaults(s.config.Slurm)
	return &laneFinder{
		settings: s, backlog: g.backlog, rule: rule, phases: g.phases, phase: g.phase, underQuota: g.setup.UnderQuota,
		sitOut: g.placed.SitOut, switchWait: p.MaxSwitchWait, setsDeadlines: s.Slurm,
		// A lane's first job must be the best placed to preempt.
		byPriority: rule != nil && !rule.Slurm && (!o.byPriority || s.config.Ageing > 0),
		ages:       o.ages && orDefaults(s.config.Multifactor).Age > 0, byUser: p.MaxJobUser > 0,
		byInputs: map[laneInputs][]*backlog.Lane{}, byKey: map[backlog.LaneKey]*backlog.Lane{}, queues: map[*Queue]*backlog.Queue{},
	}
}

// eligible returns when a job became eligible, and when it counts as submitted.
func (f *laneFinder) eligible(j *backlog.Job) (eligible, submit sim.Time) {
	switch t := j.Task; {
	case t.Preemptions() > 0:
		return j.Since, j.Since - f.sitOut
	case t.More().Depends():
		return j.Since, t.Submit
	default:
		return max(t.Submit, t.More().Eligible), t.Submit
	}
}

// switchesUntil returns when a job stops waiting for the switches that it asks for.
func (f *laneFinder) switchesUntil(t *sim.Task) sim.Time {
	return t.Submit + min(cmp.Or(t.Shape.SwitchWait, f.switchWait), f.switchWait)
}

// lanesOf returns a job's lane in each of its queues.
func (f *laneFinder) lanesOf(j *backlog.Job) []*backlog.Lane {
	t := j.Task
	in := laneInputs{shape: t.Shape, owner: t.Owner, flavor: t.Flavor()}
	in.endless = f.backlog.Reserved && t.Limit == 0 && t.Duration == units.Never
	in.anySwitches = t.Shape.Switches > 0 && f.backlog.Port.Now() >= f.switchesUntil(t)
	if a := t.More().Array; a != nil && (a.Limit > 0 || f.Slurm) {
		in.array = *a
	}
	if f.ages {
		eligible, submit := f.eligible(j)
		in.late = eligible != submit
	}
	if f.byPriority {
		in.priority = t.Priority
	}
	for i := range f.recent {
		if r := &f.recent[i]; r.shape == in.shape && r.owner == in.owner && r.laneInputs == in {
			return r.lanes
		}
	}
	lanes := f.byInputs[in]
	if lanes == nil {
		for _, owner := range f.ownersOf(t.Owner) {
			own := in
			own.owner = owner
			lanes = append(lanes, f.find(own))
		}
		f.byInputs[in] = lanes
	}
	f.misses = (f.misses + 1) % len(f.recent)
	f.recent[f.misses].laneInputs, f.recent[f.misses].lanes = in, lanes
	return lanes
}

// ownersOf returns a copy of an owner for each queue that it names.
func (s settings) ownersOf(o *sim.Owner) (owners []*sim.Owner) {
	queues := s.QueuesOf(o)
	if len(queues) < 2 {
		return []*sim.Owner{o}
	}
	for _, q := range queues {
		own := *o
		own.Queue, owners = q.Name, append(owners, &own)
	}
	return owners
}

func (f *laneFinder) find(in laneInputs) *backlog.Lane {
	b, q, qos := f.backlog, f.queueOf(in.owner), f.QOSOf(in.owner)
	terms, request := f.ask(in)
	demand := b.Cluster.Demand(request)
	access, denied := b.Cluster.Access(in.owner)
	l := &backlog.Lane{Tier: int64(q.Tier), Charges: b.Counters.Charges(terms, request.Shape, b.Cluster, demand), DefaultLimit: terms.DefaultLimit()}
	l.LaneKey = backlog.LaneKey{
		Class: b.ClassWith(demand, access), Queue: q, Nodes: q.Usable, MaxTime: terms.MaxTime,
		Priority: in.priority, Late: in.late, Array: in.array, Endless: in.endless,
	}
	if features := in.shape.Features; features != "" && len(in.shape.Others) == 0 {
		l.Nodes = b.Cluster.NodesWith(q.Nodes, features)
	}
	l.Refusal, l.Rejected = f.refusal(in, demand)
	if denied != "" {
		l.Refusal, l.Rejected = denied, true
	}
	if b.Ranker != nil || len(l.Charges) > 0 || l.Refusal != "" || f.rule != nil && f.rule.Listed != nil {
		l.Shape, l.Owner = in.shape, *in.owner
	} else if f.byUser {
		l.Owner.User = in.owner.User
	}
	if known := f.byKey[l.LaneKey]; known != nil {
		return known
	}
	f.byKey[l.LaneKey], f.setsDeadlines = l, f.setsDeadlines || l.DefaultLimit > 0
	if f.rule != nil {
		f.setStanding(l, qos)
	}
	if f.Slurm {
		f.groups.join(l, f.rule)
	}
	if b.Ranker != nil {
		b.Ranker.Join(l, &sim.Job{Owner: in.owner, Shape: limits.Held(request.Shape, b.Cluster, demand)}, in.shape)
	}
	return l
}

func (f *laneFinder) queueOf(o *sim.Owner) *backlog.Queue {
	q, known := f.QueueOf(o)
	if !known && !f.underQuota {
		f.backlog.Port.Warn("some jobs name a queue that scheduler.queues does not list; they go to the default queue, or may use every node if there is none")
	}
	if f.queues[q] == nil {
		f.queues[q] = &backlog.Queue{Queue: q, Usable: f.backlog.Cluster.NodesOf(q.Nodes)}
	}
	return f.queues[q]
}

func (f *laneFinder) setStanding(l *backlog.Lane, qos *QOS) {
	l.Standing = preempt.Standing{Tier: l.Queue.Tier, QOS: qos.Name, QOSPriority: qos.Priority, Preempts: qos.Preempts}
	l.Preemptible, l.Grace = !l.Queue.Protected, l.Queue.Grace
	mode := l.Queue.PreemptMode
	if f.rule.Listed != nil {
		l.Preemptible = l.Preemptible && slices.ContainsFunc(f.QOS, func(by QOS) bool { return slices.Contains(by.Preempts, qos.Name) })
		l.Grace, mode = qos.Grace, cmp.Or(qos.PreemptMode, mode)
	}
	l.Cancel, l.Requeue = mode == "cancel", mode == "requeue"
}

// refusal says why a job can start neither now nor after any later event, and
// whether to reject it for that.
func (f *laneFinder) refusal(in laneInputs, now *fleet.Demand) (why string, reject bool) {
	cluster, reject := f.backlog.Cluster, !f.underQuota
	for phase, s := range slices.Backward(f.phases) {
		demand := now
		terms, request := s.ask(in)
		if s.config != f.config {
			demand = cluster.Demand(request)
		}
		still, ever := cluster.Reach(demand)
		allowed := terms.Refusal(request.Shape) == ""
		if still && allowed && phase >= f.phase {
			return "", false
		}
		reject = reject && (!ever || !allowed)
	}
	terms, request := f.ask(in)
	if still, _ := cluster.Reach(now); !still {
		return cluster.WhyNot(request), reject
	}
	return terms.Refusal(request.Shape), reject
}

// anyStranded reports whether the jobs of some lane have lost their last chance to fit.
func (f *laneFinder) anyStranded() bool {
	for _, l := range f.byKey {
		if still, _ := f.backlog.Cluster.Reach(l.Class.Demand); !still && l.Refusal == "" {
			return true
		}
	}
	return false
}

func (s settings) termsOf(o *sim.Owner) *limits.Terms {
	q, _ := s.QueueOf(o)
	return limits.TermsOf(s.Directory, q, o)
}

// ask returns the terms of a job in one queue, and what it asks of the nodes once it has its defaults.
func (s settings) ask(in laneInputs) (*limits.Terms, fleet.Request) {
	q, _ := s.QueueOf(in.owner)
	terms := s.termsOf(in.owner)
	terms.Throttle(in.array)
	r := fleet.Request{
		Shape: terms.Shape(in.shape), Flavor: in.flavor, Pools: q.Nodes, Split: s.config.Split, FreeMemoryPerGPU: terms.FreeMemoryPerGPU(),
		PodPerNode: *cmp.Or(s.config.PodPerNode, new(s.Slurm || s.config.Placement == "slurm")),
	}
	if !in.anySwitches {
		r.Switches = in.shape.Switches
	}
	return terms, r
}
