package batch

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// claim takes room for a job, if there is any.
func (g *Gate) claim(e *entry, f *fleet.Filter) (ok bool) {
	e.claims, ok = g.cluster.Place(e.lane.class.demand, g.placement, f, e.claims[:0])
	return ok
}

// start sets off a job that has its claims and is in no lane.
func (g *Gate) start(e *entry) {
	g.version++
	g.cluster.Occupy(e.claims)
	g.openAccount(e)
	e.since, e.setup = g.port.Now(), 0
	speed := 1.0
	if !g.cluster.Undivided() {
		speed = g.speedOn(e)
	}
	if speed != 1 {
		g.port.SetSpeed(e.task, speed)
	}
	if g.plans || g.rule != nil {
		g.list(e)
	}
	if g.leavers > 0 {
		g.await(e)
	} else {
		g.send(e)
	}
}

// speedOn returns the pace of a job's slowest node, and tells the scaler of the job.
func (g *Gate) speedOn(e *entry) float64 {
	var speed float64
	for i := range e.claims {
		own := 1.0
		if s := e.claims[i].Node.Pool.Config.Speed; s != nil {
			own = *s
		}
		if i == 0 || own < speed {
			speed = own
		}
	}
	if g.scaler == nil {
		return speed
	}
	setup, factor := g.scaler.Placed(e.task, e.claims)
	e.setup = setup
	return speed * factor
}

// send grants a job once it has reached the farthest of its pools and been set up.
func (g *Gate) send(e *entry) {
	var delay sim.Time
	for i := range e.claims {
		if d := e.claims[i].Node.Pool.Config.Dispatch; d != nil {
			delay = max(delay, g.port.Draw(d, e.task, "dispatch"))
		}
	}
	g.grantAfter(e, delay)
}

func (g *Gate) grantAfter(e *entry, delay sim.Time) {
	cause := sim.CauseDispatch
	if delay == 0 {
		cause, delay, e.setup = sim.CauseContainer, e.setup, 0
	}
	if delay == 0 {
		e.state = granted
		g.port.Grant(e.task)
		return
	}
	if e.timer.Fire == nil {
		e.timer.Fire = func() { g.grantAfter(e, 0) }
	}
	e.state = sent
	g.port.Hold(e.task, cause)
	g.port.Set(&e.timer, g.port.Now()+delay)
}

// ContainerStarted implements [sim.Observer].
func (g *Gate) ContainerStarted(*sim.Task) {}

// ProcessStarted implements [sim.Observer]. A time limit counts from here.
func (g *Gate) ProcessStarted(t *sim.Task) {
	if !g.plans {
		return
	}
	if e := *g.entries.At(t); e.state == granted && e.since != g.port.Now() {
		g.unlist(e)
		e.since = g.port.Now()
		g.list(e)
	}
}

// release frees what a job holds, wherever it has got to.
func (g *Gate) release(e *entry) {
	switch e.state {
	case leaving:
		g.left(e)
	case pending:
		g.pending = slices.DeleteFunc(g.pending, func(other *entry) bool { return other == e })
		g.shift(e, -1)
		fallthrough
	default:
		e.timer.Stop()
		g.giveBack(e)
	}
	if e.state = absent; e.card > 0 {
		g.cards[e.card-1] -= e.lane.class.demand.GPUs % units.OneGPU
		e.card = 0
	}
	g.cluster.Vacate(e.claims)
	g.closeAccount(e)
	if g.scaler != nil {
		g.scaler.Released(e.claims)
	}
	g.noteCapacity()
}

// giveBack lets other jobs be placed where a job is.
func (g *Gate) giveBack(e *entry) {
	g.version++
	g.cluster.Give(e.claims)
	if g.plans || g.rule != nil {
		g.unlist(e)
	}
}

// openAccount counts a job against its limits and its fair share until closeAccount.
func (g *Gate) openAccount(e *entry) {
	e.at, g.placed = len(g.placed), append(g.placed, e)
	for _, t := range e.lane.tolls {
		t.used += t.amount
	}
	if g.ranker != nil {
		g.ranker.start(e)
	}
}

func (g *Gate) closeAccount(e *entry) {
	g.placed[len(g.placed)-1].at = e.at
	g.placed = swapOut(g.placed, e.at)
	for _, t := range e.lane.tolls {
		t.used -= t.amount
	}
	if g.ranker != nil {
		g.ranker.stop(e)
	}
}

// list puts a placed job where backfill and preemption look for it, until unlist.
func (g *Gate) list(e *entry) {
	t := e.task
	if g.plans {
		end := g.port.Now() + g.estimate(t, t.Speed())
		if t.Limit > 0 {
			end = e.since + t.Limit
		}
		e.key, e.tie, e.index = int64(min(end, units.Never)), 0, t.Index()
		g.deadlines.insert(&e.item)
	}
	if g.plan != nil {
		g.plan.add(e)
	}
	if e.lane.exposed {
		g.expose(e)
	}
}

func (g *Gate) unlist(e *entry) {
	if g.plans {
		g.deadlines.remove(&e.item)
	}
	if g.plan != nil {
		g.plan.drop(e)
	}
	if e.lane.exposed {
		g.victims.remove(&e.victim)
	}
}

// deadline returns when a listed job is expected to end. One that is overdue may end at any moment.
func (x *item) deadline(now sim.Time) sim.Time { return max(sim.Time(x.key), now+1) }
