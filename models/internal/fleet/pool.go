package fleet

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// unlimited is a node's amount of a resource that its pool does not list.
	unlimited = 2 * units.MaxAmount
	// typePrefix and a GPU type name the resource that counts that type on nodes with several.
	typePrefix = "gpu:"
	// shard is Slurm's even part of one GPU.
	shard = "gres/shard"
)

// A Pool is the nodes of one [nodes.Config].
type Pool struct {
	// Config holds the settings now in force.
	Config *nodes.Config

	index    int
	capacity []int64
	// types lists the places in capacity of its GPU types, if it has several.
	types  []int
	names  []string
	scaled bool
	// members are the slots of a pool of fixed size; vacant those a scaler may reuse.
	members []*Node
	vacant  Set
	slots   int
	// used is what jobs hold on the open nodes.
	open  int
	used  []int64
	group *poolGroup
	bill  bill
}

// Capacity returns what each node of the pool has. It is read-only.
func (p *Pool) Capacity() []int64 { return p.capacity }

// gpus returns the present size of an undivided pool, in thousandths.
func (p *Pool) gpus() int64 { return int64(*p.Config.GPUs) * units.OneGPU }

func (p *Pool) speed() float64 {
	if p.Config.Speed == nil {
		return 1
	}
	return *p.Config.Speed
}

// in returns the pool's settings in a state, or nil if it is absent there.
func (p *Pool) in(state *nodes.State) *nodes.Config {
	if p.index < len(state.Pools) && state.Pools[p.index].Name == p.Config.Name {
		return &state.Pools[p.index]
	}
	for i := range state.Pools {
		if state.Pools[i].Name == p.Config.Name {
			return &state.Pools[i]
		}
	}
	return nil
}

// allPools lists each pool as it first appears.
func allPools(states []nodes.State) (configs []*nodes.Config) {
	seen := map[string]bool{}
	for _, state := range states {
		for i := range state.Pools {
			if config := &state.Pools[i]; !seen[config.Name] {
				seen[config.Name] = true
				configs = append(configs, config)
			}
		}
	}
	return configs
}

// listResources adds what a pool has to the resources that amounts are vectors over.
func (c *Cluster) listResources(config *nodes.Config) {
	names := slices.Sorted(maps.Keys(config.Resources))
	for _, gpuType := range slices.Sorted(maps.Keys(config.GPUTypes)) {
		names = append(names, typePrefix+strings.ToLower(gpuType))
	}
	for _, name := range names {
		c.countsGPUs = c.countsGPUs || name == units.GPU
		if !slices.Contains(c.resources, name) {
			c.resources = append(c.resources, name)
		}
	}
}

func (c *Cluster) addPool(config *nodes.Config, group *poolGroup) *Pool {
	p := &Pool{Config: config, index: len(c.pools), used: make([]int64, len(c.resources)), names: config.Names.Names(), group: group}
	for _, name := range c.resources {
		quantity, listed := config.Resources[name]
		amount, _ := quantity.Amount(name) // Check has seen it
		if !listed && name != units.GPU && name != shard && (len(config.GPUTypes) == 0 || !strings.HasPrefix(name, typePrefix)) {
			amount = unlimited
		}
		p.capacity = append(p.capacity, amount)
	}
	for gpuType, count := range config.GPUTypes {
		at := slices.Index(c.resources, typePrefix+strings.ToLower(gpuType))
		p.capacity[at] += int64(count) * units.OneGPU
		p.types = append(p.types, at)
	}
	slices.Sort(p.types)
	p.types = slices.Compact(p.types)
	c.pools = append(c.pools, p)
	_, p.scaled = c.setup.Scaled[config.Name]
	// Slots for the nodes that come later keep the pool's nodes together.
	for i := 0; i < len(c.setup.States) && !p.scaled; i++ {
		later := p.in(&c.setup.States[i])
		for later != nil && len(p.members) < later.Size() {
			p.members = append(p.members, c.newSlot(p))
		}
		if later != nil && later.GPUs != nil {
			p.capacity[0] = max(p.capacity[0], int64(*later.GPUs)*units.OneGPU)
		}
	}
	return p
}

// A poolSet is the pools that some pods may use.
type poolSet struct {
	id    int
	has   []bool
	pools []*Pool
	nodes Set

	// The rest is up to date if seen is Cluster.nodeChanges plus 1. capacity is that of the open nodes.
	seen     uint64
	capacity []float64
	groups   []*poolGroup
	slowest  float64
}

// A poolGroup is pools that every poolSet has all or none of. It keeps sums over
// sets short where real nodes differ slightly and so make a pool each.
type poolGroup struct{ used []int64 }

func (c *Cluster) poolSet(has []bool) *poolSet {
	key := make([]byte, 0, len(has))
	for i := range has {
		if has[i] {
			key = binary.AppendUvarint(key, uint64(i))
		}
	}
	if known := c.setsByKey[string(key)]; known != nil {
		return known
	}
	set, parts := &poolSet{id: len(c.poolSets), has: has}, map[*poolGroup]*poolGroup{}
	for _, p := range c.pools {
		if !has[p.index] {
			continue
		}
		set.pools = append(set.pools, p)
		if parts[p.group] == nil {
			parts[p.group] = &poolGroup{used: make([]int64, len(c.resources))}
		}
		from := p.group
		p.group = parts[from]
		for i, used := range p.used {
			from.used[i] -= used
			p.group.used[i] += used
		}
	}
	for _, n := range c.nodes {
		if has[n.Pool.index] {
			set.nodes.Add(n.ID)
		}
	}
	for _, other := range c.poolSets {
		other.seen = 0
	}
	c.poolSets, c.setsByKey[string(key)] = append(c.poolSets, set), set
	return set
}

// current brings the sums of a set up to date.
func (c *Cluster) current(set *poolSet) *poolSet {
	if set.seen != c.nodeChanges+1 {
		c.sumUp(set)
	}
	return set
}

func (c *Cluster) sumUp(set *poolSet) {
	set.seen, set.slowest, set.groups = c.nodeChanges+1, 1, set.groups[:0]
	set.capacity = append(set.capacity[:0], make([]float64, len(c.resources))...)
	for _, p := range set.pools {
		for i, amount := range p.capacity {
			// The conversion keeps the product from being fused, which rounds differently.
			set.capacity[i] += float64(float64(p.open) * float64(amount))
		}
		if !slices.Contains(set.groups, p.group) {
			set.groups = append(set.groups, p.group)
		}
		set.slowest = min(set.slowest, p.speed())
	}
}

// free returns the total of one resource on the open nodes of a set that is current.
func (set *poolSet) free(resource int) float64 {
	total := set.capacity[resource]
	for _, group := range set.groups {
		total -= float64(group.used[resource])
	}
	return total
}

// Slowest returns the lowest speed of the pools that a job may use, or 1 if that is less.
func (c *Cluster) Slowest(d *Demand) float64 { return c.current(d.Needs[0].poolSet).slowest }

// NodesWith is NodesOf, less the nodes that do not meet a constraint on features.
func (c *Cluster) NodesWith(pools []string, constraint string) *Set {
	all, _ := c.withFeatures(c.named(pools), constraint)
	return &all.nodes
}

// NodesOf returns the nodes of the named pools, or of all if none is named. The
// set follows the nodes that are added later.
func (c *Cluster) NodesOf(pools []string) *Set { return &c.poolSet(c.named(pools)).nodes }
