package backlog

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
)

// offer shows a waiting job to the scaler, and reports whether that took it.
func (b *Backlog) offer(j *Job) bool {
	j.Offered = b.Scaler.Enter(j.Task, j.Demand())
	if l := j.Row; j.Offered && len(l.Charges) > 0 {
		l.offered = append(l.offered, j)
		l.Charges.Pledge(1)
	}
	return j.Offered
}

func (b *Backlog) withdrawOffer(j *Job) {
	l := j.Row
	j.Offered = false
	b.Scaler.Leave(j.Task)
	l.Charges.Pledge(-1)
	switch last := len(l.offered) - 1; {
	case last < 0:
	case l.offered[0] == j:
		l.offered = l.offered[1:]
	case l.offered[last] == j:
		l.offered = l.offered[:last]
	default:
		l.offered = container.Without(l.offered, j)
	}
}

// offerWithinLimits shows the scaler, in order, as many jobs as their limits would
// let start together, so that it launches nothing for the rest.
func (b *Backlog) offerWithinLimits() {
	for _, l := range b.Lanes {
		for len(l.offered) > 0 && !l.Charges.MayPledge(0) && !b.holdsOthersUp(l.offered[len(l.offered)-1]) {
			j := l.offered[len(l.offered)-1]
			b.withdrawOffer(j)
			b.Port.Join(j.Task, j.Clock())
		}
	}
	b.clear()
	for _, l := range b.Lanes {
		b.add(l, l.firstToOffer())
	}
	b.Reorder()
	for j := b.Peek(); j != nil; j = b.Peek() {
		if j.Row.Charges.MayPledge(1) && b.offer(j) {
			b.MoveOn(skipOffered(&j.Item))
		} else {
			b.MoveOn(nil)
		}
	}
	for _, j := range b.Heads {
		if !j.Offered && b.holdsOthersUp(j) {
			b.offer(j)
		}
	}
}

// holdsOthersUp reports whether a job blocks its queue. It must then get a machine
// whoever else has been offered, or those jobs would wait for it for ever.
func (b *Backlog) holdsOthersUp(j *Job) bool {
	return j.State == Waiting && len(j.Lane.Charges) > 0 && j.AtLimit() == nil && slices.Contains(b.Heads, j)
}

func (l *Lane) firstToOffer() *Item {
	switch n := len(l.offered); {
	case len(l.Charges) == 0 || !l.Charges.MayPledge(1):
		return nil
	case n > 0 && l.Jobs.First.Job.Offered:
		return skipOffered(&l.offered[n-1].Item)
	}
	return skipOffered(l.Jobs.First)
}

func skipOffered(x *Item) *Item {
	for x != nil && x.Job.Offered {
		x = x.Next()
	}
	return x
}
