package batch

import (
	"fmt"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A class is the waiting jobs that ask the same of the nodes.
type class struct {
	demand *nodes.Demand
	clock  sim.Clock
	// lanes counts its lanes that have jobs; while there are any, it is at that place in Gate.classes.
	lanes, at int

	// fits was found at that version of the cluster; see Gate.fits.
	fits    bool
	version uint64
	// window is the longest job that can start without delaying a reservation, as of windowAt.
	window   sim.Time
	windowAt uint64
	// frontier serves Slurm's backfill.
	frontier *frontier
}

// A lane holds jobs that the scheduler treats alike, in an order that never
// changes. A pass merges the lanes, so its cost follows their number and not the backlog.
type lane struct {
	jobs tree
	// at is its place in Gate.lanes while it has jobs.
	at int
	// cursor is the next job that the present pass will look at, and rank goes before its key.
	cursor *item
	tier   int
	rank   rank

	class   *class
	queue   *queue
	tolls   []toll
	maxTime sim.Time
	// clock is the class's unless the lane has tolls.
	clock *sim.Clock
	// offered lists the jobs that the scaler has, in a lane with tolls.
	offered []*entry

	// refusal says why its jobs can start neither now nor later; rejected if they never could.
	refusal  string
	rejected bool

	standing preempt.Standing
	// exposed is whether its jobs may be preempted, after grace.
	exposed bool
	grace   sim.Time

	// user is charged billing for each second that a job of the lane holds nodes.
	user    *share
	billing float64
	// points is the part of a multifactor priority that does not change.
	points float64
	// tested counts its user's jobs in a Slurm backfill pass.
	tested *tally
}

// A queue is a Queue in the course of a run.
type queue struct {
	*Queue
	nodes *nodes.Set
	// pass is the last one in which a job of the queue was blocked.
	pass   uint64
	tested tally
}

// A kind is all that can put two jobs in different lanes.
type kind struct {
	shape    *sim.Shape
	owner    *sim.Owner
	flavor   string
	priority int32
}

// A laneKey is what does put them in different lanes under the settings in force.
type laneKey struct {
	class    *class
	queue    *queue
	maxTime  sim.Time
	shape    *sim.Shape
	owner    sim.Owner
	priority int32
}

// recentKinds is the size of a cache that spares most jobs a map lookup.
const recentKinds = 8

func (g *Gate) laneOf(t *sim.Task) *lane {
	k := kind{shape: t.Shape, owner: t.Owner, flavor: t.Flavor()}
	// A lane's first job must be the best placed to preempt.
	if g.rule != nil && !g.rule.Slurm && !g.byPriority {
		k.priority = t.Priority
	}
	for i := range g.recent {
		if r := &g.recent[i]; r.shape == k.shape && r.kind == k {
			return r.lane
		}
	}
	l := g.byKind[k]
	if l == nil {
		l = g.findLane(t, k.priority)
		g.byKind[k] = l
	}
	g.misses++
	r := &g.recent[g.misses%recentKinds]
	r.kind, r.lane = k, l
	return l
}

func (g *Gate) findLane(t *sim.Task, priority int32) *lane {
	demand := g.cluster.Demand(g.config.request(t))
	if g.byDemand[demand] == nil {
		g.byDemand[demand] = &class{demand: demand}
	}
	key := laneKey{class: g.byDemand[demand], queue: g.queueOf(t), maxTime: g.config.maxTime(t.Owner), priority: priority}
	l := &lane{class: key.class, queue: key.queue, tier: key.queue.Tier, maxTime: key.maxTime, tolls: g.tollsOf(t)}
	l.refusal, l.rejected = g.refusal(t)
	if g.ranker != nil || len(l.tolls) > 0 || l.refusal != "" || g.rule != nil && g.rule.Listed != nil {
		key.shape, key.owner = t.Shape, *t.Owner
	}
	if g.slurm != nil && g.slurm.MaxJobUser > 0 {
		key.owner.User, l.tested = t.Owner.User, g.slurm.tallyOf(t.Owner.User)
	}
	if known := g.byKey[key]; known != nil {
		return known
	}
	g.byKey[key] = l
	if l.clock = &l.class.clock; len(l.tolls) > 0 {
		l.clock = &sim.Clock{}
	}
	if g.rule != nil {
		g.setStanding(l, t)
	}
	if g.ranker != nil {
		g.ranker.join(l, t)
	}
	return l
}

func (g *Gate) queueOf(t *sim.Task) *queue {
	config, known := g.config.queueOf(t.Owner)
	if !known && !g.setup.UnderQuota {
		g.port.Warn("some jobs name a queue that scheduler.queues does not list; they go to the default queue, or may use every node if there is none")
	}
	if g.queues[config] == nil {
		g.queues[config] = &queue{Queue: config, nodes: g.cluster.NodesOf(config.Nodes)}
	}
	return g.queues[config]
}

// refusal says why a job can start neither now nor after any later event, and
// whether to reject it for that.
func (g *Gate) refusal(t *sim.Task) (why string, reject bool) {
	reject = !g.setup.UnderQuota
	for phase := len(g.configs) - 1; phase >= 0; phase-- {
		config := g.configs[phase]
		still, ever := g.cluster.Reach(g.cluster.Demand(config.request(t)))
		allowed := config.tooLarge(t) == ""
		if still && allowed && phase >= g.phase {
			return "", false
		}
		reject = reject && (!ever || !allowed)
	}
	request := g.config.request(t)
	if still, _ := g.cluster.Reach(g.cluster.Demand(request)); !still {
		return g.cluster.WhyNot(request), reject
	}
	return g.config.tooLarge(t), reject
}

// refuse keeps a job that cannot start out of everybody's way.
func (g *Gate) refuse(e *entry) {
	l := e.lane
	why, reject := l.refusal, l.rejected
	if why == "" {
		why, reject = fmt.Sprintf("has a time limit above the %s that its queue and QOS allow", l.maxTime.Human()), true
	}
	e.state = parked
	g.port.NeverFits(e.task, why)
	switch {
	case reject:
		g.port.End(e.task, sim.Rejected)
	case l.limiting() != nil:
		g.port.Hold(e.task, sim.CauseLimit)
	default:
		g.port.Hold(e.task, sim.CauseCapacity)
	}
}

func (g *Gate) enqueue(e *entry) {
	l, t := e.lane, e.task
	e.state = waiting
	e.key, e.tie, e.index = g.key(g, e), int64(t.Submit), t.Index()
	if l.jobs.root == nil {
		l.at, g.lanes = len(g.lanes), append(g.lanes, l)
		if l.class.lanes++; l.class.lanes == 1 {
			l.class.at, g.classes = len(g.classes), append(g.classes, l.class)
			g.attributed = 0
		}
	}
	l.jobs.insert(&e.item)
	if s := g.stuck; s != nil && (l.tier != s.lane.tier || e.before(&s.item)) {
		g.stuck = nil
	}
}

func (g *Gate) dequeue(e *entry) {
	l := e.lane
	if e == g.stuck {
		g.stuck = nil
	}
	if e.offered {
		g.withdrawOffer(e)
	}
	if l.jobs.remove(&e.item); l.jobs.root != nil {
		return
	}
	g.lanes[len(g.lanes)-1].at = l.at
	g.lanes = swapOut(g.lanes, l.at)
	if l.class.lanes--; l.class.lanes == 0 {
		g.classes[len(g.classes)-1].at = l.class.at
		g.classes = swapOut(g.classes, l.class.at)
	}
}

// swapOut removes an element by moving the last into its place.
func swapOut[T any](list []T, at int) []T {
	list[at] = list[len(list)-1]
	return list[:len(list)-1]
}
