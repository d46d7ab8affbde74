package kube

import (
	"bytes"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// unmodelled lists what a job may use and the quota model leaves out, by a key that shows it.
// The keys have no blanks, since a stream.Item has none.
var unmodelled = []struct{ key, feature string }{
	{`kueue.x-k8s.io/multikueue"`, "MultiKueue"},
	{`"clusterName":"`, "MultiKueue"},
	{`/priority-boost":`, "priority-boost"},
	{`/elastic-job":`, "elastic jobs"},
	{`"reclaimablePods":`, "early release of quota (reclaimablePods)"},
	{`"preemptionGates":`, "preemptionGates"},
	{`/admission-gated-by":`, "admission-gated-by"},
	{`"resourceClaims":`, "dynamic resource allocation (resourceClaims)"},
}

// isUnmodelled reports whether a member with this key draws a warning.
func isUnmodelled(key string) bool {
	for _, u := range unmodelled {
		if strings.Contains(`"`+key+`":"`, u.key) {
			return true
		}
	}
	return false
}

func warnOfUnmodelled(f *trace.File, object []byte) {
	for _, u := range unmodelled {
		if bytes.Contains(object, []byte(u.key)) {
			WarnOfUse(f, u.feature)
		}
	}
}

// WarnOfUse warns of features that are not modelled.
func WarnOfUse(f *trace.File, features ...string) {
	for _, feature := range features {
		f.Warnf("some jobs use %s, which is not modelled", feature)
	}
}

// Unmodelled names the rules by which a pod's place depends on other pods.
func (s *PodSpec) Unmodelled() (features []string) {
	if a := s.Affinity; a != nil && len(a.PodAffinity.Required)+len(a.PodAntiAffinity.Required) > 0 {
		features = append(features, "podAffinity or podAntiAffinity")
	}
	for _, spread := range s.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable == "DoNotSchedule" {
			return append(features, "topologySpreadConstraints")
		}
	}
	return features
}
