package volcano

import (
	"fmt"
	"slices"
)

// noteHolder reports a job that enqueue has let in although it can never start.
func (c *controller) noteHolder(j *job) {
	if j.misfit == "" || !c.config.has("enqueue") || c.policy.shares.enqueue == nil {
		return
	}
	c.port.Trap(j.Task, "holds_share", fmt.Sprintf("can never start, yet passed enqueue. Each such job stays Inqueue, and what it asks for "+
		"is kept from the other jobs of queue %s until it is deleted.", j.queue.Name))
}

// noteKeptOut reports the new jobs that would have evicted others, had enqueue let them in.
func (c *controller) noteKeptOut(fresh []*job) {
	if !c.waiting.evicts {
		return
	}
	const advice = "kept Pending by enqueue, and a job without pods evicts nobody. " +
		"Leave enqueue out of the actions, or give the job an sla in tier 1."
	for _, j := range fresh {
		switch {
		case j.phase != pending || j.misfit != "" || j.neverPreempts:
		case c.config.has("preempt") && j.queue.running.anyBelow(j.priority):
			c.port.Trap(j.Task, "preemptor_kept_out", "outranked running jobs of the same queue, but got no chance to preempt: each was "+advice)
		case c.config.has("reclaim") && c.wouldReclaim(j):
			c.port.Trap(j.Task, "preemptor_kept_out", "had a claim on GPUs that another queue had borrowed, but got no chance to reclaim them: each was "+advice)
		}
	}
}

// wouldReclaim reports whether a job's queue would stay within its due while another is beyond its own.
// Under proportion, the due is taken to be the queue's part by weight, as it would be if all asked for enough.
func (c *controller) wouldReclaim(j *job) bool {
	weights := 0
	for _, q := range c.queues.all {
		if q.groups > 0 {
			weights += q.Weight
		}
	}
	due := func(q *queue) float64 {
		if c.policy.shares.overused == nil {
			return q.deserved[atGPU]
		}
		return min(q.limit[atGPU], max(q.guarantee[atGPU], c.total[atGPU]*float64(q.Weight)/float64(weights)))
	}
	return j.total[atGPU] > 0 && j.queue.allocated[atGPU]+j.total[atGPU] <= due(j.queue) &&
		slices.ContainsFunc(c.queues.all, func(q *queue) bool { return q.Reclaimable && len(q.running.jobs) > 0 && q.allocated[atGPU] > due(q) })
}

// noteDeadlocks reports the jobs that still wait for their queue's share when a run ends on an idle cluster.
func (c *controller) noteDeadlocks() {
	if c.used[atPods] > 0 {
		return
	}
	for _, j := range c.live {
		if j.phase != inqueue || j.misfit != "" || c.policy.shares.overused == nil || j.total.overflow(j.queue.deserved, c.none, nil) < 0 ||
			!j.total.fits(j.queue.limit, c.none, nil) {
			continue
		}
		c.port.Trap(j.Task, "gang_deadlock", "will never start, although the cluster is idle. The proportion plugin divides the cluster among the queues "+
			"that ask for it, and each such job needs more than its queue's part. Use the capacity plugin, which lets a queue borrow, or delete one of them.")
	}
}
