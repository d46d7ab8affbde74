package forecast

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// A plan makes each replication's jobs from a snapshot.
type plan struct {
	*snapshot
	scenario *scenario.Scenario
	placed   *placement
	times    *runTimes
	// medians gives each job the median of its run time in place of a draw.
	medians bool
	// estimates has the running and the pending jobs, by id.
	estimates map[string]estimate
	additions []addition
	// past holds the forecasts that calibrate this one.
	past []sample
	// queued is the pending jobs, held until the first replication's running jobs are placed.
	// queuedTimes has their estimates in the same order. Replications share both.
	queued      []sim.Job
	queuedTimes []estimate
}

func newPlan(s *scenario.Scenario, q *snapshot, additions []addition, times *runTimes) (*plan, error) {
	assume := s.Workload().Assume
	p := &plan{snapshot: q, scenario: s, additions: additions, estimates: map[string]estimate{}, times: times}
	for _, jobs := range [][]sim.Job{q.running, q.pending} {
		for i := range jobs {
			j := &jobs[i]
			e, err := p.estimateFor(j)
			if err != nil {
				return nil, err
			}
			p.estimates[j.ID] = e
			if j.Limit == 0 && assume.Limit != nil {
				j.Limit = assume.Limit.Mean()
			}
		}
	}
	var err error
	if p.placed, err = placeRunning(s, q); err != nil {
		return nil, err
	}
	p.queued, p.queuedTimes = p.enqueue(q.pending, p.placed.release), make([]estimate, len(q.pending))
	for i := range q.pending {
		p.queuedTimes[i] = p.estimates[q.pending[i].ID]
	}
	return p, nil
}

func (p *plan) estimateFor(j *sim.Job) (estimate, error) {
	e, ok := p.times.estimate(j, p.elapsed(j))
	if ok {
		return e, nil
	}
	if limit := p.scenario.Workload().Assume.Limit; limit != nil {
		return fixed(FromLimit, max(limit.Mean(), p.elapsed(j))), nil
	}
	return e, fmt.Errorf("nothing tells how long job %q will run: it has no time limit, and no job has finished; "+
		"add an export of finished jobs, or --set workload.assume.duration=40m", j.ID)
}

func (p *plan) random() bool {
	for _, e := range p.estimates {
		if e.random {
			return true
		}
	}
	return p.scenario.Random || len(p.expected) > 0 || slices.ContainsFunc(p.additions, func(a addition) bool { return !a.timed })
}

// jobs returns the jobs of one replication, in submit order.
func (p *plan) jobs(replication int) ([]sim.Job, error) {
	placed, pending, stream := p.placed, p.queued, sim.NewStream(p.scenario.Seed, replication)
	var err error
	if replication > 0 && p.scenario.Random {
		if placed, err = probe(p.scenario, placed.jobs, p.now, replication); err != nil {
			return nil, err
		}
	}
	if placed.release != p.placed.release {
		pending = p.enqueue(p.pending, placed.release)
	}
	arrivals, err := p.arrivals(stream)
	if err != nil {
		return nil, err
	}
	jobs := slices.Concat(ownCopies(placed.jobs), pending, p.enqueue(arrivals, placed.release))
	running, pending, arrivals := jobs[:len(placed.jobs)], jobs[len(placed.jobs):][:len(pending)], jobs[len(jobs)-len(arrivals):]

	draws := stream.Key("run time")
	draw := func(j *sim.Job, e estimate) {
		u := 0.5
		if !p.medians {
			u = draws.Key(j.ID).Uniform(0)
		}
		j.Duration = e.at(u)
	}
	for i := range running {
		draw(&running[i], p.estimates[running[i].ID])
		p.resume(&running[i], placed.starts[i])
	}
	for i := range pending {
		draw(&pending[i], p.queuedTimes[i])
	}
	for i := range arrivals {
		j := &arrivals[i]
		if _, taken := p.estimates[j.ID]; taken {
			return nil, fmt.Errorf("the snapshot already has a job %q; rename the generator or the added job", j.ID)
		}
		if j.Duration < 0 {
			e, err := p.estimateFor(j)
			if err != nil {
				return nil, err
			}
			draw(j, e)
		}
	}
	sim.SortJobs(jobs)
	return jobs, nil
}

// resume makes a running job end when it really would, whenever the model starts it.
func (p *plan) resume(j *sim.Job, simulatedStart sim.Time) {
	if simulatedStart == units.Never {
		// It found no room, so it waits first in line with the work that it has left.
		simulatedStart = p.now
		enterAt(j, p.now)
	}
	early := j.Details.Recorded.Start.At - simulatedStart
	if j.Limit > 0 {
		j.Limit = max(j.Limit, p.elapsed(j))
		j.Duration = min(j.Duration, j.Limit)
	}
	// A longer limit could change what is admitted, so raise it only if the job needs it.
	j.Duration = max(0, j.Duration+early)
	if j.Limit > 0 {
		j.Limit = max(j.Limit+min(early, 0), j.Duration, units.Microsecond)
	}
	j.Details.Hold = min(j.Details.Hold, j.Duration)
}

// enqueue returns copies of jobs that are not eligible until release, when the running jobs are placed.
func (p *plan) enqueue(jobs []sim.Job, release sim.Time) []sim.Job {
	jobs, locked := ownCopies(jobs), p.scenario.Given("lock")
	for i := range jobs {
		d, at := jobs[i].Details, release
		if created := d.Recorded.Created; locked && created.Known && created.At > jobs[i].Submit {
			at-- // its pod is there, so it has the lock already and must go first
		}
		d.Eligible = max(d.Eligible, at)
	}
	return jobs
}

// arrivals returns the jobs to come. For generators, second 0 is the snapshot.
func (p *plan) arrivals(stream sim.Stream) ([]sim.Job, error) {
	w, clock := p.scenario.Workload(), &traces.Trace{Origin: history.Date(p.origin, p.now)}
	jobs, err := (&traces.Workload{Generate: w.Generate, Load: w.Load}).Jobs(clock, max(0, p.scenario.Until-p.now), stream)
	jobs = ownCopies(jobs)
	for i := range jobs {
		j := &jobs[i]
		j.Submit += p.now
		if j.Details.Cancel.Known {
			j.Details.Cancel.At += p.now
		}
		if a := p.addition(j.ID); a != nil && !a.timed {
			j.Duration = -1
		}
	}
	return append(jobs, p.expected...), err
}

func (p *plan) addition(id string) *addition {
	if i := slices.IndexFunc(p.additions, func(a addition) bool { return a.id == id }); i >= 0 {
		return &p.additions[i]
	}
	return nil
}

// namePastWaits charges the waits before the snapshot to the cluster's first gate. The model
// would call them dependencies, and no export gives their real cause.
func (p *plan) namePastWaits(r *sim.Result) {
	cause := sim.CauseCapacity
	if p.scenario.Given("lock") {
		cause = sim.CauseLock
	} else if p.scenario.Given("quota") {
		cause = sim.CauseQuota
	}
	for i := range r.Records {
		shares, d := r.Waits(i), r.Jobs[i].More()
		if len(shares) == 0 || shares[0].Cause != sim.CauseDependency || len(d.After) > 0 || d.Eligible > p.placed.release {
			continue
		}
		if same := slices.IndexFunc(shares, func(s sim.Share) bool { return s.Cause == cause }); same >= 0 {
			shares[same].Time, shares[0].Time = shares[same].Time+shares[0].Time, 0
			continue
		}
		shares[0].Cause = cause
		slices.SortFunc(shares, func(a, b sim.Share) int { return int(a.Cause) - int(b.Cause) })
	}
}
