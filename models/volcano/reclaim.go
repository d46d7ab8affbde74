package volcano

// reclaim makes room for waiting jobs at the cost of other queues. Priority plays no part.
func (c *cycle) reclaim() {
	c.surplus.steps = -1
	hopeful := func(r *row) bool {
		sure := tryEveryJob || r.pod == nil
		if !sure && !c.policy.mayReclaim(r.queue, r.leastPod) {
			return false
		}
		// The search for a nominated job leaves a trace even if it finds nothing.
		most := c.mostSurplus()
		return sure || r.nominated > 0 || r.pod.GPUs <= most
	}
	for q := range c.claimants(hopeful) {
		if !c.policy.overused(q) {
			c.evictForJobs(q, hopeful, c.mayReclaim, c.reclaimFor)
		}
	}
}

// A surplus bounds the GPUs that reclaim can find on each node. It holds during one
// job's attempt too, whose evictions make no further pod a victim.
type surplus struct {
	// steps is how many the cycle had kept when it was measured.
	steps int
	nodes []nodeSurplus
	most  int64
}

type nodeSurplus struct {
	*node
	gpus int64
}

func (c *cycle) mostSurplus() int64 {
	s := &c.surplus
	if s.steps == len(c.steps) {
		return s.most
	}
	s.steps, s.nodes, s.most = len(c.steps), s.nodes[:0], -1
	for _, n := range c.nodes {
		if n == nil || len(n.pods) == 0 {
			continue
		}
		gpus := n.futureGPUs()
		for _, p := range n.pods {
			if p.state == podRunning && p.job.queue.Reclaimable && (tryEveryJob || c.policy.maySurrender(p)) {
				gpus += p.set.need.Amounts[0]
			}
		}
		s.nodes, s.most = append(s.nodes, nodeSurplus{n, gpus}), max(s.most, gpus)
	}
	return s.most
}

// maySurrender is false for a pod that no tier would take for any claimant.
func (p *policy) maySurrender(c *pod) bool {
	return !everyTier(p.reclaimers, func(voter *plugin) bool { return voter.surplus != nil && !voter.surplus(c) })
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
	for _, n := range c.surplus.nodes {
		if (p.set.need.Amounts[0] <= n.gpus || tryEveryJob) && c.usable(p, n.node) {
			c.choices = append(c.choices, choice{node: n.node})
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
