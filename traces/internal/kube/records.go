package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// PodSetOf returns what some pods of one spec ask for.
func PodSetOf(spec *PodSpec, pods int32) (sim.PodSet, error) {
	amounts, err := spec.Requests()
	return sim.PodSet{Pods: int(pods), Requests: request.List(amounts), Constraints: spec.Constraints()}, err
}

// describe fills in what a job takes from its pods' spec and from Kueue's labels and annotations.
func (r *Reader) describe(k *Record, meta *Meta, spec *PodSpec, topology *topologyAnnotations, pods int32) error {
	k.Owner = r.trace.Owner(sim.Owner{
		Queue: string(meta.Labels.Queue), Namespace: meta.Namespace,
		PriorityClass: cmp.Or(string(meta.Labels.PriorityClass), spec.PriorityClassName),
	})
	k.HasPriority = spec.Priority != nil && meta.Labels.PriorityClass == ""
	if k.HasPriority {
		k.Priority = *spec.Priority
	}
	k.unmodelled = spec.unmodelled()
	if text := meta.Labels.MaxExecTime; text != "" {
		limit, err := strconv.ParseUint(string(text), 10, 31)
		if err != nil {
			return fmt.Errorf("max-exec-time-seconds is %.40q; write a number of seconds", text)
		}
		k.limitTo(int64(limit))
	}
	k.limitTo(spec.ActiveDeadlineSeconds)
	set, err := PodSetOf(spec, pods)
	if err == nil {
		set.Topology, err = topology.request()
	}
	if err == nil {
		set.MinPods, err = minParallelism(meta)
	}
	if err == nil {
		k.Shape, err = r.trace.Shape(set)
	}
	return err
}

// limitTo applies one more time limit, unless it is 0.
func (k *Record) limitTo(limit int64) {
	if limit > 0 && (k.Limit == 0 || seconds(limit) < k.Limit) {
		k.Limit = seconds(limit)
	}
}

func seconds(n int64) sim.Time { return units.FromSeconds(float64(max(n, 0))) }

func (r *Reader) readPod(f *trace.File, it *stream.Item) error {
	var pod Pod
	if err := it.Decode(&pod); err != nil {
		return err
	}
	meta, status := &pod.Metadata, &pod.Status
	k := r.NewRecord(f, it, "Pod", meta)
	if err := r.describe(k, meta, &pod.Spec, &meta.Annotations.topologyAnnotations, 1); err != nil {
		return err
	}
	h := &k.Details.Recorded
	if h.Created = meta.CreationTimestamp.Stamp(); meta.Labels.PodGroup != "" {
		k.unmodelled = append(k.unmodelled, "a pod group without its Workload")
	}
	h.Admitted, _ = status.Conditions.Since("PodScheduled")
	h.Start = cmp.Or(h.Admitted, status.StartTime.Stamp())
	h.ContainerStarted, h.End = pod.Ran("")
	k.Latest = trace.Later(k.Latest, status.Conditions.Latest())
	h.Outcome = trace.Outcomes[cell.Normal(status.Phase)]
	if h.Outcome.Ended() {
		h.End = cmp.Or(h.End, k.Latest) // an evicted pod may list no container
	} else if status.Phase != "" && !k.Deleted {
		h.End = sim.Stamp{} // its containers will restart
	}
	k.Member = memberOf(&pod)
	if meta.Labels.Workflow != "" {
		k.Node = meta.Namespace + "/" + cmp.Or(string(meta.Annotations.Node), meta.Name)
		k.MainStart, k.MainEnd = pod.Ran("main")
	}
	return r.Hold(k)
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

func (r *Reader) readWorkload(f *trace.File, it *stream.Item) error {
	var w Workload
	if err := it.Decode(&w); err != nil {
		return err
	}
	k, spec, conditions := r.NewRecord(f, it, "Workload", &w.Metadata), &w.Spec, w.Status.Conditions
	if owners := w.Metadata.OwnerReferences; len(owners) == 1 && owners[0].Name != "" {
		k.ID = owners[0].Name
	}
	k.Owner = r.trace.Owner(sim.Owner{Queue: spec.QueueName, Namespace: w.Metadata.Namespace, PriorityClass: cmp.Or(spec.PriorityClassRef.Name, spec.PriorityClassName)})
	k.HasPriority = spec.Priority != nil
	if k.HasPriority {
		k.Priority = *spec.Priority
	}
	k.Limit, k.Latest = seconds(spec.MaximumExecutionTimeSeconds), trace.Later(k.Latest, conditions.Latest())
	r.learnRoute(localQueue{w.Metadata.Namespace, spec.QueueName}, route{w.Status.Admission.ClusterQueue, k.At})
	h := &k.Details.Recorded
	if err := r.setWorkloadShape(k, &w); err != nil {
		return err
	}
	for _, e := range w.Status.SchedulingStats.Evictions {
		if e.Reason == "Preempted" {
			h.Preemptions = min(h.Preemptions+int32(e.Count), trace.MaxFails)
		}
	}
	h.Admitted, _ = conditions.Since("QuotaReserved")
	h.Start, _ = conditions.Since("Admitted")
	r.learnCheckDelays(&w, h.Admitted, h.Start)
	if h.Preemptions == 0 {
		h.Admitted = cmp.Or(h.Admitted, h.Start)
	}
	var reason string
	k.evicted, reason = conditions.Since("Evicted")
	k.preempted = reason == "Preempted"
	if strings.HasSuffix(reason, "MaximumExecutionTimeExceeded") && !h.Start.Known && k.Limit > 0 && !k.watched {
		// Eviction erases the start, but this one came when the limit was used up.
		h.Start, h.End = sim.At(max(k.Submit, k.evicted.At-k.Limit)), k.evicted
		h.Admitted, h.Outcome = h.Start, sim.Failed
		return r.Hold(k)
	}
	h.End, reason = conditions.Since("Finished")
	switch {
	case h.End.Known && (reason == "Succeeded" || reason == "JobFinished"):
		h.Outcome = sim.Succeeded
	case h.End.Known:
		h.Outcome = sim.Failed
	case spec.Active != nil && !*spec.Active:
		h.Outcome = sim.Cancelled
	}
	return r.Hold(k)
}

// setWorkloadShape prefers the totals that Kueue counted, which include defaults that a template lacks.
func (r *Reader) setWorkloadShape(k *Record, w *Workload) (err error) {
	type usage struct {
		count  *int32
		totals Resources
	}
	counted, flavors := map[string]usage{}, map[string]bool{}
	for _, asked := range w.Status.ResourceRequests {
		counted[asked.Name] = usage{totals: asked.Resources}
	}
	for _, given := range w.Status.Admission.PodSetAssignments {
		counted[given.Name] = usage{given.Count, given.ResourceUsage}
		for _, name := range given.Flavors {
			flavors[name] = true
		}
	}
	var sets []sim.PodSet
	for i := range w.Spec.PodSets {
		from := &w.Spec.PodSets[i]
		used := counted[cmp.Or(from.Name, "main")]
		pods := *cmp.Or(used.count, from.Count, new(int32(1)))
		if pods == 0 {
			continue
		}
		k.unmodelled = append(k.unmodelled, from.Template.Spec.unmodelled()...)
		set, err := PodSetOf(&from.Template.Spec, pods)
		if err == nil && len(used.totals) > 0 {
			set.Requests, err = sharesOf(used.totals, int64(pods))
		} else {
			k.runtimeClass = cmp.Or(k.runtimeClass, from.Template.UnknownOverhead())
		}
		if err != nil {
			return err
		}
		if from.MinCount > 0 && from.Count != nil {
			set.Pods, set.MinPods = int(*from.Count), from.MinCount // what it asked for, and not what it got
		}
		if set.Topology, err = cmp.Or(from.TopologyRequest, &topologyRequest{}).request(); err != nil {
			return err
		}
		sets = append(sets, set)
	}
	if len(sets) == 0 {
		sets = []sim.PodSet{{Pods: 1}}
	}
	k.Details.Recorded.Flavor = strings.Join(slices.Sorted(maps.Keys(flavors)), "+")
	k.Shape, err = r.trace.Shape(sets...)
	return err
}

func sharesOf(totals Resources, pods int64) ([]sim.Request, error) {
	amounts, err := totals.Amounts()
	delete(amounts, "pods") // the quota adds these itself
	for name := range amounts {
		amounts[name] /= pods
	}
	return request.List(amounts), err
}
