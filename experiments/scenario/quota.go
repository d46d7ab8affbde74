package scenario

import (
	"strings"

	"github.com/gpuqsim/gpuqsim/traces"
)

// quotaKeys holds the quota section.
type quotaKeys struct{}

func isKueueObject(o traces.Object) bool {
	return strings.Contains(o.APIVersion, "kueue.x-k8s.io/") || o.Kind == "PriorityClass"
}

func kueueSettings(clusterFiles) (conversion, error) { return conversion{}, nil }

func quotaStage(*build) error { return nil }
