package slurm

import (
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
)

// startInOrder is the main pass (_schedule in job_scheduler.c). A job that cannot start closes its
// partition, whose nodes are then withheld from all later jobs, unless no job's end would help it.
func (c *Controller) startInOrder() {
	b := c.Backlog
	c.withheld.Avoid = c.withheld.Avoid[:0]
	if c.passDuringDrain() {
		return
	}
	b.Begin()
	for j := b.Peek(); j != nil; j = b.Peek() {
		switch {
		case !c.isQueued(j) || j.Row.Charges.OutOfJobs():
			b.MoveOn(nil)
		case !c.hasNodesFor(j.Row):
			c.closeQueue(j)
		case c.Licenses && lacksLicenses(j):
			b.Block(j)
			return
		case !j.Row.Allows(&j.Size):
			b.SkipLimited()
		case c.Try(j, &c.withheld): // it has started
		case j.Lane.Charges.MustShare():
			b.MoveOn(c.NextShorter(j))
		case !c.fitsEmpty(j, j.Demand()):
			c.skip(j)
		case j.Lane.Group.Reservation != nil:
			b.Block(j)
			b.Close(func(g *backlog.Group) bool { return g.Reservation == j.Lane.Group.Reservation })
		default:
			c.closeQueue(j)
		}
	}
}

// isQueued is false for a job that names a reservation which is not in force.
func (c *Controller) isQueued(j *backlog.Job) bool {
	r, now := j.Lane.Group.Reservation, c.Backlog.Port.Now()
	if r == nil || r.Flex {
		return true
	}
	return r.Coming(now).From <= now
}

// hasNodesFor reports whether as many of its partition's nodes as a job of the row needs are up and not withheld.
func (c *Controller) hasNodesFor(row *backlog.Lane) bool {
	return row.Queue.Usable.CountIn(c.Backlog.Cluster.OpenNodes(), c.withheld.Avoid) >= nodesOf(row.Class.Demand)
}

func (c *Controller) fitsEmpty(j *backlog.Job, d *fleet.Demand) bool {
	return c.Backlog.Cluster.FitsEmpty(d, c.Narrow(j, &c.withheld).Avoid)
}

// skip goes on to the next job of j's row that may fit the empty nodes which j does not.
func (c *Controller) skip(j *backlog.Job) {
	if class := j.Row.Class; class.Merged != nil && c.fitsEmpty(j, class.Demand) {
		c.Backlog.MoveOn(j.Next())
	} else {
		c.Backlog.MoveOn(c.NextToMeetFewer(j))
	}
}

// closeQueue leaves open the reservations in the partition, though their nodes are withheld too.
func (c *Controller) closeQueue(j *backlog.Job) {
	b, q := c.Backlog, j.Lane.Queue
	b.Block(j)
	if j.Lane.Group.Reservation != nil {
		b.MoveOn(nil)
	}
	b.Close(func(g *backlog.Group) bool { return g.Queue == q && g.Reservation == nil })
	c.withheld.Avoid.Merge(*q.Usable)
}
