package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A nodeKind is the labels and taints of a flavor's or a pool's nodes.
type nodeKind struct {
	labels map[string]string
	taints []string
}

// PodConstraints returns what real pods need in order to land where simulated ones may:
// their own constraints, plus the labels and tolerations for their GPU type. known is
// false if no label selects that type.
func (s *Scenario) PodConstraints(set sim.PodSet) (_ *sim.Constraints, known bool) {
	kinds := s.config.kindsFor(set)
	if len(kinds) == 0 {
		return set.Constraints, set.GPUType == ""
	}
	own := cmp.Or(set.Constraints, &sim.Constraints{})
	c := &sim.Constraints{NodeSelector: own.NodeSelector, Tolerations: slices.Clone(own.Tolerations)}
	terms := own.Affinity
	if len(terms) == 0 {
		terms = [][]sim.LabelRule{nil}
	}
	for _, kind := range kinds {
		for _, key := range kind.taints {
			if t := (sim.Toleration{Key: key, Operator: "Exists"}); !slices.Contains(c.Tolerations, t) {
				c.Tolerations = append(c.Tolerations, t)
			}
		}
		var rules []sim.LabelRule
		for _, key := range slices.Sorted(maps.Keys(kind.labels)) {
			rules = append(rules, sim.LabelRule{Key: key, Operator: "In", Values: []string{kind.labels[key]}})
		}
		for i := 0; len(rules) > 0 && i < len(terms); i++ {
			c.Affinity = append(c.Affinity, slices.Concat(terms[i], rules))
		}
	}
	if set.GPUType == "" || len(c.Affinity) == 0 {
		c.Affinity = own.Affinity
		return c, set.GPUType == ""
	}
	return c, true
}

// kindsFor returns the flavors that the pods' GPU type names, or else its pools.
func (c *config) kindsFor(set sim.PodSet) (kinds []nodeKind) {
	if c.Quota != nil {
		flavors := map[string]*quota.Flavor{}
		for i := range c.Quota.Flavors {
			flavors[c.Quota.Flavors[i].Name] = &c.Quota.Flavors[i]
		}
		ofType := quota.FlavorsOfType(flavors, set.GPUType)
		for _, f := range c.Quota.Flavors {
			if set.GPUType == "" && !c.Quota.IgnoreTaints || set.GPUType != "" && !ofType[f.Name] {
				continue
			}
			kind := nodeKind{labels: f.Labels}
			for _, t := range f.Taints {
				kind.taints = append(kind.taints, t.Key)
			}
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) > 0 || set.GPUType == "" {
		return kinds
	}
	wanted := strings.Split(strings.ToLower(set.GPUType), "|")
	for i := range c.Nodes {
		p := &c.Nodes[i]
		types := strings.Split(strings.ToLower(cmp.Or(p.GPUType, p.Name)), "|")
		if !slices.ContainsFunc(types, func(t string) bool { return slices.Contains(wanted, t) }) {
			continue
		}
		kind := nodeKind{labels: p.Labels}
		for _, text := range p.Taints {
			kind.taints = append(kind.taints, text[:strings.IndexAny(text, "=:")])
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// MemoryShare returns a pod's share of a node's memory in bytes, in proportion to its GPUs
// or else its CPUs. It takes the pool with the least, and is 0 if no pool limits memory.
func (s *Scenario) MemoryShare(set sim.PodSet) (share int64) {
	resource, asked := units.GPU, set.Amount(units.GPU)
	if asked == 0 {
		resource, asked = units.CPU, max(set.Amount(units.CPU), 1000)
	}
	for i := range s.config.Nodes {
		has := s.config.Nodes[i].Resources
		if has[units.Memory] == 0 || has[resource] == 0 {
			continue
		}
		own := int64(float64(has[units.Memory]) * min(1, float64(units.QuantityOf(resource, asked)/has[resource])))
		share = min(own, cmp.Or(share, own))
	}
	return share
}
