package kube

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// Finish makes one job of each piece of work, from the outermost object
// that stands for it: a Workflow's step, a Workload, a Job or else a Pod.
func (r *Reader) Finish() error {
	r.trace.Objects = slices.DeleteFunc(r.trace.Objects, func(o trace.Object) bool { return o.JSON == nil })
	r.addMissingLocalQueues()
	r.hintCheckDelays()
	r.warnOfGaps()
	for _, k := range r.all {
		k.settle()
	}
	for _, kind := range r.kinds {
		if kind.Claim != nil {
			kind.Claim(r.all)
		}
	}
	r.findWholes()
	for _, kind := range r.kinds {
		if kind.Gather == nil {
			continue
		}
		if err := kind.Gather(r.trace, r.all); err != nil {
			return err
		}
	}
	r.byKey = nil
	r.nameApart()
	r.trace.Expect(len(r.all))
	priorities := r.priorityClasses()
	for _, k := range r.all {
		f := k.At.File
		if value, known := priorities[k.Owner.PriorityClass]; known && !k.HasPriority {
			k.Priority = value
		}
		if k.PartOf != nil {
			f.Skip(trace.JoinedTo+k.PartOf.kind, 1)
			continue
		}
		if k.Own != nil {
			continue
		}
		if err := k.add(); err != nil {
			return err
		}
	}
	for _, kind := range r.kinds {
		if kind.Finish == nil {
			continue
		}
		if err := kind.Finish(r.trace, r.all); err != nil {
			return err
		}
	}
	return nil
}

func (k *Record) add() error {
	f, h := k.At.File, &k.Details.Recorded
	if k.runtimeClass != "" {
		f.Warnf("some jobs have the runtimeClassName %.60q; if that class has an overhead, their requests leave it out", k.runtimeClass)
	}
	other := acceleratorOf(k.Shape)
	switch {
	case other != "" && k.Shape.GPUs() == 0:
		f.Note(other + " is kept under its own name, so --gpus does not limit it")
	case k.Node != "":
		f.Note("some Pods belong to Argo Workflows that were not given")
	case k.kind == "Job" && k.Shape.GPUs() > 0 && h.Start.Known && !h.Created.Known:
		f.Note("without its Pods, a Job's duration includes their wait for a node")
	}
	keepCPU := k.kind == "Workload" || other != "" || k.Owner.Queue != ""
	if f.Wants(&k.Job, keepCPU) {
		k.warnOfLostRun()
		WarnOfUse(f, k.Unmodelled...)
	}
	return k.At.AddRecorded(&k.Job, keepCPU)
}

// acceleratorOf returns a resource of the shape that is some vendor's accelerator, or "".
func acceleratorOf(shape *sim.Shape) string {
	for _, set := range shape.Sets() {
		for _, r := range set.Requests {
			if r.Resource != units.GPU && isAccelerator(r.Resource) {
				return r.Resource
			}
		}
	}
	return ""
}

func isAccelerator(resource string) bool {
	named := func(word string) bool { return strings.Contains(strings.ToLower(resource), word) }
	return slices.ContainsFunc([]string{"gpu", "/tpu", "nvidia.com/", "/neuron", "/gaudi", "/ascend"}, named)
}

// findWholes marks the Jobs and Pods that a Workload or a Job stands for, and gives it its Pods' times.
func (r *Reader) findWholes() {
	workloadOf := map[string]*Record{}
	for _, k := range r.all {
		if k.kind != "Workload" {
			continue
		}
		for _, owner := range k.owners {
			workloadOf[owner] = k
			if pod := r.byKey[owner]; pod != nil && pod.PartOf != nil {
				k.PartOf, pod.Owner = pod.PartOf, k.Owner
			}
		}
	}
	for _, kind := range []string{"Job", "Pod"} {
		for _, k := range r.all {
			if k.kind == kind && k.PartOf == nil {
				k.PartOf = r.wholeOf(k, workloadOf)
				if k.PartOf != nil && kind == "Pod" {
					k.PartOf.learnFrom(k)
				}
			}
		}
	}
}

func (r *Reader) wholeOf(k *Record, workloadOf map[string]*Record) *Record {
	whole := workloadOf[k.key]
	for _, owner := range k.owners {
		if job := r.byKey[owner]; k.kind == "Pod" && job != nil && job.kind == "Job" {
			whole = cmp.Or(whole, job.PartOf, job)
		}
		whole = cmp.Or(whole, workloadOf[owner])
	}
	return whole
}

func (k *Record) learnFrom(pod *Record) {
	h, own := &k.Details.Recorded, &pod.Details.Recorded
	if h.FirstStart.Known && own.End.Known && (!h.Start.Known || own.End.At <= h.Start.At) {
		return // it is of an earlier admission
	}
	cutOff := k.Deleted && h.Outcome == sim.Cancelled
	if cutOff && !k.DeletedAt.Known && !k.evicted.Known {
		h.End = trace.Later(h.End, own.End)
	}
	if k.kind == "Job" {
		// A Job starts when it makes its Pods, which may then wait for a node.
		h.Admitted = trace.Earlier(h.Admitted, own.Start)
		if h.Admitted.Known || !h.End.Known || cutOff {
			h.Start = h.Admitted
		}
		if !k.HasPriority && pod.HasPriority && k.Owner.Queue == "" {
			k.Priority, k.HasPriority = pod.Priority, true
		}
	}
	h.Created = trace.Earlier(h.Created, own.Created)
	h.ContainerStarted = trace.Earlier(h.ContainerStarted, own.ContainerStarted)
}

// nameApart adds the namespace to names that several namespaces use, and a number to those used again.
func (r *Reader) nameApart() {
	namespaceOf, shared, uses := map[string]string{}, map[string]bool{}, Names{}
	for _, k := range r.all {
		if k.PartOf == nil {
			if first, seen := namespaceOf[k.ID]; seen && first != k.Owner.Namespace {
				shared[k.ID] = true
			}
			namespaceOf[k.ID] = k.Owner.Namespace
		}
	}
	for _, k := range r.all {
		if k.PartOf != nil {
			continue
		}
		if shared[k.ID] {
			k.ID = k.Owner.Namespace + "/" + k.ID
		}
		k.ID = uses.Unique(k.ID)
	}
}

// Names counts the uses of each name, since Kubernetes lets a later object have it again.
type Names map[string]int

// Unique returns a name as it is the first time, and then with #2, #3 and so on.
func (n Names) Unique(name string) string {
	n[name]++
	if n[name] == 1 {
		return name
	}
	return name + "#" + strconv.Itoa(n[name])
}
