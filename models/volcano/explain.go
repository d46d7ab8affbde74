package volcano

import (
	"cmp"
	"fmt"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// human words one resource of a vector: "8 GPUs".
func (cl *cluster) human(at int, v vector) string {
	return units.HumanAmount(cl.resources[at], int64(min(max(0, v[at]+rounding), float64(units.MaxAmount))))
}

func (c *controller) explain(j *job) sim.Blocker {
	switch {
	case j.phase == gone:
		return sim.Blocker{}
	case j.phase == bound:
		return sim.Blocker{Detail: "was bound to pool " + j.Claims[0].Node.Pool.Config.Name + " and had yet to start there"}
	case j.Offered:
		return c.scaler.Explain(j.Task)
	case j.misfit != "":
		return sim.Blocker{Detail: j.misfit}
	case j.phase == entering:
		return sim.Blocker{Detail: "was Inqueue, and the scheduler had yet to see its pods"}
	case j.row == nil:
		return sim.Blocker{Detail: "waited for the next scheduling cycle"}
	case c.inInnerQueues > 0:
		return sim.Blocker{
			Detail:  "a job in a queue with children had stopped all scheduling",
			Holders: c.waiters(func(other *job) bool { return len(other.queue.children) > 0 }),
		}
	}
	switch j.row.clock.Cause() {
	case sim.CauseQuota:
		return c.explainQueue(j)
	case sim.CauseOrder:
		return c.explainOrder(j)
	default:
		return c.explainNodes(j)
	}
}

func (c *controller) explainNodes(j *job) sim.Blocker {
	d := j.Demand()
	b := sim.Blocker{
		Detail:  fmt.Sprintf("needed %s, %s", c.fleet.Describe(d), c.fleet.Shortfall(d)),
		Holders: c.placed.Holders(func(other *backlog.Job) bool { return placed.InTheWay(other, d, nil) }),
	}
	if j.phase == pending && c.config.evicts() {
		b.Detail += "; enqueue kept it Pending, so it could evict nobody"
	}
	return b
}

func (c *controller) explainQueue(j *job) sim.Blocker {
	q, name := j.queue.atCapability(j.total), "limit"
	var bound, inqueue vector
	switch {
	case q != nil:
		bound, name = q.capability, "capability"
	case j.phase == pending:
		q = cmp.Or(j.queue.refuser(j.total), j.queue)
		bound, inqueue = q.limit, q.inqueue
	case c.policy.shares.overused != nil:
		q, bound, name = j.queue, j.queue.deserved, "deserved share"
	default:
		q = j.queue
		for q.parent != nil && j.total.fits(q.limit, q.allocated, nil) {
			q = q.parent
		}
		bound = q.limit
	}
	at := j.total.overflow(bound, q.allocated, inqueue)
	if at < 0 {
		return sim.Blocker{Detail: fmt.Sprintf("queue %s had been at its %s in the last cycle", q.Name, name)}
	}
	b := sim.Blocker{
		Detail:  fmt.Sprintf("needed %s, and queue %s held %s of its %s of %s", c.human(at, j.total), q.Name, c.human(at, q.allocated), name, c.human(at, bound)),
		Holders: c.placed.Holders(func(other *backlog.Job) bool { return (*c.byTask.At(other.Task)).queue.descendsFrom(q) }),
	}
	if inqueue != nil && inqueue[at] > 0 {
		b.Detail += fmt.Sprintf(", with %s more Inqueue", c.human(at, inqueue))
		b.Holders = append(c.waiters(func(other *job) bool { return other.phase != pending && other.queue.descendsFrom(q) }), b.Holders...)
	}
	return b
}

func (c *controller) explainOrder(j *job) sim.Blocker {
	need := c.fleet.Describe(j.Demand())
	if j.phase == pending {
		return sim.Blocker{
			Detail:  fmt.Sprintf("needed %s and would have fitted, but overcommit kept it Pending behind the Inqueue jobs", need),
			Holders: c.waiters(func(other *job) bool { return other.phase == inqueue || other.phase == entering }),
		}
	}
	return sim.Blocker{
		Detail: fmt.Sprintf("needed %s and would have fitted, but a job ahead kept the room for a part of its pods", need),
		Holders: c.waiters(func(other *job) bool {
			return other.phase == inqueue && other != j && (other.overdue || other.nominated > 0)
		}),
	}
}

// waiters returns the tasks of the jobs without nodes that pass a test, largest first.
func (c *controller) waiters(test func(*job) bool) (tasks []*sim.Task) {
	for _, j := range c.live {
		if j.phase < bound && test(j) {
			tasks = append(tasks, j.Task)
		}
	}
	placed.LargestFirst(tasks)
	return tasks
}
