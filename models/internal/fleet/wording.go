package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// SplitAdvice ends the reason why a pod is too large for any node.
const SplitAdvice = " (scheduler.split spreads such a job over nodes)"

// WhyNot says, as a clause, why the cluster cannot hold a job.
func (c *Cluster) WhyNot(r Request) string {
	d, asked := c.Demand(r), units.HumanAmount(units.GPU, r.Shape.GPUs())
	var gpus int64
	for i := c.state; i < len(c.setup.States); i++ {
		gpus = max(gpus, c.gpusIn(&c.setup.States[i]))
	}
	for i := range d.Needs {
		if len(d.Needs[i].poolSet.pools) == 0 {
			return c.whyNoPool(r)
		}
	}
	if d.GPUs > gpus {
		return fmt.Sprintf("needs %s and the cluster has %s", asked, human(units.GPU, gpus))
	}
	for i := range d.Needs {
		need := &d.Needs[i]
		for resource, amount := range need.Amounts {
			var largest int64
			for _, p := range need.poolSet.pools {
				largest = max(largest, p.capacity[resource])
			}
			if amount <= largest {
				continue
			}
			name := c.resources[resource]
			if c.undivided {
				return fmt.Sprintf("needs %s and the largest pool that it may use has %s", asked, human(name, largest))
			}
			why := fmt.Sprintf("needs %s on one node and the largest that it may use has %s", units.HumanAmount(name, amount), human(name, largest))
			if name == units.GPU && largest > 0 {
				why += SplitAdvice
			}
			return why
		}
	}
	if d.confined && c.poolsHold(&c.setup.States[c.state], d, &d.Needs[0], d.Needs[0].poolSet) {
		return fmt.Sprintf("needs %s within one block or tree of switches, and none holds that", c.Describe(d))
	}
	return fmt.Sprintf("needs %s, which the nodes that it may use cannot hold", c.Describe(d))
}

func (c *Cluster) gpusIn(state *nodes.State) int64 {
	var gpus int64
	for _, p := range c.pools {
		each, count := p.capacity[0], min(nodes.MaxNodes, c.most(p, state))
		if c.undivided && count > 0 {
			each = int64(*p.in(state).GPUs) * units.OneGPU
		}
		gpus = min(units.MaxAmount, gpus+each*int64(count))
	}
	return gpus
}

func (c *Cluster) whyNoPool(r Request) string {
	for _, set := range r.Shape.Sets() {
		if anyOf(c.allowed(&set, r)) && set.Features != "" {
			if name := c.unknownFeature(set.Features); name != "" {
				return fmt.Sprintf("needs the feature %s, which no node has", name)
			}
			return fmt.Sprintf("needs the features %s, which no node that it may use has", set.Features)
		}
		if has := c.ofType(&set); has == nil || anyOf(has) {
			continue
		}
		var types []string
		for _, p := range c.pools {
			if p.capacity[0] > 0 {
				types = append(types, gpuTypes(p.Config)...)
			}
		}
		slices.Sort(types)
		types = slices.Compact(types)
		return fmt.Sprintf("needs GPU type %s and the cluster has %s", set.GPUType, strings.Join(types[:min(len(types), 10)], ", "))
	}
	return "needs nodes that no pool offers, given its queue, flavor, GPU type, node selector and tolerations"
}

// human writes an amount whose resource has just been named.
func human(name string, amount int64) string {
	if name == units.GPU || name == units.CPU {
		return units.HumanNumber(float64(units.QuantityOf(name, amount)))
	}
	return strings.TrimSuffix(units.HumanAmount(name, amount), " of "+name)
}

// Describe puts a demand in words: "2 pods of 8 GPUs".
func (c *Cluster) Describe(d *Demand) string {
	var sets []string
	for _, need := range d.Needs {
		var parts []string
		for i, amount := range need.Amounts {
			if amount > 0 && c.resources[i] != "pods" && !strings.HasPrefix(c.resources[i], typePrefix) {
				parts = append(parts, units.HumanAmount(c.resources[i], amount))
			}
		}
		text := strings.Join(parts, " and ")
		switch {
		case text == "" && need.Pods == 1:
			text = "a place for a pod"
		case text == "":
			text = fmt.Sprintf("a place for %d pods", need.Pods)
		case need.Pods > 1 && d.PodPerNode:
			text = fmt.Sprintf("%s on each of %d nodes", text, need.Pods)
		case need.Pods > 1:
			text = fmt.Sprintf("%d pods of %s", need.Pods, text)
		}
		if need.exclusive {
			text += " with no other job beside it"
		}
		sets = append(sets, text)
	}
	text := strings.Join(sets, " and ")
	switch {
	case d.switches == 1:
		text += " under one switch"
	case d.switches > 1:
		text += fmt.Sprintf(" under at most %d switches", d.switches)
	}
	return text
}

// Shortfall says what is free for a job: "3 GPUs free, at most 1 on one node".
func (c *Cluster) Shortfall(d *Demand) string {
	need := &d.Needs[0]
	if c.undivided {
		var most int64
		for n := range c.Roomy(need, &c.anywhere) {
			most = max(most, n.free[0])
		}
		return human(units.GPU, most) + " free"
	}
	resource := max(0, slices.IndexFunc(need.Amounts, func(amount int64) bool { return amount > 0 }))
	if need.shards > 0 {
		resource = slices.Index(c.resources, shard)
	}
	for i := len(need.Amounts) - 1; i >= 0; i-- {
		if c.current(need.poolSet).free(i) < float64(need.Amounts[i])*float64(need.Pods) {
			resource = i
		}
	}
	var most int64
	for _, n := range c.nodes {
		if need.Accepts(n) {
			most = max(most, n.free[resource])
		}
	}
	name, total := c.resources[resource], int64(min(c.current(need.poolSet).free(resource), float64(units.MaxAmount)))
	if most >= total {
		return units.HumanAmount(name, total) + " free"
	}
	return fmt.Sprintf("%s free, at most %s on one node", units.HumanAmount(name, total), human(name, most))
}
