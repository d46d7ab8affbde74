package backfill

import (
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// An outlook knows which jobs a pass can no longer start. Unless somebody is preempted, a pass only
// takes and reserves room. So once a job does not fit, no job of its class does that is as long or longer.
type outlook struct {
	scheduler    *Scheduler
	reservations Reservations
	// longest is by class ID. An entry counts if it is of the present epoch.
	longest []lengthBound
	epoch   uint64
}

type lengthBound struct {
	length sim.Time
	epoch  uint64
}

// reset forgets what is known, since there may be new room.
func (o *outlook) reset(r Reservations) {
	o.reservations, o.epoch = r, o.epoch+1
}

// bound returns the length of the longest job of a class that may still fit.
func (o *outlook) bound(c *backlog.Class) *lengthBound {
	for c.ID >= len(o.longest) {
		o.longest = append(o.longest, lengthBound{})
	}
	b := &o.longest[c.ID]
	if b.epoch != o.epoch {
		*b = lengthBound{units.Never, o.epoch}
	}
	return b
}

// mayFit is false if a job of some row and length is sure not to fit beside the reservations, in all the rest of the pass.
func (o *outlook) mayFit(row *backlog.Lane, length sim.Time) bool {
	s, c := o.scheduler, row.Class
	if !s.Backlog.Fits(c) {
		return false
	}
	if row.Endless || !c.Demand.Counted() {
		return true
	}
	longest := o.bound(c)
	if length > longest.length {
		return false
	}
	f := o.reservations.FilterFor(c.Demand, length)
	if s.Backlog.Reserved {
		f = s.narrow(c, length, f)
	}
	if s.Backlog.Cluster.Fits(c.Demand, f) {
		return true
	}
	longest.length = length - 1
	return false
}

// toBlock returns how many jobs, up to most, the pass is sure to block before it could start one or find a queue's
// first blocked one. That is most if it can do neither. Counting them is much quicker than taking them in order.
func (o *outlook) toBlock(most int) (count int) {
	b := o.scheduler.Backlog
	first := backlog.Last
	b.RowsBefore(&first, func(row *backlog.Lane) {
		if x := o.nextThatMatters(row); x != nil {
			if p := b.PositionOf(row, x); p.Before(&first) {
				first = p
			}
		}
	})
	if first == backlog.Last {
		return most
	}
	if b.GoesByPosition() {
		b.RowsBefore(&first, func(row *backlog.Lane) {
			if count < most && o.reservations.ConsidersAll(row) {
				count += b.CountBefore(row, &first, most-count)
			}
		})
	}
	return count
}

// nextThatMatters returns the first job of a row, from its cursor on, that may start or be its queue's first blocked one.
func (o *outlook) nextThatMatters(row *backlog.Lane) *backlog.Item {
	s, x := o.scheduler, row.Cursor
	switch {
	case !s.Backlog.Blocked(row.Queue) || s.Placed.MayPreempt(x.Job):
		return x
	case !s.Backlog.Fits(row.Class) || !row.AllowsAny():
		return nil
	}
	for x != nil && !o.mayFit(row, x.Length) {
		x = row.Jobs.NextWithin(x.Next(), o.bound(row.Class).length)
	}
	return x
}
