package backfill

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Rule says which jobs may pass a blocked one.
type Rule struct {
	name string
	pass func(*Scheduler)
	// plans is whether the rule looks at time limits.
	plans bool
	// headsOnly is whether it reserves for just the first blocked job of each queue.
	headsOnly bool
	// passesFreely is whether a job that cannot start holds no other back.
	passesFreely bool
}

func (r *Rule) String() string { return r.name }

// Rules lists the values of scheduler.backfill.
var Rules = []*Rule{
	{name: "none", pass: inOrder},
	{name: "greedy", pass: greedy, passesFreely: true},
	{name: "easy", pass: easy, plans: true, headsOnly: true},
	{name: "conservative", pass: conservative, plans: true},
	{name: "slurm", pass: inOrder, plans: true}, // its backfill is a pass of its own, on a timer
}

// inOrder lets nobody pass: a blocked job withholds all its queue's nodes,
// unless it is waiting for a reservation to pass.
func inOrder(s *Scheduler) {
	b := s.Backlog
	if b.Stuck != nil && !b.Fits(b.Stuck.Lane.Class) {
		return
	}
	b.Begin()
	b.Stuck, s.withheld.Avoid = nil, s.withheld.Avoid[:0]
	for j := b.Front(); j != nil; j = b.Front() {
		if s.Try(j, &s.withheld) {
			continue
		}
		if s.ShutOut(j) {
			b.MoveOn(s.NextShorter(j))
			continue
		}
		b.Block(j)
		q := j.Lane.Queue
		if len(q.Nodes) == 0 {
			if b.Ranker == nil && s.Placed.Rule == nil && len(b.Counters) == 0 && len(b.Heads) == 1 && !b.Reserved {
				b.Stuck = j
			}
			return
		}
		s.withheld.Avoid.Merge(*q.Usable)
		b.Keep(func(l *backlog.Lane) *backlog.Item {
			if l.Queue == q {
				return nil
			}
			return l.Cursor
		})
	}
}

// greedy starts whatever fits, in order.
func greedy(s *Scheduler) {
	b := s.Backlog
	switch {
	case !s.AnyHope():
		return
	case s.Placed.Rule == nil:
		b.BeginWithThoseThatFit()
	default:
		b.Begin()
	}
	for j := b.Front(); j != nil; j = b.Front() {
		switch {
		case s.Try(j, backlog.Anywhere):
		case j.Row.Class.Merged != nil:
			b.MoveOn(s.nextToFit(j.Row, j.Next()))
		default:
			b.MoveOn(s.NextShorter(j))
		}
	}
}

// easy reserves for the first blocked job of each queue. Any later job may start
// that delays no reservation.
func easy(s *Scheduler) {
	if !s.AnyHope() {
		return
	}
	b := s.Backlog
	b.Begin()
	s.Plan.Reset()
	for j := b.Front(); j != nil; j = b.Front() {
		switch {
		case s.Try(j, s.Plan.Filter(j)):
		case !s.AnyHope():
			return
		case b.Blocked(j.Lane.Queue) || s.Plan.Reserve(j):
			b.Block(j)
			b.Keep(func(l *backlog.Lane) *backlog.Item { return s.nextToBackfill(l, l == j.Row) })
		default:
			b.MoveOn(s.NextShorter(j)) // no job that ends makes room for it
		}
	}
}

// nextToBackfill returns the first job of a lane that is worth a try, from its cursor on, or after it if that has failed.
func (s *Scheduler) nextToBackfill(l *backlog.Lane, failed bool) *backlog.Item {
	from := l.Cursor
	switch {
	case !s.Backlog.Blocked(l.Queue), !failed && s.Placed.MayPreempt(from.Job):
		return from
	case l.Class.Merged == nil && !s.Backlog.Fits(l.Class):
		return nil
	case failed:
		from = from.Next()
	}
	if l.Class.Merged != nil {
		return s.nextToFit(l, from)
	}
	return l.Jobs.NextWithin(from, s.window(l))
}

// window returns the length of the longest job of a lane that can start now.
func (s *Scheduler) window(l *backlog.Lane) sim.Time {
	b, longest := s.Backlog, s.Plan.window(l.Class)
	if !b.Reserved || l.Endless {
		return longest
	}
	now, looked := b.Port.Now(), 0
	for w := range b.Cluster.Windows(now, min(now+longest, units.Never)) {
		if length := max(0, w.From-now); !b.Cluster.Fits(l.Class.Demand, s.narrow(l.Class, length+1, backlog.Anywhere)) {
			return length
		}
		looked++
		if looked == windowsAhead {
			break
		}
	}
	return longest
}

// windowsAhead bounds the reservations that window looks at. Jobs that reach further are simply tried.
const windowsAhead = 4

// conservative reserves for every blocked job, up to a depth past which jobs wait.
// While the order stays, a pass takes over the blocked jobs of the last one, and goes on from there.
func conservative(s *Scheduler) {
	b := s.Backlog
	resumes, version := b.Stuck != nil, b.Version
	switch {
	case resumes && s.lastVersion == version && b.Port.Now() < s.Plan.holdsUntil:
		return // only jobs past the depth have come
	case !s.AnyHope():
		return
	case resumes:
		b.Resume()
	default:
		b.Begin()
		s.blocked = s.blocked[:0]
	}
	b.Stuck = nil
	s.reserveFrom(s.Plan, s.depth)
	// A job may have started in a later queue than that in which it was blocked.
	started := func(j *backlog.Job) bool { return j.State != backlog.Waiting }
	if len(s.blocked) == s.depth && !slices.ContainsFunc(s.blocked, started) && b.Ranker == nil && len(b.Counters) == 0 && !b.Reserved && s.Placed.Rule == nil {
		s.lastVersion, b.Stuck, b.Resumes = version, s.blocked[s.depth-1], true
	}
}
