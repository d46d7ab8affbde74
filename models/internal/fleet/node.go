package fleet

import (
	"slices"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// hostLabel is the label that holds a Kubernetes node's name.
const hostLabel = "kubernetes.io/hostname"

// A Node is one machine, or a whole undivided pool. Its ID gives its place in the
// order of nodes, and passes to another machine of the pool once it has been removed.
type Node struct {
	ID   int
	Pool *Pool

	free []int64
	// cards counts the GPUs that nobody uses, and shares is what is in use of each
	// split one. An entry of 0 stands for no GPU.
	cards  int
	shares []int64
	// pods counts those that have taken room, even on trial, and exclusive those of them that want it all.
	pods, exclusive int
	// claims counts those that are really there.
	claims                  int
	present, open, retiring bool

	// index is its place in the pool, and leaf its switch or base block.
	index int
	leaf  *domain
	health
	// counted is what the node now adds to the cluster's totals.
	counted totals
}

// health is what keeps a node that is present out of service.
type health struct {
	// drained and broken come from the pool's settings.
	drained, broken bool
	// outages counts those in force, and crashes those of them that evict.
	outages, crashes int
	// away is the GPUs that outages have taken from an undivided pool, and limit those that it has left.
	away, limit int64

	// mtbf is that by which its next failure was drawn. due is that failure's or repair's place in the calendar.
	mtbf       units.Time
	due, draws int
	inRepair   bool
}

// totals counts GPUs, in thousandths. Those of nodes that are open or still busy are offered.
type totals struct{ owned, offered, down int64 }

// Name returns the node's name.
func (n *Node) Name() string {
	switch p := n.Pool; {
	case n.index < len(p.names):
		return p.names[n.index]
	case p.Config.GPUs != nil:
		return p.Config.Name
	default:
		return p.Config.NodeName(n.index)
	}
}

// Label returns the value of a node label: its pool's, its name, or a domain that it lies in.
func (n *Node) Label(key string) (value string, present bool) {
	config := n.Pool.Config
	if size := config.Domains[key]; size > 0 {
		return config.Name + "-" + strconv.Itoa(n.index/size+1), true
	}
	value, present = config.Labels[key]
	if !present && key == hostLabel {
		return n.Name(), true
	}
	return value, present
}

// Free returns what no job holds on the node. It is read-only.
func (n *Node) Free() []int64 { return n.free }

// FreeCards returns the number of GPUs of which no job has any part.
func (n *Node) FreeCards() int { return n.cards }

// Open reports whether the node takes jobs.
func (n *Node) Open() bool { return n.open }

// Failed reports whether the node has lost its jobs.
func (n *Node) Failed() bool { return n.broken || n.crashes > 0 }

// Down reports whether the node is closed for a fault, not by plan.
func (n *Node) Down() bool {
	return n.present && !n.retiring && !n.drained && (n.broken || n.outages > 0 || n.away > 0)
}

func (c *Cluster) newSlot(p *Pool) *Node {
	n := &Node{ID: len(c.nodes), Pool: p, index: p.slots, free: slices.Clone(p.capacity), cards: int(p.capacity[0] / units.OneGPU)}
	if c.undivided {
		n.free[0], n.cards = 0, 0
	}
	p.slots++
	c.nodes = append(c.nodes, n)
	for _, set := range c.poolSets {
		if set.has[p.index] {
			set.nodes.Add(n.ID)
		}
	}
	for _, r := range c.reservations {
		if r.growing {
			r.Nodes.Add(n.ID)
		}
	}
	return n
}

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
	c.recount(n)
	return n
}

func (c *Cluster) install(n *Node) {
	n.retiring = false
	if !n.present {
		c.accrue(n.Pool)
		n.present = true
		n.Pool.bill.present++
	}
}

// Remove closes a node, and takes it away as soon as it has no job.
func (c *Cluster) Remove(n *Node) {
	n.retiring = n.present
	c.SetOpen(n, false)
	c.down.Remove(n.ID)
	c.recount(n)
}

// refresh opens or closes a node of a fixed pool, as its health says.
func (c *Cluster) refresh(n *Node) {
	open := n.present && !n.retiring && !n.drained && !n.broken && n.outages == 0
	if c.undivided {
		open = c.resize(n, open)
	}
	c.down.Remove(n.ID)
	if n.Down() {
		c.down.Add(n.ID)
	}
	c.SetOpen(n, open)
	c.recount(n)
}

// resize gives an undivided pool the GPUs that are not away, and reports whether it stays
// open. It lets its jobs finish, so what is free may be below zero for a while.
func (c *Cluster) resize(n *Node, open bool) bool {
	limit := int64(0)
	if open {
		limit = max(0, n.Pool.gpus()-n.away)
	}
	c.moveUndivided(n, n.limit-limit)
	n.limit = limit
	c.nodeChanges++
	return open && (limit > 0 || n.away == 0)
}

// SetOpen lets a node take jobs, or stops it from taking more.
func (c *Cluster) SetOpen(n *Node, open bool) {
	if n.open == open {
		return
	}
	for i := range c.atLeast {
		c.atLeast[i].Grow(n.ID) // for reindex
	}
	p, sign := n.Pool, int64(-1)
	c.accrue(p)
	c.nodeChanges++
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
	if !c.undivided {
		for i, free := range n.free {
			p.used[i] += sign * (p.capacity[i] - free)
			p.group.used[i] += sign * (p.capacity[i] - free)
		}
		c.freeGPUs += sign * n.free[0]
	}
	c.recount(n)
	for _, changed := range c.watchers.nodes {
		changed(n)
	}
}

// recount updates the totals after a change in whether n is present, is open or has jobs. It removes a retiring node that is idle.
func (c *Cluster) recount(n *Node) {
	p := n.Pool
	if n.retiring && n.claims == 0 {
		c.accrue(p)
		n.present, n.retiring = false, false
		p.bill.present--
		if p.scaled {
			p.vacant.Add(n.ID)
		}
	}
	now, was := c.totalsOf(n), n.counted
	if now == was {
		return
	}
	n.counted = now
	c.total.owned += now.owned - was.owned
	c.total.offered += now.offered - was.offered
	c.total.down += now.down - was.down
	c.publish()
}

func (c *Cluster) totalsOf(n *Node) (t totals) {
	switch gpus := n.Pool.capacity[0]; {
	case !n.present:
	case c.undivided:
		t.offered = n.limit - min(0, n.free[0])
		t.owned = max(t.offered, n.Pool.gpus())
		t.down = t.owned - t.offered
	case n.open || n.claims > 0:
		t.owned, t.offered = gpus, gpus
	case n.Pool.scaled:
		t.owned = gpus
	default:
		t.owned, t.down = gpus, gpus
	}
	return t
}

// reindex moves n in atLeast. A closed node has -1 cards.
func (c *Cluster) reindex(n *Node, from, to int) {
	top := len(c.atLeast) - 1
	from, to = min(from, top), min(to, top)
	word, bit := n.ID>>6, uint64(1)<<(n.ID&63)
	for _, level := range c.atLeast[min(from, to)+1 : max(from, to)+1] {
		level[word] ^= bit
	}
}
