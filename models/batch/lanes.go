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
	// These say whether priority, past evictions and the user set jobs apart.
	byPriority, byRequeue, byUser bool

	// recent caches byInputs, which spares most jobs a map lookup. misses picks the entry to replace.
	recent [8]struct {
		laneInputs
		lane *backlog.Lane
	}
	misses   int
	byInputs map[laneInputs]*backlog.Lane
	byKey    map[backlog.LaneKey]*backlog.Lane
	queues   map[*Queue]*backlog.Queue
}

// laneInputs holds the job fields that decide its lane; it is the key of the lane cache.
type laneInputs struct {
	shape             *sim.Shape
	owner             *sim.Owner
	flavor            string
	priority          int32
	requeued, endless bool
}

func newLaneFinder(g *Gate, o *order) *laneFinder {
	s, rule := g.phases[g.phase], g.placed.Rule
	return &laneFinder{
		settings: s, backlog: g.backlog, rule: rule, phases: g.phases, phase: g.phase, underQuota: g.setup.UnderQuota,
		// A lane's first job must be the best placed to preempt.
		byPriority: rule != nil && !rule.Slurm && (!o.byPriority || s.config.Ageing > 0),
		byRequeue:  o.ages, byUser: orDefaults(s.config.Slurm).MaxJobUser > 0,
		byInputs: map[laneInputs]*backlog.Lane{}, byKey: map[backlog.LaneKey]*backlog.Lane{}, queues: map[*Queue]*backlog.Queue{},
	}
}

func (f *laneFinder) laneOf(t *sim.Task) *backlog.Lane {
	in := laneInputs{shape: t.Shape, owner: t.Owner, flavor: t.Flavor(), requeued: f.byRequeue && t.Preemptions() > 0}
	in.endless = f.backlog.Reserved && t.Limit == 0 && t.Duration == units.Never
	if f.byPriority {
		in.priority = t.Priority
	}
	for i := range f.recent {
		if r := &f.recent[i]; r.shape == in.shape && r.laneInputs == in {
			return r.lane
		}
	}
	l := f.byInputs[in]
	if l == nil {
		l = f.find(t, in)
		f.byInputs[in] = l
	}
	f.misses = (f.misses + 1) % len(f.recent)
	f.recent[f.misses].laneInputs, f.recent[f.misses].lane = in, l
	return l
}

func (f *laneFinder) find(t *sim.Task, in laneInputs) *backlog.Lane {
	b := f.backlog
	demand, q, qos := b.Cluster.Demand(f.request(t)), f.queueOf(t), f.QOSOf(t.Owner)
	terms := f.termsOf(t)
	access, denied := b.Cluster.Access(t.Owner)
	l := &backlog.Lane{Tier: q.Tier, Charges: b.Counters.Charges(terms, t.Shape, b.Cluster, demand)}
	l.LaneKey = backlog.LaneKey{Class: b.ClassWith(demand, access), Queue: q, MaxTime: terms.MaxTime, Priority: in.priority, Requeued: in.requeued, Endless: in.endless}
	l.Refusal, l.Rejected = f.refusal(t, demand)
	if denied != "" {
		l.Refusal, l.Rejected = denied, true
	}
	if b.Ranker != nil || len(l.Charges) > 0 || l.Refusal != "" || f.rule != nil && f.rule.Listed != nil {
		l.Shape, l.Owner = t.Shape, *t.Owner
	} else if f.byUser {
		l.Owner.User = t.Owner.User
	}
	if known := f.byKey[l.LaneKey]; known != nil {
		return known
	}
	f.byKey[l.LaneKey] = l
	if f.rule != nil {
		f.setStanding(l, qos)
	}
	if b.Ranker != nil {
		b.Ranker.Join(l, t)
	}
	return l
}

func (f *laneFinder) queueOf(t *sim.Task) *backlog.Queue {
	q, known := f.QueueOf(t.Owner)
	if !known && !f.underQuota {
		f.backlog.Port.Warn("some jobs name a queue that scheduler.queues does not list; they go to the default queue, or may use every node if there is none")
	}
	if f.queues[q] == nil {
		f.queues[q] = &backlog.Queue{Queue: q, Usable: f.backlog.Cluster.NodesOf(q.Nodes)}
	}
	return f.queues[q]
}

func (f *laneFinder) setStanding(l *backlog.Lane, qos *QOS) {
	l.Standing = preempt.Standing{Tier: l.Tier, QOS: qos.Name, QOSPriority: qos.Priority, Preempts: qos.Preempts}
	l.Preemptible, l.Grace = !l.Queue.Protected, l.Queue.Grace
	if f.rule.Listed != nil {
		l.Preemptible = l.Preemptible && slices.ContainsFunc(f.QOS, func(by QOS) bool { return slices.Contains(by.Preempts, qos.Name) })
		l.Grace = qos.Grace
	}
}

// refusal says why a job can start neither now nor after any later event, and
// whether to reject it for that.
func (f *laneFinder) refusal(t *sim.Task, now *fleet.Demand) (why string, reject bool) {
	cluster, reject := f.backlog.Cluster, !f.underQuota
	for phase, s := range slices.Backward(f.phases) {
		demand := now
		if s.config != f.config {
			demand = cluster.Demand(s.request(t))
		}
		still, ever := cluster.Reach(demand)
		allowed := s.termsOf(t).Refusal(t.Shape) == ""
		if still && allowed && phase >= f.phase {
			return "", false
		}
		reject = reject && (!ever || !allowed)
	}
	if still, _ := cluster.Reach(now); !still {
		return cluster.WhyNot(f.request(t)), reject
	}
	return f.termsOf(t).Refusal(t.Shape), reject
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

func (s settings) termsOf(t *sim.Task) *limits.Terms {
	q, _ := s.QueueOf(t.Owner)
	return limits.TermsOf(s.Directory, q, t.Owner)
}

func (s settings) request(t *sim.Task) fleet.Request {
	q, _ := s.QueueOf(t.Owner)
	podPerNode := cmp.Or(s.config.PodPerNode, new(s.config.slurm() != nil || s.config.Placement == "slurm"))
	return fleet.Request{Shape: t.Shape, Flavor: t.Flavor(), Pools: q.Nodes, Split: s.config.Split, PodPerNode: *podPerNode}
}
