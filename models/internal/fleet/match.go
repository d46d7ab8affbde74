package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/labels"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// allowed tells, for each pool, whether the pods may use it.
func (c *Cluster) allowed(set *sim.PodSet, r Request) []bool {
	has := c.named(r.Pools)
	if c.nameless {
		return has
	}
	flavored := c.ofFlavors(r.Flavor)
	for _, other := range [][]bool{flavored, c.ofType(set), c.selected(set.Constraints)} {
		for i := range other {
			has[i] = has[i] && other[i]
		}
	}
	// A flavor brings the tolerations for its nodes, and a GPU job that came from
	// no Kubernetes object is taken to have had them.
	if flavored == nil && (set.Constraints != nil || set.Amount(units.GPU) == 0) {
		for i, p := range c.pools {
			has[i] = has[i] && tolerates(set, p.Config.Taints)
		}
	}
	return has
}

// where tells, for each pool, whether it passes a test.
func (c *Cluster) where(test func(*nodes.Config) bool) []bool {
	has := make([]bool, len(c.pools))
	for i, p := range c.pools {
		has[i] = test(p.Config)
	}
	return has
}

func anyOf(has []bool) bool { return slices.Contains(has, true) }

func (c *Cluster) named(pools []string) []bool {
	named := make(map[string]bool, len(pools))
	for _, name := range pools {
		named[name] = true
	}
	return c.where(func(p *nodes.Config) bool { return len(pools) == 0 || c.nameless || named[p.Name] })
}

// ofFlavors returns the pools that all the flavors share, or failing that those
// of any. It returns nil if the flavors name none.
func (c *Cluster) ofFlavors(flavors string) []bool {
	if flavors == "" {
		return nil
	}
	var all, some []bool
	for flavor := range strings.SplitSeq(flavors, "+") {
		labels := c.setup.Flavors[flavor]
		has := c.where(func(p *nodes.Config) bool { return len(labels) > 0 && hasLabels(p, labels) })
		if !anyOf(has) {
			has = c.where(func(p *nodes.Config) bool { return p.Name == flavor })
		}
		if !anyOf(has) {
			continue
		}
		if all == nil {
			all, some = has, slices.Clone(has)
		}
		for i := range has {
			all[i], some[i] = all[i] && has[i], some[i] || has[i]
		}
	}
	if anyOf(all) {
		return all
	}
	return some
}

func hasLabels(p *nodes.Config, labels map[string]string) bool {
	for key, want := range labels {
		if value, ok := p.Labels[key]; !ok || value != want {
			return false
		}
	}
	return true
}

// ofType returns the pools with an acceptable GPU type, or nil for any.
func (c *Cluster) ofType(set *sim.PodSet) []bool {
	if set.GPUType == "" || set.Amount(units.GPU) == 0 {
		return nil
	}
	wanted := strings.Split(strings.ToLower(set.GPUType), "|")
	has := c.where(func(p *nodes.Config) bool {
		return slices.ContainsFunc(gpuTypes(p), func(t string) bool { return slices.Contains(wanted, strings.ToLower(t)) })
	})
	if anyOf(has) {
		return has
	}
	has = c.where(typeUnknown)
	if anyOf(has) {
		c.port.Warn("some jobs ask for a GPU type that no pool has; they run on the pools whose type is unknown")
	}
	return has
}

// selected returns the pools that a node selector and affinity allow, or nil for any.
func (c *Cluster) selected(constraints *sim.Constraints) []bool {
	if constraints == nil {
		return nil
	}
	var selector []sim.LabelRule
	for _, key := range slices.Sorted(maps.Keys(constraints.NodeSelector)) {
		selector = append(selector, sim.LabelRule{Key: key, Operator: "In", Values: []string{constraints.NodeSelector[key]}})
	}
	return c.where(func(p *nodes.Config) bool {
		meets := func(rules []sim.LabelRule) bool {
			return !slices.ContainsFunc(rules, func(rule sim.LabelRule) bool { return !obeys(p, rule) && c.knowsLabel(rule.Key) })
		}
		return meets(selector) && (len(constraints.Affinity) == 0 || slices.ContainsFunc(constraints.Affinity, meets))
	})
}

// knowsLabel reports whether any pool has a label. Pools written by hand seldom
// carry all that real pods select on.
func (c *Cluster) knowsLabel(key string) bool {
	for _, p := range c.pools {
		if _, ok := p.Config.Labels[key]; ok {
			return true
		}
	}
	c.port.Warn(fmt.Sprintf("jobs select nodes by the label %q, which no pool has; the rule is ignored", key))
	return false
}

func tolerates(set *sim.PodSet, taints []string) bool {
	for _, text := range taints {
		t, _ := labels.ParseTaint(text)
		// Kubernetes adds the toleration for a taint named after a resource that the pod asks for.
		if t.Effect == "PreferNoSchedule" || set.Amount(units.Resource(t.Key)) > 0 {
			continue
		}
		if set.Constraints == nil || !slices.ContainsFunc(set.Constraints.Tolerations, t.ToleratedBy) {
			return false
		}
	}
	return true
}

func obeys(p *nodes.Config, rule sim.LabelRule) bool {
	value, present := p.Labels[rule.Key]
	return labels.Holds(rule, value, present)
}

func gpuTypes(p *nodes.Config) []string {
	if len(p.GPUTypes) > 0 {
		return slices.Sorted(maps.Keys(p.GPUTypes))
	}
	if p.GPUType == "" {
		return []string{p.Name}
	}
	return strings.Split(p.GPUType, "|")
}

// typeUnknown tells a pool named "main" from one named "a100".
func typeUnknown(p *nodes.Config) bool {
	return p.GPUType == nodes.UnknownType || p.GPUType == "" && len(p.GPUTypes) == 0 && !strings.ContainsAny(p.Name, "0123456789")
}
