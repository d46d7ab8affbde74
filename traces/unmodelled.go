package traces

import (
	"bytes"
	"slices"
)

// unmodelled lists what a Workload or a Job may use and the quota model leaves out, by a key that shows it.
// The keys are as in a stream.Item, which keeps line breaks and no other blanks.
var unmodelled = []struct{ key, feature string }{
	{`"minCount":`, "partial admission (minCount)"},
	{`/job-min-parallelism":`, "partial admission (minCount)"},
	{`-topology":`, "topology-aware scheduling"},
	{`"topologyAssignment":`, "topology-aware scheduling"},
	{`"required":"`, "topology-aware scheduling"},
	{`"preferred":"`, "topology-aware scheduling"},
	{`"unconstrained":true`, "topology-aware scheduling"},
	{`"podSetSliceRequiredTopology":`, "topology-aware scheduling"},
	{`"admissionChecks":[{`, "the wait for admissionChecks"},
	{`"admissionChecks":[` + "\n{", "the wait for admissionChecks"},
	{`kueue.x-k8s.io/multikueue"`, "MultiKueue"},
	{`"clusterName":"`, "MultiKueue"},
	{`/priority-boost":`, "priority-boost"},
	{`/elastic-job":`, "elastic jobs"},
	{`"reclaimablePods":`, "early release of quota (reclaimablePods)"},
	{`"preemptionGates":`, "preemptionGates"},
	{`/admission-gated-by":`, "admission-gated-by"},
	{`"resourceClaims":`, "dynamic resource allocation (resourceClaims)"},
}

func (r *reader) warnOfKueueFeatures(f *input, object []byte) {
	for _, u := range unmodelled {
		if bytes.Contains(object, []byte(u.key)) {
			r.warnf("%s: some jobs use %s, which is not modelled", f.Name, u.feature)
		}
	}
}

// warnOfUnknownRequests is for a job whose request comes from a template that does not tell all of it.
func (r *reader) warnOfUnknownRequests(f *input, k *kubeJob) {
	if k.runtimeClass != "" {
		r.warnf("%s: some jobs have the runtimeClassName %.60q; if that class has an overhead, their requests leave it out", f.Name, k.runtimeClass)
	}
	if k.workflow != nil && slices.ContainsFunc(k.workflow.nodes, func(n *podNode) bool { return n.asksMore && n.pod == nil }) {
		r.warnf("%s: some steps have no Pod, and what they ask for through podSpecPatch, containerSet, sidecars or a parameter is left out; Pods come from %s", f.Name, podsCommand)
	}
}
