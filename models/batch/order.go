package batch

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A sortKey gives a job its place in its lane, lowest first. Jobs that are equal
// in both numbers go by file order.
type sortKey func(*Gate, *entry) (key, tie int64)

// orders names the orders of the queue. Jobs go by their queue's tier, highest
// first, then by their lane's rank, and then by key.
var orders = map[string]struct {
	key        sortKey
	ranker     func(*Gate) ranker
	byPriority bool
}{
	"priority":    {key: byPriority, byPriority: true},
	"fifo":        {key: bySubmit},
	"sjf":         {key: byLength},
	"fair-share":  {key: byPriority, ranker: newFairShare, byPriority: true},
	"multifactor": {key: byAge, ranker: newMultifactor},
}

func bySubmit(_ *Gate, e *entry) (key, tie int64) { return 0, int64(e.task.Submit) }

func byLength(g *Gate, e *entry) (key, tie int64) {
	return int64(g.estimate(e.task, 1)), int64(e.task.Submit)
}

// byPriority counts each point of priority as an earlier submit, if jobs age.
// All age alike, so their order never changes while they wait.
func byPriority(g *Gate, e *entry) (key, tie int64) {
	submit, priority := int64(e.task.Submit), int64(e.task.Priority)
	if ageing := int64(g.config.Ageing); ageing > 0 {
		// The key is in points, since a high priority would overflow as a time.
		return submit/ageing - priority, submit % ageing
	}
	return -priority, submit
}

// byAge is when the job became eligible, from which Slurm counts its age. For a
// victim it is the eviction, which is its new submit time.
func byAge(g *Gate, e *entry) (key, tie int64) {
	t := e.task
	eligible := max(t.Submit, t.More().Eligible)
	if t.Preemptions() > 0 {
		eligible = e.since - g.sitOut()
	} else if len(t.More().After) > 0 {
		eligible = e.since
	}
	return int64(eligible), int64(t.Submit)
}

// A rank places a lane in an order that changes with time.
type rank [4]float64

// A ranker gives lanes their ranks.
type ranker interface {
	// configure reads the gate's settings, at first and after each change.
	configure()
	// join prepares a new lane, of which t is a job.
	join(l *lane, t *sim.Task)
	// start and stop tell when a job holds nodes.
	start(e *entry)
	stop(e *entry)
	// rank sets the rank of each lane, for the job at its cursor.
	rank(lanes []*lane)
	// restless reports whether a start changes the ranks at once.
	restless() bool
	// refresh applies the periodic changes that are due by a time, and next returns when another is.
	refresh(until sim.Time)
	next() sim.Time
}

func (g *Gate) refresh(until sim.Time) {
	if g.ranker != nil {
		g.ranker.refresh(until)
	}
}

// nextReordering returns when a change of order could next let a job start.
func (g *Gate) nextReordering() sim.Time {
	if g.ranker == nil || len(g.lanes) < 2 || g.ranker.next() == units.Never || !g.anyHope() {
		return units.Never
	}
	return g.ranker.next()
}

// nextTick returns the first tick of one of the controller's timers at or after a time.
func (g *Gate) nextTick(period, from sim.Time) sim.Time {
	if from >= units.Never {
		return units.Never
	}
	return from + (period-(from+g.config.Uptime)%period)%period
}
