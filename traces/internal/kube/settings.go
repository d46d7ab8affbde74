package kube

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A setting is an object that configures Kueue or the scheduler.
type setting struct {
	APIVersion string `json:"-"`
	Metadata   struct{ Name string }
	// Value is a priority class's.
	Value int32
}

// settings returns the named objects of a kind. One that does not decode is refused by its own reader.
func (r *Reader) settings(kind string) (found []setting) {
	for _, o := range r.trace.Objects {
		s := setting{APIVersion: o.APIVersion}
		if o.Kind == kind && json.Unmarshal(o.JSON, &s) == nil && s.Metadata.Name != "" {
			found = append(found, s)
		}
	}
	return found
}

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
// have none, as happens to an export without -A.
func (r *Reader) addMissingLocalQueues() {
	if slices.ContainsFunc(r.trace.Objects, func(o trace.Object) bool { return o.Kind == "LocalQueue" }) {
		return
	}
	versionOf := map[string]string{}
	for _, queue := range r.settings("ClusterQueue") {
		versionOf[queue.Metadata.Name] = queue.APIVersion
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

// notNeeded is what Kueue's provisioning check says of a Workload for which it made no request.
const notNeeded = "the provisioning request is not needed"

// learnCheckDelays takes each check of w to have lasted from the quota reservation to the admission.
// Checks run side by side, and the provisioning check does not record when it answered.
func (r *Reader) learnCheckDelays(w *Workload, reserved, admitted sim.Stamp) {
	for _, check := range w.Status.AdmissionChecks {
		if check.Message != notNeeded && reserved.Known && admitted.Known {
			r.checkDelays[check.Name] = append(r.checkDelays[check.Name], max(0, admitted.At-reserved.At))
		}
	}
}

// hintCheckDelays gives each AdmissionCheck in the files the median of its recorded delays.
func (r *Reader) hintCheckDelays() {
	for _, check := range r.settings("AdmissionCheck") {
		if delays := slices.Sorted(slices.Values(r.checkDelays[check.Metadata.Name])); len(delays) > 0 {
			r.trace.Hints = append(r.trace.Hints, trace.Hint{Path: "quota.checks[" + check.Metadata.Name + "].delay", Value: delays[len(delays)/2].String()})
		}
	}
}

// priorityClasses returns the values of the classes that were given. Of two with one name, Kueue's own wins.
func (r *Reader) priorityClasses() map[string]int32 {
	values := map[string]int32{}
	for _, class := range append(r.settings("PriorityClass"), r.settings("WorkloadPriorityClass")...) {
		values[class.Metadata.Name] = class.Value
	}
	return values
}
