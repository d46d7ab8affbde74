package slurm

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// isPartOf reports whether two runs are components of one heterogeneous job, as 12+0 and 12+1 are.
func (run *jobRun) isPartOf(other *jobRun) bool {
	own, _, isPart := strings.Cut(run.ID, "+")
	theirs, _, _ := strings.Cut(other.ID, "+")
	return isPart && own == theirs && run.ID != other.ID && run.cluster == other.cluster &&
		run.Details.Recorded.End.Known == other.Details.Recorded.End.Known && max(run.Submit-other.Submit, other.Submit-run.Submit) < sameSubmit
}

// joinParts makes one job of components, since they start together (heterogeneous_jobs.html).
// Those that would be skipped for want of a GPU stay as they are.
func (r *Reader) joinParts(parts []*jobRun) ([]*jobRun, error) {
	if len(parts) < 2 {
		return parts, nil
	}
	isSkipped := func(run *jobRun) bool { return !run.at.File.Wants(&run.Job, false) }
	kept := slices.DeleteFunc(slices.Clone(parts), isSkipped)
	if len(kept) < 2 {
		return parts, nil
	}
	first, f := kept[0], kept[0].at.File
	if slices.ContainsFunc(kept, func(run *jobRun) bool { return run.Owner.Queue != first.Owner.Queue }) {
		f.Warnf("the components of a heterogeneous job in several partitions are separate jobs, and need not start together")
		return parts, nil
	}
	var sets []sim.PodSet
	for _, run := range kept {
		sets = append(sets, run.Shape.Sets()...)
		first.Duration, first.Limit = max(first.Duration, run.Duration), max(first.Limit, run.Limit)
		first.Details.Recorded.End = trace.Later(first.Details.Recorded.End, run.Details.Recorded.End)
		if run != first {
			run.at.File.Skip(trace.JoinedTo+"heterogeneous job", 1)
		}
	}
	var err error
	first.ID, _, _ = strings.Cut(first.ID, "+")
	first.Shape, err = r.trace.ShapeLike(first.Shape, sets...)
	return append(slices.DeleteFunc(parts, func(run *jobRun) bool { return !isSkipped(run) || run == first }), first), f.Fail(first.at.Line, err)
}
