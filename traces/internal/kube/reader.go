package kube

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// PodsCommand exports Pods.
const PodsCommand = "kubectl get pods -A -o json"

// A Kind is a kind of object that stands for work.
type Kind struct {
	Group, Name string
	// Format names it in reports, and Export is the command that gives it.
	Format, Export string
	// Read decodes one object, and gives it to Hold.
	Read func(*Reader, *trace.File, *stream.Item) error
	// A kind that makes its own jobs takes its Pods in Claim, and gets the records of all kinds again in Finish.
	Claim  func(all []*Record)
	Finish func(*trace.Builder, []*Record) error
	// Gather may merge records, once the Pods of Jobs and Workloads are known.
	Gather func(*trace.Builder, []*Record) error
	// Fields is the type that Read decodes into. Unpack and Withhold, if set, run before and after Trim drops all else.
	Fields   reflect.Type
	Unpack   func(object map[string]any) error
	Withhold func(object any)
}

// Kinds are those of Kubernetes and Kueue.
var Kinds = []Kind{
	{Group: "v1", Name: "Pod", Format: "Kubernetes Pods", Export: PodsCommand, Read: (*Reader).readPod, Fields: reflect.TypeFor[Pod]()},
	{Group: "batch", Name: "Job", Format: "Kubernetes Jobs", Export: "kubectl get jobs,pods -A -o json", Read: (*Reader).readJob, Fields: reflect.TypeFor[Job]()},
	{Group: "kueue.x-k8s.io", Name: "Workload", Format: "Kueue Workloads", Export: "kubectl get workloads -A -o json", Read: (*Reader).readWorkload, Fields: reflect.TypeFor[Workload]()},
}

// A Reader holds the objects of all files, in the order they were read.
type Reader struct {
	trace *trace.Builder
	kinds []Kind
	all   []*Record
	byKey map[string]*Record
	// routes gives the ClusterQueue that admitted the Workloads of a LocalQueue.
	routes map[localQueue]route
	// checkDelays lists how long Workloads waited for each admission check.
	checkDelays map[string][]sim.Time
	// event is the one being read, if any. watchedAt gives a watched object's index in the trace's Objects.
	event     event
	watchedAt map[string]int
	gaps      map[*trace.File][]period
}

// NewReader returns a reader of this package's kinds, and of more.
func NewReader(b *trace.Builder, more ...Kind) *Reader {
	return &Reader{
		trace: b, kinds: slices.Concat(Kinds, more), byKey: map[string]*Record{}, routes: map[localQueue]route{},
		watchedAt: map[string]int{}, gaps: map[*trace.File][]period{}, checkDelays: map[string][]sim.Time{},
	}
}

// maxObjects bounds the Kubernetes objects that are not jobs.
const maxObjects = 1_000_000

// Read takes one object. One that is no job is kept for others to read.
func (r *Reader) Read(f *trace.File, it *stream.Item) error {
	kind, version := it.Text("kind"), it.Text("apiVersion")
	if listed, ok := strings.CutSuffix(it.List.Text("kind"), "List"); ok && kind == "" {
		kind, version = listed, it.List.Text("apiVersion")
	}
	kind = cmp.Or(kind, guessKind(it))
	group, _, _ := strings.Cut(version, "/")
	for _, k := range r.kinds {
		if k.Name == kind && (group == k.Group || group == "") {
			f.Holds(k.Format, k.Export)
			f.Dated, f.Parser.Zoned = true, true
			warnOfUnmodelled(f, it.JSON)
			return k.Read(r, f, it)
		}
	}
	switch {
	case kind == "":
		return errors.New("this object has no kind; add it, or export with kubectl get -o json")
	case kind == "Status" && it.Text("status") == "Failure":
		return errors.New("this is an error of the API server, not an export: " + cell.Listed([]string{it.Text("reason")}) + "; export it again")
	case len(r.trace.Objects) == maxObjects:
		return errors.New("there are more than a million objects that are not jobs; export only the kinds that are needed")
	}
	if err := it.Decode(&struct{}{}); err != nil {
		return err
	}
	f.Format = cmp.Or(f.Format, "Kubernetes objects")
	r.keep(trace.Object{File: f.Name, Line: it.Line, APIVersion: version, Kind: kind, JSON: bytes.Clone(it.JSON)}, it)
	return nil
}

// IsObject reports whether an item has a kind, or shows one.
func IsObject(_ *trace.File, it *stream.Item) bool {
	return cmp.Or(it.Text("kind"), it.List.Text("kind"), guessKind(it)) != ""
}

// guessKind infers the kind of an object that has none, as in the reply of an API.
func guessKind(it *stream.Item) string {
	if it.Has("kind") {
		return ""
	}
	var keys struct{ Spec, Status map[string]json.RawMessage }
	_ = json.Unmarshal(it.JSON, &keys) // what does not decode has no kind
	for _, sign := range [...]struct{ kind, spec, status string }{
		{"Workflow", "entrypoint", "nodes"},
		{"Workflow", "workflowTemplateRef", "progress"},
		{"Workflow", "arguments", "finishedAt"},
		{"Workload", "podSets", "admission"},
		{"Pod", "containers", "qosClass"},
		{"Job", "backoffLimit", "completionTime"},
		{"Node", "podCIDR", "allocatable"},
	} {
		if keys.Spec[sign.spec] != nil || keys.Status[sign.status] != nil {
			return sign.kind
		}
	}
	return ""
}
