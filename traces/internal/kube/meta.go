// Package kube reads Kubernetes and Kueue objects, of which it declares the few fields that it needs.
package kube

import (
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// Meta is an object's metadata.
type Meta struct {
	Name, Namespace, UID                 string
	ResourceVersion                      stream.Text
	CreationTimestamp, DeletionTimestamp stream.Time
	DeletionGracePeriodSeconds           int64
	Labels                               struct {
		MaxExecTime   stream.Text `json:"kueue.x-k8s.io/max-exec-time-seconds"`
		PodGroup      stream.Text `json:"kueue.x-k8s.io/pod-group-name"`
		Queue         stream.Text `json:"kueue.x-k8s.io/queue-name"`
		PriorityClass stream.Text `json:"kueue.x-k8s.io/priority-class"`
		Workflow      stream.Text `json:"workflows.argoproj.io/workflow"`
		Creator       stream.Text `json:"workflows.argoproj.io/creator"`
		Preemptable   stream.Text `json:"volcano.sh/preemptable"`
	}
	Annotations struct {
		Node           stream.Text `json:"workflows.argoproj.io/node-id"`
		MinParallelism stream.Text `json:"kueue.x-k8s.io/job-min-parallelism"`
		topologyAnnotations
		VolcanoAnnotations
	}
	OwnerReferences []Reference
}

// A Reference names an object's owner.
type Reference struct{ APIVersion, Kind, Name, UID string }

// FirstOwner returns the zero Reference for an object without owners.
func (m *Meta) FirstOwner() Reference {
	if len(m.OwnerReferences) == 0 {
		return Reference{}
	}
	return m.OwnerReferences[0]
}

// IsParameter reports whether Argo fills the text in when it makes a pod.
func IsParameter(t stream.Text) bool { return strings.Contains(string(t), "{{") }

// Conditions is an object's status.conditions.
type Conditions []struct {
	Type, Reason       string
	Status             stream.Text
	LastTransitionTime stream.Time
}

// Since returns when a condition became true, and why. The stamp is unknown if it is not true.
func (cs Conditions) Since(kind string) (sim.Stamp, string) {
	for _, c := range cs {
		if c.Type == kind && (c.Status == "True" || c.Status == "true") {
			return c.LastTransitionTime.Stamp(), c.Reason
		}
	}
	return sim.Stamp{}, ""
}

// Latest returns the last change of any condition.
func (cs Conditions) Latest() sim.Stamp {
	var latest sim.Stamp
	for _, c := range cs {
		latest = trace.Later(latest, c.LastTransitionTime.Stamp())
	}
	return latest
}
