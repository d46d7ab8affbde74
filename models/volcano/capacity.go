package volcano

import (
	"cmp"
	"math"
	"slices"
)

// capacity lets a queue borrow up to its limit, and reclaim up to its deserved.
type capacity struct {
	*cluster
	// root is nil unless the hierarchy is on; inner lists the queues with children.
	root  *queue
	inner []*queue
	// limited is the totalVersion for which the limits were set.
	limited uint64
}

func newCapacity(s *Plugin, cl *cluster) plugin {
	c := &capacity{cluster: cl}
	if s.Hierarchy {
		c.root = cl.queues.byName[rootQueue]
		c.inner = slices.DeleteFunc(slices.Clone(cl.queues.all), func(q *queue) bool { return len(q.children) == 0 })
	}
	return plugin{
		begin: c.begin, queueOrder: compareByCapacity, enqueue: cl.voteByLimit,
		allocatable: func(q *queue, r vector) bool { return q.atLimit(r) == nil },
		mayReclaim:  underDeserved, reclaimees: chooseBorrowers,
		surplus: func(q *queue, r vector) bool {
			if r == nil {
				return q.deserved[atGPU] == 0 || q.allocated.shareOf(q.deserved) > 1
			}
			return borrows(q, r, q.allocated)
		},
	}
}

func (c *capacity) begin() {
	if c.limited != c.totalVersion {
		c.limited = c.totalVersion
		c.setFigures()
	}
	for _, q := range c.inner {
		q.share = math.NaN()
		shareOfDeserved(q)
	}
}

func (c *capacity) setFigures() {
	if c.root == nil {
		setLimits(c.queues.all, c.total)
	} else {
		copy(c.root.limit, c.root.capability)
		setLimits(c.root.children, c.root.limit)
	}
	for _, q := range c.queues.all {
		q.deserved, q.share = c.resources.vector(q.Deserved, 0), math.NaN()
		for i := range q.deserved {
			if c.root == nil {
				q.deserved[i] = min(q.deserved[i], q.limit[i])
			}
			q.deserved[i] = max(q.deserved[i], q.guarantee[i])
		}
	}
}

func deservesNothing(q *queue) bool { return slices.Max(q.deserved) == 0 }

func shareOfDeserved(q *queue) float64 {
	if !math.IsNaN(q.share) {
		return q.share
	}
	q.share = q.allocated.shareOf(q.deserved)
	if deservesNothing(q) {
		q.share = 1
	}
	return q.share
}

func compareByCapacity(a, b *queue) int {
	if a.Priority != b.Priority {
		return cmp.Compare(b.Priority, a.Priority)
	}
	a, b = fork(a, b)
	order := cmp.Compare(shareOfDeserved(a), shareOfDeserved(b))
	switch {
	case order != 0 || deservesNothing(a) == deservesNothing(b):
		return order
	case deservesNothing(a):
		return 1
	}
	return -1
}

// underDeserved needs only one of the resources that r asks for to stay within the queue's deserved.
func underDeserved(q *queue, r vector) bool {
	for i := atGPU; i < len(r); i++ {
		if r[i] > 0 && q.allocated[i]+r[i] <= q.deserved[i]+rounding {
			return r.fits(q.limit, q.allocated, nil)
		}
	}
	return false
}

// borrows reports whether a pod that asks for r may be taken from a queue that holds so much.
func borrows(q *queue, r, held vector) bool {
	deservesSome, above := false, false
	for i := range r {
		if held[i]-r[i] <= q.guarantee[i]-tolerance {
			return false
		}
		if i != atPods && r[i] > 0 && q.deserved[i] > 0 {
			deservesSome, above = true, above || held[i] >= q.deserved[i]+tolerance
		}
	}
	return above || !deservesSome
}

func chooseBorrowers(claimant *pod, candidates []*pod) {
	for _, c := range candidates {
		copy(c.job.queue.held, c.job.queue.allocated)
	}
	for _, c := range candidates {
		shared := false
		for i := atGPU; i < len(c.set.r); i++ {
			shared = shared || c.set.r[i] > 0 && claimant.set.r[i] > 0
		}
		if held := c.job.queue.held; shared && borrows(c.job.queue, c.set.r, held) {
			held.add(c.set.r, -1)
			c.votes++
		}
	}
}
