package kube

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Pod is a v1 Pod.
type Pod struct {
	Metadata Meta
	Spec     PodSpec
	Status   struct {
		Phase             string
		StartTime         stream.Time
		Conditions        Conditions
		ContainerStatuses []struct {
			Name  string
			State struct {
				Running, Terminated struct{ StartedAt, FinishedAt stream.Time }
			}
		}
	}
}

// Ran returns when the pod's containers first started and, if all have, when the
// last one finished. A name selects one container, if the pod has it.
func (p *Pod) Ran(name string) (start, end sim.Stamp) {
	over := true
	for _, c := range p.Status.ContainerStatuses {
		began := trace.Later(c.State.Running.StartedAt.Stamp(), c.State.Terminated.StartedAt.Stamp())
		finished := c.State.Terminated.FinishedAt.Stamp()
		if c.Name == name && name != "" {
			return began, finished
		}
		start, end, over = trace.Earlier(start, began), trace.Later(end, finished), over && finished.Known
	}
	if !over {
		end = sim.Stamp{}
	}
	return start, end
}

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
	h.Created = meta.CreationTimestamp.Stamp()
	if meta.Labels.PodGroup != "" {
		k.Unmodelled = append(k.Unmodelled, "a pod group without its Workload")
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
