package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/apply"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/kueue"
	"github.com/gpuqsim/gpuqsim/traces"
)

// isConfigMap is false for those in which Kueue and Volcano keep their configuration.
func isConfigMap(o traces.Object) bool {
	return o.Kind == "ConfigMap" && !kueue.Takes(o) && !isVolcanoConf(o)
}

// A configEntry is one key of a ConfigMap.
type configEntry struct {
	configMap, key string
	value          *keys.Node
}

// lockSettings reads each lock's limit from its ConfigMap. If the jobs name no lock,
// the only number in any ConfigMap is the limit.
func lockSettings(f clusterFiles) (conversion, error) {
	entries, err := configEntries(f.objects)
	if err != nil {
		return conversion{}, err
	}
	var c conversion
	entries, err = c.takeControllerSettings(entries)
	if err != nil {
		return c, err
	}
	c.takeNamespaceCaps(f.all)
	if len(f.trace.Locks) == 0 {
		err = c.setLoneLimit(entries)
		return c, err
	}
	c.setLock(keys.Text("none", fromExport), "limit")
	for _, l := range f.trace.Locks {
		limit := keys.Text("1", fromExport)
		path := []string{"named", l.Name}
		if l.Main {
			path = []string{"limit"}
		}
		i := slices.IndexFunc(entries, func(e configEntry) bool { return e.configMap == l.ConfigMap && e.key == l.Key })
		if i >= 0 {
			limit = entries[i].value
		} else if l.ConfigMap != "" {
			c.warnings = append(c.warnings, fmt.Sprintf(
				"no file gives the limit of semaphore %s/%s, which is 1 unless lock.%s is set; add the output of: kubectl get configmap %[1]s -o yaml",
				l.ConfigMap, l.Key, keys.JoinPath(path)))
		}
		c.setLock(limit, path...)
	}
	return c, nil
}

func (c *conversion) setLock(value *keys.Node, path ...string) {
	c.settings = keys.Merge(c.settings, keys.Nest(append([]string{"lock"}, path...), value))
}

func (c *conversion) takeControllerSettings(entries []configEntry) (rest []configEntry, err error) {
	for _, e := range entries {
		switch {
		case !strings.HasSuffix(e.configMap, apply.ArgoController):
			rest = append(rest, e)
		case e.key != "config":
			c.setController(e.key, e.value)
		default:
			// All the settings may be one YAML text under this key (workflow-controller-configmap.md).
			all, err := keys.Parse([]byte(e.value.Text), e.value.Where+": config")
			if err != nil {
				return nil, err
			}
			for key := range all.Entries() {
				c.setController(key, all.Get(key))
			}
		}
	}
	return rest, nil
}

// controllerCaps gives our keys for the controller's limits on Workflows.
var controllerCaps = map[string]string{"parallelism": "parallelism", "namespaceParallelism": "namespace_parallelism"}

func (c *conversion) setController(key string, value *keys.Node) {
	switch {
	case value == nil || value.Text == "" && len(value.Keys) == 0:
	case controllerCaps[key] != "":
		c.setCap(value, controllerCaps[key])
	case slices.Contains([]string{"resourceRateLimit", "initialDelay", "synchronization", "mainContainer"}, key):
		c.warnings = append(c.warnings, fmt.Sprintf("%s: the controller setting %s is not modelled", value.Where, key))
	}
}

// takeNamespaceCaps reads the label by which a namespace replaces namespaceParallelism (Argo's parallelism.md).
func (c *conversion) takeNamespaceCaps(objects []traces.Object) {
	for _, o := range objects {
		var namespace struct {
			Metadata struct {
				Name   string
				Labels map[string]any
			}
		}
		if o.Kind != "Namespace" || json.Unmarshal(o.JSON, &namespace) != nil {
			continue
		}
		if limit := namespace.Metadata.Labels["workflows.argoproj.io/parallelism-limit"]; limit != nil {
			c.setCap(keys.Text(fmt.Sprint(limit), fmt.Sprintf("%s:%d", o.File, o.Line)), "namespaces", namespace.Metadata.Name)
		}
	}
}

func (c *conversion) setCap(value *keys.Node, path ...string) {
	c.setLock(value, path...)
	c.setLock(keys.Text("none", fromExport), "limit") // a cap alone must not bring the default limit of 1
}

func (c *conversion) setLoneLimit(entries []configEntry) error {
	var names []string
	var limit *keys.Node
	for _, e := range entries {
		if _, err := strconv.Atoi(e.value.Text); err == nil {
			names, limit = append(names, e.key), e.value
		}
	}
	switch {
	case len(names) > 1:
		return limit.Errorf(nil, "the jobs name no semaphore, and this could be any of %s; keep one, or leave the file out and --set lock.limit=N", strings.Join(names, ", "))
	case len(names) == 1:
		c.setLock(limit, "limit")
	case len(entries) > 0:
		return entries[0].value.Errorf(nil, "ConfigMap %s holds no semaphore limit; one looks like gpu: \"1\"", entries[0].configMap)
	}
	return nil
}

func configEntries(objects []traces.Object) ([]configEntry, error) {
	var entries []configEntry
	for _, o := range objects {
		where := fmt.Sprintf("%s:%d", o.File, o.Line)
		var configMap struct {
			Metadata struct{ Name string }
			Data     map[string]any
		}
		if err := json.Unmarshal(o.JSON, &configMap); err != nil {
			return nil, fmt.Errorf("%s: the ConfigMap needs a name and a map under data: %w", where, err)
		}
		for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
			value := keys.Text(strings.TrimSpace(fmt.Sprint(configMap.Data[key])), where)
			entries = append(entries, configEntry{configMap.Metadata.Name, key, value})
		}
	}
	return entries, nil
}
