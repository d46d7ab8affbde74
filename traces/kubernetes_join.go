package traces

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
)

// joinKubernetes makes one job of each piece of work, from the outermost object
// that stands for it: a Workflow's step, a Workload, a Job or else a Pod.
func (r *reader) joinKubernetes() error {
	r.addMissingLocalQueues()
	r.kube.attachPods()
	r.kube.findWholes()
	r.kube.byKey = nil
	r.kube.nameApart()
	r.expect(len(r.kube.all))
	priorities := r.priorityClasses()
	var workflows []*kubeJob
	for _, k := range r.kube.all {
		f := r.files[k.at.file]
		if value, known := priorities[k.Owner.PriorityClass]; known && !k.hasPriority {
			k.Priority = value
		}
		if k.partOf != nil {
			f.skip(joinedTo+k.partOf.kind, 1)
			continue
		}
		r.warnOfUnknownRequests(f, k)
		if k.workflow != nil {
			workflows = append(workflows, k)
		} else if err := r.addKubeJob(f, k); err != nil {
			return err
		}
	}
	return r.addWorkflows(workflows)
}

func (r *reader) addKubeJob(f *input, k *kubeJob) error {
	h := &k.Details.Recorded
	other := acceleratorOf(k.Shape)
	switch {
	case other != "" && k.Shape.GPUs() == 0:
		f.note(other + " is kept under its own name, so --gpus does not limit it")
	case k.node != "":
		f.note("some Pods belong to Argo Workflows that were not given")
	case k.kind == "Job" && k.Shape.GPUs() > 0 && h.Start.Known && !h.Created.Known:
		f.note("without its Pods, a Job's duration includes their wait for a node")
	}
	return r.addRecorded(k.at, &k.Job, k.kind == "Workload" || other != "" || k.Owner.Queue != "")
}

// acceleratorOf returns a resource of the shape that is some vendor's accelerator, or "".
func acceleratorOf(shape *sim.Shape) string {
	for _, set := range shape.Sets() {
		for _, r := range set.Requests {
			named := func(word string) bool { return strings.Contains(strings.ToLower(r.Resource), word) }
			if r.Resource != units.GPU && slices.ContainsFunc([]string{"gpu", "/tpu", "nvidia.com/", "/neuron", "/gaudi", "/ascend"}, named) {
				return r.Resource
			}
		}
	}
	return ""
}

// attachPods gives Argo's nodes their Pods.
func (o *kubeObjects) attachPods() {
	pods := map[string][]*kubeJob{}
	for _, k := range o.all {
		if k.node != "" {
			pods[k.node] = append(pods[k.node], k)
		}
	}
	for _, k := range o.all {
		if k.workflow == nil {
			continue
		}
		for _, n := range k.workflow.nodes {
			for _, pod := range pods[k.Owner.Namespace+"/"+n.id] {
				// A name may be used again, by a later Workflow.
				if pod.Submit >= k.Submit && (!k.workflow.closed.Known || pod.Submit <= k.workflow.closed.At) {
					n.pod, pod.partOf = pod, k
				}
			}
		}
	}
}

// findWholes marks the Jobs and Pods that a Workload or a Job stands for, and hands their times up.
func (o *kubeObjects) findWholes() {
	workloadOf := map[string]*kubeJob{}
	for _, k := range o.all {
		if k.kind != "Workload" {
			continue
		}
		for _, owner := range k.owners {
			workloadOf[owner] = k
			if pod := o.byKey[owner]; pod != nil && pod.partOf != nil {
				k.partOf, pod.Owner = pod.partOf, k.Owner
			}
		}
	}
	for _, kind := range []string{"Job", "Pod"} {
		for _, k := range o.all {
			if k.kind == kind && k.partOf == nil {
				if k.partOf = o.wholeOf(k, workloadOf); k.partOf != nil && kind == "Pod" {
					k.partOf.learnFrom(k)
				}
			}
		}
	}
}

func (o *kubeObjects) wholeOf(k *kubeJob, workloadOf map[string]*kubeJob) *kubeJob {
	whole := workloadOf[k.key]
	for _, owner := range k.owners {
		if job := o.byKey[owner]; k.kind == "Pod" && job != nil && job.kind == "Job" {
			whole = cmp.Or(whole, job.partOf, job)
		}
		whole = cmp.Or(whole, workloadOf[owner])
	}
	return whole
}

func (k *kubeJob) learnFrom(pod *kubeJob) {
	h, own := &k.Details.Recorded, &pod.Details.Recorded
	if k.kind == "Job" {
		// A Job starts when it makes its Pods, which may then wait for a node.
		if h.Admitted = kube.Earlier(h.Admitted, own.Start); h.Admitted.Known || !h.End.Known {
			h.Start = h.Admitted
		}
		if !k.hasPriority && pod.hasPriority && k.Owner.Queue == "" {
			k.Priority, k.hasPriority = pod.Priority, true
		}
	}
	h.Created = kube.Earlier(h.Created, own.Created)
	h.ContainerStarted = kube.Earlier(h.ContainerStarted, own.ContainerStarted)
}

// nameApart adds the namespace to names that several namespaces use, and a number to those used again.
func (o *kubeObjects) nameApart() {
	namespaceOf, shared, uses := map[string]string{}, map[string]bool{}, map[string]int{}
	for _, k := range o.all {
		if k.partOf == nil {
			if first, seen := namespaceOf[k.ID]; seen && first != k.Owner.Namespace {
				shared[k.ID] = true
			}
			namespaceOf[k.ID] = k.Owner.Namespace
		}
	}
	for _, k := range o.all {
		if k.partOf != nil {
			continue
		}
		if shared[k.ID] {
			k.ID = k.Owner.Namespace + "/" + k.ID
		}
		if uses[k.ID]++; uses[k.ID] > 1 {
			k.ID += "#" + strconv.Itoa(uses[k.ID])
		}
	}
}

// priorityClasses returns the values of the classes that were given. Kueue's own come first.
func (r *reader) priorityClasses() map[string]int32 {
	values := map[string]int32{}
	for _, kind := range []string{"PriorityClass", "WorkloadPriorityClass"} {
		for _, o := range r.Objects {
			var class struct {
				Metadata struct{ Name string }
				Value    int32
			}
			if o.Kind == kind && json.Unmarshal(o.JSON, &class) == nil && class.Metadata.Name != "" {
				values[class.Metadata.Name] = class.Value
			}
		}
	}
	return values
}
