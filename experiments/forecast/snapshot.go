package forecast

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// A snapshot is the queue at one instant. Each of its running and pending jobs has
// Details of its own, and a negative Duration where that is not known.
type snapshot struct {
	now    sim.Time
	origin time.Time
	// held jobs wait for a person, and are not simulated.
	running, pending, held []sim.Job
	finished               []sim.Job
	// submitted has every job that had come by now, with all that the export says of it.
	// Its times stay on the export's clock, on which the snapshot is at exportNow.
	submitted []sim.Job
	exportNow sim.Time
	// expected jobs have yet to arrive. They repeat those of the last period.
	expected []sim.Job
	period   sim.Time
	// rewound is the number of jobs whose later history was set aside.
	rewound int
}

func takeSnapshot(s *scenario.Scenario, opts Options) (*snapshot, error) {
	now := opts.Now
	trace := *s.Trace()
	trace.Origin, trace.Jobs = s.Origin, slices.Concat(trace.Jobs, trace.Unfinished)
	if len(trace.Jobs) == 0 {
		return nil, errors.New("no file holds jobs; give an export of the queue, with its running and pending jobs")
	}
	sim.SortJobs(trace.Jobs)
	q := &snapshot{now: trace.Latest, origin: s.Origin}
	var err error
	if now != "" {
		if q.now, err = trace.ParseTime(now); err != nil {
			return nil, fmt.Errorf("--now: %w", err)
		}
	}
	if q.now < trace.Jobs[0].Submit || q.now > units.MaxTime {
		return nil, fmt.Errorf("--now: %s is before the first job, or 1000 years after it; check the date and its zone", now)
	}
	w := s.Workload()
	if w.Resample != nil || w.Repeat != nil || w.Demand != nil && *w.Demand != 1 {
		return nil, errors.New("workload.demand, repeat and resample do not apply to a snapshot; leave them out")
	}
	jobs, err := (&traces.Workload{From: w.From, To: w.To, Queues: w.Queues, Users: w.Users}).Jobs(&trace, 0, 0)
	if err != nil {
		return nil, err
	}
	q.submitted = jobs[:sort.Search(len(jobs), func(i int) bool { return jobs[i].Submit > q.now })]
	q.exportNow, q.period = q.now, opts.Arrivals
	for i := range q.submitted {
		q.add(jobs[i])
	}
	// Each added job is a generator too.
	hasHistory := len(q.finished) >= fewestHistory && q.now-jobs[0].Submit >= units.Day
	if q.period == 0 && hasHistory && len(w.Generate) <= len(opts.Add) {
		q.period = units.Day
	}
	for i := range q.submitted {
		q.expect(jobs[i])
	}
	q.settleDependencies()
	q.startClockAtFirstSubmit()
	return q, nil
}

// add sorts a job by its state at the snapshot, and hides what came later.
func (q *snapshot) add(j sim.Job) {
	h := j.More().Recorded
	ended := h.End.Known && h.Outcome != sim.Running && h.Outcome != sim.Pending || h.Outcome.Ended()
	switch {
	case j.Submit > q.now:
		return
	case ended && (!h.End.Known || h.End.At <= q.now):
		if h.Start.Known && j.Duration >= 0 {
			q.finished = append(q.finished, j)
		}
		return
	}
	d := *j.More()
	j.Details = &d
	if ended {
		j.Duration, j.Fails, d.Cancel, d.Hold = -1, 0, sim.Stamp{}, 0
		q.rewound++
	}
	past := func(s sim.Stamp) sim.Stamp {
		if s.At > q.now {
			return sim.Stamp{}
		}
		return s
	}
	d.Recorded = sim.Recorded{Outcome: sim.Pending, Created: past(h.Created)}
	if h.Outcome == sim.Running && !h.Start.Known {
		h.Start = sim.At(max(j.Submit, past(h.Admitted).At, past(h.ContainerStarted).At))
	}
	switch {
	case past(h.Start).Known && h.Outcome != sim.Pending:
		d.Recorded.Outcome, d.Recorded.Start, d.Recorded.Flavor = sim.Running, h.Start, h.Flavor
		if !h.FirstStart.Known || h.FirstStart == h.Start {
			d.Recorded.Admitted = past(h.Admitted)
		} else {
			d.Recorded.Created = sim.Stamp{} // it was the first attempt's
		}
		j.Fails, d.After = 0, nil
		q.running = append(q.running, j)
	case d.Eligible > units.MaxTime:
		q.held = append(q.held, j)
	default:
		q.pending = append(q.pending, j)
	}
}

// expect repeats a job of the last period, one period later.
func (q *snapshot) expect(j sim.Job) {
	if j.Submit <= q.now-q.period {
		return
	}
	if h := j.More().Recorded; !h.Start.Known || !h.End.Known || h.End.At > q.now {
		j.Duration = -1
	}
	j.ID += "~again"
	j.Submit += q.period
	j.Fails, j.Details = 0, &sim.Details{Locks: j.More().Locks, Container: j.More().Container}
	q.expected = append(q.expected, j)
}

// settleDependencies holds the jobs that are after held ones, and forgets
// dependencies on jobs that have ended.
func (q *snapshot) settleDependencies() {
	dependents := map[string][]int{}
	for i := range q.pending {
		for _, id := range q.pending[i].Details.After {
			dependents[id] = append(dependents[id], i)
		}
	}
	if len(dependents) == 0 {
		return
	}
	for k := 0; k < len(q.held); k++ {
		for _, i := range dependents[q.held[k].ID] {
			if d := q.pending[i].Details; d.Eligible != units.Never {
				d.Eligible = units.Never
				q.held = append(q.held, q.pending[i])
			}
		}
	}
	q.pending = slices.DeleteFunc(q.pending, func(j sim.Job) bool { return j.Details.Eligible == units.Never })
	live := map[string]bool{}
	for _, j := range slices.Concat(q.running, q.pending) {
		live[j.ID] = true
	}
	for _, j := range q.pending {
		j.Details.After = slices.DeleteFunc(slices.Clone(j.Details.After), func(id string) bool { return !live[id] })
	}
}

// startClockAtFirstSubmit moves second 0 back to the oldest unfinished job. A trace counts
// from its first finished job, so older ones have negative times.
func (q *snapshot) startClockAtFirstSubmit() {
	var by sim.Time
	for _, j := range slices.Concat(q.running, q.pending, q.held) {
		by = max(by, -j.Submit, -j.Details.Recorded.Start.At)
	}
	if by == 0 {
		return
	}
	q.now, q.origin = q.now+by, history.Date(q.origin, -by)
	for _, jobs := range [][]sim.Job{q.running, q.pending, q.held, q.expected} {
		for i := range jobs {
			d := jobs[i].Details
			jobs[i].Submit += by
			if d.Eligible != 0 {
				d.Eligible += by
			}
			for _, s := range []*sim.Stamp{&d.Cancel, &d.Recorded.Created, &d.Recorded.Admitted, &d.Recorded.Start} {
				if s.Known {
					s.At += by
				}
			}
		}
	}
}

// elapsed is how long a job has run; 0 if it is waiting.
func (q *snapshot) elapsed(j *sim.Job) sim.Time {
	if start := j.More().Recorded.Start; start.Known {
		return q.now - start.At
	}
	return 0
}
