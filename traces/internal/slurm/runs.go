// Package slurm reads jobs from what sacct and squeue print, and from the job completion log.
package slurm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A jobRun is one row: a job, or one run of a job that was requeued. Millions may be held.
type jobRun struct {
	sim.Job
	at trace.Place
	// pending is nil for a job that has ended.
	pending *pending
	// cluster is a number from Reader.clusters.
	cluster int32
	// requeued is set if another run may follow, and preempted if that is why.
	requeued, preempted bool
	// live is set if the row is the controller's, which tells more of a waiting job than accounting.
	live bool
}

// pending holds what matters only until a job has ended.
type pending struct{ dependency, name string }

// sameSubmit is how far apart the components of one job may have been recorded.
const sameSubmit = 5 * units.Second

// A standing is what a row says beside the job itself: its state, why it waits, and its options.
type standing struct {
	state, cluster, dependency, reason string
	options
	// ineligible is set if no time is known from which the job may start.
	ineligible, noPriority, live bool
}

// isHeld reports whether only a person can let a waiting job start. Slurm holds a job by giving it priority 0.
func (s *standing) isHeld(id string) bool {
	reason := strings.ToLower(s.reason)
	return s.noPriority || strings.Contains(reason, "held") || strings.Contains(reason, "dependencynever") ||
		slices.Contains([]string{"requeuehold", "resvdelhold", "specialexit"}, s.state) ||
		// An array's throttle, or a dependency that the row gives, makes a job ineligible only for a while.
		s.ineligible && !strings.Contains(id, "%") && s.dependency == ""
}

// A Reader holds the rows of all files, since daily exports repeat the jobs that span midnight.
type Reader struct {
	trace    *trace.Builder
	all      []jobRun
	clusters map[string]int32
	// sacct names no reservation for a job that was submitted before it began. unnamed gives the
	// reservation ids of such runs, by their index, and reservations the names that other rows have for them.
	unnamed      map[int]string
	reservations map[string]string
	// lastUpdateOf is the last file of JSON whose time of export was looked for.
	lastUpdateOf *trace.File
}

// NewReader returns a reader that adds to b.
func NewReader(b *trace.Builder) *Reader {
	return &Reader{trace: b, clusters: map[string]int32{}, unnamed: map[int]string{}, reservations: map[string]string{}}
}

func (r *Reader) addRun(job *sim.Job, at trace.Place, status *standing) (err error) {
	job.Shape, err = status.amend(at.File, job.Shape)
	if err != nil {
		return err
	}
	if first, _, hasOthers := strings.Cut(job.Owner.QOS, ","); hasOthers {
		owner := *job.Owner
		owner.QOS = first
		job.Owner = r.trace.Owner(owner)
		at.File.Warnf("several QOS for one job are not modelled; such a job has the first")
	}
	if id := status.options[reservationID]; id != "" && job.Owner.Reservation == "" {
		r.unnamed[len(r.all)] = id
	} else if id != "" {
		r.reservations[id] = job.Owner.Reservation
	}
	if len(r.all) >= trace.MaxJobs {
		return at.TooMany()
	}
	r.all = append(r.all, jobRun{Job: *job, at: at, live: status.live})
	run, h := &r.all[len(r.all)-1], &job.Details.Recorded
	// squeue shows when it expects a job to start and to end.
	switch h.Outcome {
	case sim.Pending:
		if strings.Contains(status.reason, "BeginTime") {
			run.Details.Eligible = max(run.Details.Eligible, h.Start.At)
		}
		h.Start, h.End = sim.Stamp{}, sim.Stamp{}
		if status.isHeld(run.ID) {
			run.Details.Eligible = units.Never
		}
	case sim.Running:
		h.End = sim.Stamp{}
	}
	if !h.End.Known {
		if run.Duration >= 0 && h.Start.Known {
			run.at.File.Saw(sim.At(h.Start.At + run.Duration)) // the time of the export
		}
		run.Duration = trace.Unknown
	}
	run.cluster = r.clusters[status.cluster]
	if run.cluster == 0 {
		run.cluster = int32(len(r.clusters) + 1)
		r.clusters[strings.Clone(status.cluster)] = run.cluster
	}
	if !h.End.Known {
		run.pending = &pending{strings.Clone(status.dependency), status.options[jobName]}
	}
	switch status.state {
	case "requeued", "preempted", "nodefail", "bootfail", "resizing":
		run.requeued, run.preempted = true, status.state == "preempted"
	}
	return nil
}

// Finish makes jobs of the runs.
func (r *Reader) Finish() error {
	defer func() { r.all = nil }()
	r.trace.Expect(len(r.all))
	r.nameReservations()
	var runs, parts, waiting []*jobRun
	flush := func() error {
		jobs, err := r.joinParts(parts)
		for i := 0; i < len(jobs) && err == nil; i++ {
			run := jobs[i]
			if array, _, isTask := strings.Cut(run.ID, "_"); isTask {
				run.Details.Array = r.trace.Array(array)
			}
			if run.Details.Recorded.End.Known {
				err = run.at.AddRecorded(&run.Job, false)
			} else {
				waiting = append(waiting, run)
			}
		}
		parts = parts[:0]
		return err
	}
	for order := r.byID(); len(order) > 0; order = order[len(runs):] {
		runs = runs[:0]
		for _, n := range order {
			run := &r.all[n.index]
			if len(runs) > 0 && (run.ID != runs[0].ID || run.cluster != runs[0].cluster) {
				break
			}
			runs = append(runs, run)
		}
		for _, run := range r.mergeRuns(r.dropRepeats(runs)) {
			if len(parts) > 0 && !run.isPartOf(parts[0]) {
				if err := flush(); err != nil {
					return err
				}
			}
			parts = append(parts, run)
		}
	}
	if err := flush(); err != nil {
		return err
	}
	return r.addWaiting(waiting)
}

func (r *Reader) nameReservations() {
	for _, i := range slices.Sorted(maps.Keys(r.unnamed)) {
		run, owner := &r.all[i], *r.all[i].Owner
		owner.Reservation = r.reservations[r.unnamed[i]]
		run.Owner = r.trace.Owner(owner)
		if owner.Reservation == "" {
			run.at.File.Warnf("some jobs have a ReservationId for which no row gives the name; they run outside it")
		}
	}
}

// A numberedRun is a run with the numbers of its id: 12 and 3 for 12_3.
type numberedRun struct{ index, job, part int32 }

// byID lists the runs in the order of their ids, by which Slurm settles ties.
func (r *Reader) byID() []numberedRun {
	order := make([]numberedRun, len(r.all))
	for i := range r.all {
		id := r.all[i].ID
		part := id[max(strings.IndexByte(id, '_'), strings.IndexByte(id, '+'))+1:]
		order[i] = numberedRun{int32(i), int32(leadingNumber(id)), int32(leadingNumber(part))}
	}
	slices.SortFunc(order, func(a, b numberedRun) int {
		if by := cmp.Or(a.job-b.job, a.part-b.part); by != 0 {
			return int(by)
		}
		x, y := &r.all[a.index], &r.all[b.index]
		return cmp.Or(int(x.cluster-y.cluster), strings.Compare(x.ID, y.ID), int(a.index-b.index))
	})
	return order
}

// dropRepeats sorts the runs of one id, and keeps the most advanced copy of each.
func (r *Reader) dropRepeats(runs []*jobRun) []*jobRun {
	if len(runs) == 1 {
		return runs
	}
	progress := func(run *jobRun) sim.Time { return max(run.Details.Recorded.Start.At, 2*run.Details.Recorded.End.At) }
	slices.SortStableFunc(runs, func(a, b *jobRun) int {
		return cmp.Or(cmp.Compare(a.Submit, b.Submit), cmp.Compare(progress(b), progress(a)), b.detail()-a.detail())
	})
	kept := runs[:1]
	for _, run := range runs[1:] {
		h, other := &run.Details.Recorded, kept[len(kept)-1]
		if run.Submit == other.Submit && (!h.Start.Known || h.Start == other.Details.Recorded.Start) {
			run.at.File.Skip(trace.Repeated, 1)
		} else {
			kept = append(kept, run)
		}
	}
	slices.SortStableFunc(kept, func(a, b *jobRun) int {
		return cmp.Or(cmp.Compare(a.Submit, b.Submit), cmp.Compare(progress(a), progress(b)))
	})
	return kept
}

// detail is higher for the copy of a row that tells more.
func (run *jobRun) detail() int {
	if run.live == (run.pending != nil) {
		return 1
	}
	return 0
}

func (run *jobRun) ran() bool {
	h := &run.Details.Recorded
	return h.Start.Known && h.End.Known && h.End.At >= h.Start.At
}

func (run *jobRun) length() sim.Time {
	if h := &run.Details.Recorded; run.Duration < 0 {
		return h.End.At - h.Start.At
	}
	return run.Duration
}

// mergeRuns makes one job of a job's runs. Work lost to a preemption is left to
// the simulation, which preempts on its own; other runs add to the duration.
func (r *Reader) mergeRuns(runs []*jobRun) []*jobRun {
	jobs := runs[:1]
	for _, run := range runs[1:] {
		earlier := jobs[len(jobs)-1]
		if !earlier.requeued || !earlier.ran() || !run.ran() || !run.at.File.Wants(&run.Job, false) {
			if earlier.requeued && !run.Details.Recorded.End.Known {
				earlier.ID += "#1" // the job's own id is for the run that is still to end
			}
			jobs = append(jobs, run)
			continue
		}
		f, h, first := earlier.at.File, &run.Details.Recorded, &earlier.Details.Recorded
		f.Usable++
		run.Submit, run.Details.Eligible, run.Duration = earlier.Submit, earlier.Details.Eligible, run.length()
		h.FirstStart, h.Preemptions = cmp.Or(first.FirstStart, first.Start), first.Preemptions
		if earlier.preempted {
			h.Preemptions = min(h.Preemptions+1, trace.MaxFails)
			f.Note("a preempted job has the duration of its last run")
		} else {
			run.Duration += earlier.length()
			if run.Limit > 0 {
				run.Limit = max(run.Limit, run.Duration)
			}
		}
		jobs[len(jobs)-1] = run
	}
	return jobs
}
