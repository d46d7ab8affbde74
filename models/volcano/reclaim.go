package volcano

// reclaim makes room for waiting jobs at the cost of other queues. Priority plays no part.
func (c *cycle) reclaim() {
	c.surplus.steps = -1
	hopeful := func(r *row) bool {
		unbounded := tryEveryJob || r.pod == nil
		if !unbounded && !c.policy.mayReclaim(r.queue, r.leastPod) {
			return false
		}
		most := c.mostSurplus()
		// A nominated job is always tried: see mayAllocate.
		return unbounded || r.nominated > 0 || r.pod.GPUs <= most
	}
	for q := range c.claimants(hopeful) {
		if !c.policy.overused(q) {
			c.evictForJobs(q, hopeful, c.mayReclaim, c.reclaimFor)
		}
	}
}

// A surplus bounds the GPUs that reclaim can find. It stays valid during one job's
// attempt, since an eviction never turns another pod into a victim.
type surplus struct {
	// steps is how many the cycle had kept when it was measured, or -1 at the start of the action.
	steps int
	// borrowed has, by node ID, the GPUs of the pods that may be reclaimed.
	borrowed []int64
	// hosts lists the nodes that have pods, and most is the most GPUs that one of them has.
	hosts []host
	most  int64
}

// mostSurplus brings the surplus up to date. A step changes it only for the queue of its pod.
func (c *cycle) mostSurplus() int64 {
	s := &c.surplus
	if s.steps == len(c.steps) {
		return s.most
	}
	if s.steps < 0 {
		s.borrowed = append(s.borrowed[:0], make([]int64, len(c.nodes))...)
		for _, q := range c.queues.all {
			q.borrowers = q.borrowers[:0]
			c.countBorrowers(q)
		}
	} else {
		for i := s.steps; i < len(c.steps); i++ {
			if q := c.steps[i].job.queue; i == s.steps || q != c.steps[i-1].job.queue {
				c.countBorrowers(q)
			}
		}
	}
	s.steps, s.hosts, s.most = len(c.steps), s.hosts[:0], -1
	for id, borrowed := range s.borrowed {
		if n := c.nodes[id]; n != nil && len(n.pods) > 0 {
			gpus := n.futureGPUs() + borrowed
			s.hosts, s.most = append(s.hosts, host{n, gpus}), max(s.most, gpus)
		}
	}
	return s.most
}

// countBorrowers replaces a queue's part of the surplus.
func (c *cycle) countBorrowers(q *queue) {
	for _, p := range q.borrowers {
		c.surplus.borrowed[p.node.ID] -= p.set.need.Amounts[0]
	}
	q.borrowers = q.borrowers[:0]
	if len(q.running.jobs) == 0 || !q.Reclaimable || !c.policy.maySurrender(q, nil) {
		return
	}
	for _, j := range q.running.jobs {
		for i := range j.pods {
			if p := &j.pods[i]; p.state == podRunning && c.policy.maySurrender(q, p.set.r) {
				q.borrowers = append(q.borrowers, p)
				c.surplus.borrowed[p.node.ID] += p.set.need.Amounts[0]
			}
		}
	}
}

// maySurrender is false if no tier would take a pod that asks for r from q, for any claimant.
func (p *policy) maySurrender(q *queue, r vector) bool {
	return tryEveryJob || !everyTier(p.reclaimers, func(voter *plugin) bool { return voter.surplus != nil && !voter.surplus(q, r) })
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
	for _, h := range c.surplus.hosts {
		if h.mayFit(p) && c.usable(p, h.node) {
			c.choices = append(c.choices, choice{node: h.node})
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
