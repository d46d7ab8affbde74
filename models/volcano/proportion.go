package volcano

import (
	"cmp"
	"math"
	"slices"
)

// proportion divides the cluster among the queues by weight, and holds each to its part.
type proportion struct {
	*cluster
	// divided is the queues' version at the last division, and limited the totalVersion of the limits.
	divided, limited uint64
	open             []*queue
	left, given      vector
}

func newProportion(_ *Plugin, cl *cluster) plugin {
	p := &proportion{cluster: cl, left: cl.resources.zero(), given: cl.resources.zero()}
	withinDeserved := func(q *queue, r vector) bool { return r.fits(p.deserved(q), q.allocated, nil) }
	return plugin{
		begin: p.begin,
		queueOrder: func(a, b *queue) int {
			return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(p.share(a), p.share(b)))
		},
		enqueue:     cl.voteByLimit,
		overused:    func(q *queue) bool { return p.deserved(q).within(q.allocated) },
		allocatable: withinDeserved, mayReclaim: withinDeserved,
		reclaimees: p.reclaimees,
		surplus:    func(q *queue, _ vector) bool { return !q.allocated.within(p.deserved(q)) },
	}
}

// voteByLimit is the enqueue vote of both proportion and capacity. Each yes counts, even if
// a later plugin refuses the job.
func (cl *cluster) voteByLimit(j *job) vote {
	if j.queue.refuser(j.total) != nil {
		return no
	}
	j.queue.expect(j.total, 1)
	cl.voted = append(cl.voted, j)
	return yes
}

func (p *proportion) begin() {
	if p.limited != p.totalVersion {
		p.limited, p.divided = p.totalVersion, 0
		setLimits(p.queues.all, p.total)
	}
}

func (p *proportion) deserved(q *queue) vector {
	if p.divided != p.queues.version {
		p.divided = p.queues.version
		p.divide()
	}
	return q.deserved
}

func (p *proportion) share(q *queue) float64 {
	deserved := p.deserved(q)
	if math.IsNaN(q.share) {
		q.share = q.allocated.shareOf(deserved)
	}
	return q.share
}

// divide hands out what is left in rounds, as proportion's OnSessionOpen does.
func (p *proportion) divide() {
	p.open = p.open[:0]
	for _, q := range p.queues.all {
		if q.groups > 0 && !q.missing {
			clear(q.deserved)
			q.share, p.open = math.NaN(), append(p.open, q)
		}
	}
	copy(p.left, p.total)
	for len(p.open) > 0 {
		weights := 0.0
		for _, q := range p.open {
			weights += float64(q.Weight)
		}
		clear(p.given)
		p.open = slices.DeleteFunc(p.open, func(q *queue) bool { return !p.raise(q, float64(q.Weight)/weights) })
		anyLeft, changed := false, false
		for i, was := range p.left {
			p.left[i] = max(0, was-p.given[i])
			anyLeft, changed = anyLeft || p.left[i] >= tolerance, changed || p.left[i] != was
		}
		if !anyLeft || !changed {
			return
		}
	}
}

// raise gives a queue its part of what is left, and reports whether it may take more.
func (p *proportion) raise(q *queue, part float64) bool {
	changed := false
	for i, was := range q.deserved {
		now := max(q.guarantee[i], min(was+float64(p.left[i]*part), q.limit[i], q.request[i]))
		q.deserved[i], changed = now, changed || now != was
		p.given[i] += now - was
	}
	return changed && !q.request.within(q.deserved)
}

func (p *proportion) reclaimees(_ *pod, candidates []*pod) {
	for _, c := range candidates {
		copy(c.job.queue.held, c.job.queue.allocated)
	}
	for _, c := range p.chance.shuffledPods(candidates) {
		if q := c.job.queue; !q.held.within(p.deserved(q)) {
			q.held.add(c.set.r, -1)
			c.votes++
		}
	}
}
