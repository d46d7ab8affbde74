package fleet

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxLevel bounds the index of nodes by free GPUs.
const maxLevel = 32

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
	// undivided is whether each pool is one node that counts only GPUs. If it is
	// also nameless, there is one such pool and every job may use it.
	undivided, nameless bool
	// countsGPUs is false if no pool lists GPUs, which are then not limited.
	countsGPUs bool

	// atLeast[k] holds the open nodes with k or more whole GPUs free.
	atLeast   []Set
	mostCards int
	// sharing holds the nodes on which a split GPU may have room, and down those closed by a fault.
	sharing, down Set
	// freeGPUs counts open nodes only.
	freeGPUs int64
	total    totals
	// nodeChanges counts the changes to what is open, and jobChanges the jobs that came or went.
	nodeChanges, jobChanges uint64
	// publishes is whether the kernel hears of the totals, and hadGPUs whether it has heard of any.
	publishes, hadGPUs bool

	poolSets  []*poolSet
	setsByKey map[string]*poolSet
	demands   map[string]*Demand
	ranking   ranking
	// network is nil without a topology.
	network *network
	*calendar
	watchers watchers
	pins     pins
	lodging  lodging

	// The rest is scratch space, but anywhere is never changed.
	placing         search
	among, unbarred Filter
	usable          Set
	runs            []run
	trial           []Claim
	anywhere        Filter
}

type watchers struct {
	service, room, lodgers []func()
	nodes                  []func(*Node)
}

// Of returns the run's one cluster, which all gates share. The first to ask makes it from setup.
func Of(port *sim.Port, setup nodes.Setup) *Cluster {
	type key struct{}
	return port.Shared(key{}, func() any {
		c := New(port, setup)
		c.publishes = true
		c.publish()
		port.Await(c.awaited)
		return c
	}).(*Cluster)
}

// New returns a cluster of the caller's own, in the first of its states.
func New(port *sim.Port, setup nodes.Setup) *Cluster {
	c := &Cluster{port: port, setup: setup, resources: []string{units.GPU}, demands: map[string]*Demand{}, setsByKey: map[string]*poolSet{}}
	c.calendar = &calendar{c: c}
	configs := allPools(setup.States)
	c.nameless = len(configs) == 0
	if c.nameless {
		c.setup.States = slices.Clone(setup.States)
		for i := range c.setup.States {
			c.setup.States[i].Pools = []nodes.Config{{Name: "gpus", GPUs: &setup.States[i].GPUs}}
		}
		configs = allPools(c.setup.States)
	}
	c.undivided = configs[0].GPUs != nil
	c.countsGPUs = c.undivided
	for _, config := range configs {
		c.listResources(config)
	}
	group := &poolGroup{used: make([]int64, len(c.resources))}
	for _, config := range configs {
		c.mostCards = max(c.mostCards, int(c.addPool(config, group).capacity[0]/units.OneGPU))
	}
	c.atLeast = make([]Set, min(max(1, c.mostCards), maxLevel)+1)
	c.network = newNetwork(c)
	c.apply()
	c.openCalendar()
	return c
}

// Advance moves to the next state of the setup. Only the scheduler's gate calls it.
func (c *Cluster) Advance() {
	c.state = min(c.state+1, len(c.setup.States)-1)
	c.apply()
	c.setTimer()
	notify(c.watchers.service)
}

func (c *Cluster) apply() {
	state := &c.setup.States[c.state]
	for _, p := range c.pools {
		c.accrue(p)
		config, size := p.in(state), 0
		if config != nil {
			p.Config, size = config, config.Size()
		}
		for i, n := range p.members {
			n.broken, n.drained = i < size && i < p.Config.Failed, i >= size-p.Config.Drained
			if i < size {
				c.install(n)
			} else {
				c.Remove(n)
			}
			c.refresh(n)
			c.followMTBF(n)
		}
	}
	c.nodeChanges++ // speeds may have changed
	c.ranking = newRanking(c)
}

// publish tells the kernel what there is to use.
func (c *Cluster) publish() {
	c.hadGPUs = c.hadGPUs || c.total.offered > 0
	if !c.publishes {
		return
	}
	c.port.SetOwned(c.total.owned, c.total.down)
	if c.hadGPUs {
		c.port.SetCapacity(sim.BasisGPUs, c.total.offered)
	}
}

// Watch has changed called after each new state, and after an outage, a repair or a
// reservation has begun or ended. It must take its jobs off the nodes that have [Failed].
func (c *Cluster) Watch(changed func()) { c.watchers.service = append(c.watchers.service, changed) }

// WatchNodes has changed called for each node that opens or closes.
func (c *Cluster) WatchNodes(changed func(*Node)) {
	c.watchers.nodes = append(c.watchers.nodes, changed)
}

// WatchRoom has freed called after each Vacate.
func (c *Cluster) WatchRoom(freed func()) { c.watchers.room = append(c.watchers.room, freed) }

func notify(watchers []func()) {
	for _, changed := range watchers {
		changed()
	}
}

// NodeChanges returns a number that grows whenever a node opens or closes.
func (c *Cluster) NodeChanges() uint64 { return c.nodeChanges }

// Changes is like NodeChanges, but also grows with each Occupy and Vacate.
func (c *Cluster) Changes() uint64 { return c.nodeChanges + c.jobChanges }

// Pools returns every pool, in order.
func (c *Cluster) Pools() []*Pool { return c.pools }

// Nodes returns every node by its ID, those that are absent or closed included.
func (c *Cluster) Nodes() []*Node { return c.nodes }

// OpenNodes returns the nodes that take jobs. It is read-only, and good until the next change.
func (c *Cluster) OpenNodes() Set { return c.atLeast[0] }

// AnyDown reports whether some node is closed for a fault.
func (c *Cluster) AnyDown() bool { return c.down.First() >= 0 }

// Resource names a place in a vector of amounts.
func (c *Cluster) Resource(at int) string { return c.resources[at] }

// GPUs returns how many there are on nodes that are open or still busy, in thousandths.
func (c *Cluster) GPUs() int64 { return c.total.offered }

// FreeGPUs returns how many are free on open nodes, in thousandths.
func (c *Cluster) FreeGPUs() int64 { return max(0, c.freeGPUs) }

// Undivided reports whether each pool is only a number of GPUs, held as one node.
func (c *Cluster) Undivided() bool { return c.undivided }
