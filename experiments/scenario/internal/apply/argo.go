package apply

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/traces"
)

// ArgoController ends the name of the ConfigMap that holds Argo's own settings.
const ArgoController = "workflow-controller-configmap"

var argo = system{file: "argo.yaml", render: renderArgo}

// renderArgo gives the ConfigMaps of the semaphores, and that of the controller.
func renderArgo(s *Site, scenario *keys.Node) (objects []fields) {
	lock := scenario.Get("lock")
	data := map[string]fields{}
	set := func(configMap, key, value string) {
		if _, err := strconv.Atoi(value); err != nil || configMap == "" {
			return
		}
		if data[configMap] == nil {
			data[configMap] = fields{}
		}
		data[configMap][key] = value
	}
	locks, controller := s.Locks, ArgoController
	if len(locks) == 0 {
		locks = []traces.Lock{{Main: true, ConfigMap: "semaphores", Key: "gpu"}}
	}
	for _, o := range s.Objects {
		var given struct {
			Metadata struct{ Name string }
			Data     map[string]string
		}
		if o.Kind != "ConfigMap" || json.Unmarshal(o.JSON, &given) != nil {
			continue
		}
		if strings.HasSuffix(given.Metadata.Name, ArgoController) {
			controller = given.Metadata.Name
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(given.Data)) {
			// If the jobs name no lock, the limit came from the only number in a ConfigMap.
			if len(s.Locks) == 0 && given.Data[key] == s.Have.TextAt("lock", "limit") {
				locks[0].ConfigMap, locks[0].Key = given.Metadata.Name, key
			}
		}
	}
	for _, l := range locks {
		if l.Main {
			set(l.ConfigMap, l.Key, lock.TextAt("limit"))
		} else {
			set(l.ConfigMap, l.Key, lock.TextAt("named", l.Name))
		}
	}
	set(controller, "parallelism", lock.TextAt("parallelism"))
	set(controller, "namespaceParallelism", lock.TextAt("namespace_parallelism"))
	for _, name := range slices.Sorted(maps.Keys(data)) {
		objects = append(objects, fields{"apiVersion": "v1", "kind": "ConfigMap", "metadata": fields{"name": name}, "data": data[name]})
	}
	return objects
}
