package traces

import (
	"iter"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// setClock makes the times of all dated files count from one origin.
func (r *reader) setClock() {
	zero, anyDated := firstSubmit(r.dated(0, len(r.Jobs)))
	unfinished := r.dated(len(r.Jobs), len(r.Jobs)+len(r.Unfinished))
	if !anyDated {
		zero, anyDated = firstSubmit(unfinished)
	}
	if anyDated {
		r.Origin = time.UnixMicro(int64(zero)).UTC()
		if zone := r.files[0].parser.Zone; zone != nil {
			r.Origin = r.Origin.In(zone)
		}
	}
	r.compareClocks(zero, anyDated)
	for job := range r.dated(0, len(r.Jobs)) {
		shift(job, zero, 0)
	}
	for job := range unfinished {
		shift(job, zero, -units.MaxTime)
	}
}

// dated yields the jobs of dated files, among those that nth numbers from first up to end.
func (r *reader) dated(first, end int) iter.Seq[*sim.Job] {
	return func(yield func(*sim.Job) bool) {
		if !slices.ContainsFunc(r.files, func(f *input) bool { return f.dated }) {
			return
		}
		for i := first; i < end; i++ {
			if r.files[r.nthPlace(i).file].dated && !yield(r.nth(i)) {
				return
			}
		}
	}
}

func firstSubmit(jobs iter.Seq[*sim.Job]) (first sim.Time, found bool) {
	for job := range jobs {
		if !found || job.Submit < first {
			first, found = job.Submit, true
		}
	}
	return first, found
}

// compareClocks finds the latest time of all files, and warns where their clocks may differ.
func (r *reader) compareClocks(zero sim.Time, anyDated bool) {
	var zoned, unzoned *input
	for _, f := range r.files {
		switch {
		case !f.dated:
			r.Latest = max(r.Latest, f.latest)
			if r.Origin.IsZero() {
				r.Origin = f.origin
			}
		case anyDated:
			r.Latest = max(r.Latest, f.latest-zero)
		}
		if f.parser.Zoned {
			zoned = f
		}
		if f.parser.Unzoned && f.parser.Zone == nil {
			unzoned = f
		}
	}
	if zoned != nil && zoned == unzoned {
		r.warnf("%s has times with a zone and times without one, which are taken as UTC; give --zone if they are local", zoned.Name)
	} else if zoned != nil && unzoned != nil {
		r.warnf("%s has times with a zone and %s has times without one, which are taken as UTC; give --zone if they are local", zoned.Name, unzoned.Name)
	}
}

// shift makes a job's times count from zero. None comes out below floor.
func shift(job *sim.Job, zero, floor sim.Time) {
	job.Submit -= zero
	d := job.Details
	if d == nil {
		return
	}
	if d.Eligible != 0 && d.Eligible != units.Never {
		d.Eligible -= zero
	}
	for _, s := range stampsOf(d) {
		if s.Known {
			s.At = max(s.At-zero, floor)
		}
	}
}

func stampsOf(d *sim.Details) [7]*sim.Stamp {
	h := &d.Recorded
	return [...]*sim.Stamp{&d.Cancel, &h.Created, &h.Admitted, &h.ContainerStarted, &h.FirstStart, &h.Start, &h.End}
}
