package kube

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Workload is Kueue's, of v1beta1 or v1beta2.
type Workload struct {
	Metadata Meta
	Spec     struct {
		QueueName, PriorityClassName string
		PriorityClassRef             struct{ Name string }
		Priority                     *int32
		Active                       *bool
		MaximumExecutionTimeSeconds  int64
		PodSets                      []struct {
			Name            string
			Count           *int32
			Template        Template
			MinCount        int
			TopologyRequest *topologyRequest
		}
	}
	Status struct {
		Conditions Conditions
		Admission  struct {
			ClusterQueue      string
			PodSetAssignments []struct {
				Name          string
				Count         *int32
				Flavors       map[string]string
				ResourceUsage Resources
			}
		}
		AdmissionChecks  []struct{ Name, Message string }
		ResourceRequests []struct {
			Name      string
			Resources Resources
		}
		SchedulingStats struct {
			Evictions []struct {
				Reason string
				Count  uint16
			}
		}
	}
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
		k.Unmodelled = append(k.Unmodelled, from.Template.Spec.Unmodelled()...)
		set, err := PodSetOf(&from.Template.Spec, pods)
		if err == nil && len(used.totals) > 0 {
			set.Requests, err = used.totals.PerPod(int(pods))
		} else {
			k.runtimeClass = cmp.Or(k.runtimeClass, from.Template.UnknownOverhead())
		}
		if err != nil {
			return err
		}
		if from.MinCount > 0 && from.Count != nil {
			set.Pods, set.MinPods = int(*from.Count), from.MinCount // what it asked for, and not what it got
		}
		set.Topology, err = cmp.Or(from.TopologyRequest, &topologyRequest{}).request()
		if err != nil {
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
