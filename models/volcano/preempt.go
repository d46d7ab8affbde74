package volcano

import (
	"cmp"
	"slices"
)

// preempt makes room for waiting jobs at the cost of others in their queue.
func (c *cycle) preempt() {
	onlyLower := everyTier(c.policy.preempters, func(p *plugin) bool { return p.sparesPeers })
	nodesMayFit := c.hopeful(c.mayFitPod)
	podFits := func(r *row) bool {
		return nodesMayFit(r.kind) && (r.pod == nil || !c.mayPrune() || c.policy.allocatable(r.queue, r.leastPod))
	}
	hasVictims := func(r *row) bool {
		return len(r.queue.running.jobs) > 0 && (!onlyLower || r.queue.running.anyBelow(r.priority))
	}
	// A job that fits without an eviction is tried too: the room that it holds matters to those after it.
	hopeful := func(r *row) bool {
		if !tryEveryJob && !hasVictims(r) && !podFits(r) {
			return false
		}
		most := c.measureHosts(r.queue)
		return tryEveryJob || r.pod == nil || r.pod.GPUs <= most || podFits(r)
	}
	for q := range c.claimants(hopeful) {
		c.evictForJobs(q, hopeful, c.mayPreempt, c.preemptFor)
		q.walk.resume(nil)
		for j := range q.walk.jobs(podFits) {
			q.walk.next(!c.pipelineWhatFits(j))
		}
	}
}

// hosts bounds the GPUs that preempt can find on the nodes of one queue's running jobs. It stays
// valid during one job's attempt, since that evicts only pods which are counted already.
type hosts struct {
	// cycle and steps say when it was measured.
	cycle uint64
	steps int
	nodes []host
	most  int64
}

// measureHosts brings a queue's hosts up to date, and returns the most GPUs that one of them has.
func (c *cycle) measureHosts(q *queue) int64 {
	h := &q.hosts
	if h.cycle == c.number && h.steps == len(c.steps) {
		return h.most
	}
	*h = hosts{cycle: c.number, steps: len(c.steps), nodes: h.nodes[:0], most: -1}
	c.searches++
	for _, j := range q.running.jobs {
		for i := range j.pods {
			p, n := &j.pods[i], j.pods[i].node
			if n.seen != c.searches {
				n.seen, n.hostAt = c.searches, len(h.nodes)
				h.nodes = append(h.nodes, host{n, n.futureGPUs()})
			}
			if p.state == podRunning {
				h.nodes[n.hostAt].gpus += p.set.need.Amounts[0]
			}
			h.most = max(h.most, h.nodes[n.hostAt].gpus)
		}
	}
	return h.most
}

// mayPrune reports whether a search that is sure to fail may be left out. With shuffle, even that draws numbers.
func (c *cycle) mayPrune() bool { return !c.chance.on && !tryEveryJob }

// mayPreempt is false for a nominated pod once a node search has run for it in this cycle.
func (c *cycle) mayPreempt(j *job, pod int) bool {
	return j.pods[pod].nomination == nil || j.row.searchedIn != c.number || pod >= j.row.searched
}

func (c *cycle) preemptFor(p *pod) bool {
	q := p.job.queue
	allocatable := func() bool { return c.policy.allocatable(q, p.set.r) }
	// If its queue has no room for the pod, a node without victims is of no use, however empty.
	needsVictims := c.mayPrune() && !allocatable()
	c.startSearch()
	if !needsVictims {
		c.listFuture(p)
	}
	for _, h := range q.hosts.nodes {
		if h.mayFit(p) {
			c.consider(p, h.node)
		}
	}
	ofQueue := func(j *job) bool { return j.queue == q }
	victimsOn := func(n *node) []*pod {
		return victims(c.policy.preempters, func(p *plugin) chooser { return p.preemptees }, p, c.victimsOn(n, p, ofQueue))
	}
	c.choices = slices.DeleteFunc(c.choices, func(n choice) bool {
		victims := victimsOn(n.node)
		return needsVictims && len(victims) == 0 || !n.fitsWithout(p.set, victims)
	})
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
		c.startSearch()
		c.listFuture(p)
		if len(c.choices) == 0 {
			break
		}
		c.pipeline(p, c.byFallingScore(p)[0].node)
		changed, c.holding = true, true
	}
	return changed
}

func (c *cycle) startSearch() {
	c.choices = c.choices[:0]
	c.searches++
}

// listFuture adds to the choices the nodes on which a pod fits with no victim.
func (c *cycle) listFuture(p *pod) {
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
