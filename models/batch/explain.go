package batch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Explain implements [sim.Explainer].
func (g *Gate) Explain(t *sim.Task) sim.Blocker {
	e := *g.entries.At(t)
	l := e.lane
	d, cause := l.class.demand, cmp.Or(e.row, l).clock.Cause()
	switch full := l.limiting(); {
	case e.offered:
		return g.scaler.Explain(t)
	case e.state == parked:
		return sim.Blocker{Detail: l.refusal}
	case e.state == sent:
		return sim.Blocker{Detail: "was placed on pool " + e.claims[0].Node.Pool.Config.Name + " and had yet to start there"}
	case e.state == pending:
		return sim.Blocker{
			Detail:  "waited for preempted jobs to stop",
			Holders: g.holders(func(other *entry) bool { return other.state == leaving && inTheWay(other, d, nil) }),
		}
	case full != nil:
		return sim.Blocker{
			Detail: fmt.Sprintf("%s held %s of its limit of %s", full.holder, full.human(full.used), full.human(full.most)),
			Holders: g.holders(func(other *entry) bool {
				return slices.ContainsFunc(other.lane.tolls, func(t toll) bool { return t.counter == full })
			}),
		}
	case cause == sim.CauseLimit && g.scaler != nil:
		return sim.Blocker{Detail: "its limit left room only for other jobs, which were waiting for machines"}
	case e.row != nil && e.row.class.blend != nil && !g.fits(l.class):
		// The cause is that of another job of its blend.
	case cause == sim.CauseDispatch:
		return sim.Blocker{Detail: "would have fitted, but the scheduler had not looked yet"}
	case cause == sim.CauseOrder:
		return g.explainOrder(e)
	}
	return sim.Blocker{
		Detail:  fmt.Sprintf("needed %s, %s", g.cluster.Describe(d), g.cluster.Shortfall(d)),
		Holders: g.holders(func(other *entry) bool { return inTheWay(other, d, nil) }),
	}
}

func (g *Gate) explainOrder(e *entry) sim.Blocker {
	b := sim.Blocker{Detail: fmt.Sprintf("needed %s and would have fitted, but was not next in order", g.cluster.Describe(e.lane.class.demand))}
	for _, head := range g.heads {
		if head == e || head.state != waiting || !head.lane.queue.nodes.Meets(*e.lane.queue.nodes) {
			continue
		}
		if b.Holders = append(b.Holders, head.task); len(b.Holders) == 1 {
			b.Detail = behindHead(g.cluster.Describe(e.lane.class.demand), g.cluster.Describe(head.lane.class.demand))
		}
	}
	return b
}

func behindHead(need, headNeed string) string {
	return fmt.Sprintf("needed %s and would have fitted, but a job ahead was waiting for %s", need, headNeed)
}

// holders returns the placed jobs that pass a test, largest first, and oldest first among equals.
func (g *Gate) holders(test func(*entry) bool) []*sim.Task {
	var found []*entry
	for _, e := range g.placed {
		if e.task != nil && test(e) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(b.lane.class.demand.GPUs, a.lane.class.demand.GPUs), a.task.Index()-b.task.Index())
	})
	var tasks []*sim.Task
	for _, e := range found {
		tasks = append(tasks, e.task)
	}
	return tasks
}

// inTheWay reports whether a placed job is on a node that a demand could use.
func inTheWay(e *entry, d *fleet.Demand, avoid fleet.Set) bool {
	for i := range e.claims {
		for j := range d.Needs {
			if n := e.claims[i].Node; d.Needs[j].Accepts(n) && !avoid.Has(n.ID) {
				return true
			}
		}
	}
	return false
}
