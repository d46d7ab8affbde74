package traces

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A slurmRun is one row: a job, or one run of a job that was requeued. Millions may be held.
type slurmRun struct {
	sim.Job
	at place
	// dependency is nil for a job that waits for no other.
	dependency *string
	// cluster is a number from slurmRuns.clusters.
	cluster int32
	// requeued is set if another run may follow, and preempted if that is why.
	requeued, preempted bool
}

// A slurmStatus is what a row says of a job's standing.
type slurmStatus struct {
	state, cluster, dependency string
	// held is set for a job that is not eligible to start, and may never be.
	held bool
}

// slurmRuns holds the rows of all files, since daily exports repeat the jobs that span midnight.
type slurmRuns struct {
	all      []slurmRun
	clusters map[string]int32
}

// isHold tells the reasons for waiting that only a person can lift.
func isHold(reason string) bool {
	return strings.Contains(reason, "Held") || strings.Contains(reason, "DependencyNever")
}

func (r *reader) addRun(job sim.Job, at place, status slurmStatus) error {
	run := slurmRun{Job: job, at: at}
	s, h := &r.slurmRuns, &run.Details.Recorded
	if len(s.all) >= maxJobs {
		return r.tooMany(run.at)
	}
	// squeue shows when it expects a job to start and to end.
	switch h.Outcome {
	case sim.Pending:
		// An array's throttle also makes its tasks ineligible, but only for a while.
		if h.Start, h.End = (sim.Stamp{}), (sim.Stamp{}); status.held && !strings.Contains(run.ID, "%") {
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
	if s.clusters == nil {
		s.clusters = map[string]int32{}
	}
	var seen bool
	if run.cluster, seen = s.clusters[status.cluster]; !seen {
		run.cluster = int32(len(s.clusters))
		s.clusters[strings.Clone(status.cluster)] = run.cluster
	}
	if !h.End.Known && status.dependency != "" {
		run.dependency = new(strings.Clone(status.dependency))
	}
	run.requeued = slices.Contains([]string{"requeued", "preempted", "nodefail", "bootfail", "resizing"}, status.state)
	run.preempted = status.state == "preempted"
	s.all = append(s.all, run)
	return nil
}

func (r *reader) joinSlurm() error {
	s := &r.slurmRuns
	defer func() { s.all = nil }()
	r.expect(len(s.all))
	var runs, waiting []*slurmRun
	for order := s.byID(); len(order) > 0; order = order[len(runs):] {
		runs = runs[:0]
		for _, n := range order {
			run := &s.all[n.index]
			if len(runs) > 0 && (run.ID != runs[0].ID || run.cluster != runs[0].cluster) {
				break
			}
			runs = append(runs, run)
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
type numberedRun struct{ index, job, part int32 }

// byID lists the runs in the order of their ids, by which Slurm settles ties.
func (s *slurmRuns) byID() []numberedRun {
	order := make([]numberedRun, len(s.all))
	for i := range s.all {
		id := s.all[i].ID
		order[i] = numberedRun{int32(i), int32(leadingNumber(id)), int32(leadingNumber(id[strings.IndexAny(id, "_+")+1:]))}
	}
	slices.SortFunc(order, func(a, b numberedRun) int {
		if by := cmp.Or(a.job-b.job, a.part-b.part); by != 0 {
			return int(by)
		}
		x, y := &s.all[a.index], &s.all[b.index]
		return cmp.Or(int(x.cluster-y.cluster), strings.Compare(x.ID, y.ID), int(a.index-b.index))
	})
	return order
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
		if !earlier.requeued || !earlier.ran() || !run.ran() || run.Shape.GPUs() == 0 && !r.opts.KeepCPU {
			if earlier.requeued && !run.Details.Recorded.End.Known {
				earlier.ID += "#1" // the job's own id is for the run that is still to end
			}
			jobs = append(jobs, run)
			continue
		}
		f, h, first := r.files[earlier.at.file], &run.Details.Recorded, &earlier.Details.Recorded
		f.Usable++
		run.Submit, run.Details.Eligible, run.Duration = earlier.Submit, earlier.Details.Eligible, run.length()
		h.FirstStart, h.Preemptions = cmp.Or(first.FirstStart, first.Start), first.Preemptions
		if earlier.preempted {
			h.Preemptions = min(h.Preemptions+1, maxFails)
			f.note("a preempted job has the duration of its last run")
		} else if run.Duration += earlier.length(); run.Limit > 0 {
			run.Limit = max(run.Limit, run.Duration)
		}
		jobs[len(jobs)-1] = run
	}
	return jobs
}
