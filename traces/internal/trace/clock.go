package trace

import (
	"iter"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// setClock makes the times of all dated files count from one origin.
func (t *Trace) setClock(l *jobList, files []*File) {
	ended, unfinished := l.dated()
	zero, anyDated := earliestSubmit(ended)
	if !anyDated {
		zero, anyDated = earliestSubmit(unfinished)
	}
	if anyDated {
		t.Origin = time.UnixMicro(int64(zero)).UTC()
		if zone := files[0].Parser.Zone; zone != nil {
			t.Origin = t.Origin.In(zone)
		}
	}
	t.compareClocks(files, zero, anyDated)
	for job := range ended {
		shift(job, zero, 0)
	}
	for job := range unfinished {
		shift(job, zero, -units.MaxTime)
	}
}

func earliestSubmit(jobs iter.Seq[*sim.Job]) (earliest sim.Time, found bool) {
	for job := range jobs {
		if !found || job.Submit < earliest {
			earliest, found = job.Submit, true
		}
	}
	return earliest, found
}

// alignEpochs puts files whose seconds count from 1970 on the clock of those with dates.
func (t *Trace) alignEpochs(files []*File) {
	anyDated := slices.ContainsFunc(files, func(f *File) bool { return f.Dated && f.Latest > 0 })
	var epoch, relative *File
	for _, f := range files {
		switch {
		case f.Dated || !f.HasJobs:
		case f.Latest < cell.FirstEpoch || f.Latest > cell.LastEpoch:
			relative = f
		case anyDated:
			f.Dated, f.Parser.Zoned = true, true
			f.Warnf("its times were read as seconds since 1970, since other files have dates")
		default:
			epoch = f
		}
	}
	if epoch != nil && relative != nil {
		t.warnf("the times of %s seem to count from 1970 and those of %s do not, which puts their jobs decades apart; write both on one clock", epoch.Name, relative.Name)
	}
}

// dated returns the jobs of dated files.
func (l *jobList) dated() (ended, unfinished iter.Seq[*sim.Job]) {
	ended = func(yield func(*sim.Job) bool) {
		end := len(l.ended)
		for _, s := range slices.Backward(l.stretches) {
			for i := s.firstJob; i < end && s.start.File.Dated; i++ {
				if !yield(&l.ended[i]) {
					return
				}
			}
			end = s.firstJob
		}
	}
	unfinished = func(yield func(*sim.Job) bool) {
		for i, at := range l.unfinishedPlaces {
			if at.File.Dated && !yield(&l.unfinished[i]) {
				return
			}
		}
	}
	return ended, unfinished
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
