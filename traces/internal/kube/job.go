package kube

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Job is a batch/v1 Job.
type Job struct {
	Metadata Meta
	Spec     struct {
		Parallelism, Completions *int32
		ActiveDeadlineSeconds    int64
		Suspend                  bool
		ManagedBy                string
		Template                 Template
	}
	Status struct {
		StartTime, CompletionTime stream.Time
		Conditions                Conditions
	}
}

func (r *Reader) readJob(f *trace.File, it *stream.Item) error {
	var job Job
	if err := it.Decode(&job); err != nil {
		return err
	}
	k, spec, status := r.NewRecord(f, it, "Job", &job.Metadata), &job.Spec, &job.Status
	pods := int32(1)
	if spec.Parallelism != nil {
		pods = *spec.Parallelism
	}
	if spec.Completions != nil {
		pods = min(pods, *spec.Completions)
	}
	if err := r.describe(k, &job.Metadata, &spec.Template.Spec, &spec.Template.Metadata.Annotations, max(pods, 1)); err != nil {
		return err
	}
	if k.Shape.MinPods > 0 && spec.Completions != nil && pods < *spec.Completions {
		f.Note("a Job that was admitted in part shows only the parallelism that it got, so add workloads to the export")
	}
	k.runtimeClass = spec.Template.UnknownOverhead()
	h := &k.Details.Recorded
	k.limitTo(spec.ActiveDeadlineSeconds)
	k.Latest = trace.Later(k.Latest, status.Conditions.Latest())
	complete, _ := status.Conditions.Since("Complete")
	failed, _ := status.Conditions.Since("Failed")
	h.End = cmp.Or(status.CompletionTime.Stamp(), complete, failed)
	if status.CompletionTime.Known || complete.Known {
		h.Outcome = sim.Succeeded
	} else if failed.Known {
		h.Outcome = sim.Failed
	}
	if h.End.Known || !spec.Suspend {
		h.Start = status.StartTime.Stamp()
	}
	return r.Hold(k)
}
