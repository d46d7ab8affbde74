package autoscale

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Packing is first fit, oldest job first. It is kept from one pass to the next,
// so that a pass costs what has changed and not the backlog. These constants bound
// the steps whose cost would still grow with the booting machines or the classes.
const (
	// maxRepacked is the most booting machines that are packed afresh.
	maxRepacked = 16
	// maxRoomy is the most partly filled booting machines that stay on offer after a pod has passed them over.
	maxRoomy = 64
	// maxPassed is the most classes of a lane that may find no room before packing gives the lane up.
	maxPassed = 32
)

// A seat is room that the scaler expects some pods of a job to get. It binds
// nobody: the scheduler gives a ready machine to whichever job is next.
type seat struct {
	machine   *machine
	set, pods int
}

// pack seats every job that it can, and notes the oldest that it cannot.
func (s *Scaler) pack() {
	for _, l := range s.lanes {
		l.oldestUnseated = units.Never
		if l.unseated > 0 && !s.passOver(l) {
			s.offerNext(l)
		}
	}
	for len(s.order) > 0 {
		c := s.order.Pop()
		w, l := c.oldest(), c.lane
		s.untidy, w.bumped = s.untidy || w.bumped, false
		switch {
		case s.barred(w.task):
			s.Leave(w.task)
			s.park(w, c)
			c.list()
		case s.seat(w):
			c.unseated.Pop()
			l.unseated--
			c.list()
		default:
			// Where one job of a class does not fit, the rest do not either.
			l.oldestUnseated, l.passed = min(l.oldestUnseated, w.since), append(l.passed, c)
		}
		s.offerNext(l)
	}
	for _, l := range s.lanes {
		for _, c := range l.passed {
			c.list()
		}
		l.passed = l.passed[:0]
	}
}

// passOver reports whether no machine has room for any pod of a lane, as under most
// backlogs. If so, it notes the oldest job, which is all that packing would do.
func (s *Scaler) passOver(l *lane) bool {
	if len(l.needy) > maxPassed || slices.ContainsFunc(l.pools, func(p *pool) bool { return p.launching || p.roomy.len > 0 }) {
		return false
	}
	oldest := units.Never
	for _, listed := range l.needy {
		c := listed.Value
		w := c.oldest()
		if w == nil {
			continue
		}
		if w.bumped || s.cluster.FitsAPod(c.demand) {
			return false
		}
		oldest = min(oldest, w.since)
	}
	l.oldestUnseated = oldest
	return true
}

// offerNext moves the class of a lane's next job from l.needy to s.order.
func (s *Scaler) offerNext(l *lane) {
	for len(l.needy) > 0 && len(l.passed) < maxPassed {
		turn := l.needy[0].Major
		c := l.needy.Pop()
		if turn != c.listed {
			continue
		}
		c.listed = 0
		if w := c.oldest(); w != nil && w.turn == turn {
			s.order.Push(c, container.Key{Major: turn}, nil)
			return
		}
		c.list()
	}
}

// repack packs the booting machines afresh, if that could change what is launched.
func (s *Scaler) repack() {
	count, matters := 0, false
	for _, p := range s.pools {
		count += p.booting.len
		matters = matters || p.mayGrow() && (p.spare > 0 || p.triggeredAt() < units.Never)
	}
	if !matters || count > maxRepacked {
		return
	}
	for _, p := range s.pools {
		for k := p.booting.first; k != nil; k = k.next {
			s.unseatAll(k.item)
			p.roomy.remove(&k.item.inRoomy)
			p.roomy.add(&k.item.inRoomy, k.item)
		}
	}
	s.pack()
	s.untidy = false
}

// seat finds room for a job's pods on ready machines, then on booting ones, then
// on new ones. It keeps what it finds, and reports whether that was all.
func (s *Scaler) seat(w *waiter) bool {
	for i := range w.class.pods {
		set := &w.class.pods[i]
		if w.missing[i] > 0 && set.Amounts[0] <= s.cluster.FreeGPUs() {
			s.seatOnReady(w, i)
		}
		for _, p := range set.pools {
			s.seatOnBooting(w, i, p)
		}
		for _, p := range set.pools {
			for p.launching && w.missing[i] > 0 && p.launchInScan() {
				s.seatOn(p.booting.last.item, w, i)
			}
		}
	}
	return w.unseated == 0
}

// seatOnReady avoids launches for room that is there already. That matters for a job
// that needs more machines than are ready, and for one that fits but is not next in order.
func (s *Scaler) seatOnReady(w *waiter, i int) {
	s.avoidReserved(w.task)
	if !w.class.gang && !s.cluster.Fits(w.class.demand, &s.usable) {
		return
	}
	need, skipped := &w.class.pods[i].Need, &s.booked
	if need.Amounts[0] == 0 {
		skipped = &s.usable
	}
	for n := range s.cluster.Roomy(need, skipped) {
		if !s.usable.Avoid.Has(n.ID) {
			s.seatOn(s.machineOf(n), w, i)
		}
		if w.missing[i] == 0 {
			return
		}
	}
}

func (s *Scaler) seatOnBooting(w *waiter, i int, p *pool) {
	for k := p.roomy.first; k != nil && w.missing[i] > 0; {
		m := k.item
		k = k.next
		s.seatOn(m, w, i)
		full := !s.somePodsNeedNoGPU && m.planned[0] == p.nodes.Capacity()[0]
		if full || w.missing[i] > 0 && (p.roomy.len > maxRoomy || p.ephemeral && m.guests[0] != w) {
			p.roomy.remove(&m.inRoomy)
		}
	}
}

// seatOn seats as many of one pod set as the machine has room for.
func (s *Scaler) seatOn(m *machine, w *waiter, i int) {
	set, most := &w.class.pods[i], w.missing[i]
	if len(m.guests) > 0 && m.pool != nil && m.pool.ephemeral && m.guests[0] != w {
		return
	}
	if w.class.demand.PodPerNode {
		most = 1
		if slices.Contains(m.guests, w) {
			return
		}
	}
	pods := set.Within(s.roomOn(m), most)
	if pods == 0 {
		return
	}
	for r, amount := range set.Amounts {
		m.planned[r] += amount * int64(pods)
	}
	m.guests, w.seats = append(m.guests, w), append(w.seats, seat{m, i, pods})
	if m.phase == ready && len(m.tenants) == 0 && m.planned[0] == m.pool.nodes.Capacity()[0] {
		s.booked.Avoid.Add(m.node.ID)
	}
	w.missing[i] -= pods
	w.unseated -= pods
	m.recount()
	s.touch(w)
}

// roomOn returns what is neither used nor planned for. It is good until the next call.
func (s *Scaler) roomOn(m *machine) []int64 {
	if m.node == nil {
		s.room = append(s.room[:0], m.pool.nodes.Capacity()...)
	} else {
		s.room = append(s.room[:0], m.node.Free()...)
		s.room[0] = int64(m.node.FreeCards()) * units.OneGPU
	}
	for r, amount := range m.planned {
		s.room[r] -= amount
	}
	return s.room
}

// unseatAll sends the pods that were seated on a machine back to be packed.
func (s *Scaler) unseatAll(m *machine) {
	for len(m.guests) > 0 {
		w := m.guests[len(m.guests)-1]
		i := slices.IndexFunc(w.seats, func(seat seat) bool { return seat.machine == m })
		seat := w.seats[i]
		w.seats = container.SwapOut(w.seats, i)
		s.vacate(w, seat)
		if w.unseated == 0 {
			s.enqueue(w)
		}
		w.bumped = true
		w.missing[seat.set] += seat.pods
		w.unseated += seat.pods
	}
}

// vacate gives a seat's room back to its machine.
func (s *Scaler) vacate(w *waiter, seat seat) {
	m := seat.machine
	for r, amount := range w.class.pods[seat.set].Amounts {
		m.planned[r] -= amount * int64(seat.pods)
	}
	if m.node != nil {
		s.booked.Avoid.Remove(m.node.ID)
	}
	i := len(m.guests) - 1
	for m.guests[i] != w {
		i--
	}
	m.guests = slices.Delete(m.guests, i, i+1)
	if m.inBooting.item != nil {
		m.pool.roomy.add(&m.inRoomy, m)
		s.untidy = true
	}
	m.recount()
}
