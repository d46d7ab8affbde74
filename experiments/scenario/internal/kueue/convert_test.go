package kueue

import (
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

const seedQueue = `{"metadata": {"name": "q"}, "spec": {"cohortName": "c", "fairSharing": {"weight": "2"},
	"namespaceSelector": {"matchExpressions": [{"key": "a", "operator": "Exists"}]},
	"preemption": {"reclaimWithinCohort": "Any", "borrowWithinCohort": {"policy": "LowerPriority", "maxPriorityThreshold": 3}},
	"resourceGroups": [{"coveredResources": ["nvidia.com/gpu"], "flavors": [{"name": "f",
		"resources": [{"name": "nvidia.com/gpu", "nominalQuota": 4, "borrowingLimit": "2", "lendingLimit": 1}]}]}]}}`

// FuzzConvert adds one object to a working cluster. It must be refused, or give a run that ends.
func FuzzConvert(f *testing.F) {
	f.Add("ClusterQueue", seedQueue)
	f.Add("Cohort", `{"metadata": {"name": "c"}, "spec": {"parentName": "c"}}`)
	f.Add("LocalQueue", `{"metadata": {"name": "q", "namespace": "n"}, "spec": {"clusterQueue": "q", "stopPolicy": "Hold"}}`)
	f.Add("ResourceFlavor", `{"metadata": {"name": "f"}, "spec": {"nodeLabels": {"a": "b"}, "nodeTaints": [{"key": "k"}], "tolerations": [{"operator": "Exists"}]}}`)
	f.Add("PriorityClass", `{"metadata": {"name": "p"}, "value": 1, "globalDefault": true}`)
	f.Add("Configuration", `{"clientConnection": {"qps": 1, "burst": 1}, "fairSharing": {}, "admissionFairSharing": {"usageHalfLifeTime": "1h"},
		"waitForPodsReady": {"timeout": "1s", "requeuingStrategy": {"backoffMaxSeconds": 2}}, "featureGates": {"A": true}}`)
	f.Add("ConfigMap", `{"metadata": {"name": "m"}, "data": {"c": "apiVersion: config.kueue.x-k8s.io/v1beta1\nfairSharing: {enable: true}"}}`)
	job := sim.Job{Duration: 1, Owner: &sim.Owner{Queue: "q"}, Shape: &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: "gpu", Amount: 3000}}}}}
	f.Fuzz(func(t *testing.T, kind, text string) {
		var objects []traces.Object
		for _, o := range [][2]string{{"ResourceFlavor", `{"metadata": {"name": "f"}}`}, {"ClusterQueue", seedQueue}, {kind, text}} {
			objects = append(objects, traces.Object{File: "f", Line: 1, APIVersion: apiGroup + "v1beta2", Kind: o[0], JSON: []byte(o[1])})
		}
		settings, _, err := Convert(objects)
		var cfg quota.Config
		if err != nil || keys.Decode(settings.Get("quota"), &cfg) != nil {
			return
		}
		if _, err := sim.Run(sim.Config{Jobs: []sim.Job{job, job}, Gates: []sim.Gate{quota.New(&cfg, nil)}}); err != nil {
			t.Fatal(err)
		}
	})
}
