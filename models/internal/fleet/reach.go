package fleet

import (
	"math/bits"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Reach reports whether a job fits the empty cluster in the present state or a
// later one, and whether it does in any state of the run.
func (c *Cluster) Reach(d *Demand) (still, ever bool) {
	for i := len(c.setup.States) - 1; i >= 0; i-- {
		if c.holds(&c.setup.States[i], d) {
			return i >= c.state, true
		}
	}
	return false, false
}

// most returns how many open nodes a pool can have in a state.
func (c *Cluster) most(p *Pool, state *nodes.State) int {
	if p.scaled {
		return c.setup.Scaled[p.Config.Name]
	}
	if config := p.in(state); config != nil {
		return max(0, config.Size()-config.Drained-config.Failed)
	}
	return 0
}

func (c *Cluster) holds(state *nodes.State, d *Demand) bool {
	if c.undivided {
		return slices.ContainsFunc(d.Needs[0].poolSet.pools, func(p *Pool) bool {
			return c.most(p, state) > 0 && d.GPUs <= int64(*p.in(state).GPUs)*units.OneGPU
		})
	}
	pods := 0
	for i := range d.Needs {
		need := &d.Needs[i]
		if !slices.ContainsFunc(need.choices(), func(set *poolSet) bool { return c.poolsHold(state, d, need, set) }) {
			return false
		}
		pods += need.Pods
	}
	if d.confined && !c.nodesHold(d, c.upIn(state)) {
		return false
	}
	return len(d.Needs) == 1 || c.holdsTogether(state, d, pods)
}

func (c *Cluster) poolsHold(state *nodes.State, d *Demand, need *Need, set *poolSet) bool {
	left := need.Pods
	for i := 0; i < len(set.pools) && left > 0; i++ {
		left -= d.PerNode(need, set.pools[i]) * min(nodes.MaxNodes, c.most(set.pools[i], state))
	}
	return left <= 0
}

// upIn returns the nodes that a state has in service, outages aside.
func (c *Cluster) upIn(state *nodes.State) (up Set) {
	for _, p := range c.pools {
		config := p.in(state)
		for i := 0; config != nil && !p.scaled && i < c.most(p, state); i++ {
			up.Add(p.members[config.Failed+i].ID)
		}
	}
	return up
}

// FitsEmpty reports whether a job would fit the nodes that are open and not in avoid, if they
// had no jobs. It takes each pod set alone, and a scaled pool to have what it may get.
func (c *Cluster) FitsEmpty(d *Demand, avoid Set) bool {
	usable := c.atLeast[0]
	if len(avoid) > 0 {
		c.usable = append(c.usable[:0], usable...)
		usable = c.usable
		for i := range usable {
			usable[i] &^= avoid.Word(i)
		}
	}
	return c.nodesHold(d, usable)
}

func (c *Cluster) nodesHold(d *Demand, usable Set) bool {
	for i := range d.Needs {
		need := &d.Needs[i]
		together, regions := need.Pods, []Set(nil)
		if d.confined {
			together, regions = c.network.regions(d, need)
		}
		holds := func(set *poolSet) bool {
			if regions == nil {
				return c.mayGrow(d, need, set) || c.podsOn(d, need, usable, set.nodes, usable) >= need.Pods
			}
			left := need.Pods
			for i := 0; i < len(regions) && left > 0; i++ {
				if room := c.podsOn(d, need, regions[i], set.nodes, usable); room >= left {
					left = 0
				} else {
					left -= room / together * together
				}
			}
			return left <= 0
		}
		if !holds(need.poolSet) || need.options != nil && !slices.ContainsFunc(need.options, holds) {
			return false
		}
	}
	return true
}

func (c *Cluster) mayGrow(d *Demand, need *Need, set *poolSet) bool {
	return len(c.setup.Scaled) > 0 && slices.ContainsFunc(set.pools, func(p *Pool) bool { return p.scaled && d.PerNode(need, p) > 0 })
}

// podsOn counts the pods, until there are enough, that the nodes in all three sets would hold if they were empty.
func (c *Cluster) podsOn(d *Demand, need *Need, region, allowed, usable Set) (pods int) {
	for i, word := range region {
		for word &= allowed.Word(i) & usable.Word(i); word != 0 && pods < need.Pods; word &= word - 1 {
			if n := c.nodes[i<<6+bits.TrailingZeros64(word)]; !c.undivided || d.GPUs <= n.limit {
				pods += d.PerNode(need, n.Pool)
			}
		}
	}
	return pods
}

// holdsTogether places several pod sets on an empty copy of the cluster.
func (c *Cluster) holdsTogether(state *nodes.State, d *Demand, pods int) bool {
	var pools []nodes.Config
	for _, p := range c.pools {
		count := min(pods, c.most(p, state))
		pools = append(pools, nodes.Config{Name: p.Config.Name, Count: &count, Resources: p.Config.Resources, GPUTypes: p.Config.GPUTypes})
	}
	empty, copied := New(c.port, nodes.Setup{States: []nodes.State{{Pools: pools}}}), Demand{GPUs: d.GPUs, PodPerNode: d.PodPerNode}
	for _, need := range d.Needs {
		need.poolSet, need.options = empty.poolSet(need.poolSet.has), nil
		empty.fitToPools(&need)
		copied.Needs = append(copied.Needs, need)
	}
	return empty.Fits(&copied, &Filter{})
}
