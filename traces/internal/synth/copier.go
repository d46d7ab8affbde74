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
		if c.suffix != "" && len(j.Details.After) > 0 {
			j.Details.After = slices.Clone(j.Details.After)
			for i := range j.Details.After {
				j.Details.After[i] += c.suffix
			}
		}
	}
	c.jobs = append(c.jobs, j)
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
