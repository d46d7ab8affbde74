package batch

import (
	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A controller decides when the scheduler looks at the queue.
type controller interface {
	// Submitted tells of a new job, and Freed that there may be new room.
	Submitted()
	Freed()
	// Changed tells of an outage, a repair, or the beginning or end of a reservation.
	Changed()
	// Exited hands over a granted job to be released, at the latest in Settle.
	Exited(j *backlog.Job)
	Settle()
	// Deadline returns when a job that starts now times out.
	Deadline(j *backlog.Job) sim.Time
	// Schedule runs the passes that are due, and returns why a job that has room still waits.
	Schedule() sim.Cause
}

// eager is the controller that looks after every change.
type eager struct {
	*backfill.Scheduler
	wake *sim.Timer
}

func (e *eager) Submitted()            {}
func (e *eager) Changed()              { e.Freed() }
func (e *eager) Settle()               {}
func (e *eager) Exited(j *backlog.Job) { e.Placed.Release(j) }

func (e *eager) Deadline(j *backlog.Job) sim.Time { return j.LimitFrom(e.Backlog.Port.Now()) }

func (e *eager) Freed() {
	if b := e.Backlog; len(b.Lanes) > 0 || len(e.Placed.Pending) > 0 || b.Scaler != nil {
		b.Port.RequestPass()
	}
}

func (e *eager) Schedule() sim.Cause {
	if e.StartAlone() {
		return sim.CauseOrder
	}
	b := e.Backlog
	b.EnqueueFresh()
	if len(b.Lanes) > 0 {
		e.Placed.UpdatePlanner()
	}
	if b.Ranker != nil {
		b.Ranker.Refresh(b.Port.Now())
	}
	e.Pass()
	if b.Ranker != nil {
		b.Port.Set(e.wake, e.NextReordering())
	}
	return sim.CauseOrder
}
