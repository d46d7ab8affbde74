package argo

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// maxNodeBytes bounds what a Workflow's compressed nodes unpack to.
const maxNodeBytes = 64 << 20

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
	var locks []*LockRef
	for _, group := range [][]*LockRef{{s.Semaphore}, s.Semaphores, {s.Mutex}, s.Mutexes} {
		for _, lock := range group {
			if lock != nil {
				locks = append(locks, lock)
			}
		}
	}
	return locks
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

// Unpack restores the nodes that the controller compresses in a large Workflow,
// and merges in the spec of the template that it refers to.
func (w *Workflow) Unpack() error {
	if stored := w.Status.StoredWorkflowTemplateSpec; stored != nil {
		own := w.Spec
		w.Spec = *stored
		w.Spec.Shutdown, w.Spec.Templates = own.Shutdown, slices.Concat(own.Templates, stored.Templates)
		if own.Priority != nil {
			w.Spec.Priority = own.Priority
		}
		if own.Synchronization != nil {
			w.Spec.Synchronization = own.Synchronization
		}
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

func decodeNodes(packed []byte, into any) error {
	text, err := decompress(packed)
	if err == nil {
		defer func() { _ = text.Close() }() // it only frees memory
		err = json.NewDecoder(io.LimitReader(text, maxNodeBytes)).Decode(into)
	}
	if err != nil {
		return fmt.Errorf("compressedNodes is damaged, neither gzip nor zstd, or over %d MiB (%w); export it again", maxNodeBytes>>20, err)
	}
	return nil
}

func decompress(packed []byte) (io.ReadCloser, error) {
	if !bytes.HasPrefix(packed, []byte("\x28\xb5\x2f\xfd")) {
		return gzip.NewReader(bytes.NewReader(packed))
	}
	decoder, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxNodeBytes))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// TemplateOf returns the template that a node ran, or nil.
func (w *Workflow) TemplateOf(n *Node) *WorkflowTemplate {
	stored := w.Status.StoredTemplates
	if ref := n.TemplateRef; ref.Template != "" {
		if t := stored["namespaced/"+ref.Name+"/"+ref.Template]; t != nil {
			return t
		}
		return stored["cluster/"+ref.Name+"/"+ref.Template]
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
	// Each kind of rule that the template lacks is the Workflow's.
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
