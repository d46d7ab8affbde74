package traces

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A slurmRun is one row: a job, or one run of a job that was requeued.
type slurmRun struct {
	sim.Job
	at                         place
	state, cluster, dependency string
	// held is set for a job that is not eligible to start, and may never be.
	held bool
	// next is the index of the next run with this id, or 0.
	next    int
	follows bool
}

// slurmRuns holds the rows of all files, since daily exports repeat the jobs that span midnight.
type slurmRuns struct {
	all  []slurmRun
	last map[[2]string]int
}

// isHold tells the reasons for waiting that only a person can lift.
func isHold(reason string) bool {
	return strings.Contains(reason, "Held") || strings.Contains(reason, "DependencyNever")
}

func (r *reader) addRun(run slurmRun) error {
	s, h := &r.slurmRuns, &run.Details.Recorded
	if len(s.all) >= maxJobs {
		return r.tooMany(run.at)
	}
	// squeue shows when it expects a job to start and to end.
	switch h.Outcome {
	case sim.Pending:
		// An array's throttle also makes its tasks ineligible, but only for a while.
		if h.Start, h.End = (sim.Stamp{}), (sim.Stamp{}); run.held && !strings.Contains(run.ID, "%") {
			run.Details.Eligible = units.Never
		}
	case sim.Running:
		h.End = sim.Stamp{}
	}
	if !h.End.Known {
		if run.Duration >= 0 && h.Start.Known {
			r.files[run.at.file].saw(sim.At(h.Start.At + run.Duration)) // the time of the export
		}
		run.Duration = unknown
	}
	if s.last == nil {
		s.last = map[[2]string]int{}
	}
	key := [2]string{run.cluster, run.ID}
	if before, seen := s.last[key]; seen {
		s.all[before].next, run.follows = len(s.all), true
	}
	s.last[key], s.all = len(s.all), append(s.all, run)
	return nil
}

func (r *reader) joinSlurm() error {
	s := &r.slurmRuns
	s.last = nil
	r.expect(len(s.all))
	var runs []*slurmRun
	var waiting []*slurmRun
	for _, first := range s.firstRuns() {
		runs = append(runs[:0], &s.all[first.index])
		for next := runs[0].next; next > 0; next = s.all[next].next {
			runs = append(runs, &s.all[next])
		}
		for _, run := range r.mergeRuns(r.dropRepeats(runs)) {
			if h := &run.Details.Recorded; !h.End.Known {
				waiting = append(waiting, run)
			} else if err := r.addRecorded(run.at, &run.Job, false); err != nil {
				return err
			}
		}
	}
	return r.addWaiting(waiting)
}

// A numberedRun is a run with the numbers of its id: 12 and 3 for 12_3.
type numberedRun struct{ index, job, part int }

// firstRuns lists one run of each id in the order of the ids, by which Slurm settles ties.
func (s *slurmRuns) firstRuns() []numberedRun {
	firsts := make([]numberedRun, 0, len(s.all))
	for i := range s.all {
		if id := s.all[i].ID; !s.all[i].follows {
			firsts = append(firsts, numberedRun{i, leadingNumber(id), leadingNumber(id[strings.IndexAny(id, "_+")+1:])})
		}
	}
	slices.SortFunc(firsts, func(a, b numberedRun) int { return cmp.Or(a.job-b.job, a.part-b.part, a.index-b.index) })
	return firsts
}

// dropRepeats sorts the runs of one id, and keeps the most advanced copy of each.
func (r *reader) dropRepeats(runs []*slurmRun) []*slurmRun {
	progress := func(run *slurmRun) sim.Time { return max(run.Details.Recorded.Start.At, 2*run.Details.Recorded.End.At) }
	slices.SortStableFunc(runs, func(a, b *slurmRun) int {
		return cmp.Or(cmp.Compare(a.Submit, b.Submit), cmp.Compare(progress(b), progress(a)))
	})
	kept := runs[:1]
	for _, run := range runs[1:] {
		h, other := &run.Details.Recorded, kept[len(kept)-1]
		if run.Submit == other.Submit && (!h.Start.Known || h.Start == other.Details.Recorded.Start) {
			r.files[run.at.file].skip(repeated, 1)
		} else {
			kept = append(kept, run)
		}
	}
	slices.SortStableFunc(kept, func(a, b *slurmRun) int {
		return cmp.Or(cmp.Compare(a.Submit, b.Submit), cmp.Compare(progress(a), progress(b)))
	})
	return kept
}

func (run *slurmRun) ran() bool {
	h := &run.Details.Recorded
	return h.Start.Known && h.End.Known && h.End.At >= h.Start.At
}

func (run *slurmRun) length() sim.Time {
	if h := &run.Details.Recorded; run.Duration < 0 {
		return h.End.At - h.Start.At
	}
	return run.Duration
}

// mergeRuns makes one job of a job's runs. Work lost to a preemption is left to
// the simulation, which preempts on its own; other runs add to the duration.
func (r *reader) mergeRuns(runs []*slurmRun) []*slurmRun {
	jobs := runs[:1]
	for _, run := range runs[1:] {
		earlier := jobs[len(jobs)-1]
		requeued := slices.Contains([]string{"requeued", "preempted", "nodefail", "bootfail", "resizing"}, earlier.state)
		if !requeued || !earlier.ran() || !run.ran() || run.Shape.GPUs() == 0 && !r.opts.KeepCPU {
			if requeued && !run.Details.Recorded.End.Known {
				earlier.ID += "#1" // the job's own id is for the run that is still to end
			}
			jobs = append(jobs, run)
			continue
		}
		f, h, first := r.files[earlier.at.file], &run.Details.Recorded, &earlier.Details.Recorded
		f.Usable++
		run.Submit, run.Details.Eligible, run.Duration = earlier.Submit, earlier.Details.Eligible, run.length()
		h.FirstStart, h.Preemptions = cmp.Or(first.FirstStart, first.Start), first.Preemptions
		if earlier.state == "preempted" {
			h.Preemptions = min(h.Preemptions+1, maxFails)
			f.note("a preempted job has the duration of its last run")
		} else if run.Duration += earlier.length(); run.Limit > 0 {
			run.Limit = max(run.Limit, run.Duration)
		}
		jobs[len(jobs)-1] = run
	}
	return jobs
}
