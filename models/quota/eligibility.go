package quota

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/labels"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// label looks up a node label, which the scenario loader may have renamed as it
// does the resource nvidia.com/gpu.
func (f *Flavor) label(key string) (string, bool) {
	if value, present := f.Labels[key]; present {
		return value, true
	}
	value, present := f.Labels[units.Resource(key)]
	return value, present
}

// refusal says why a pod may not use f, or returns "".
func (f *Flavor) refusal(pod *sim.Constraints, ignoreTaints bool) string {
	if pod == nil {
		pod = &sim.Constraints{}
	}
	for _, taint := range f.Taints {
		byFlavor := func(t Toleration) bool { return labels.Taint(taint).ToleratedBy(sim.Toleration(t)) }
		byPod := func(t sim.Toleration) bool { return labels.Taint(taint).ToleratedBy(t) }
		if !ignoreTaints && taint.Effect != "PreferNoSchedule" &&
			!slices.ContainsFunc(f.Tolerations, byFlavor) && !slices.ContainsFunc(pod.Tolerations, byPod) {
			return fmt.Sprintf("it does not tolerate the taint %s of flavor %s (name a flavor in gpu_type, or set quota.ignore_taints=true)", taint.Key, f.Name)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pod.NodeSelector)) {
		if value, present := f.label(key); present && value != pod.NodeSelector[key] {
			return fmt.Sprintf("its node selector on %s does not match flavor %s", key, f.Name)
		}
	}
	if len(pod.Affinity) > 0 && !slices.ContainsFunc(pod.Affinity, f.meets) {
		return "its node affinity does not match flavor " + f.Name
	}
	return ""
}

// meets judges an affinity term by the keys that f defines, and by no others.
func (f *Flavor) meets(term []sim.LabelRule) bool {
	for _, rule := range term {
		if value, present := f.label(rule.Key); present && !labels.Holds(rule, value, true) {
			return false
		}
	}
	return true
}

func (c *cluster) flavorsOfType(types string) map[string]bool {
	if c.typed[types] == nil {
		c.typed[types] = FlavorsOfType(c.flavors, types)
	}
	return c.typed[types]
}

// FlavorsOfType returns the flavors that a job's gpu_type names. For each type
// those are the flavors with that name or label value, or failing that, with that
// word in one: "a100" finds NVIDIA-A100-SXM4-80GB.
func FlavorsOfType(flavors map[string]*Flavor, types string) map[string]bool {
	chosen := map[string]bool{}
	words := func(s string) string {
		return " " + strings.NewReplacer("-", " ", "_", " ", ".", " ").Replace(strings.ToLower(s)) + " "
	}
	hasWord := func(text, word string) bool { return strings.Contains(words(text), words(word)) }
	for gpuType := range strings.SplitSeq(types, "|") {
		for _, match := range []func(text, word string) bool{strings.EqualFold, hasWord} {
			found := false
			for name, f := range flavors {
				texts := append(slices.Collect(maps.Values(f.Labels)), name)
				if slices.ContainsFunc(texts, func(text string) bool { return match(text, gpuType) }) {
					chosen[name], found = true, true
				}
			}
			if found {
				break
			}
		}
	}
	return chosen
}
