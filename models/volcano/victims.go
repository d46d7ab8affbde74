package volcano

import (
	"cmp"
	"iter"
	"slices"
)

// claimants yields the queues that have a hopeful row when their turn comes, in the order
// that they have now. One queue's evictions can give hope to a later one.
func (c *cycle) claimants(hopeful func(*row) bool) iter.Seq[*queue] {
	queues := c.waiting.gather(inqueue, func(k *kind) bool { return !k.neverPreempts })
	hasHope := func(q *queue) bool { return slices.ContainsFunc(q.walk.rows, hopeful) }
	return func(yield func(*queue) bool) {
		if !slices.ContainsFunc(queues, hasHope) {
			return
		}
		slices.SortFunc(queues, c.policy.compareQueues)
		for _, q := range queues {
			if hasHope(q) && !yield(q) {
				return
			}
		}
	}
}

// A host is a node with the GPUs that it would have free if all its possible victims left.
type host struct {
	*node
	gpus int64
}

func (h host) mayFit(p *pod) bool { return p.set.need.Amounts[0] <= h.gpus || tryEveryJob }

// victimsOn lists a node's running pods that pass a test, in the order in which they would
// go. It is empty if the claimant would not fit even without them all.
func (c *cycle) victimsOn(n *node, claimant *pod, test func(*job) bool) []*pod {
	c.candidates = c.candidates[:0]
	for _, p := range n.pods {
		if p.state == podRunning && !p.job.protected && test(p.job) {
			c.candidates = append(c.candidates, p)
		}
	}
	if !n.fitsWithout(claimant.set, c.candidates) {
		return nil
	}
	shuffle(&c.chance, c.candidates)
	slices.SortStableFunc(c.candidates, func(a, b *pod) int { return c.compareVictims(claimant.job.queue, a, b) })
	return c.candidates
}

// compareVictims follows Session.BuildVictimsPriorityQueue.
func (c *cycle) compareVictims(claimant *queue, a, b *pod) int {
	if x, y := a.job.queue, b.job.queue; x != y {
		nearX, _ := fork(x, claimant)
		nearY, _ := fork(y, claimant)
		return cmp.Or(nearY.depth-nearX.depth, c.policy.compareQueues(y, x))
	}
	return cmp.Or(c.policy.compareJobs(b.job, a.job), b.index-a.index, cmp.Compare(b.job.podsCreated, a.job.podsCreated))
}

// evictFor evicts victims in turn until a pod fits a node and passes a test, and then
// pipelines it. If they run out, it undoes that.
func (c *cycle) evictFor(p *pod, n *node, victims []*pod, allowed func() bool) bool {
	if !n.fitsWithout(p.set, victims) {
		return false
	}
	from := len(c.steps)
	for !n.futureFits(p.set) || !allowed() {
		if len(victims) == 0 {
			c.undo(from)
			return false
		}
		c.evict(victims[0], p.job)
		victims = victims[1:]
	}
	if len(c.steps) > from {
		c.nominations = append(c.nominations, nomination{pod: p, node: n, was: p.nomination})
	}
	c.pipeline(p, n)
	return true
}

// A nomination reserves nothing, and stands even if the attempt is undone. It is written
// to the pod when the cycle ends.
type nomination struct {
	pod       *pod
	node, was *node
}

// evictForJobs gives each job of a queue's walk one attempt, in which forPod tries each of its
// waiting pods. A set's pods are alike, so one that finds no node ends the turn of its set.
func (c *cycle) evictForJobs(q *queue, hopeful func(*row) bool, may func(*job, int) bool, forPod func(*pod) bool) {
	for j := range q.walk.jobs(hopeful) {
		j.makePods()
		from := len(c.steps)
		var failed *podSet
		for i := range j.pods {
			if p := &j.pods[i]; p.state == podWaiting && p.set != failed && may(j, i) && !forPod(p) {
				failed = p.set
			}
		}
		// Only if no pod found room must a larger job fail too. Otherwise it may leave nominations.
		noPod := len(c.steps) == from
		if c.settle(j, from) {
			q.walk.resume(j) // the victims may have left more room than it took
		} else {
			q.walk.next(noPod)
		}
	}
}
