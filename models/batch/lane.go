package batch

import (
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A class is the waiting jobs that ask the same of the nodes.
type class struct {
	demand *fleet.Demand
	clock  sim.Clock
	// lanes lists its lanes that have jobs; while there are any, it is at that place in Gate.classes.
	lanes []*lane
	at    int
	// blend is set if its jobs differ a little.
	blend *blend

	// fits was found at that version of the cluster; see Gate.fits.
	fits    bool
	version uint64
	// window is the longest job that can start without delaying a reservation, as of windowAt.
	window   sim.Time
	windowAt uint64
	frontier frontier
}

// A lane holds jobs that the scheduler treats alike, in an order that never
// changes. A pass merges the lanes, so its cost follows their number and not the backlog.
type lane struct {
	jobs tree
	// at and inClass are its places in Gate.lanes and class.lanes while it has jobs.
	at, inClass int
	// cursor is the next job that the present pass will look at. Lanes go by tier, rank, then cursor.
	cursor *item
	tier   int
	rank   rank

	// plain and blended are the rows that its jobs may wait in; see Gate.rowOf.
	key            laneKey
	plain, blended *lane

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
	nodes *fleet.Set
	// pass is the last one in which a job of the queue was blocked.
	pass   uint64
	tested tally
}

// A kind is all that can put two jobs in different lanes.
type kind struct {
	shape  *sim.Shape
	owner  *sim.Owner
	flavor string
	trait  trait
}

// A laneKey is what does put them in different lanes under the settings in force.
type laneKey struct {
	class   *class
	queue   *queue
	maxTime sim.Time
	shape   *sim.Shape
	owner   sim.Owner
	trait   trait
}

// A trait is what sets a job apart from others of its shape and owner.
type trait struct {
	priority int32
	// requeued is whether it has been evicted, so that its age counts from the end of its sitting out.
	requeued bool
}

// recentKinds is the size of a cache that spares most jobs a map lookup.
const recentKinds = 8

func (g *Gate) laneOf(t *sim.Task) *lane {
	k := kind{shape: t.Shape, owner: t.Owner, flavor: t.Flavor()}
	// A lane's first job must be the best placed to preempt.
	if g.rule != nil && !g.rule.Slurm && !g.byPriority {
		k.trait.priority = t.Priority
	}
	k.trait.requeued = g.ranker != nil && g.config.Order == "multifactor" && t.Preemptions() > 0
	for i := range g.recent {
		if r := &g.recent[i]; r.shape == k.shape && r.kind == k {
			return r.lane
		}
	}
	l := g.byKind[k]
	if l == nil {
		l = g.findLane(t, k.trait)
		g.byKind[k] = l
	}
	g.misses++
	r := &g.recent[g.misses%recentKinds]
	r.kind, r.lane = k, l
	return l
}

func (g *Gate) findLane(t *sim.Task, apart trait) *lane {
	demand := g.cluster.Demand(g.config.request(t))
	if g.byDemand[demand] == nil {
		g.byDemand[demand] = &class{demand: demand}
	}
	key := laneKey{class: g.byDemand[demand], queue: g.queueOf(t), maxTime: g.config.maxTime(t.Owner), trait: apart}
	l := &lane{class: key.class, queue: key.queue, tier: key.queue.Tier, maxTime: key.maxTime, tolls: g.tollsOf(t, demand)}
	l.refusal, l.rejected = g.refusal(t, demand)
	if g.ranker != nil || len(l.tolls) > 0 || l.refusal != "" || g.rule != nil && g.rule.Listed != nil {
		key.shape, key.owner = t.Shape, *t.Owner
	}
	if g.slurm != nil && g.slurm.MaxJobUser > 0 {
		key.owner.User, l.tested = t.Owner.User, g.slurm.tallyOf(t.Owner.User)
	}
	if known := g.byKey[key]; known != nil {
		return known
	}
	g.byKey[key], l.key = l, key
	l.setClock()
	if g.rule != nil {
		g.setStanding(l, t)
	}
	if g.ranker != nil {
		g.ranker.join(l, t)
	}
	return l
}

func (l *lane) setClock() {
	if l.clock = &l.class.clock; len(l.tolls) > 0 {
		l.clock = &sim.Clock{}
	}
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

func (g *Gate) enqueue(e *entry) {
	l, t := g.rowOf(e.lane), e.task
	e.state, e.row, e.amounts = waiting, l, l.class.blend.amountsOf(e.lane.class.demand)
	e.key, e.tie = g.key(g, e)
	e.index = t.Index()
	if l.jobs.root == nil {
		l.at, g.lanes = len(g.lanes), append(g.lanes, l)
		l.inClass, l.class.lanes = len(l.class.lanes), append(l.class.lanes, l)
		if l.inClass == 0 {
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
	l := e.row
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
	l.class.lanes[len(l.class.lanes)-1].inClass = l.inClass
	if l.class.lanes = swapOut(l.class.lanes, l.inClass); len(l.class.lanes) == 0 {
		g.classes[len(g.classes)-1].at = l.class.at
		g.classes = swapOut(g.classes, l.class.at)
	}
}

// swapOut removes an element by moving the last into its place.
func swapOut[T any](list []T, at int) []T {
	list[at] = list[len(list)-1]
	return list[:len(list)-1]
}
