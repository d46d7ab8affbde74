package volcano

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/sim"
)

// nameCauses charges each row's wait to what holds its first job back. held says that some job kept
// room in this cycle without starting. A kind that the nodes still block for the same cause is skipped.
func (c *controller) nameCauses(held bool) {
	resized := c.namedFor != c.totalVersion
	c.namedFor = c.totalVersion
	for _, k := range c.waiting.active {
		cause, blocked := c.fleet.Cause(k.floor, c.filter(k.family, c.number).Avoid)
		if k.settled && !resized && blocked && k.blocked && cause == k.cause && c.inInnerQueues == 0 {
			continue
		}
		k.cause, k.blocked, k.settled = cause, blocked, c.inInnerQueues == 0
		for _, r := range k.rows {
			c.port.Charge(&r.clock, c.causeOf(r, held))
		}
	}
	for _, q := range c.queues.all {
		if cmp.Or(q.capped, q).changed {
			for _, r := range q.rows {
				c.port.Charge(&r.clock, c.causeOf(r, held))
			}
		}
	}
	for _, q := range c.queues.all {
		q.changed = false
	}
}

func (c *controller) causeOf(r *row, held bool) sim.Cause {
	q := r.queue
	if c.inInnerQueues > 0 || c.isCapped(q) && q.atCapability(c.waiting.jobAt(r.jobs.First).total) != nil {
		return sim.CauseQuota
	}
	if r.blocked && r.misfit {
		return sim.CauseCapacity
	}
	if r.blocked && !r.queueFirst(r.cause) {
		return r.cause
	}
	j, cause, blocked := c.waiting.jobAt(r.jobs.First), r.cause, r.blocked
	if !blocked {
		cause, blocked = c.fleet.Cause(j.Demand(), j.family.filter.Avoid)
	}
	switch {
	case (!blocked || r.queueFirst(cause)) && c.heldByQueue(j):
		return sim.CauseQuota
	case blocked:
		return cause
	case j.phase == pending || held:
		return sim.CauseOrder
	}
	return sim.CauseFragmentation // its pods fit, but not where the scores put the first of them
}

// queueFirst reports whether a refusal by the queue outranks a cause on the nodes. Enqueue
// looks only at totals, so less fragmentation would not help a job that it keeps out.
func (k *kind) queueFirst(cause sim.Cause) bool {
	return k.phase == pending && cause == sim.CauseFragmentation
}

// isCapped reports whether a capability bounds a queue, which may be nil, and a plugin enforces it.
func (c *controller) isCapped(q *queue) bool {
	return q != nil && q.capped != nil && c.policy.shares.allocatable != nil
}

// heldByQueue reports whether proportion or capacity keeps a job from its next step.
func (c *controller) heldByQueue(j *job) bool {
	if j.phase == pending {
		return c.policy.shares.enqueue != nil && j.queue.refuser(j.total) != nil
	}
	return !c.policy.allocatable(j.queue, j.total) || c.policy.overused(j.queue)
}
