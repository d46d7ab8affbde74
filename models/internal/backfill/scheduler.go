// Package backfill holds the rules by which a job may pass a blocked one, and the
// reservations that keep it from delaying that job.
package backfill

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Scheduler starts the jobs of a backlog by one rule.
type Scheduler struct {
	Backlog *backlog.Backlog
	Placed  *placed.Jobs
	// Plan is nil unless the rule looks at time limits.
	Plan *Plan

	rule  *Rule
	depth int
	// blocked lists the jobs that a pass has gone past, in order. The first so many have their reservations.
	blocked  []*backlog.Job
	reserved int
	outlook  outlook
	// lastVersion is that of the backlog when conservative's last pass began.
	lastVersion uint64
	// withheld avoids the nodes of blocked queues.
	withheld fleet.Filter
	// narrowed is what Narrow returns.
	narrowed fleet.Filter
}

// DefaultDepth bounds the cost of a pass under a long backlog.
const DefaultDepth = 100

// New returns a scheduler. A depth of 0 is the default.
func New(rule *Rule, depth int, b *backlog.Backlog, p *placed.Jobs) *Scheduler {
	s := &Scheduler{Backlog: b, Placed: p, rule: rule, depth: cmp.Or(depth, DefaultDepth)}
	s.outlook.scheduler = s
	if rule.plans {
		s.Plan = newPlan(b, &p.Deadlines)
		p.Planner, s.Plan.endings.piecemeal = s.Plan, rule.headsOnly
	}
	return s
}

// Rule returns the name of the rule.
func (s *Scheduler) Rule() string { return s.rule.name }

// Pass runs the rule once.
func (s *Scheduler) Pass() { s.rule.pass(s) }

// StartAlone starts a job that has nobody to compete with, as most have not, and reports whether it did.
func (s *Scheduler) StartAlone() bool {
	b := s.Backlog
	mayPass := s.rule.passesFreely && b.Ranker == nil && s.Placed.Rule == nil
	if len(b.Fresh) != 1 || len(b.Lanes) > 0 && (!mayPass || s.AnyHope()) {
		return false
	}
	j := b.Fresh[0]
	if j.State != backlog.Arrived || len(j.Others) > 0 || j.AtLimit() != nil || j.Lane.Charges.MustShare() ||
		!s.Placed.Claim(j, s.Narrow(j, backlog.Anywhere)) {
		return false
	}
	s.Placed.Start(j)
	return true
}

// Narrow returns a filter that also keeps a job that starts now off the nodes that are
// reserved for others, and has it fill first those reserved for it or already counted by its
// limit on nodes. It is good until the next call.
func (s *Scheduler) Narrow(j *backlog.Job, f *fleet.Filter) *fleet.Filter {
	if !s.Backlog.Reserved && len(j.Lane.Charges) == 0 {
		return f
	}
	f = s.narrow(j.Lane.Class, j.Length, f)
	f.Prefer = s.Backlog.Cluster.Preferred(j.Lane.Class.Access, f.Prefer)
	for _, n := range j.Lane.Charges.Preferred() {
		f.Prefer.Add(n.ID)
	}
	return f
}

func (s *Scheduler) narrow(c *backlog.Class, length sim.Time, f *fleet.Filter) *fleet.Filter {
	s.narrowed = fleet.Filter{Avoid: s.Backlog.Barred(c, length, append(s.narrowed.Avoid[:0], f.Avoid...)), Cap: f.Cap, Prefer: s.narrowed.Prefer[:0]}
	return &s.narrowed
}

// ShutOut reports whether reservations leave a job too few nodes to start now, even if those were empty.
func (s *Scheduler) ShutOut(j *backlog.Job) bool {
	if !s.Backlog.Reserved {
		return false
	}
	c, barred := s.Backlog.Cluster, s.narrow(j.Lane.Class, j.Length, backlog.Anywhere).Avoid
	return barred.First() >= 0 && !c.FitsEmpty(j.Demand(), barred) && c.FitsEmpty(j.Demand(), nil)
}

// NextShorter returns the next job of a row that may start where j has failed to: one that meets
// fewer reservations, or in a merged row any.
func (s *Scheduler) NextShorter(j *backlog.Job) *backlog.Item {
	if j.Row.Class.Merged != nil {
		return j.Next()
	}
	return s.NextToMeetFewer(j)
}

// NextToMeetFewer returns the next job of a row that would run into fewer reservations than j.
func (s *Scheduler) NextToMeetFewer(j *backlog.Job) *backlog.Item {
	if !s.Backlog.Reserved {
		return nil
	}
	last, _ := s.Backlog.Meets(j)
	if last == units.Never {
		return nil
	}
	return j.Row.Jobs.NextWithin(j.Next(), last-s.Backlog.Port.Now())
}

// Try starts the front job if it fits, or can be made to by preemption.
func (s *Scheduler) Try(j *backlog.Job, f *fleet.Filter) bool {
	f = s.Narrow(j, f)
	b, shares := s.Backlog, j.Lane.Charges.MustShare()
	if !s.Placed.Claim(j, f) && (shares || !s.Placed.MakeRoom(j, f)) {
		return false
	}
	if shares && j.Lane.Charges.Exceeded(j.Claims) {
		b.Cluster.Give(j.Claims)
		return false
	}
	s.Placed.Start(b.Take(j))
	if b.Ranker != nil && b.Ranker.Immediate() {
		b.Reorder()
	}
	return true
}

// AnyHope reports whether any waiting job might start if nobody were ahead of it.
func (s *Scheduler) AnyHope() bool {
	b := s.Backlog
	if s.Placed.Rule == nil && len(b.Counters) == 0 {
		return b.AnyFits()
	}
	return slices.ContainsFunc(b.Lanes, func(l *backlog.Lane) bool {
		return (b.Fits(l.Class) || s.Placed.MayPreempt(l.Jobs.First.Job)) && l.AllowsAny()
	})
}

// NextReordering returns when a change of order could next let a job start.
func (s *Scheduler) NextReordering() sim.Time {
	r := s.Backlog.Ranker
	if r == nil || len(s.Backlog.Lanes) < 2 || r.Next() == units.Never || !s.AnyHope() {
		return units.Never
	}
	return r.Next()
}

// nextToFit returns the first job from x on, in a merged lane, for which there
// is room, or may be after preemption, that delays no reservation.
func (s *Scheduler) nextToFit(l *backlog.Lane, x *backlog.Item) (found *backlog.Item) {
	longest := units.Never
	fits := func(size *backlog.Size) bool {
		if size.Length > longest || !l.Allows(size) {
			return false
		}
		d := l.Class.Merged.Probe(size)
		f := s.Plan.FilterFor(d, size.Length)
		if s.Backlog.Reserved && !l.Endless {
			f = s.narrow(l.Class, size.Length, f)
		}
		return s.Backlog.Cluster.Fits(d, f)
	}
	switch {
	case x == nil:
	case s.Placed.MayPreempt(x.Job):
		// No later job of the lane has victims that this one has not.
		s.Placed.WithoutVictims(x.Job, func() { found = x.Find(fits) })
	case s.Backlog.Fits(l.Class):
		if s.Plan != nil {
			longest = s.Plan.window(l.Class)
		}
		found = x.Find(fits)
	}
	return found
}
