package batch

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// admit queues a job for the next pass, with an entry in each of its queues that
// would take it. A job that none would take is parked, where it blocks nobody.
func (g *Gate) admit(j *backlog.Job) {
	lanes, entry := g.lanes.lanesOf(j), (*backlog.Job)(nil)
	j.Lane, j.Length, j.Others = lanes[0], 0, nil
	for _, l := range lanes {
		switch {
		case l.Refusal != "" || j.Task.Limit > l.MaxTime:
		case entry == nil:
			entry = j
			g.prepare(entry, l)
		case g.setup.Scaler == nil: // a scaler can be offered a job only once
			g.prepare(j.AddEntry(), l)
		}
	}
	if entry == nil {
		g.park(j, lanes)
		return
	}
	if j.Task.Shape.Switches > 0 {
		g.awaitSwitches(j)
	}
	g.backlog.Arrive(j)
}

// prepare gives an entry its lane, its time limit, and the length that plans go by.
func (g *Gate) prepare(j *backlog.Job, l *backlog.Lane) {
	t := j.Task
	j.Lane, j.Limit = l, t.Limit
	if t.Limit == 0 && !t.Background() {
		j.Limit = l.DefaultLimit
		if j.Limit > 0 && t.More().RanInFull {
			j.Limit = max(j.Limit, t.Duration)
		}
	}
	if j.Limit == 0 && g.lanes.Slurm && l.Queue.Name != "" && t.Duration < units.Year {
		j.Limit = units.Year // as Slurm plans a job whose partition sets none
		g.port.Warn("some jobs have no time limit, nor does their queue give one, so they are planned to run for a year, as in Slurm")
	}
	if g.placed.Planner != nil || g.backlog.Reserved {
		j.Length = g.placed.Estimate(j, g.cluster.Slowest(j.Demand()))
	}
}

func (g *Gate) park(j *backlog.Job, lanes []*backlog.Lane) {
	why := j.Lane.Refusal
	if why == "" {
		why = fmt.Sprintf("has a time limit above the %s that its queue and QOS allow", j.Lane.MaxTime.Human())
	}
	j.State = backlog.Parked
	g.port.NeverFits(j.Task, why)
	switch {
	case !slices.ContainsFunc(lanes, func(l *backlog.Lane) bool { return l.Refusal != "" && !l.Rejected }):
		g.port.End(j.Task, sim.Rejected)
	case j.AtLimit() != nil:
		g.port.Hold(j.Task, sim.CauseLimit)
	default:
		g.port.Hold(j.Task, sim.CauseCapacity)
	}
}

// awaitSwitches admits a job anew, to any number of switches, once it has waited long enough.
func (g *Gate) awaitSwitches(j *backlog.Job) {
	until, timer := g.lanes.switchesUntil(j.Task), g.patience.At(j.Task)
	if until <= g.port.Now() {
		return
	}
	timer.Fire = func() {
		if j.State == backlog.Waiting {
			g.backlog.Remove(j)
		} else if j.State != backlog.Arrived {
			return
		}
		g.admit(j)
	}
	g.port.Set(timer, until)
}

// submissions refuses the jobs that would pass a limit on those that wait or run.
type submissions struct {
	gate     *Gate
	counters limits.Counters
	// known caches the counters of each owner, as of a phase.
	known map[*sim.Owner]limits.Submissions
	phase int
	held  sim.Table[limits.Submissions]
	// verdicts has the refusal, or "", of each array that was submitted at that time.
	verdicts map[string]string
	at       sim.Time
}

// Submitted implements [sim.Follower]. An array counts as all its tasks, and is refused whole.
func (s *submissions) Submitted(t *sim.Task, coming []sim.Job) {
	counters := s.countersOf(t.Owner)
	why := counters.Refuses(1)
	if a := t.More().Array; a != nil && len(counters) > 0 {
		if s.verdicts == nil || s.at != t.Submit {
			s.verdicts, s.at = map[string]string{}, t.Submit
		}
		if _, judged := s.verdicts[a.Name]; !judged {
			s.verdicts[a.Name] = counters.Refuses(1 + tasksOf(a, t.Submit, coming))
		}
		why = s.verdicts[a.Name]
	}
	if why != "" {
		counters = nil
		s.gate.port.NeverFits(t, why)
		s.gate.port.End(t, sim.Rejected)
	}
	counters.Add(1)
	*s.held.At(t) = counters
}

// Ended implements [sim.Follower].
func (s *submissions) Ended(t *sim.Task) { s.held.At(t).Add(-1) }

// countersOf returns the limits on an owner's submissions. Of several queues, only the first counts.
func (s *submissions) countersOf(o *sim.Owner) limits.Submissions {
	if s.known == nil || s.phase != s.gate.phase {
		s.known, s.phase = map[*sim.Owner]limits.Submissions{}, s.gate.phase
	}
	counters, known := s.known[o]
	if !known {
		counters = s.counters.Submissions(s.gate.lanes.termsOf(o))
		s.known[o] = counters
	}
	return counters
}

func tasksOf(a *sim.Array, submit sim.Time, coming []sim.Job) (tasks int) {
	for i := 0; i < len(coming) && coming[i].Submit == submit; i++ {
		if other := coming[i].More().Array; other != nil && other.Name == a.Name {
			tasks++
		}
	}
	return tasks
}
