package volcano

// enqueue puts each Pending job to the vote. A refusal blocks nobody.
func (c *cycle) enqueue() {
	overcommit := c.policy.overcommit
	hopeful := c.hopeful(func(k *kind) bool { return overcommit == nil || k.overdue || overcommit.mayEnqueue(k.total) })
	for q := range c.inOrder(c.waiting.gather(pending, hopeful), hopeful, pending) {
		for j := range q.walk.jobs(func(r *row) bool { return hopeful(r.kind) }) {
			votes := len(c.voted)
			if c.policy.enqueues(j) {
				c.letIn(j)
			}
			q.walk.next(j.phase == pending && len(c.voted) == votes)
		}
	}
}

func (c *cycle) letIn(j *job) {
	j.phase, c.enqueued = entering, append(c.enqueued, j)
	c.version++
	for _, p := range c.policy.all {
		if p.enqueued != nil {
			p.enqueued(j)
		}
	}
}

// letAllIn is what allocate does if enqueue is not among the actions.
func (c *cycle) letAllIn() {
	for _, q := range c.waiting.gather(pending, func(*kind) bool { return true }) {
		for j := range q.walk.jobs(func(*row) bool { return true }) {
			c.letIn(j)
			q.walk.next(false)
		}
	}
}
