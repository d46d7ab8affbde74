package volcano

import "slices"

// offers holds a queue's waiting jobs for an autoscaler. The autoscaler is shown only the oldest
// jobs that fit the capability together, so that it launches nothing for the rest.
type offers struct {
	// shown lists the jobs on offer, and kept those held back. Both may have stale entries.
	shown, kept []*job
	// total is that of the jobs that are shown, the children's included.
	total vector
}

func (c *controller) listForOffer(j *job) {
	if c.scaler == nil || j.listedIn == j.queue || j.misfit != "" || j.phase == pending && !c.config.ScaleForPending {
		return
	}
	j.listedIn, j.queue.offers.kept = j.queue, append(j.queue.offers.kept, j)
}

func (q *queue) pledge(total vector, sign float64) {
	for ; q != nil; q = q.parent {
		q.offers.total.add(total, sign)
	}
}

// mayPledge reports whether the capabilities have room for the jobs that are shown, and so much more.
func (c *controller) mayPledge(q *queue, more vector) bool {
	for ; c.isCapped(q); q = q.parent {
		if !more.fits(q.capability, q.allocated, q.offers.total) {
			return false
		}
	}
	return true
}

func (c *controller) withdrawOffer(j *job) {
	if j.Offered {
		j.Offered = false
		j.queue.pledge(j.total, -1)
		c.scaler.Leave(j.Task)
	}
}

func (c *controller) offer() {
	if c.scaler == nil {
		return
	}
	for _, q := range c.queues.all {
		if q.capped != nil {
			c.withdrawExcess(q)
		}
		o := &q.offers
		// A job whose pods are just being made may find room without help.
		for ; len(o.kept) > 0 && o.kept[0].phase != entering; o.kept = o.kept[1:] {
			j := o.kept[0]
			if j.row == nil {
				continue
			}
			if !c.mayPledge(q, j.total) {
				break
			}
			c.show(j)
		}
	}
}

func (c *controller) show(j *job) {
	j.Offered = c.scaler.Enter(j.Task, j.Demand())
	if !j.Offered {
		return
	}
	j.queue.pledge(j.total, 1)
	if j.queue.capped != nil {
		j.queue.offers.shown = append(j.queue.offers.shown, j)
	}
	if j.phase == pending {
		c.port.Warn("the autoscaler launched machines for jobs that Volcano keeps Pending, which have no pods yet; " +
			"Kubernetes' own autoscalers see only pods: set volcano.scale_for_pending=false for those")
	}
}

// withdrawExcess takes back the latest offers that no longer fit the capability.
func (c *controller) withdrawExcess(q *queue) {
	o := &q.offers
	o.shown = slices.DeleteFunc(o.shown, func(j *job) bool { return !j.Offered })
	for len(o.shown) > 0 {
		j := o.shown[len(o.shown)-1]
		q.pledge(j.total, -1)
		fits := c.mayPledge(q, j.total)
		q.pledge(j.total, 1)
		if fits || j.row == nil {
			return
		}
		c.withdrawOffer(j)
		c.port.Join(j.Task, &j.row.clock)
		o.shown, o.kept = o.shown[:len(o.shown)-1], slices.Insert(o.kept, 0, j)
	}
}
