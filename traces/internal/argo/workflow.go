package argo

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Workflow is Argo's.
type Workflow struct {
	Metadata kube.Meta
	Spec     WorkflowSpec
	Status   struct {
		Phase                      string
		FinishedAt                 stream.Time
		Nodes                      map[string]*Node
		CompressedNodes            []byte
		StoredTemplates            map[string]*WorkflowTemplate
		StoredWorkflowTemplateSpec *WorkflowSpec
		Synchronization            struct {
			Semaphore, Mutex struct {
				Holding []struct {
					Holder  string
					Holders []string
				}
			}
		}
	}
}

// A WorkflowSpec is a Workflow's own spec, or that of the template it was made from.
type WorkflowSpec struct {
	kube.Placement
	PodSpecPatch         stream.Text
	Entrypoint, Shutdown string
	Priority             *int32
	Templates            []*WorkflowTemplate
	Synchronization      *Synchronization
	RetryStrategy        *RetryStrategy
	Parallelism          stream.Text
	TemplateDefaults     *WorkflowTemplate
}

// A WorkflowTemplate is one entry of a spec's templates.
type WorkflowTemplate struct {
	kube.Placement
	Name              string
	Container, Script *kube.Container
	ContainerSet      *struct{}
	Sidecars          []struct{}
	PodSpecPatch      stream.Text
	Synchronization   *Synchronization
	RetryStrategy     *RetryStrategy
	Parallelism       stream.Text
	Steps             [][]Call
	DAG               struct{ Tasks []Call }
}

// A RetryStrategy says how often a template is tried again.
type RetryStrategy struct {
	Limit   stream.Text
	Backoff struct{ Duration stream.Text }
}

// Synchronization lists locks. The singular fields are from before Argo 3.6.
type Synchronization struct {
	Semaphore, Mutex    *LockRef
	Semaphores, Mutexes []*LockRef
}

// A LockRef names a mutex, or a semaphore with its limit in a ConfigMap or a database.
type LockRef struct {
	Name, Namespace string
	ConfigMapKeyRef struct{ Name, Key string }
	Database        json.RawMessage
}

// Locks returns the semaphores, then the mutexes. It may be called on nil.
func (s *Synchronization) Locks() []*LockRef {
	if s == nil {
		return nil
	}
	locks := slices.Concat([]*LockRef{s.Semaphore}, s.Semaphores, []*LockRef{s.Mutex}, s.Mutexes)
	return slices.DeleteFunc(locks, func(lock *LockRef) bool { return lock == nil })
}

// A Node is one entry of a Workflow's status.nodes.
type Node struct {
	Name, Type, Phase, Message string
	TemplateName, BoundaryID   string
	TemplateScope              string
	TemplateRef                TemplateRef
	StartedAt, FinishedAt      stream.Time
	Children                   []string
	Outputs                    struct{ ExitCode stream.Text }
	ResourcesDuration          map[string]float64
	MemoizationStatus          struct{ Hit bool }
}

func (n *Node) lastChange() sim.Stamp { return trace.Later(n.StartedAt.Stamp(), n.FinishedAt.Stamp()) }

// baseName cuts the attempt or the loop item off its name: "train(2)" gives "train".
func (n *Node) baseName() (name string, cut bool) {
	if at := strings.LastIndexByte(n.Name, '('); at >= 0 && strings.HasSuffix(n.Name, ")") {
		return n.Name[:at], true
	}
	return n.Name, false
}

func outcomeOf(phase string) sim.Outcome { return trace.Outcomes[cell.Normal(phase)] }

// Unpack restores the nodes that the controller compresses in a large Workflow,
// and merges in the spec of the template that it refers to.
func (w *Workflow) Unpack() error {
	if stored := w.Status.StoredWorkflowTemplateSpec; stored != nil {
		own := w.Spec
		w.Spec = *stored
		w.Spec.Shutdown, w.Spec.Templates = own.Shutdown, slices.Concat(own.Templates, stored.Templates)
		w.Spec.Priority, w.Spec.Synchronization = cmp.Or(own.Priority, stored.Priority), cmp.Or(own.Synchronization, stored.Synchronization)
		w.Spec.Parallelism, w.Spec.TemplateDefaults = cmp.Or(own.Parallelism, stored.Parallelism), cmp.Or(own.TemplateDefaults, stored.TemplateDefaults)
	}
	for _, t := range slices.AppendSeq(slices.Clone(w.Spec.Templates), maps.Values(w.Status.StoredTemplates)) {
		t.takeDefaults(w.Spec.TemplateDefaults)
	}
	if len(w.Status.CompressedNodes) == 0 {
		return nil
	}
	return decodeNodes(w.Status.CompressedNodes, &w.Status.Nodes)
}

// TemplateOf returns the template that a node ran, or nil.
func (w *Workflow) TemplateOf(n *Node) *WorkflowTemplate {
	stored := w.Status.StoredTemplates
	if ref := n.TemplateRef; ref.Template != "" {
		return cmp.Or(stored["namespaced/"+ref.Name+"/"+ref.Template], stored["cluster/"+ref.Name+"/"+ref.Template])
	}
	if t := stored[n.TemplateScope+"/"+n.TemplateName]; t != nil && !strings.HasPrefix(n.TemplateScope, "local/") {
		return t
	}
	for _, t := range w.Spec.Templates {
		if t != nil && t.Name == n.TemplateName {
			return t
		}
	}
	return nil
}

// PodOf returns the pod that a node's template describes, and whether the real one may ask for more.
func (w *Workflow) PodOf(n *Node) (spec kube.PodSpec, asksMore bool) {
	t := cmp.Or(w.TemplateOf(n), &WorkflowTemplate{})
	main := cmp.Or(t.Container, t.Script, &kube.Container{})
	spec = kube.PodSpec{Placement: t.Placement, Containers: []kube.Container{*main}}
	// A kind of rule that the template lacks comes from the Workflow.
	if len(spec.NodeSelector) == 0 {
		spec.NodeSelector = w.Spec.NodeSelector
	}
	if len(spec.Tolerations) == 0 {
		spec.Tolerations = w.Spec.Tolerations
	}
	spec.Affinity = cmp.Or(spec.Affinity, w.Spec.Affinity)
	for _, amounts := range []kube.Resources{main.Resources.Requests, main.Resources.Limits} {
		for _, amount := range amounts {
			asksMore = asksMore || kube.IsParameter(amount)
		}
	}
	return spec, asksMore || t.ContainerSet != nil || len(t.Sidecars) > 0 || t.PodSpecPatch+w.Spec.PodSpecPatch != ""
}

// Holds reports whether the status names the node with this id as the holder of a lock.
func (w *Workflow) Holds(id string) bool {
	s := &w.Status.Synchronization
	names := func(holder string) bool { return holder[strings.LastIndexByte(holder, '/')+1:] == id }
	for _, lock := range slices.Concat(s.Semaphore.Holding, s.Mutex.Holding) {
		if names(lock.Holder) || slices.ContainsFunc(lock.Holders, names) {
			return true
		}
	}
	return false
}
