package slurm

import (
	"iter"

	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A licensePlan is the use of each licence that one backfill pass foresees, under bf_licenses.
type licensePlan map[*limits.Counter]*use

// A use is a step function: from times[i] on, it is amounts[i].
type use struct {
	times   backfill.Steps
	amounts []int64
}

func licensesOf(j *backlog.Job) iter.Seq[limits.Charge] {
	return func(yield func(limits.Charge) bool) {
		for _, c := range j.Lane.Charges {
			if c.IsLicense() && !yield(c) {
				return
			}
		}
	}
}

func lacksLicenses(j *backlog.Job) bool {
	for c := range licensesOf(j) {
		if c.Used+c.Amount > c.Most {
			return true
		}
	}
	return false
}

// reset begins with the jobs that run.
func (p licensePlan) reset(running *backlog.Tree, now sim.Time) {
	clear(p)
	for x := running.First; x != nil; x = x.Next() {
		p.book(x.Job, now, placed.Deadline(x, now))
	}
}

// book counts a job's licences from one time to another. A nil plan counts none.
func (p licensePlan) book(j *backlog.Job, from, to sim.Time) {
	if p == nil {
		return
	}
	for c := range licensesOf(j) {
		if p[c.Counter] == nil {
			p[c.Counter] = &use{times: backfill.Steps{0}, amounts: []int64{0}}
		}
		u := p[c.Counter]
		for i, last := backfill.Cut(&u.times, &u.amounts, from), backfill.Cut(&u.times, &u.amounts, to); i < last; i++ {
			u.amounts[i] += c.Amount
		}
	}
}

// shortUntil returns the end of the last stretch, between two times, in which a job would lack a licence; or 0.
func (p licensePlan) shortUntil(j *backlog.Job, from, to sim.Time) (until sim.Time) {
	if len(p) == 0 {
		return 0
	}
	for c := range licensesOf(j) {
		u := p[c.Counter]
		if u == nil {
			continue
		}
		for i := u.times.At(from); i < len(u.times) && u.times[i] < to; i++ {
			if u.amounts[i]+c.Amount > c.Most {
				until = max(until, u.times.End(i))
			}
		}
	}
	return until
}
