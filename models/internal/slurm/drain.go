package slurm

import (
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// passDuringDrain does the work of a main pass without putting the jobs in order, and reports whether it could.
//
// Ahead of a reservation of all nodes, the jobs that would run into it pile up, and the main pass skips
// each of them. If there is just one other job, as after most submissions, their order does not matter.
func (c *Controller) passDuringDrain() bool {
	b := c.Backlog
	if !b.Reserved || c.Licenses || b.Scaler != nil {
		return false
	}
	drain, found := c.nextDrain()
	if !found {
		return false
	}
	longest := drain.From - b.Port.Now()
	var only *backlog.Job
	for _, row := range b.Lanes {
		if row.Endless || row.Class.Access.Admits(drain.Reservation) || !c.hasNodesFor(row) {
			return false
		}
		for x := row.Jobs.NextWithin(row.Jobs.First, longest); x != nil; x = row.Jobs.NextWithin(x.Next(), longest) {
			if only != nil {
				return false
			}
			only = x.Job
		}
	}
	if only != nil && !c.startsAtOnce(only) {
		return false
	}
	b.Resume() // no job has been blocked
	return true
}

// nextDrain returns the first reservation of all nodes that has not ended, among those that begin within a week.
func (c *Controller) nextDrain() (fleet.Window, bool) {
	now := c.Backlog.Port.Now()
	for w := range c.Backlog.Cluster.Windows(now, now+7*units.Day) {
		if w.All {
			return w, true
		}
	}
	return fleet.Window{}, false
}

// startsAtOnce starts a job that needs no victims, if nothing holds it.
func (c *Controller) startsAtOnce(j *backlog.Job) bool {
	return c.isQueued(j) && !j.Row.Charges.OutOfJobs() && j.Row.Allows(&j.Size) && !c.Placed.MayPreempt(j) && c.Try(j, backlog.Anywhere)
}
