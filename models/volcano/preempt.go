package volcano

import (
	"cmp"
	"slices"
)

// preempt makes room for waiting jobs at the cost of others in their queue.
func (c *cycle) preempt() {
	onlyLower := everyTier(c.policy.preempters, func(p *plugin) bool { return p.sparesPeers })
	podFits := c.hopeful(c.mayFitPod)
	hasVictims := func(r *row) bool {
		return tryEveryJob || len(r.queue.running.jobs) > 0 && (!onlyLower || r.queue.running.anyBelow(r.priority))
	}
	// Room that a job holds without an eviction matters only to those that come after it.
	hopeful := func(r *row) bool { return hasVictims(r) || podFits(r.kind) }
	for q := range c.claimants(hopeful) {
		c.evictForJobs(q, hopeful, c.mayPreempt, c.preemptFor)
		q.walk.resume(nil)
		for j := range q.walk.jobs(func(r *row) bool { return podFits(r.kind) }) {
			q.walk.next(!c.pipelineWhatFits(j))
		}
	}
}

// mayPreempt is false for a nominated pod once a node search has run for it in this cycle.
func (c *cycle) mayPreempt(j *job, pod int) bool {
	return j.pods[pod].nomination == nil || j.row.searchedIn != c.number || pod >= j.row.searched
}

func (c *cycle) preemptFor(p *pod) bool {
	q := p.job.queue
	c.listFuture(p)
	for _, j := range q.running.jobs {
		for i := range j.pods {
			c.consider(p, j.pods[i].node)
		}
	}
	ofQueue := func(j *job) bool { return j.queue == q }
	allocatable := func() bool { return c.policy.allocatable(q, p.set.r) }
	victimsOn := func(n *node) []*pod {
		return victims(c.policy.preempters, func(p *plugin) chooser { return p.preemptees }, p, c.victimsOn(n, p, ofQueue))
	}
	c.choices = slices.DeleteFunc(c.choices, func(n choice) bool { return !n.fitsWithout(p.set, victimsOn(n.node)) })
	for _, n := range c.byFallingScore(p) {
		if c.evictFor(p, n.node, victimsOn(n.node), allocatable) {
			return true
		}
	}
	return false
}

// pipelineWhatFits is Volcano's preemption among the tasks of one job, which has no running pods to evict.
func (c *cycle) pipelineWhatFits(j *job) (changed bool) {
	j.makePods()
	for i := range j.pods {
		p := &j.pods[i]
		if p.state != podWaiting {
			continue
		}
		if !c.mayPreempt(j, i) || !c.policy.allocatable(j.queue, p.set.r) {
			break
		}
		if c.listFuture(p); len(c.choices) == 0 {
			break
		}
		c.pipeline(p, c.byFallingScore(p)[0].node)
		changed, c.holding = true, true
	}
	return changed
}

// listFuture starts the choices with the nodes on which a pod fits with no victim.
func (c *cycle) listFuture(p *pod) {
	c.choices = c.choices[:0]
	c.searches++
	for free := range c.fleet.Roomy(p.set.need, c.filter(p.job.family, c.number)) {
		if n := c.node(free.ID); n.futureFits(p.set) {
			c.consider(p, n)
		}
	}
	for id := range c.vacating.All {
		if n := c.node(id); n.futureFits(p.set) {
			c.consider(p, n)
		}
	}
}

func (c *cycle) consider(p *pod, n *node) {
	if n.seen != c.searches && c.usable(p, n) {
		n.seen, c.choices = c.searches, append(c.choices, choice{node: n})
	}
}

func (c *cycle) byFallingScore(p *pod) []choice {
	for i := range c.choices {
		c.choices[i].score = c.policy.score(p.set, c.choices[i].node)
	}
	slices.SortFunc(c.choices, func(a, b choice) int { return a.ID - b.ID })
	shuffle(&c.chance, c.choices)
	slices.SortStableFunc(c.choices, func(a, b choice) int { return cmp.Compare(b.score, a.score) })
	return c.choices
}
