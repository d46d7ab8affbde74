package autoscale

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// span returns what a job may use of the reservations, and when it would run if it started now.
func (s *Scaler) span(t *sim.Task) (a fleet.Access, from, until sim.Time) {
	a, _ = s.cluster.Access(t.Owner) // the scheduler has refused those that it must
	return a, s.port.Now(), s.port.Now() + cmp.Or(t.Limit, s.port.WorkLeft(t))
}

// barred reports whether a machine launched for a job would be of no use to it.
func (s *Scaler) barred(t *sim.Task) bool {
	return s.cluster.HasReservations() && s.cluster.BarsNewNodes(s.span(t))
}

// avoidReserved makes usable the filter for a job.
func (s *Scaler) avoidReserved(t *sim.Task) {
	if s.cluster.HasReservations() {
		a, from, until := s.span(t)
		s.usable.Avoid = s.cluster.Barred(a, from, until, s.usable.Avoid[:0])
	}
}

func (s *Scaler) park(w *waiter, c *class) {
	w.parkedFrom = c
	s.parked.add(&w.inParked, w)
	s.port.Hold(w.task, sim.CauseReservation)
}

// unpark looks at each parked job anew, after a reservation has begun or ended.
func (s *Scaler) unpark() {
	for range s.parked.len {
		w := s.parked.first.item
		s.parked.remove(&w.inParked)
		s.Enter(w.task, w.parkedFrom.demand)
	}
}
