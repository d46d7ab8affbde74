package kube

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

type localQueue struct{ Namespace, Name string }

// A route is where a LocalQueue leads, and the Workload that shows it.
type route struct {
	clusterQueue string
	at           trace.Place
}

func (r *Reader) learnRoute(from localQueue, to route) {
	if from.Name == "" || to.clusterQueue == "" || to.clusterQueue == from.Name {
		return
	}
	r.routes[from] = to
}

// addMissingLocalQueues rebuilds LocalQueues from admitted Workloads if the files
// have ClusterQueues and none of these, as an export without -A has.
func (r *Reader) addMissingLocalQueues() {
	versionOf := map[string]string{}
	for _, o := range r.trace.Objects {
		var queue struct{ Metadata struct{ Name string } }
		if o.Kind == "LocalQueue" {
			return
		}
		if o.Kind == "ClusterQueue" && json.Unmarshal(o.JSON, &queue) == nil && queue.Metadata.Name != "" {
			versionOf[queue.Metadata.Name] = o.APIVersion
		}
	}
	for _, from := range slices.SortedFunc(maps.Keys(r.routes), func(a, b localQueue) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}) {
		to := r.routes[from]
		version, known := versionOf[to.clusterQueue]
		if !known {
			continue
		}
		text, _ := json.Marshal(map[string]any{ // strings always encode
			"apiVersion": version, "kind": "LocalQueue",
			"metadata": map[string]string{"name": from.Name, "namespace": from.Namespace},
			"spec":     map[string]string{"clusterQueue": to.clusterQueue},
		})
		f := to.at.File
		f.Note("no LocalQueue was given, so each leads where its Workloads were admitted")
		r.trace.Objects = append(r.trace.Objects, trace.Object{File: f.Name, Line: to.at.Line, APIVersion: version, Kind: "LocalQueue", JSON: text})
	}
}
