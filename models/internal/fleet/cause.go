package fleet

import "github.com/gpuqsim/gpuqsim/sim"

// Cause says why there is no room now for a job that reservations bar from some nodes.
// blocked is false if there is.
func (c *Cluster) Cause(d *Demand, barred Set) (cause sim.Cause, blocked bool) {
	if c.Fits(d, &c.anywhere) {
		c.unbarred.Avoid = barred
		return sim.CauseReservation, barred.First() >= 0 && !c.Fits(d, &c.unbarred)
	}
	return c.Shortage(d, barred), true
}

// Shortage is Cause for a job that would not fit even if no node were barred.
func (c *Cluster) Shortage(d *Demand, barred Set) sim.Cause {
	switch {
	case barred.First() >= 0 && !c.FitsEmpty(d, barred) && c.FitsEmpty(d, nil):
		return sim.CauseReservation
	case d.confined && c.hasRoom(d, nil):
		return sim.CauseTopology
	case c.AnyDown() && (c.outageMatters(d) && c.hasRoom(d, c.down) || !c.FitsEmpty(d, nil)):
		return sim.CauseOutage
	case c.scattered(d):
		return sim.CauseFragmentation
	}
	return sim.CauseCapacity
}

// An outage of one GPU in largeOutage, or more, explains any backlog.
const largeOutage = 10

// outageMatters reports whether much is down, or else enough for all the jobs that wait, were they like
// this one. One failed node would have room for any job of a long backlog, and is not why they all wait.
func (c *Cluster) outageMatters(d *Demand) bool {
	waiting := c.port.Waiting(sim.CauseCapacity) + c.port.Waiting(sim.CauseOutage)
	return c.total.down*largeOutage >= c.total.owned || int64(waiting) <= (c.total.down+c.FreeGPUs())/max(1, d.GPUs)
}

// hasRoom reports whether each pod set would find room somewhere, were some nodes that are down up again.
func (c *Cluster) hasRoom(d *Demand, repaired Set) bool {
	for i := range d.Needs {
		s := c.searchFor(d, &d.Needs[i], &c.anywhere)
		left := s.pods - s.count()
		if left == 0 && !d.confined && len(d.Needs) == 1 {
			return false // it lacks something other than room
		}
		for id := range repaired.All {
			n := c.nodes[id]
			switch {
			case left == 0 || !s.nodes.Has(id):
			case !c.undivided:
				left -= s.room(n, left)
			case d.GPUs <= n.free[0]+n.Pool.gpus()-n.limit:
				left = 0
			}
		}
		if left > 0 {
			return false
		}
	}
	return true
}

// scattered reports whether the nodes that a job may use have enough free in total.
func (c *Cluster) scattered(d *Demand) bool {
	if c.undivided || d.GPUs > c.freeGPUs {
		return false
	}
	for i := range d.Needs {
		need := &d.Needs[i]
		set := c.current(need.poolSet)
		for r, amount := range need.Amounts {
			if amount > 0 && set.free(r) < float64(amount)*float64(need.Pods) {
				return false
			}
		}
	}
	return true
}
