package volcano

import "slices"

// allocate takes the first queue's first job in turn, and sorts the queues anew after each
// that gets room. Nothing is reserved for a job that does not fit.
func (c *cycle) allocate() {
	if !c.config.has("enqueue") {
		c.letAllIn()
	}
	hopeful := c.hopeful(c.mayAllocate)
	for q := range c.inOrder(c.waiting.gather(inqueue, hopeful), hopeful, inqueue) {
		if c.policy.overused(q) {
			q.walk.end()
		}
		for j := range q.walk.jobs(func(r *row) bool { return hopeful(r.kind) }) {
			if !c.allocateJob(j) {
				q.walk.next(true)
				continue
			}
			// A gang of unlike pods that failed may fit in less room, since the scores then place it otherwise.
			if slices.ContainsFunc(q.walk.rows, func(r *row) bool { return r.pod == nil && len(r.failed) > 0 }) {
				q.walk.resume(j)
			} else {
				q.walk.next(false)
			}
			break
		}
	}
}

// mayAllocate is false only if an attempt would change nothing. A nominated job is always
// tried, since even a failed search keeps it from preempting in this cycle.
func (c *cycle) mayAllocate(k *kind) bool {
	switch {
	case k.nominated > 0 || c.mayHoldPart(k):
		return true
	case c.holding || c.vacating.First() >= 0 || k.pod == nil:
		return (c.holding || k.floor.GPUs <= c.fleet.FreeGPUs()+c.leavingGPUs) && c.mayFitPod(k)
	}
	return c.fleet.Fits(k.floor, c.filter(k.family, c.number))
}

// mayFitPod is false only if no node has room for one pod of a kind, now or once its leaving pods have gone.
func (c *cycle) mayFitPod(k *kind) bool {
	if c.future.version != c.version {
		c.future.version, c.future.gpus = c.version, -1
		for id := range c.vacating.All {
			c.future.gpus = max(c.future.gpus, c.node(id).futureGPUs())
		}
	}
	return k.pod == nil || k.pod.GPUs <= c.future.gpus || c.fleet.Fits(k.pod, c.filter(k.family, c.number))
}

func (c *cycle) allocateJob(j *job) bool {
	whole := j.nominated == 0 && j.waiting == j.podCount && !c.mayHoldPart(j.row.kind)
	if whole && !tryEveryJob && !c.policy.allocatable(j.queue, j.total) {
		return false
	}
	j.makePods()
	from := len(c.steps)
	var listed *podSet
	for i := range j.pods {
		p := &j.pods[i]
		if p.state != podWaiting || !c.policy.allocatable(j.queue, p.set.r) {
			continue
		}
		if p.set != listed {
			listed = p.set
			c.listIdle(p)
		}
		c.noteSearch(j, i)
		if !c.allocatePod(p) {
			break
		}
	}
	if j.waiting > 0 || slices.ContainsFunc(j.pods, func(p pod) bool { return p.state != podPlaced }) {
		return c.settle(j, from)
	}
	for i := range j.pods {
		j.pods[i].state = podBound
	}
	j.phase, c.bound = bound, append(c.bound, j)
	return true
}

// listIdle scores the nodes that have room for a pod now. The list serves the rest of its set too.
func (c *cycle) listIdle(p *pod) {
	c.choices = c.choices[:0]
	var lastEmpty choice // the empty nodes of a pool all score the same
	for free := range c.fleet.Roomy(p.set.need, c.filter(p.job.family, c.number)) {
		n := c.node(free.ID)
		empty := len(n.pods) == 0 && n.load == load{} && !c.fleet.Undivided()
		switch {
		case empty && lastEmpty.node != nil && lastEmpty.Pool == n.Pool && !tryEveryJob:
			c.choices = append(c.choices, choice{n, lastEmpty.score})
		case n.idleFits(p.set):
			c.choices = append(c.choices, choice{n, c.policy.score(p.set, n)})
			if empty {
				lastEmpty = c.choices[len(c.choices)-1]
			}
		}
	}
}

// best returns the place of the choice with the highest score, or -1.
func (c *cycle) best(choices []choice) int {
	best, ties := -1, 0
	for i := range choices {
		switch {
		case best < 0 || choices[i].score > choices[best].score:
			best, ties = i, 1
		case c.chance.on && choices[i].score == choices[best].score:
			ties++
			if c.chance.pick(ties) == 0 {
				best = i
			}
		}
	}
	return best
}

// allocatePod places a pod, or else pipelines it, and reports whether it did.
func (c *cycle) allocatePod(p *pod) bool {
	n := p.nomination
	if n == nil || !c.usable(p, n) || !n.futureFits(p.set) {
		n = c.bestNode(p)
	}
	switch {
	case n == nil:
		return false
	case n.idleFits(p.set):
		c.place(p, n)
	default:
		c.pipeline(p, n)
	}
	at, listed := slices.BinarySearchFunc(c.choices, n.ID, func(c choice, id int) int { return c.ID - id })
	if listed && n.idleFits(p.set) {
		c.choices[at].score = c.policy.score(p.set, n)
	} else if listed {
		c.choices = slices.Delete(c.choices, at, at+1)
	}
	return true
}

func (c *cycle) bestNode(p *pod) *node {
	choices := c.choices
	if len(choices) == 0 {
		for id := range c.vacating.All {
			if n := c.node(id); n.futureFits(p.set) && c.usable(p, n) {
				choices = append(choices, choice{n, c.policy.score(p.set, n)})
			}
		}
	}
	if best := c.best(choices); best >= 0 {
		return choices[best].node
	}
	return nil
}
