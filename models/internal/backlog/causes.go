package backlog

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// clocks name the causes for the jobs of one class, or of one lane with charges.
type clocks struct {
	// plain serves the jobs that would run into no reservation.
	plain    sim.Clock
	reaching []*reach
}

// A reach is the clock of the jobs that would run into the same reservations.
type reach struct {
	sim.Clock
	// last is when the last of those begins.
	last sim.Time
	jobs int
}

// clocks returns those of a row: its class's, unless limits may hold its jobs.
func (l *Lane) clocks() *clocks {
	if len(l.Charges) == 0 {
		return &l.Class.clocks
	}
	if l.own == nil {
		l.own = &clocks{}
	}
	return l.own
}

// Clock returns what names the cause of the job's wait.
func (j *Job) Clock() *sim.Clock {
	if j.reach != nil {
		return &j.reach.Clock
	}
	return &j.Row.clocks().plain
}

// Barred adds to a set the nodes that reservations keep from a job of some class and length that starts now.
func (b *Backlog) Barred(c *Class, length sim.Time, set fleet.Set) fleet.Set {
	if !b.Reserved {
		return set
	}
	return b.Cluster.Barred(c.Access, b.Port.Now(), b.Port.Now()+length, set)
}

// Meets returns the beginning of the last reservation that a job would run into if it started now,
// and of the one after it. Either may be Never.
func (b *Backlog) Meets(j *Job) (last, next sim.Time) {
	now := b.Port.Now()
	end := now + j.Length
	if end >= units.Never {
		end = now + 1 // as for fleet's Barred
	}
	last = units.Never
	for w := range b.Cluster.Windows(now, units.Never) {
		if w.From >= end {
			return last, w.From
		}
		last = w.From
	}
	return last, units.Never
}

// findReach gives a waiting job its clock, and notes when it will meet a further reservation.
func (b *Backlog) findReach(j *Job) {
	last, next := b.Meets(j)
	if next < units.Never && j.Length < units.Never {
		b.crossings.Push(j, container.Key{Major: int64(next - j.Length + 1), Tie: uint64(j.Index)}, &j.crossing)
	}
	if last == units.Never {
		if j.Lane.Class.Access.Named() == nil {
			return
		}
		last = 0 // it is barred from other nodes at all times
	}
	c := j.Row.clocks()
	at := slices.IndexFunc(c.reaching, func(r *reach) bool { return r.last == last })
	if at < 0 {
		at, c.reaching = len(c.reaching), append(c.reaching, &reach{last: last})
		b.Reattribute()
	}
	j.reach = c.reaching[at]
	j.reach.jobs++
}

func (b *Backlog) leaveReach(j *Job) {
	if j.crossing != container.Nowhere {
		b.crossings.Remove(j.crossing)
	}
	r, c := j.reach, j.Row.clocks()
	if r == nil {
		return
	}
	j.reach = nil
	r.jobs--
	if r.jobs == 0 {
		c.reaching = container.Without(c.reaching, r)
	}
}

// NextCrossing returns when some waiting job's limit will next reach a further reservation.
func (b *Backlog) NextCrossing() sim.Time {
	if len(b.crossings) == 0 {
		return units.Never
	}
	return sim.Time(b.crossings[0].Major)
}

// Reattribute has the next Attribute look at every class, though nothing has come free.
func (b *Backlog) Reattribute() { b.attributed = 0 }

// Attribute names the cause of every wait after a pass, a class or a lane at a time.
// fitting is the cause for the jobs that have room.
func (b *Backlog) Attribute(fitting sim.Cause) {
	for len(b.crossings) > 0 && b.NextCrossing() <= b.Port.Now() {
		j := b.crossings.Pop()
		b.leaveReach(j)
		b.findReach(j)
		b.Fresh = append(b.Fresh, j.Main())
	}
	// A scaler names the causes for the jobs that it takes, which may be all.
	if b.Scaler == nil || b.anyOnClocks || len(b.Counters) > 0 {
		b.attributeClasses(fitting)
	}
	fresh := b.Fresh
	b.Fresh = b.Fresh[:0]
	for _, j := range fresh {
		if j.State == Arrived {
			b.Fresh = append(b.Fresh, j) // this pass took its place away
		}
		if j.State == Waiting && !j.Offered && (b.Scaler == nil || len(j.Lane.Charges) > 0 || !b.offer(j)) {
			b.anyOnClocks = true
			b.attributeClasses(fitting)
			b.Port.Join(j.Task, j.Clock())
		}
	}
	if len(b.Counters) > 0 {
		b.attributeLimits(fitting)
	}
}

func (b *Backlog) attributeClasses(fitting sim.Cause) {
	if b.attributed == b.Version {
		return
	}
	b.attributed = b.Version
	for _, c := range b.classes {
		b.Port.Charge(&c.plain, b.causeOf(c, nil, fitting))
		for _, r := range c.reaching {
			b.Port.Charge(&r.Clock, b.causeOf(c, r, fitting))
		}
	}
}

func (b *Backlog) attributeLimits(fitting sim.Cause) {
	if b.Scaler != nil {
		b.offerWithinLimits()
	}
	for _, l := range b.Lanes {
		if len(l.Charges) == 0 {
			continue
		}
		own, cause := l.clocks(), l.Class.plain.Cause()
		limited := !l.Allows(&l.Jobs.First.Size) || b.Scaler != nil && !l.Charges.MayPledge(1)
		if limited {
			cause = sim.CauseLimit
		}
		b.Port.Charge(&own.plain, cause)
		for _, r := range own.reaching {
			if !limited {
				cause = b.causeOf(l.Class, r, fitting)
			}
			b.Port.Charge(&r.Clock, cause)
		}
	}
}

// causeOf returns the cause for a class's jobs of some reach, which is nil for those that meet no reservation.
func (b *Backlog) causeOf(c *Class, r *reach, fitting sim.Cause) sim.Cause {
	if c.Merged != nil && b.Fits(c) {
		c = c.lanes[0].Jobs.First.Job.Lane.Class // one job stands for all
	}
	switch {
	case r == nil && b.Fits(c):
		return fitting
	case r == nil:
		return b.Cluster.Shortage(c.Demand, nil)
	}
	b.barred = b.Barred(c, r.last+1-b.Port.Now(), b.barred[:0])
	if cause, blocked := b.Cluster.Cause(c.Demand, b.barred); blocked {
		return cause
	}
	return fitting
}
