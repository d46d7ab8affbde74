// Package volcano makes one job of each of Volcano's gangs, from whichever of its Job,
// its PodGroup and its Pods were given.
package volcano

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

const (
	export   = "kubectl get jobs.batch.volcano.sh,podgroups.scheduling.volcano.sh,pods -A -o json"
	jobGroup = "batch.volcano.sh"
	// defaultMaxRetry is what Volcano's webhook fills in.
	defaultMaxRetry = 3
)

// Kinds are Volcano's Job and its PodGroup.
var Kinds = []kube.Kind{
	{Group: jobGroup, Name: "Job", Format: "Volcano Jobs", Export: export, Read: readJob, Gather: gather, Fields: reflect.TypeFor[Job]()},
	{Group: "scheduling.volcano.sh", Name: "PodGroup", Format: "Volcano PodGroups", Export: export, Read: readPodGroup, Fields: reflect.TypeFor[PodGroup]()},
}

// present records that an object has a field whose content is not modelled.
type present = *struct{}

// A Job is Volcano's own.
type Job struct {
	Metadata kube.Meta
	Spec     struct {
		Queue, PriorityClassName string
		MinAvailable, MaxRetry   int32
		Policies                 []policy
		NetworkTopology          present
		Tasks                    []task
	}
	Status struct {
		State struct {
			Phase              string
			LastTransitionTime stream.Time
		}
		RetryCount int32
		// Each condition's status is a phase.
		Conditions kube.Conditions
	}
}

type task struct {
	Replicas                   int32
	Policies                   []policy
	DependsOn, PartitionPolicy present
	Template                   struct {
		Metadata kube.Meta
		Spec     kube.PodSpec
	}
}

type policy struct {
	Event, Action string
	Events        []string
}

// A PodGroup is a gang as the scheduler sees it.
type PodGroup struct {
	Metadata kube.Meta
	Spec     struct {
		Queue, PriorityClassName string
		MinMember                int32
		MinResources             kube.Resources
		NetworkTopology          present
		SubGroupPolicy           []present
	}
}

// A head is what is kept of a Job or a PodGroup besides its record.
type head struct {
	isJob bool
	// group names the PodGroup, and owner is what the gang is known by.
	group     string
	owner     kube.Reference
	minMember int
}

var endings = map[string]sim.Outcome{"Completed": sim.Succeeded, "Failed": sim.Failed, "Aborted": sim.Cancelled, "Terminated": sim.Cancelled}

func newRecord(r *kube.Reader, f *trace.File, it *stream.Item, kind string, meta *kube.Meta, owner sim.Owner) *kube.Record {
	k := r.NewRecord(f, it, kind, meta)
	owner.Namespace, owner.Queue = meta.Namespace, cmp.Or(owner.Queue, "default")
	k.Owner, k.Details.Protected = f.Trace.Owner(owner), meta.Protected()
	if text := cmp.Or(meta.Annotations.OwnSLA, meta.Annotations.SLA); text != "" {
		sla, err := time.ParseDuration(string(text))
		if err != nil || sla <= 0 {
			f.Warnf("Volcano ignores an sla-waiting-time that is no duration such as 1h30m")
		}
		k.Details.SLA = min(units.FromSeconds(max(0, sla.Seconds())), units.MaxTime)
	}
	return k
}

func warnIf(f *trace.File, used bool, feature string) {
	if used {
		kube.WarnOfUse(f, feature)
	}
}

func readJob(r *kube.Reader, f *trace.File, it *stream.Item) error {
	var job Job
	if err := it.Decode(&job); err != nil {
		return err
	}
	meta, spec := &job.Metadata, &job.Spec
	k := newRecord(r, f, it, "Volcano Job", meta, sim.Owner{Queue: spec.Queue, PriorityClass: spec.PriorityClassName})
	k.Own = &head{isJob: true, group: meta.Name + "-" + meta.UID, owner: kube.Reference{Name: meta.Name, UID: meta.UID}}
	if err := describeTasks(k, &job); err != nil {
		return err
	}
	switch onEviction(&job) {
	case "RestartJob":
		k.Details.MaxRestarts = min(max(1, cmp.Or(spec.MaxRetry, defaultMaxRetry)), trace.MaxFails)
	case "AbortJob", "TerminateJob", "CompleteJob":
		k.Details.MaxRestarts = 1
	default:
		k.Details.KeepsAge = true // only the lost pods are replaced
	}
	recordPhases(k, &job)
	return r.Hold(k)
}

func describeTasks(k *kube.Record, job *Job) (err error) {
	f, pods := k.At.File, 0
	var sets []sim.PodSet
	for i := range job.Spec.Tasks {
		t := &job.Spec.Tasks[i]
		warnIf(f, t.DependsOn != nil, "dependsOn")
		warnIf(f, t.PartitionPolicy != nil, "partitionPolicy")
		if t.Replicas == 0 {
			continue
		}
		set, err := kube.PodSetOf(&t.Template.Spec, t.Replicas)
		if err != nil {
			return err
		}
		sets, pods = append(sets, set), pods+set.Pods
		k.Unmodelled = append(k.Unmodelled, t.Template.Spec.Unmodelled()...)
		k.Details.Protected = k.Details.Protected || t.Template.Metadata.Protected()
	}
	if len(sets) == 0 {
		return fmt.Errorf("the Volcano Job %.60q has no pods; give a task its replicas", job.Metadata.Name)
	}
	warnIf(f, job.Spec.NetworkTopology != nil, "networkTopology")
	warnOfElastic(f, int(job.Spec.MinAvailable), pods)
	k.Shape, err = f.Trace.Shape(sets...)
	return err
}

func warnOfElastic(f *trace.File, least, pods int) {
	if least > 0 && least < pods {
		f.Warnf("elastic jobs (minAvailable or minMember below the number of pods) are not modelled; each is taken to need all its pods")
	}
}

// onEviction returns the action of the policy for an evicted pod. A task's goes before the job's.
func onEviction(job *Job) string {
	var policies []policy
	for i := range job.Spec.Tasks {
		policies = append(policies, job.Spec.Tasks[i].Policies...)
	}
	for _, p := range append(policies, job.Spec.Policies...) {
		if slices.ContainsFunc(append(p.Events, p.Event), func(e string) bool { return e == "PodEvicted" || e == "*" }) {
			return p.Action
		}
	}
	return ""
}

// recordPhases takes the times from a Job's status. Its Pods, if given, know them better.
func recordPhases(k *kube.Record, job *Job) {
	h, state := &k.Details.Recorded, &job.Status.State
	h.Preemptions = min(max(0, job.Status.RetryCount), trace.MaxFails)
	k.Latest = trace.Later(k.Latest, trace.Later(state.LastTransitionTime.Stamp(), job.Status.Conditions.Latest()))
	for _, c := range job.Status.Conditions {
		switch at := c.LastTransitionTime.Stamp(); {
		case c.Status == "Running" && !h.Start.Known:
			h.Start, h.FirstStart = at, cmp.Or(h.FirstStart, at)
		case c.Status == "Pending":
			h.Start = sim.Stamp{}
		}
	}
	if h.Preemptions == 0 {
		h.FirstStart = sim.Stamp{}
	}
	if state.Phase == "Running" {
		h.Start = cmp.Or(h.Start, state.LastTransitionTime.Stamp())
	}
	if outcome, ended := endings[state.Phase]; ended {
		h.Outcome, h.End = outcome, cmp.Or(state.LastTransitionTime.Stamp(), k.Latest)
	}
}

func readPodGroup(r *kube.Reader, f *trace.File, it *stream.Item) error {
	var group PodGroup
	if err := it.Decode(&group); err != nil {
		return err
	}
	meta, spec := &group.Metadata, &group.Spec
	k := newRecord(r, f, it, "PodGroup", meta, sim.Owner{Queue: spec.Queue, PriorityClass: spec.PriorityClassName})
	own := &head{group: meta.Name, owner: meta.FirstOwner(), minMember: int(max(1, spec.MinMember))}
	k.Own = own
	warnIf(f, spec.NetworkTopology != nil, "networkTopology")
	warnIf(f, len(spec.SubGroupPolicy) > 0, "subGroupPolicy")
	// The controller repeats each amount in the form that a ResourceQuota counts.
	maps.DeleteFunc(spec.MinResources, func(name string, _ stream.Text) bool {
		return strings.HasPrefix(name, "requests.") || strings.HasPrefix(name, "limits.") || strings.HasPrefix(name, "count/")
	})
	requests, err := spec.MinResources.PerPod(own.minMember)
	if err != nil {
		return err
	}
	k.Shape, err = f.Trace.Shape(sim.PodSet{Pods: own.minMember, Requests: requests})
	if err != nil {
		return err
	}
	return r.Hold(k)
}
