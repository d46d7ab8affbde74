package backfill

import (
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Reservations are those of one pass.
type Reservations interface {
	Reset()
	// PlansPastLimit reports whether a job that a limit holds gets a reservation all the same.
	PlansPastLimit(j *backlog.Job) bool
	// Considers reports whether the pass looks at a job, and so at the rest of its lane.
	Considers(j *backlog.Job) bool
	// ConsidersAll reports whether it is sure to look at every job of a lane.
	ConsidersAll(l *backlog.Lane) bool
	// Blocked tells of a job that does not start, and that Reserve may later be called for.
	Blocked(j *backlog.Job)
	// Filter keeps a job that starts now clear of the reservations.
	Filter(j *backlog.Job) *fleet.Filter
	// FilterFor is the part of Filter that follows from a job's demand and length.
	FilterFor(d *fleet.Demand, length sim.Time) *fleet.Filter
	// AnyRival reports whether the reservation of one of some blocked jobs could matter to j, which fits under a filter.
	// While j is the same, the list only loses its first jobs.
	AnyRival(j *backlog.Job, f *fleet.Filter, blocked []*backlog.Job) bool
	Reserve(j *backlog.Job) bool
}

// ReserveAll starts each job that is clear of the reservations of all the jobs
// ahead of it. Those are made only as long as they could be what stops a start.
func (s *Scheduler) ReserveAll(r Reservations, depth int) {
	if s.AnyHope() {
		s.Backlog.Begin()
		s.blocked = s.blocked[:0]
		s.reserveFrom(r, depth)
	}
}

// reserveFrom looks again at the jobs in blocked, and then at those that the walk has yet to come to.
func (s *Scheduler) reserveFrom(r Reservations, depth int) {
	b, known, hope := s.Backlog, s.blocked, true
	r.Reset()
	s.blocked, s.reserved = s.blocked[:0], 0
	s.outlook.reset(r)
	for _, j := range known {
		switch {
		case j.State != backlog.Waiting: // it has started in another queue
		case hope && s.tryBehind(r, j):
			hope = s.AnyHope()
		default:
			s.block(r, j)
		}
	}
	lookAheadAt := lookAheadEvery
	for j := b.Peek(); j != nil && len(s.blocked) < depth; j = b.Peek() {
		if len(known) == 0 && len(s.blocked) >= lookAheadAt {
			sure := len(s.blocked) + s.outlook.toBlock(depth-len(s.blocked))
			if sure == depth {
				return
			}
			lookAheadAt = sure + lookAheadEvery
		}
		switch allowed := j.Row.Allows(&j.Size); {
		case !hope && len(known) == 0:
			return
		case !allowed && !r.PlansPastLimit(j):
			b.SkipLimited()
		case !r.Considers(j):
			b.MoveOn(nil)
		case hope && allowed && s.tryBehind(r, j):
			hope = s.AnyHope()
		default:
			s.block(r, j)
			b.MoveOn(j.Next())
		}
	}
}

// lookAheadEvery is how many jobs take about as long to block as it takes to look ahead.
const lookAheadEvery = 16

func (s *Scheduler) block(r Reservations, j *backlog.Job) {
	s.Backlog.Block(j)
	r.Blocked(j)
	s.blocked = append(s.blocked, j)
}

// tryBehind starts a job if it is clear of the reservations of the blocked ones.
func (s *Scheduler) tryBehind(r Reservations, j *backlog.Job) bool {
	b, preempts := s.Backlog, s.Placed.MayPreempt(j)
	if preempts {
		defer s.outlook.reset(r) // its victims may leave room for others
	} else if !s.outlook.mayFit(j.Row, j.Length) || !b.Fits(j.Lane.Class) {
		return false
	}
	for ; s.reserved < len(s.blocked); s.reserved++ {
		if !preempts {
			f := s.Narrow(j, r.Filter(j))
			if !b.Cluster.Fits(j.Demand(), f) {
				return false
			}
			if !r.AnyRival(j, f, s.blocked[s.reserved:]) {
				break
			}
		}
		r.Reserve(s.blocked[s.reserved])
	}
	return s.Try(j, r.Filter(j))
}
