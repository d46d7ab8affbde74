package traces

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

type localQueue struct{ Namespace, Name string }

// A route is where a LocalQueue leads, and the Workload that shows it.
type route struct {
	clusterQueue string
	at           place
}

func (o *kubeObjects) learnRoute(from localQueue, to route) {
	if from.Name == "" || to.clusterQueue == "" || to.clusterQueue == from.Name {
		return
	}
	if o.routes == nil {
		o.routes = map[localQueue]route{}
	}
	o.routes[from] = to
}

// addMissingLocalQueues rebuilds LocalQueues from admitted Workloads if the files
// have ClusterQueues and none of these, as an export without -A has.
func (r *reader) addMissingLocalQueues() {
	versionOf := map[string]string{}
	for _, o := range r.Objects {
		var queue struct{ Metadata struct{ Name string } }
		if o.Kind == "LocalQueue" {
			return
		}
		if o.Kind == "ClusterQueue" && json.Unmarshal(o.JSON, &queue) == nil && queue.Metadata.Name != "" {
			versionOf[queue.Metadata.Name] = o.APIVersion
		}
	}
	for _, from := range slices.SortedFunc(maps.Keys(r.kube.routes), func(a, b localQueue) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}) {
		to := r.kube.routes[from]
		version, known := versionOf[to.clusterQueue]
		if !known {
			continue
		}
		text, _ := json.Marshal(map[string]any{ // strings always encode
			"apiVersion": version, "kind": "LocalQueue",
			"metadata": map[string]string{"name": from.Name, "namespace": from.Namespace},
			"spec":     map[string]string{"clusterQueue": to.clusterQueue},
		})
		f := r.files[to.at.file]
		f.note("no LocalQueue was given, so each leads where its Workloads were admitted")
		r.Objects = append(r.Objects, Object{File: f.Name, Line: int(to.at.line), APIVersion: version, Kind: "LocalQueue", JSON: text})
	}
}
