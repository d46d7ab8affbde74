package kube

import (
	"cmp"
	"strconv"

	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// VolcanoAnnotations are those that Volcano reads or writes.
type VolcanoAnnotations struct {
	Group       stream.Text `json:"scheduling.k8s.io/group-name"`
	OwnGroup    stream.Text `json:"scheduling.volcano.sh/group-name"`
	Queue       stream.Text `json:"volcano.sh/queue-name"`
	OwnQueue    stream.Text `json:"scheduling.volcano.sh/queue-name"`
	Retries     stream.Text `json:"volcano.sh/job-retry-count"`
	Preemptable stream.Text `json:"volcano.sh/preemptable"`
	SLA         stream.Text `json:"sla-waiting-time"`
	OwnSLA      stream.Text `json:"volcano.sh/sla-waiting-time"`
}

// A Member is what a Pod says of the PodGroup that it is in.
type Member struct {
	Group, Queue string
	// Owner is the pod's first owner, or zero.
	Owner     Reference
	Retries   int
	Protected bool
}

// memberOf returns nil for a pod that Volcano does not schedule. The group annotation alone is not enough: other schedulers use it too.
func memberOf(pod *Pod) *Member {
	a := &pod.Metadata.Annotations.VolcanoAnnotations
	if a.Group+a.OwnGroup == "" || a.OwnGroup+a.Queue+a.OwnQueue == "" && pod.Spec.SchedulerName != "volcano" {
		return nil
	}
	m := &Member{Group: string(cmp.Or(a.Group, a.OwnGroup)), Queue: string(cmp.Or(a.Queue, a.OwnQueue)), Protected: pod.Metadata.Protected()}
	m.Retries, _ = strconv.Atoi(string(a.Retries)) // without a number there has been none
	m.Owner = pod.Metadata.FirstOwner()
	return m
}

// Protected reports whether the object forbids Volcano to evict its pods.
func (m *Meta) Protected() bool {
	return cmp.Or(m.Annotations.Preemptable, m.Labels.Preemptable) == "false"
}
