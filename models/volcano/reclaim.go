package volcano

// reclaim makes room for waiting jobs at the cost of other queues. Priority plays no part.
func (c *cycle) reclaim() {
	hopeful := func(r *row) bool {
		return tryEveryJob || r.pod == nil || c.policy.mayReclaim(r.queue, r.leastPod)
	}
	for q := range c.claimants(hopeful) {
		if !c.policy.overused(q) {
			c.evictForJobs(q, hopeful, c.mayReclaim, c.reclaimFor)
		}
	}
}

func (c *cycle) mayReclaim(j *job, pod int) bool {
	may := c.policy.mayReclaim(j.queue, j.pods[pod].set.r)
	if may {
		c.noteSearch(j, pod)
	}
	return may
}

func (c *cycle) reclaimFor(p *pod) bool {
	c.choices = c.choices[:0]
	for _, n := range c.nodes {
		if n != nil && len(n.pods) > 0 && c.usable(p, n) {
			c.choices = append(c.choices, choice{node: n})
		}
	}
	shuffle(&c.chance, c.choices)
	ofOthers := func(j *job) bool { return j.queue != p.job.queue && j.queue.Reclaimable }
	for _, n := range c.choices {
		candidates := c.victimsOn(n.node, p, ofOthers)
		if len(candidates) == 0 {
			continue
		}
		chosen := victims(c.policy.reclaimers, func(p *plugin) chooser { return p.reclaimees }, p, candidates)
		if c.evictFor(p, n.node, chosen, func() bool { return true }) {
			return true
		}
	}
	return false
}
