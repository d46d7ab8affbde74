package kube

import (
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// A Template is a pod template.
type Template struct {
	Metadata struct{ Annotations topologyAnnotations }
	Spec     PodSpec
}

// UnknownOverhead returns the runtime class whose overhead the cluster will add to the pods, or "".
func (t *Template) UnknownOverhead() string {
	if len(t.Spec.Overhead) > 0 {
		return ""
	}
	return t.Spec.RuntimeClassName
}

// A Job is a batch/v1 Job.
type Job struct {
	Metadata Meta
	Spec     struct {
		Parallelism, Completions *int32
		ActiveDeadlineSeconds    int64
		Suspend                  bool
		ManagedBy                string
		Template                 Template
	}
	Status struct {
		StartTime, CompletionTime stream.Time
		Conditions                Conditions
	}
}

// A Workload is Kueue's, of v1beta1 or v1beta2.
type Workload struct {
	Metadata Meta
	Spec     struct {
		QueueName, PriorityClassName string
		PriorityClassRef             struct{ Name string }
		Priority                     *int32
		Active                       *bool
		MaximumExecutionTimeSeconds  int64
		PodSets                      []struct {
			Name            string
			Count           *int32
			Template        Template
			MinCount        int
			TopologyRequest *topologyRequest
		}
	}
	Status struct {
		Conditions Conditions
		Admission  struct {
			ClusterQueue      string
			PodSetAssignments []struct {
				Name          string
				Count         *int32
				Flavors       map[string]string
				ResourceUsage Resources
			}
		}
		AdmissionChecks  []struct{ Name, Message string }
		ResourceRequests []struct {
			Name      string
			Resources Resources
		}
		SchedulingStats struct {
			Evictions []struct {
				Reason string
				Count  uint16
			}
		}
	}
}
