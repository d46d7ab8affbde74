package volcano

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// runCycle runs one cycle and writes its results. It reports whether another cycle is needed.
func (c *controller) runCycle(followsLast bool) (changed bool) {
	c.number++
	c.measure()
	if !followsLast {
		clear(c.justBound)
	}
	fresh := c.readUnseen()
	c.readDeadlines()
	if c.inInnerQueues == 0 {
		c.run()
	}
	evictions := c.close()
	changed = len(c.enqueued)+len(c.bound)+len(evictions) > 0 || c.justBound[atPods] > 0
	c.commit(evictions)
	changed = c.nominate() || changed
	held := c.holding
	c.reset()
	c.noteKeptOut(fresh)
	c.offer()
	c.nameCauses(held)
	return changed || len(c.unseen) > 0
}

// readUnseen puts new PodGroups, and those whose pods have come, in their rows. It returns the former.
func (c *controller) readUnseen() (fresh []*job) {
	c.unseen = slices.DeleteFunc(c.unseen, func(j *job) bool { return j.phase == gone })
	fresh = c.fresh[:0]
	for _, j := range c.unseen {
		if j.Index == unnumbered {
			fresh = append(fresh, j)
		}
	}
	c.fresh = fresh
	c.ages.number(fresh)
	for _, j := range c.unseen {
		if j.phase == entering {
			c.move(j, entering, inqueue)
		}
		j.Key, j.Tie = c.policy.sortKey(j)
		c.file(j)
		c.listForOffer(j)
	}
	c.unseen = c.unseen[:0]
	return fresh
}

// file puts a job in the row that suits it now.
func (c *controller) file(j *job) {
	if j.row != nil {
		c.waiting.remove(j)
	}
	c.waiting.insert(j)
	if !j.Offered {
		c.port.Join(j.Task, &j.row.clock)
	}
}

func (c *controller) readDeadlines() {
	for c.nextDeadline() <= c.port.Now() {
		j := c.deadlines.Pop()
		j.overdue = true
		c.file(j)
	}
}

// nextDeadline returns when another waiting job will be overdue.
func (c *controller) nextDeadline() sim.Time {
	for len(c.deadlines) > 0 {
		if j := c.deadlines[0].Value; j.phase < bound {
			return j.deadline
		}
		c.deadlines.Pop()
	}
	return units.Never
}

func (c *controller) commit(evictions []step) {
	now := c.port.Now()
	for _, j := range c.enqueued {
		c.move(j, pending, entering)
		j.podsCreated, c.unseen = (now+c.config.Latency)/units.Second, append(c.unseen, j)
		if !j.Offered {
			c.port.Hold(j.Task, sim.CauseDispatch)
		}
		c.noteHolder(j)
	}
	clear(c.justBound)
	for _, j := range c.bound {
		c.bind(j)
	}
	for _, e := range evictions {
		if e.job.phase == bound {
			c.restart(e.job, e.by)
		}
	}
}

// nominate writes the cycle's nominations, and reports whether any has changed. With shuffle
// only a pod's first counts, since its node may change in every cycle.
func (c *controller) nominate() (changed bool) {
	for _, n := range c.nominations {
		if j := n.pod.job; n.pod.nomination == nil && j.phase == inqueue {
			j.nominated++
			changed = true
			c.file(j)
		}
		n.pod.nomination = n.node
	}
	moved := func(n nomination) bool { return n.was != nil && n.was != n.pod.nomination }
	return changed || !c.chance.on && slices.ContainsFunc(c.nominations, moved)
}

func (c *controller) bind(j *job) {
	c.withdrawOffer(j)
	j.queue.allocate(j.allocated, -1) // the move counts its pods again
	c.move(j, inqueue, bound)
	c.used.add(j.total, 1)
	c.justBound.add(j.total, 1)
	for i := range j.pods {
		p := &j.pods[i]
		p.state, p.node.pods, j.Claims = podRunning, append(p.node.pods, p), append(j.Claims, p.claim)
	}
	c.fleet.Record(j.Task, j.Claims)
	c.placed.Start(&j.Job)
}

// restart is the policy PodEvicted: RestartJob. A job that has lost a pod loses the others too.
func (c *controller) restart(j, by *job) {
	for i := range j.pods {
		if p := &j.pods[i]; p.state == podRunning {
			c.leave(p)
		}
	}
	c.move(j, bound, evicted)
	if j.State == backlog.Granted {
		c.port.Evict(j.Task, sim.Eviction{By: by.Task, Delay: c.config.Latency})
		return
	}
	c.placed.Release(&j.Job)
	c.displace(j)
}
