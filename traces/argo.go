package traces

import (
	"cmp"
	"maps"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// A workflow is what is kept of an Argo Workflow.
type workflow struct {
	name string
	// nodes holds the nodes of type Pod, in the order they started.
	nodes      []*podNode
	otherNodes int
	closed     sim.Stamp
	shutdown   string
	// retries and backoff are the largest of any template that ran.
	retries int
	backoff sim.Time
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
	// waitsInside is set if begun is before its wait for a lock.
	waitsInside bool
	// holds is set if it has its lock at the export, and foreseen if Argo has no node for it yet.
	holds, foreseen bool
	// asksMore is set if its template does not tell all that its Pod asks for.
	asksMore bool
	// metered is its run time going by the resources that Argo billed, or 0.
	metered sim.Time
	shape   *sim.Shape
	locks   []lockID
	level   string
	pod     *kubeJob
}

func (r *reader) readWorkflow(f *input, it *stream.Item) error {
	var w kube.Workflow
	if err := it.Decode(&w); err != nil {
		return err
	}
	if err := w.Unpack(); err != nil {
		return err
	}
	meta := &w.Metadata
	k := r.newKubeJob(f, it, "Workflow", meta)
	k.Owner = r.owner(sim.Owner{Queue: string(meta.Labels.Queue), Namespace: meta.Namespace, User: string(meta.Labels.Creator)})
	k.Priority, k.hasPriority = *cmp.Or(w.Spec.Priority, new(int32)), true
	k.workflow = &workflow{name: meta.Name, closed: w.Status.FinishedAt.Stamp(), shutdown: w.Spec.Shutdown}
	k.latest = kube.Later(k.latest, k.workflow.closed)
	maps.DeleteFunc(w.Status.Nodes, func(_ string, n *kube.Node) bool { return n == nil })
	g := newNodeGraph(&w, k.workflow)
	for _, id := range g.order {
		n := w.Status.Nodes[id]
		k.latest = kube.Later(k.latest, kube.Later(n.StartedAt.Stamp(), n.FinishedAt.Stamp()))
		if n.Type == "Suspend" {
			f.note("the time spent in suspend steps is left out")
		}
		if n.Type != "Pod" || n.MemoizationStatus.Hit {
			k.workflow.otherNodes++
		} else if err := g.addPod(&r.catalog, id, n); err != nil {
			return err
		}
	}
	g.link()
	if !k.workflow.closed.Known && w.Spec.Shutdown == "" {
		if err := g.addStepsAhead(&r.catalog, f); err != nil {
			return err
		}
	}
	if len(g.order) == 0 && outcomeWords[normalName(w.Status.Phase)].Ended() && w.Spec.Shutdown == "" {
		f.note("some Workflows list no nodes, as in the Argo server's list or with node offloading; export those with argo get NAME -o json")
	} else if len(k.workflow.nodes) == 0 && (!k.workflow.closed.Known || w.Spec.Shutdown != "") {
		// It has waited for its lock, and has no node to show for it.
		entry := &kube.Node{Name: meta.Name, Phase: "Pending", TemplateName: w.Spec.Entrypoint, FinishedAt: w.Status.FinishedAt}
		if err := g.addPod(&r.catalog, meta.Name, entry); err != nil {
			return err
		}
	}
	return r.hold(k)
}
