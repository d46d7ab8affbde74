// Package slurm follows slurmctld: when its passes run, the timetable of
// sched/backfill with its estimates of start times, and priority/multifactor.
package slurm

import (
	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Controller runs the passes when slurmctld would. A submission or a
// completion brings a main pass at once; all else waits for a timer, which is set
// only while its pass could start a job.
type Controller struct {
	*Parameters
	*backfill.Scheduler
	clock   Clock
	records *backlog.Records
	wake    *sim.Timer
	// pass is the main pass.
	pass func()
	// table is nil without sched/backfill.
	table backfill.Reservations

	// withheld avoids the nodes of the partitions that the main pass has closed.
	withheld fleet.Filter

	// ended lists the jobs that have ended in this instant and still hold their nodes.
	ended []*backlog.Job
	// submitted and freed are whether this instant has had a submission, and may have new room.
	submitted, freed bool
	// unseen is whether a requeued job has become eligible since the last main pass.
	unseen bool
	// fitting is the cause of waiting that Schedule last gave to jobs that have room.
	fitting sim.Cause
	// Before these times, a timed pass of each kind would only repeat the last one.
	mainFrom, backfillFrom sim.Time
}

// New returns a controller. Under the rules none and slurm its passes are Slurm's; under
// another, its main pass is that rule's. wake must ask the gate for a pass.
func New(p *Parameters, clock Clock, s *backfill.Scheduler, records *backlog.Records, wake *sim.Timer) *Controller {
	c := &Controller{Parameters: p, Scheduler: s, clock: clock, records: records, wake: wake}
	s.Placed.Evictions = placed.Evictions{SitOut: p.CredExpire + units.Second, ReorderCount: p.ReorderCount, YoungestFirst: p.YoungestFirst}
	backfills := s.Rule() == "slurm"
	c.pass = s.Pass
	if backfills || s.Rule() == "none" {
		c.pass, s.Placed.NoClaim = c.startInOrder, s.Placed.Rule != nil && s.Placed.Rule.Slurm
	}
	if backfills && s.Backlog.Cluster.Undivided() {
		c.table = s.Plan // Slurm reserves whole nodes, which such a pool does not have
	} else if backfills {
		t := newTimetable(c)
		c.table, s.Placed.Planner = t, t
	}
	return c
}

// limitCheck is the time between two checks of time limits (PERIODIC_TIMEOUT).
const limitCheck = 30 * units.Second

// Deadline returns the first check of time limits that finds a job past its own, or past the end of its reservation.
func (c *Controller) Deadline(j *backlog.Job) sim.Time {
	now := c.Backlog.Port.Now()
	end := j.LimitFrom(now)
	if r := j.Lane.Class.Access.Named(); r != nil && !r.Flex {
		if to := r.End(now); to < units.Never {
			end = min(end, to+c.ResvOverRun+1)
		}
	}
	return c.clock.nextTick(limitCheck, end)
}

// Submitted notes a new job.
func (c *Controller) Submitted() { c.submitted = true }

// Exited keeps a job on its nodes until this second's submissions have had their passes.
func (c *Controller) Exited(j *backlog.Job) {
	c.records.Detach(j)
	c.ended = append(c.ended, j)
}

// Freed notes that there may be new room, and asks for a pass.
func (c *Controller) Freed() {
	c.freed = true
	c.Backlog.Port.RequestPass()
}

// Changed notes an outage, a repair or the edge of a reservation. Only the beginning of a reservation brings a pass at once.
func (c *Controller) Changed() {
	now := c.Backlog.Port.Now()
	for w := range c.Backlog.Cluster.Windows(now, now+1) {
		c.freed = c.freed || w.From == now
	}
	c.Wake()
	c.Backlog.Port.RequestPass()
}

// Wake has the next timed passes run, though nothing has come free.
func (c *Controller) Wake() { c.mainFrom, c.backfillFrom = c.Backlog.Port.Now(), c.Backlog.Port.Now() }

// Settle releases the jobs that have exited.
func (c *Controller) Settle() {
	for _, j := range c.ended {
		if j.State != backlog.Absent {
			c.Placed.Release(j)
		}
		c.records.Recycle(j)
	}
	c.ended = c.ended[:0]
}

// Schedule is one instant: submissions and their passes, completions, the refresh of
// priorities, the main pass and the backfill pass. It returns the cause for jobs that have room.
func (c *Controller) Schedule() sim.Cause {
	b, now := c.Backlog, c.Backlog.Port.Now()
	c.freed = c.freed || b.Scaler != nil // it may have opened nodes
	if len(b.Fresh) > 0 {
		c.unseen = true
		c.Wake()
		b.EnqueueFresh()
	}
	if b.NextCrossing() <= now {
		c.Wake()
	}
	c.refresh(now - 1)
	told := c.Placed.Told
	if c.submitted {
		c.mainPass()
		c.backfillPass(told)
	}
	c.Settle()
	c.refresh(now)
	if c.freed || c.clock.nextTick(c.SchedInterval, max(now, c.mainFrom)) == now {
		c.mainPass()
	}
	c.backfillPass(told)
	c.submitted, c.freed = false, false
	c.sleep()
	fitting := sim.CauseOrder
	if c.unseen && len(b.Heads) == 0 {
		fitting = sim.CauseDispatch
	}
	if fitting != c.fitting || b.Reserved {
		b.Reattribute()
	}
	c.fitting = fitting
	return fitting
}

// refresh applies the changes of priority that are due by a time.
func (c *Controller) refresh(until sim.Time) {
	if r := c.Backlog.Ranker; r != nil {
		if due := r.Next(); due <= until {
			c.mainFrom, c.backfillFrom = min(c.mainFrom, due), min(c.backfillFrom, due)
		}
		r.Refresh(until)
	}
}

func (c *Controller) mainPass() {
	c.pass()
	c.unseen, c.mainFrom, c.backfillFrom = false, units.Never, c.Backlog.Port.Now()
}

// backfillPass runs if it is due. told is the count of victims before this instant's main passes. If those have
// evicted more, it runs later in the instant, so that a main pass first hands out the places of those who go at once.
func (c *Controller) backfillPass(told uint64) {
	now, version := c.Backlog.Port.Now(), c.Backlog.Version
	if c.table == nil || c.clock.nextTick(c.Interval, max(now, c.backfillFrom)) != now {
		return
	}
	if c.Placed.NoClaim && c.Placed.Told != told {
		c.Backlog.Port.RequestPass()
		return
	}
	c.backfillFrom = units.Never
	c.ReserveAll(c.table, c.MaxJobTest)
	if c.Backlog.Version != version {
		// The next passes will see the jobs that this one started from the outset.
		c.mainFrom, c.backfillFrom = now+1, now+1
	}
}

// sleep sets the timer for the next pass that could start a job.
func (c *Controller) sleep() {
	soon, wake := c.Backlog.Port.Now()+1, units.Never
	if c.AnyHope() {
		reordered := c.NextReordering()
		wake = c.clock.nextTick(c.SchedInterval, max(soon, min(c.mainFrom, reordered)))
		if c.table != nil {
			wake = min(wake, c.clock.nextTick(c.Interval, max(soon, min(c.backfillFrom, reordered))))
		}
	}
	if wake != c.wake.When() {
		c.Backlog.Port.Set(c.wake, wake)
	}
}
