package fleet

import "github.com/gpuqsim/gpuqsim/sim"

// Cause says why there is no room now for a job that reservations bar from some nodes.
// blocked is false if there is.
func (c *Cluster) Cause(d *Demand, barred Set) (cause sim.Cause, blocked bool) {
	reserved := barred.First() >= 0
	if c.Fits(d, &c.anywhere) {
		return sim.CauseReservation, reserved && !c.Fits(d, &Filter{Avoid: barred})
	}
	someDown := c.down.First() >= 0
	switch {
	case reserved && !c.FitsEmpty(d, barred) && c.FitsEmpty(d, nil):
		return sim.CauseReservation, true
	case d.confined && c.hasRoom(d, nil):
		return sim.CauseTopology, true
	case someDown && (c.outageMatters(d) && c.hasRoom(d, c.down) || !c.FitsEmpty(d, nil)):
		return sim.CauseOutage, true
	case c.Scattered(d):
		return sim.CauseFragmentation, true
	}
	return sim.CauseCapacity, true
}

// largeOutage is the part of the GPUs, one in so many, from which an outage explains any backlog.
const largeOutage = 10

// outageMatters reports whether much is down, or else enough for all the jobs that wait, were they like
// this one. One failed node would have room for any job of a long backlog, and is not why they all wait.
func (c *Cluster) outageMatters(d *Demand) bool {
	waiting := c.port.Waiting(sim.CauseCapacity) + c.port.Waiting(sim.CauseOutage)
	return c.total.down*largeOutage >= c.total.owned || int64(waiting) <= (c.total.down+c.FreeGPUs())/max(1, d.GPUs)
}

// hasRoom reports whether each pod set would find room somewhere, were some nodes that are down up again.
func (c *Cluster) hasRoom(d *Demand, mended Set) bool {
	for i := range d.Needs {
		s := c.searchFor(d, &d.Needs[i], &c.anywhere)
		left := s.pods - s.count()
		if left == 0 && !d.confined && len(d.Needs) == 1 {
			return false // it lacks something other than room
		}
		for id := range mended.All {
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

// Scattered reports whether the nodes that a job may use have enough free in total.
func (c *Cluster) Scattered(d *Demand) bool {
	if c.undivided || d.GPUs > c.freeGPUs {
		return false
	}
	for i := range d.Needs {
		need := &d.Needs[i]
		for r, amount := range need.Amounts {
			if amount > 0 && c.free(need, r) < float64(amount)*float64(need.Pods) {
				return false
			}
		}
	}
	return true
}
