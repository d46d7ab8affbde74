package synth

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// unusedMark returns what stands between a copied id and its number: "~", or
// more of them if ids hold that already.
func unusedMark(jobs []sim.Job) string {
	mark := "~"
	for slices.ContainsFunc(jobs, func(j sim.Job) bool { return strings.Contains(j.ID, mark) }) {
		mark += "~"
	}
	return mark
}

// A copier makes jobs that come at other times, or under other ids.
type copier struct {
	jobs []sim.Job
	// suffix is added to each id, and to the ids that it is after.
	suffix string
}

// add copies a job to a new submit time. All its other times move with it.
func (c *copier) add(original *sim.Job, submit sim.Time) {
	j := *original
	j.ID, j.Submit = j.ID+c.suffix, submit
	if j.Details != nil {
		j.Details = new(*original.Details)
		moveDetails(j.Details, submit-original.Submit)
		if c.suffix != "" {
			c.rename(j.Details)
		}
	}
	c.jobs = append(c.jobs, j)
}

// rename keeps a copy apart from the jobs, the array and the Workflow of its original.
func (c *copier) rename(d *sim.Details) {
	d.After, d.AfterOK = slices.Clone(d.After), slices.Clone(d.AfterOK)
	for _, ids := range [][]string{d.After, d.AfterOK} {
		for i := range ids {
			ids[i] += c.suffix
		}
	}
	if d.Array != nil {
		d.Array = &sim.Array{Name: d.Array.Name + c.suffix, Limit: d.Array.Limit}
	}
	if d.Step != nil {
		d.Step = new(*d.Step)
		d.Step.Workflow += c.suffix
	}
}

func moveDetails(d *sim.Details, by sim.Time) {
	for _, s := range trace.Stamps(d) {
		if s.Known {
			s.At = max(0, s.At+by)
		}
	}
	if d.Eligible > 0 {
		d.Eligible = max(0, d.Eligible+by)
	}
}
