package backlog

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/models/internal/fairshare"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A State says how far a job has come in its gate.
type State uint8

// The states.
const (
	Absent  State = iota
	Arrived       // until the next pass
	Waiting       // in its row
	Parked        // can never start
	Held          // out of the queue for now
	Pending       // placed, until victims have left its nodes
	Sent          // placed, and on its way
	Granted
	Leaving // told to go, and its place already given away
)

// A Job is a gate's record of one task.
type Job struct {
	// Item is in the row while the job waits, and then among the running jobs' deadlines.
	Item
	// Task is nil once the record has been detached.
	Task *sim.Task
	// Lane says how the job is treated, and Row is the lane that it waits in.
	Lane, Row *Lane
	State     State
	// Offered is whether the scaler has the job.
	Offered bool
	Claims  []fleet.Claim
	// Since is when the job began to wait, and then when it was placed.
	Since sim.Time
	// Limit is its own time limit, or the one that its queue gives it; 0 is none.
	Limit sim.Time
	// Others are its entries in further queues, while it waits. An entry points back with main, and place numbers it from 1.
	Others []*Job
	main   *Job
	place  int
	// PlacedSlot and RankerSlot let those parts find what they keep about the job.
	PlacedSlot, RankerSlot int

	// reach is set while it waits and would run into a reservation. crossing is its place in Backlog.crossings.
	reach    *reach
	crossing int
}

// AddEntry returns a new entry for the job, in a further queue.
func (j *Job) AddEntry() *Job {
	entry := &Job{Task: j.Task, Since: j.Since, main: j, place: len(j.Others) + 1}
	entry.Job, j.Others = entry, append(j.Others, entry)
	return entry
}

// Main returns the job of which j is an entry, which is mostly j itself.
func (j *Job) Main() *Job { return cmp.Or(j.main, j) }

// Demand returns what the job asks of the nodes.
func (j *Job) Demand() *fleet.Demand { return j.Lane.Class.Demand }

// LimitFrom returns when the job reaches its time limit if it starts at some time, or [units.Never].
func (j *Job) LimitFrom(start sim.Time) sim.Time {
	if j.Limit == 0 {
		return units.Never
	}
	return start + j.Limit
}

// AtLimit returns the counter that has no room for the job, or nil.
func (j *Job) AtLimit() *limits.Counter { return j.Lane.Charges.Full(j.Amounts) }

// Records gives each live task its Job, without allocating for each.
type Records struct {
	byTask sim.Table[*Job]
	// All has every record that was ever made.
	All   []*Job
	spare []*Job
}

// Of returns the record of a task.
func (r *Records) Of(t *sim.Task) *Job {
	slot := r.byTask.At(t)
	if n := len(r.spare); *slot == nil && n > 0 {
		*slot, r.spare = r.spare[n-1], r.spare[:n-1]
	} else if *slot == nil {
		j := &Job{}
		*slot, j.Job, r.All = j, j, append(r.All, j)
	}
	return *slot
}

// Detach lets a record outlive its task, which the kernel will reuse, until Recycle.
func (r *Records) Detach(j *Job) { *r.byTask.At(j.Task), j.Task = nil, nil }

// Recycle takes back a detached record.
func (r *Records) Recycle(j *Job) { r.spare = append(r.spare, j) }

// A Class is the waiting jobs that ask the same of the nodes. If one does not fit,
// none does, and they share the clock that names their cause of waiting.
type Class struct {
	Demand *fleet.Demand
	Access fleet.Access
	// ID numbers the classes of one configuration from 0.
	ID int
	// Merged is set if its jobs differ a little.
	Merged *Merged

	clocks
	// lanes lists its lanes that have jobs; while there are any, it is at that place in Backlog.classes.
	lanes []*Lane
	at    int
	// fits was found at that version of the backlog.
	fits    bool
	version uint64
}

// A Queue is a configured queue in the course of a run.
type Queue struct {
	*directory.Queue
	Usable *fleet.Set
	// blockedIn is the last pass in which a job of the queue was blocked.
	blockedIn uint64
}

// A LaneKey holds what sets one lane apart from the others. Shape and Owner are
// zero unless something depends on them.
type LaneKey struct {
	Class   *Class
	Queue   *Queue
	MaxTime sim.Time
	Shape   *sim.Shape
	Owner   sim.Owner
	// Priority is set where jobs preempt by it, and the lane is not sorted by it.
	Priority int32
	// Late is whether the jobs' age counts from later than their submission.
	Late bool
	// Array is set where the tasks of one are treated apart from other jobs.
	Array sim.Array
	// Nodes are those of its queue that have the features that its jobs ask for.
	Nodes *fleet.Set
	// Endless is whether the jobs have no end, and so heed only the reservations in force.
	Endless bool
}

// A Lane holds jobs that the scheduler treats alike, in an order that never
// changes. A pass merges the lanes, so its cost follows their number and not the backlog.
type Lane struct {
	Jobs Tree
	// Cursor is the next job that the present pass will look at. Lanes go by Tier, Rank, then Cursor.
	Cursor *Item
	// Tier is its queue's, raised where jobs that name a reservation go first.
	Tier int64
	Rank [4]float64
	LaneKey
	Charges limits.Charges
	// Group may be nil. DefaultLimit is the time limit of a job that names none.
	Group        *Group
	DefaultLimit sim.Time

	// Refusal says why its jobs can start neither now nor later; Rejected if they never could.
	Refusal  string
	Rejected bool

	Standing preempt.Standing
	// Preemptible is whether its jobs may be evicted, after Grace.
	Preemptible bool
	Grace       sim.Time
	// Cancel and Requeue say what becomes of its victims, if not the same as of all others.
	Cancel, Requeue bool

	Bill fairshare.Bill
	// Points is the part of a multifactor priority that does not change.
	Points float64

	// at and inClass are its places in Backlog.Lanes and Class.lanes while it has jobs.
	at, inClass int
	walking
	// plain and merged are the rows that its jobs may wait in; see Backlog.rowOf.
	plain, merged *Lane
	// own serves a lane with charges; see clocks.
	own *clocks
	// offered lists the jobs that the scaler has, in a lane with charges.
	offered []*Job
}

// Allows reports whether the limits of a row have room for one of its jobs, of the given size.
func (l *Lane) Allows(size *Size) bool { return l.Charges.Full(size.Amounts) == nil }

// AllowsAny reports whether they may have room for any of its jobs.
func (l *Lane) AllowsAny() bool { return l.Allows(&l.Jobs.root.least) }
