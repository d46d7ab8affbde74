package fleet

import (
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// unlimited is a node's amount of a resource that its pool does not list.
	unlimited = 2 * units.MaxAmount
	// maxLevel bounds the index of nodes by free GPUs.
	maxLevel = 32
)

// A Set holds nodes by their ID.
type Set = container.Set

// A Cluster is the machines of one run. Amounts are vectors over the resources
// that some pool lists, GPUs first.
type Cluster struct {
	port      *sim.Port
	setup     nodes.Setup
	state     int
	resources []string
	pools     []*Pool
	nodes     []*Node
	// whole is the one node of an undivided pool of GPUs, and otherwise nil.
	whole *Node
	// countsGPUs is false if no pool lists GPUs, which are then not limited.
	countsGPUs bool

	// atLeast[k] holds the open nodes with k or more whole GPUs free.
	atLeast   []Set
	mostCards int
	// sharing holds the nodes on which a split GPU may have room.
	sharing Set
	// freeGPUs counts open nodes only; gpus also those that are closed but busy.
	freeGPUs, gpus int64
	switches       uint64

	poolSets []*poolSet
	demands  map[string]*Demand
	// runs and trial are scratch space; anywhere is never changed.
	runs     []run
	trial    []Claim
	anywhere Filter
}

// A Pool is the nodes of one [nodes.Config].
type Pool struct {
	// Config holds the settings now in force.
	Config *nodes.Config

	index    int
	capacity []int64
	scaled   bool
	// members are the slots of a pool of fixed size; vacant those a scaler may reuse.
	members []*Node
	vacant  Set
	// used is what jobs hold on the open nodes.
	open int
	used []int64
	bill bill
}

// A Node is one machine. Its ID gives its place in the order of nodes, and
// passes to another machine of the pool once it has been removed.
type Node struct {
	ID   int
	Pool *Pool

	free []int64
	// cards counts the GPUs that nobody uses, and shares is what is in use of each
	// split one. An entry of 0 stands for no GPU.
	cards  int
	shares []int64

	present, open, retiring, failed bool
	// offering is whether the node counts towards the cluster's GPUs.
	offering bool
	claims   int
}

// Of returns the run's one cluster, which all gates share. The first to ask makes it from setup.
func Of(port *sim.Port, setup nodes.Setup) *Cluster {
	type key struct{}
	return port.Shared(key{}, func() any { return New(port, setup) }).(*Cluster)
}

// New returns a cluster of the caller's own, in the first of its states.
func New(port *sim.Port, setup nodes.Setup) *Cluster {
	c := &Cluster{port: port, setup: setup, resources: []string{units.GPU}, demands: map[string]*Demand{}}
	configs := allPools(setup.States)
	if len(configs) == 0 {
		c.countsGPUs = true
		c.pools = []*Pool{{Config: &nodes.Config{Name: "gpus"}, capacity: []int64{0}, used: []int64{0}}}
		c.whole = c.newSlot(c.pools[0])
		c.whole.open = true
	}
	for _, config := range configs {
		for _, name := range slices.Sorted(maps.Keys(config.Resources)) {
			c.countsGPUs = c.countsGPUs || name == units.GPU
			if !slices.Contains(c.resources, name) {
				c.resources = append(c.resources, name)
			}
		}
	}
	for _, config := range configs {
		c.mostCards = max(c.mostCards, int(c.addPool(config).capacity[0]/units.OneGPU))
	}
	c.atLeast = make([]Set, min(max(1, c.mostCards), maxLevel)+1)
	c.apply()
	return c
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

func (c *Cluster) addPool(config *nodes.Config) *Pool {
	p := &Pool{Config: config, index: len(c.pools), used: make([]int64, len(c.resources))}
	for _, name := range c.resources {
		quantity, listed := config.Resources[name]
		amount, _ := quantity.Amount(name) // Check has seen it
		if !listed && name != units.GPU {
			amount = unlimited
		}
		p.capacity = append(p.capacity, amount)
	}
	c.pools = append(c.pools, p)
	_, p.scaled = c.setup.Scaled[config.Name]
	if p.scaled {
		return p
	}
	// Slots for the nodes that come later keep the pool's nodes together.
	for i := range c.setup.States {
		for later := p.in(&c.setup.States[i]); later != nil && len(p.members) < later.Size(); {
			p.members = append(p.members, c.newSlot(p))
		}
	}
	return p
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

func (c *Cluster) newSlot(p *Pool) *Node {
	n := &Node{ID: len(c.nodes), Pool: p, free: slices.Clone(p.capacity), cards: int(p.capacity[0] / units.OneGPU)}
	c.nodes = append(c.nodes, n)
	for _, z := range c.poolSets {
		if z.has[p.index] {
			z.nodes.Add(n.ID)
		}
	}
	return n
}

// Advance moves to the next state of the setup. The caller must take its jobs
// off the nodes that have [Node.Failed].
func (c *Cluster) Advance() {
	c.state = min(c.state+1, len(c.setup.States)-1)
	c.apply()
}

func (c *Cluster) apply() {
	state := &c.setup.States[c.state]
	if n := c.whole; n != nil {
		// A pool that shrinks lets its jobs finish, so free may be below zero for a while.
		change := int64(state.GPUs)*units.OneGPU - c.gpus
		c.gpus += change
		c.freeGPUs += change
		n.free[0] += change
		return
	}
	for _, p := range c.pools {
		c.settle(p)
		config, size := p.in(state), 0
		if config != nil {
			p.Config, size = config, config.Size()
		}
		for i, n := range p.members {
			n.failed = i < size && i < p.Config.Failed
			if i >= size {
				c.Remove(n)
				continue
			}
			c.install(n)
			c.SetOpen(n, !n.failed && i < size-p.Config.Drained)
		}
	}
}

// Pools returns every pool, in order.
func (c *Cluster) Pools() []*Pool { return c.pools }

// Resource names a place in a vector of amounts.
func (c *Cluster) Resource(at int) string { return c.resources[at] }

// Capacity returns what each node of the pool has. It is read-only.
func (p *Pool) Capacity() []int64 { return p.capacity }

// Add gives a scaled pool one more node. It costs from now on, but is closed.
func (c *Cluster) Add(p *Pool) *Node {
	var n *Node
	if id := p.vacant.First(); id >= 0 {
		p.vacant.Remove(id)
		n = c.nodes[id]
	} else {
		n = c.newSlot(p)
	}
	c.install(n)
	return n
}

func (c *Cluster) install(n *Node) {
	n.retiring = false
	if !n.present {
		c.settle(n.Pool)
		n.present = true
		n.Pool.bill.present++
	}
}

// SetOpen lets a node take jobs, or stops it from taking more.
func (c *Cluster) SetOpen(n *Node, open bool) {
	if n.open == open {
		return
	}
	p, sign := n.Pool, int64(-1)
	c.settle(p)
	c.switches++
	n.open = open
	if open {
		sign = 1
		c.reindex(n, -1, n.cards)
	} else {
		c.reindex(n, n.cards, -1)
	}
	p.open += int(sign)
	if n.claims == 0 {
		p.bill.idle += int(sign)
	}
	for i, free := range n.free {
		p.used[i] += sign * (p.capacity[i] - free)
	}
	c.freeGPUs += sign * n.free[0]
	c.tidy(n)
}

// Switches returns how often a node has been opened or closed.
func (c *Cluster) Switches() uint64 { return c.switches }

// Remove closes a node, and takes it away as soon as it has no job.
func (c *Cluster) Remove(n *Node) {
	n.retiring = n.present
	c.SetOpen(n, false)
	c.tidy(n)
}

// tidy follows a change in whether n is open or has jobs.
func (c *Cluster) tidy(n *Node) {
	p := n.Pool
	if offering := n.open || n.claims > 0; offering != n.offering {
		n.offering = offering
		if offering {
			c.gpus += p.capacity[0]
		} else {
			c.gpus -= p.capacity[0]
		}
	}
	if n.retiring && n.claims == 0 {
		c.settle(p)
		n.present, n.retiring = false, false
		p.bill.present--
		if p.scaled {
			p.vacant.Add(n.ID)
		}
	}
}

// reindex moves n in atLeast. A closed node has -1 cards.
func (c *Cluster) reindex(n *Node, from, to int) {
	top := len(c.atLeast) - 1
	from, to = min(from, top), min(to, top)
	for ; from > to; from-- {
		c.atLeast[from].Remove(n.ID)
	}
	for ; to > from; to-- {
		c.atLeast[to].Add(n.ID)
	}
}

// GPUs returns how many there are on nodes that are open or still busy, in thousandths.
func (c *Cluster) GPUs() int64 {
	if c.whole != nil {
		return c.gpus - min(0, c.freeGPUs)
	}
	return c.gpus
}

// FreeGPUs returns how many are free on open nodes, in thousandths.
func (c *Cluster) FreeGPUs() int64 { return max(0, c.freeGPUs) }

// Undivided reports whether the cluster is one pool of GPUs, held as one node.
func (c *Cluster) Undivided() bool { return c.whole != nil }

// Free returns what no job holds on the node. It is read-only.
func (n *Node) Free() []int64 { return n.free }

// FreeCards returns the number of GPUs of which no job has any part.
func (n *Node) FreeCards() int { return n.cards }

// Failed reports whether the node has lost its jobs.
func (n *Node) Failed() bool { return n.failed }

// Nodes returns every node by its ID, those that are absent or closed included.
func (c *Cluster) Nodes() []*Node { return c.nodes }
