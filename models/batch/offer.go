package batch

import "slices"

// offer shows a waiting job to the scaler, and reports whether that took it.
func (g *Gate) offer(e *entry) bool {
	l := e.row
	if e.offered = g.scaler.Enter(e.task, e.lane.class.demand); e.offered && len(l.tolls) > 0 {
		l.offered = append(l.offered, e)
		l.pledge(1)
	}
	return e.offered
}

func (g *Gate) withdrawOffer(e *entry) {
	l := e.row
	e.offered = false
	g.scaler.Leave(e.task)
	l.pledge(-1)
	switch last := len(l.offered) - 1; {
	case last < 0:
	case l.offered[0] == e:
		l.offered = l.offered[1:]
	case l.offered[last] == e:
		l.offered = l.offered[:last]
	default:
		l.offered = slices.DeleteFunc(l.offered, func(other *entry) bool { return other == e })
	}
}

// offerWithinLimits shows the scaler, in order, as many jobs as their limits would
// let start together, so that it launches nothing for the rest.
func (g *Gate) offerWithinLimits() {
	for _, l := range g.lanes {
		for len(l.offered) > 0 && !l.mayPledge(0) {
			e := l.offered[len(l.offered)-1]
			if g.holdsOthersUp(e) {
				break
			}
			g.withdrawOffer(e)
			g.port.Join(e.task, l.clock)
		}
	}
	g.live = g.live[:0]
	for _, l := range g.lanes {
		if len(l.tolls) > 0 && l.mayPledge(1) {
			if l.cursor = l.firstNotOffered(); l.cursor != nil {
				g.live = append(g.live, l)
			}
		}
	}
	for g.reorder(); len(g.live) > 0; {
		if l := g.live[0]; l.mayPledge(1) && g.offer(l.cursor.entry) {
			g.moveOn(skipOffered(l.cursor))
		} else {
			g.moveOn(nil)
		}
	}
	for _, e := range g.heads {
		if !e.offered && g.holdsOthersUp(e) {
			g.offer(e)
		}
	}
}

// holdsOthersUp reports whether a job blocks its queue. It must then get a machine
// whoever else has been offered, or those jobs would wait for it for ever.
func (g *Gate) holdsOthersUp(e *entry) bool {
	return e.state == waiting && len(e.lane.tolls) > 0 && e.lane.limiting() == nil && slices.Contains(g.heads, e)
}

func (l *lane) firstNotOffered() *item {
	x := l.jobs.first
	if n := len(l.offered); n > 0 && x.entry.offered {
		x = &l.offered[n-1].item
	}
	return skipOffered(x)
}

func skipOffered(x *item) *item {
	for x != nil && x.entry.offered {
		x = x.next()
	}
	return x
}

// pledge counts so many more of the lane's jobs as offered.
func (l *lane) pledge(jobs int64) {
	for _, t := range l.tolls {
		*t.pledged += jobs * t.amount
	}
}

// mayPledge reports whether the lane's limits have room for all the jobs that have
// been offered, and so many more of its own.
func (l *lane) mayPledge(jobs int64) bool {
	return !slices.ContainsFunc(l.tolls, func(t toll) bool { return t.used+*t.pledged+jobs*t.amount > t.most })
}
