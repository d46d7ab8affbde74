// Package argo turns Argo Workflows into jobs: one for each step, or for all the steps under one lock.
package argo

import (
	"cmp"
	"maps"
	"reflect"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// Kind is the Workflow.
var Kind = kube.Kind{
	Group: "argoproj.io", Name: "Workflow", Format: "Argo Workflows", Export: "kubectl get workflows,pods -A -o json",
	Read: readWorkflow, Claim: attachPods, Finish: addWorkflows,
	Fields: reflect.TypeFor[Workflow](), Unpack: unpackNodes, Withhold: withhold,
}

// A workflow is what is kept of an Argo Workflow.
type workflow struct {
	*kube.Record
	name string
	// nodes holds the nodes of type Pod, in the order they started.
	nodes      []*podNode
	otherNodes int
	closed     sim.Stamp
	shutdown   string
	// retries and backoff are the largest of any template that ran.
	retries int
	backoff sim.Time
	// parallelism is the most pods that may run at once, or 0.
	parallelism int
	shortNames  map[string]string
}

// A podNode is one attempt at one step.
type podNode struct {
	id string
	// step is the name without attempt numbers. Nodes with the same job become one job.
	name, step, job string
	before          []*podNode
	begun, end      sim.Stamp
	outcome         sim.Outcome
	// stopped is set if the Workflow's shutdown ended it, and neverRan if no container had started by then.
	stopped, neverRan bool
	// waitsInside is set if the time from begun on includes its wait for a lock.
	waitsInside bool
	// holds is set if it had its lock at the time of the export, and foreseen if Argo has no node for it yet.
	holds, foreseen bool
	// asksMore is set if its Pod may ask for more than its template shows.
	asksMore bool
	// metered is its run time going by the resources that Argo billed, or 0.
	metered sim.Time
	shape   *sim.Shape
	locks   []lockID
	level   string
	// innerLocks is set if it takes a lock inside another.
	innerLocks bool
	// holder names the steps that hold its locks together, if they are separate jobs.
	holder string
	caps   []sim.Cap
	pod    *kube.Record
}

func readWorkflow(r *kube.Reader, f *trace.File, it *stream.Item) error {
	var w Workflow
	if err := it.Decode(&w); err != nil {
		return err
	}
	if err := w.Unpack(); err != nil {
		return err
	}
	meta := &w.Metadata
	k := &workflow{Record: r.NewRecord(f, it, "Workflow", meta), name: meta.Name, closed: w.Status.FinishedAt.Stamp(), shutdown: w.Spec.Shutdown}
	k.Owner = f.Trace.Owner(sim.Owner{Queue: string(meta.Labels.Queue), Namespace: meta.Namespace, User: string(meta.Labels.Creator)})
	k.Priority, k.HasPriority = *cmp.Or(w.Spec.Priority, new(int32)), true
	k.Own, k.parallelism = k, parallelismOf(w.Spec.Parallelism)
	k.Latest = trace.Later(k.Latest, k.closed)
	maps.DeleteFunc(w.Status.Nodes, func(_ string, n *Node) bool { return n == nil })
	if k.Deleted && !k.closed.Known {
		k.closeDeleted(&w)
	}
	g := newNodeGraph(&w, k)
	for _, id := range g.order {
		n := w.Status.Nodes[id]
		k.Latest = trace.Later(k.Latest, n.lastChange())
		if n.Type == "Suspend" {
			f.Note("the time spent in suspend steps is left out")
		}
		if n.Type != "Pod" || n.MemoizationStatus.Hit {
			k.otherNodes++
		} else if err := g.addPod(id, n); err != nil {
			return err
		}
	}
	g.link()
	if !k.closed.Known && w.Spec.Shutdown == "" {
		if err := g.addStepsAhead(); err != nil {
			return err
		}
	}
	if len(g.order) == 0 && outcomeOf(w.Status.Phase).Ended() && w.Spec.Shutdown == "" {
		f.Note("some Workflows list no nodes, as in the Argo server's list or with node offloading; export those with argo get NAME -o json")
	} else if len(k.nodes) == 0 && (!k.closed.Known || w.Spec.Shutdown != "") {
		// It has waited for its lock, and has no node to show for it.
		entry := &Node{Name: meta.Name, Phase: "Pending", TemplateName: w.Spec.Entrypoint, FinishedAt: w.Status.FinishedAt}
		if err := g.addPod(meta.Name, entry); err != nil {
			return err
		}
	}
	return r.Hold(k.Record)
}

// closeDeleted treats a Workflow that was deleted while open as one that was terminated.
func (k *workflow) closeDeleted(w *Workflow) {
	k.closed = k.DeletedAt
	if !k.closed.Known {
		k.At.File.Warnf("some Workflows were deleted while open, at a time that was not recorded; they end at their last change")
	}
	for _, n := range w.Status.Nodes {
		k.closed = trace.Later(k.closed, n.lastChange())
	}
	k.closed = trace.Later(k.closed, k.Latest)
	k.shutdown, w.Spec.Shutdown, w.Status.FinishedAt = "Terminate", "Terminate", stream.Time(k.closed)
	for _, n := range w.Status.Nodes {
		if n.Phase == "Running" {
			n.Phase, n.FinishedAt = "Failed", w.Status.FinishedAt
		}
	}
}

// workflowsAmong returns the Workflows that are not part of another object.
func workflowsAmong(all []*kube.Record) (workflows []*workflow) {
	for _, record := range all {
		if k, ok := record.Own.(*workflow); ok && record.PartOf == nil {
			k.Record, workflows = record, append(workflows, k) // a later copy may have been written over the first
		}
	}
	return workflows
}

// attachPods gives Argo's nodes their Pods.
func attachPods(all []*kube.Record) {
	pods := map[string][]*kube.Record{}
	for _, k := range all {
		if k.Node != "" {
			pods[k.Node] = append(pods[k.Node], k)
		}
	}
	for _, k := range workflowsAmong(all) {
		for _, n := range k.nodes {
			for _, pod := range pods[k.Owner.Namespace+"/"+n.id] {
				// A name may be used again, by a later Workflow.
				if pod.Submit >= k.Submit && (!k.closed.Known || pod.Submit <= k.closed.At) {
					n.pod, pod.PartOf = pod, k.Record
				}
			}
		}
	}
}
