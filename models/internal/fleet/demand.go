package fleet

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Request is what a job asks of the cluster, and where it is allowed.
type Request struct {
	Shape *sim.Shape
	// Flavor is what a quota granted, and Pools those of the job's queue. Either may be empty.
	Flavor string
	Pools  []string
	// PodPerNode keeps the job's pods on different nodes.
	PodPerNode bool
	// Split spreads a pod with more GPUs than any node over several.
	Split bool
}

// A Demand is a request in the cluster's terms. Requests that the cluster cannot
// tell apart share one, so it serves as the key of a class of jobs. It is read-only.
type Demand struct {
	// Needs has the largest pods first.
	Needs []Need
	// GPUs is the job's total, in thousandths.
	GPUs       int64
	PodPerNode bool
}

// A Need is a number of equal pods.
type Need struct {
	Pods int
	// Amounts is per pod, in the order of [Pool.Capacity].
	Amounts []int64

	// A pod takes cards whole GPUs, and a fraction of one more.
	cards    int
	fraction int64
	poolSet  *poolSet
}

// A poolSet is the pools that some pods may use.
type poolSet struct {
	id    int
	has   []bool
	pools []*Pool
	nodes Set
}

// Demand returns the demand for a request. It is slow: keep the result.
func (c *Cluster) Demand(r Request) *Demand {
	d := &Demand{PodPerNode: r.PodPerNode}
	if c.whole != nil {
		d.Needs = []Need{{Pods: 1, Amounts: []int64{r.Shape.GPUs()}, poolSet: c.poolSet([]bool{true})}}
	} else {
		for _, set := range r.Shape.Sets() {
			d.Needs = append(d.Needs, c.need(&set, r))
		}
		slices.SortStableFunc(d.Needs, func(a, b Need) int { return cmp.Compare(b.Amounts[0], a.Amounts[0]) })
	}
	key := fmt.Append(nil, r.PodPerNode)
	for _, need := range d.Needs {
		d.GPUs += int64(need.Pods) * need.Amounts[0]
		key = binary.AppendVarint(binary.AppendVarint(key, int64(need.Pods)), int64(need.poolSet.id))
		for _, amount := range need.Amounts {
			key = binary.AppendVarint(key, amount)
		}
	}
	if known := c.demands[string(key)]; known != nil {
		return known
	}
	c.demands[string(key)] = d
	return d
}

func (c *Cluster) need(set *sim.PodSet, r Request) Need {
	need := Need{Pods: set.Pods, poolSet: c.poolSet(c.allowed(set, r))}
	for _, name := range c.resources {
		need.Amounts = append(need.Amounts, set.Amount(name))
	}
	if !c.countsGPUs {
		need.Amounts[0] = 0
	}
	if r.Split {
		need.split()
	}
	if i := slices.Index(c.resources, "pods"); i >= 0 {
		need.Amounts[i], _ = units.Quantity(1).Amount("pods")
	}
	need.cards, need.fraction = int(need.Amounts[0]/units.OneGPU), need.Amounts[0]%units.OneGPU
	return need
}

// split divides each pod evenly into the fewest that the largest node can hold.
func (need *Need) split() {
	var largest int64
	for _, p := range need.poolSet.pools {
		largest = max(largest, p.capacity[0])
	}
	if largest == 0 || need.Amounts[0] <= largest {
		return
	}
	parts := ceilDiv(need.Amounts[0], largest)
	need.Pods *= int(parts)
	for i, amount := range need.Amounts {
		need.Amounts[i] = ceilDiv(amount, parts)
	}
	need.Amounts[0] = ceilDiv(need.Amounts[0], units.OneGPU) * units.OneGPU
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

func (c *Cluster) poolSet(has []bool) *poolSet {
	for _, z := range c.poolSets {
		if slices.Equal(z.has, has) {
			return z
		}
	}
	z := &poolSet{id: len(c.poolSets), has: has}
	for _, p := range c.pools {
		if has[p.index] {
			z.pools = append(z.pools, p)
		}
	}
	for _, n := range c.nodes {
		if has[n.Pool.index] {
			z.nodes.Add(n.ID)
		}
	}
	c.poolSets = append(c.poolSets, z)
	return z
}

// NodesOf returns the nodes of the named pools, or of all if none is named. The
// set follows the nodes that are added later.
func (c *Cluster) NodesOf(pools []string) *Set { return &c.poolSet(c.named(pools)).nodes }

// Allows reports whether the pods may use a pool, whatever their size.
func (need *Need) Allows(p *Pool) bool { return need.poolSet.has[p.index] }

// Nodes returns the nodes of the pools that the pods may use.
func (need *Need) Nodes() *Set { return &need.poolSet.nodes }

// Accepts reports whether the pods may use a node, and it is open.
func (need *Need) Accepts(n *Node) bool {
	return n.open && need.Allows(n.Pool)
}

// Within returns how many pods, up to most, fit in free. It takes no account of
// how GPUs are split. most must not be more than Pods.
func (need *Need) Within(free []int64, most int) int {
	for i, amount := range need.Amounts {
		if amount > 0 && free[i] < amount*int64(most) {
			if free[i] < amount {
				return 0
			}
			most = int(free[i] / amount)
		}
	}
	return most
}

// PerNode returns how many of the pods one empty node of a pool holds, up to Pods.
func (d *Demand) PerNode(need *Need, p *Pool) int {
	if !need.Allows(p) {
		return 0
	}
	empty := Node{free: p.capacity, cards: int(p.capacity[0] / units.OneGPU)}
	return empty.room(need, d.mostPerNode(need.Pods))
}

func (d *Demand) mostPerNode(pods int) int {
	if d.PodPerNode {
		return 1
	}
	return pods
}
