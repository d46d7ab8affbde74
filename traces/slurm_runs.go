package traces

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
)

// maxArrayTasks bounds the waiting tasks that rows such as 12_[1-500] stand for, all together.
const maxArrayTasks = 1_000_000

// A slurmRun is one row: a job, or one run of a job that was requeued.
type slurmRun struct {
	sim.Job
	at                         place
	state, cluster, dependency string
	// next is the index of the next run with this id, or 0.
	next    int
	follows bool
}

// slurmRuns holds the rows of all files, since daily exports repeat the jobs that span midnight.
type slurmRuns struct {
	all   []slurmRun
	last  map[[2]string]int
	tasks int
}

func (r *reader) addRun(run slurmRun) error {
	s, h := &r.slurm, &run.Details.Recorded
	if len(s.all) >= maxJobs {
		return r.tooMany(run.at)
	}
	// squeue shows when it expects a job to start and to end.
	if h.Outcome == sim.Pending {
		h.Start, h.End = sim.Stamp{}, sim.Stamp{}
	} else if h.Outcome == sim.Running {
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
	s := &r.slurm
	s.last, r.Jobs = nil, slices.Grow(r.Jobs, len(s.all))
	var runs []*slurmRun
	waitsFor := map[*sim.Details]string{}
	for i := range s.all {
		if s.all[i].follows {
			continue
		}
		runs = append(runs[:0], &s.all[i])
		for next := s.all[i].next; next > 0; next = s.all[next].next {
			runs = append(runs, &s.all[next])
		}
		for _, run := range r.mergeRuns(r.dropRepeats(runs)) {
			before := len(r.Unfinished)
			if err := r.addRecorded(run.at, &run.Job, false); err != nil {
				return err
			}
			if len(r.Unfinished) == before {
				continue
			}
			if err := r.expandArray(run); err != nil {
				return err
			}
			for _, job := range r.Unfinished[before:] {
				waitsFor[job.Details] = run.dependency
			}
		}
	}
	r.linkWaiting(waitsFor)
	s.all = nil
	return nil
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

var (
	arrayRow   = regexp.MustCompile(`^([0-9]+)_\[([-0-9,:]+)(?:%([0-9]{1,7}))?\]$`)
	arrayRange = regexp.MustCompile(`^([0-9]{1,8})(?:-([0-9]{1,8})(?::([0-9]{1,8}))?)?$`)
	awaitedID  = regexp.MustCompile(`:([0-9]+(?:_[0-9]+)?)`)
)

// expandArray replaces the last unfinished job by the tasks that it stands for.
// A throttle such as %2 becomes two chains of dependencies.
func (r *reader) expandArray(run *slurmRun) error {
	parts := arrayRow.FindStringSubmatch(run.ID)
	if parts == nil {
		if strings.Contains(run.ID, "[") {
			r.warnf("%s: the task list of %.40q is cut short, so it counts as one job; export with SLURM_BITSTR_LEN=0", r.where(run.at), run.ID)
		}
		return nil
	}
	first := len(r.Unfinished) - 1
	r.Unfinished, r.unfinishedPlaces = r.Unfinished[:first], r.unfinishedPlaces[:first]
	throttle, _ := strconv.Atoi(parts[3]) // absent is 0
	for item := range strings.SplitSeq(parts[2], ",") {
		bounds := arrayRange.FindStringSubmatch(item)
		if bounds == nil {
			return fmt.Errorf("%s: %.40q is no list of array tasks; export again with %s", r.where(run.at), run.ID, sacctCommand)
		}
		from, _ := strconv.Atoi(bounds[1])
		to, _ := strconv.Atoi(cmp.Or(bounds[2], bounds[1]))
		step, _ := strconv.Atoi(bounds[3])
		for task := from; task <= to; task += max(step, 1) {
			if r.slurm.tasks++; r.slurm.tasks > maxArrayTasks {
				return fmt.Errorf("%s: more than a million array tasks are waiting; export fewer users or partitions", r.where(run.at))
			}
			job := run.Job
			job.ID, job.Details = parts[1]+"_"+strconv.Itoa(task), r.keep(run.Details)
			if ahead := len(r.Unfinished) - throttle; throttle > 0 && ahead >= first {
				job.Details.After = []string{r.Unfinished[ahead].ID}
			}
			if err := r.addUnfinished(run.at, &job); err != nil {
				return err
			}
		}
	}
	return nil
}

// linkWaiting turns what squeue shows as "afterok:12(unfulfilled)" into After.
func (r *reader) linkWaiting(waitsFor map[*sim.Details]string) {
	earlier := map[string][]string{}
	order := make([]*sim.Job, 0, len(waitsFor))
	for i := range r.Unfinished {
		if _, ours := waitsFor[r.Unfinished[i].Details]; ours {
			order = append(order, &r.Unfinished[i])
		}
	}
	// Only a job submitted earlier is linked to, so there is no cycle.
	slices.SortStableFunc(order, func(a, b *sim.Job) int {
		return cmp.Or(cmp.Compare(a.Submit, b.Submit), cmp.Compare(leadingNumber(a.ID), leadingNumber(b.ID)))
	})
	for _, job := range order {
		for _, match := range awaitedID.FindAllStringSubmatch(waitsFor[job.Details], -1) {
			if ids := earlier[match[1]]; len(job.Details.After) == 0 {
				job.Details.After = slices.Clip(ids)
			} else {
				job.Details.After = append(job.Details.After, ids...)
			}
		}
		earlier[job.ID] = []string{job.ID}
		if array, _, isTask := strings.Cut(job.ID, "_"); isTask {
			earlier[array] = append(earlier[array], job.ID)
		}
	}
}

func leadingNumber(id string) int {
	n, _ := strconv.Atoi(id[:len(id)-len(strings.TrimLeft(id, "0123456789"))]) // none is 0
	return n
}
