package forecast

import (
	"cmp"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// draws gathers what each replication did with the jobs that are reported.
type draws struct {
	plan *plan
	jobs []*sim.Job
	// index gives a job's place in jobs, by id.
	index map[string]int
	// lives is indexed by replication, then by job.
	lives [][]life
}

type life struct {
	start, end sim.Time
	// cause is the main cause of waiting after the snapshot, if waited is set.
	cause  sim.Cause
	waited bool
}

func newDraws(p *plan, first []sim.Job, replications int) *draws {
	d := &draws{plan: p, index: map[string]int{}, lives: make([][]life, replications)}
	for i := range first {
		if _, known := p.estimates[first[i].ID]; known || p.addition(first[i].ID) != nil {
			d.index[first[i].ID] = len(d.jobs)
			d.jobs = append(d.jobs, &first[i])
		}
	}
	return d
}

func (d *draws) record(replication int, r *sim.Result) {
	lives := make([]life, len(d.jobs))
	next := 0
	for i := range r.Records {
		// Replications mostly list the jobs in one order, which spares the look-up.
		n, reported := next, true
		if id := r.Jobs[i].ID; n == len(d.jobs) || d.jobs[n].ID != id {
			n, reported = d.index[id]
		}
		if !reported {
			continue
		}
		next = n + 1
		l := &lives[n]
		l.start, l.end = r.Records[i].FirstStart, r.Records[i].End
		if r.Records[i].Outcome == sim.Rejected {
			l.end = units.Never
		}
		// A wait of a second or less is not worth a name.
		longest := units.Second
		for _, share := range r.Waits(i) {
			if share.Cause == sim.CauseDependency {
				share.Time -= max(0, d.plan.placed.release-r.Jobs[i].Submit)
			}
			if share.Time > longest {
				longest, l.cause, l.waited = share.Time, share.Cause, true
			}
		}
	}
	d.lives[replication] = lives
}

func (d *draws) forecast() (Forecast, error) {
	p := d.plan
	f := Forecast{NowSeconds: p.now.Seconds(), Now: history.Date(p.origin, p.now), Jobs: make([]Job, 0, len(d.jobs)+len(p.held))}
	drains := slices.Repeat([]sim.Time{p.now}, len(d.lives))
	for n := range d.jobs {
		for replication, lives := range d.lives {
			if lives[n].end != units.Never {
				drains[replication] = max(drains[replication], lives[n].end)
			}
		}
		f.Jobs = append(f.Jobs, d.job(n))
	}
	for i := range p.held {
		f.Jobs = append(f.Jobs, describe(&p.held[i], Held))
	}
	f.Drain = d.rangeOf(drains)
	if len(p.past) >= fewestHistory {
		if err := d.calibrate(&f, p.past); err != nil {
			return f, err
		}
	}
	slices.SortStableFunc(f.Jobs, func(a, b Job) int {
		if a.State == Running && b.State == Running {
			return cmp.Compare(a.End.sortKey(), b.End.sortKey())
		}
		return cmp.Or(oneIf(a.State == Running)-oneIf(b.State == Running), cmp.Compare(a.Start.sortKey(), b.Start.sortKey()))
	})
	return f, nil
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (r Range) sortKey() float64 {
	if r.Median == nil {
		return units.Never.Seconds()
	}
	return *r.Median
}

func describe(j *sim.Job, state State) Job {
	return Job{ID: j.ID, State: state, Queue: metrics.Label("queue", j), GPUs: float64(units.QuantityOf(units.GPU, j.Shape.GPUs()))}
}

func (d *draws) job(n int) Job {
	j := d.jobs[n]
	starts, ends := make([]sim.Time, len(d.lives)), make([]sim.Time, len(d.lives))
	votes := make([]int, len(sim.Causes()))
	for replication, lives := range d.lives {
		l := lives[n]
		starts[replication], ends[replication] = l.start, l.end
		if l.waited {
			votes[l.cause]++
		}
	}
	out := describe(j, Pending)
	out.Start, out.End, out.Basis = d.rangeOf(starts), d.rangeOf(ends), d.plan.estimates[j.ID].basis
	if start := j.Details.Recorded.Start; start.Known {
		out.State, out.Start = Running, d.rangeOf([]sim.Time{start.At})
		return out
	}
	if most := slices.Max(votes); most > 0 {
		out.Cause = sim.Cause(slices.Index(votes, most)).String()
	}
	if a := d.plan.addition(j.ID); a != nil {
		untimed := *j
		if !a.timed {
			untimed.Duration = -1
		}
		e, _ := d.plan.estimateFor(&untimed) // it worked when the jobs were made
		out.State, out.Basis = Added, e.basis
	}
	return out
}

// rangeOf sorts times.
func (d *draws) rangeOf(times []sim.Time) Range {
	slices.Sort(times)
	return d.rangeFrom(spread{rank.Percentile(times, 10), rank.Percentile(times, 50), rank.Percentile(times, 90)})
}

func (d *draws) rangeFrom(at spread) Range {
	after := func(t sim.Time) *float64 {
		if t == units.Never {
			return nil
		}
		return new((t - d.plan.now).Seconds())
	}
	r := Range{Median: after(at[1]), Low: after(at[0]), High: after(at[2])}
	// JSON has no year past 9999.
	if clock := history.Date(d.plan.origin, at[1]); r.Median != nil && clock.Year() <= 9999 {
		r.At = clock.Round(time.Second)
	}
	return r
}
