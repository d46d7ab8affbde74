package traces

import "bytes"

// unmodelled lists what a Workload or a Job may use and the quota model leaves out, by a key that shows it.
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
