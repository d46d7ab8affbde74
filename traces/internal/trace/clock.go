package trace

import (
	"iter"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// setClock makes the times of all dated files count from one origin.
func (t *Trace) setClock(l *jobList, files []*File) {
	zero, anyDated := firstSubmit(l.dated(files, 0, len(l.ended)))
	unfinished := l.dated(files, len(l.ended), l.count())
	if !anyDated {
		zero, anyDated = firstSubmit(unfinished)
	}
	if anyDated {
		t.Origin = time.UnixMicro(int64(zero)).UTC()
		if zone := files[0].Parser.Zone; zone != nil {
			t.Origin = t.Origin.In(zone)
		}
	}
	t.compareClocks(files, zero, anyDated)
	for job := range l.dated(files, 0, len(l.ended)) {
		shift(job, zero, 0)
	}
	for job := range unfinished {
		shift(job, zero, -units.MaxTime)
	}
}

// dated yields the jobs of dated files, among those that nth numbers from first up to end.
func (l *jobList) dated(files []*File, first, end int) iter.Seq[*sim.Job] {
	return func(yield func(*sim.Job) bool) {
		if !slices.ContainsFunc(files, func(f *File) bool { return f.Dated }) {
			return
		}
		for i := first; i < end; i++ {
			if l.place(i).File.Dated && !yield(l.nth(i)) {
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
func (t *Trace) compareClocks(files []*File, zero sim.Time, anyDated bool) {
	var zoned, unzoned *File
	for _, f := range files {
		switch {
		case !f.Dated:
			t.Latest = max(t.Latest, f.Latest)
			if t.Origin.IsZero() {
				t.Origin = f.Origin
			}
		case anyDated:
			t.Latest = max(t.Latest, f.Latest-zero)
		}
		if f.Parser.Zoned {
			zoned = f
		}
		if f.Parser.Unzoned && f.Parser.Zone == nil {
			unzoned = f
		}
	}
	if zoned != nil && zoned == unzoned {
		t.warnf("%s has times with a zone and times without one, which are taken as UTC; give --zone if they are local", zoned.Name)
	} else if zoned != nil && unzoned != nil {
		t.warnf("%s has times with a zone and %s has times without one, which are taken as UTC; give --zone if they are local", zoned.Name, unzoned.Name)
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
	for _, s := range Stamps(d) {
		if s.Known {
			s.At = max(s.At-zero, floor)
		}
	}
}

// Stamps returns the instants among a job's details that may be unknown.
func Stamps(d *sim.Details) [7]*sim.Stamp {
	h := &d.Recorded
	return [...]*sim.Stamp{&d.Cancel, &h.Created, &h.Admitted, &h.ContainerStarted, &h.FirstStart, &h.Start, &h.End}
}

// Later returns the later of the stamps that are known.
func Later(a, b sim.Stamp) sim.Stamp {
	if !a.Known || b.Known && b.At > a.At {
		return b
	}
	return a
}

// Earlier returns the earlier of the stamps that are known.
func Earlier(a, b sim.Stamp) sim.Stamp {
	if !a.Known || b.Known && b.At < a.At {
		return b
	}
	return a
}
