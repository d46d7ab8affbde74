package fleet

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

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
	// Switches is the most leaf switches that the job may span, or 0 for any number.
	Switches int
	// FreeMemoryPerGPU is what a node must have free for each GPU of a pod, even one that takes less.
	FreeMemoryPerGPU int64
}

// A Demand is a request in the cluster's terms. Requests that the cluster cannot
// tell apart share one, so it serves as the key of a class of jobs. It is read-only.
type Demand struct {
	// Needs has the largest pods first.
	Needs []Need
	// GPUs is the job's total, in thousandths.
	GPUs       int64
	PodPerNode bool

	switches, segment int
	// confined is whether the topology may refuse it. needsTrial is whether that or a choice
	// of features may, so that enough room in total does not mean that it fits.
	confined, needsTrial bool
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
	// options, if any, are parts of poolSet. All the pods must be in one, the first that has room.
	options []*poolSet
	// types lists the places in Amounts of the GPU types that will do on a node with several; nil is any.
	types []int

	// A node must have freeMemory free, at that place of its amounts.
	freeMemory int64
	memoryAt   int

	exclusive bool
	shards    int64
	// byPool has what an exclusive pod, or one that asks for shards, takes in each pool. For others it is nil.
	byPool map[*Pool]*Need
}

// Demand returns the demand for a request. It is slow: keep the result.
func (c *Cluster) Demand(r Request) *Demand {
	d := &Demand{PodPerNode: r.PodPerNode}
	if c.undivided {
		d.Needs = []Need{{Pods: 1, Amounts: []int64{r.Shape.GPUs()}, poolSet: c.poolSet(c.allowed(&r.Shape.PodSet, r))}}
	} else {
		for _, set := range r.Shape.Sets() {
			d.Needs = append(d.Needs, c.need(&set, r))
		}
		slices.SortStableFunc(d.Needs, func(a, b Need) int { return cmp.Compare(b.Amounts[0], a.Amounts[0]) })
	}
	if c.network != nil {
		c.network.confine(d, r)
	}
	key := fmt.Append(nil, r.PodPerNode, d.switches, d.segment)
	for i := range d.Needs {
		need := &d.Needs[i]
		d.GPUs += int64(need.Pods) * need.Amounts[0]
		d.needsTrial = d.needsTrial || d.confined || need.options != nil
		key = need.appendKey(key)
	}
	if known := c.demands[string(key)]; known != nil {
		return known
	}
	c.demands[string(key)] = d
	c.ranking.warnOfOrder(d)
	return d
}

func (need *Need) appendKey(key []byte) []byte {
	key = fmt.Append(key, ";", need.Pods, need.poolSet.id, need.exclusive, need.types, need.freeMemory, len(need.options))
	for _, option := range need.options {
		key = binary.AppendVarint(key, int64(option.id))
	}
	for _, amount := range need.Amounts {
		key = binary.AppendVarint(key, amount)
	}
	return key
}

// Plain reports whether the demand's pods, pools and amounts are all that decide where it fits.
func (d *Demand) Plain() bool {
	return !d.needsTrial && !slices.ContainsFunc(d.Needs, func(need Need) bool { return need.byPool != nil || need.types != nil || need.freeMemory > 0 })
}

// Counted reports whether the job fits wherever there is room for enough of its pods. Whether
// any other does is found by trying to place it, which may fail though fewer nodes would do.
func (d *Demand) Counted() bool { return len(d.Needs) == 1 && !d.needsTrial }

// Simple reports whether amounts alone decide which node has room for a pod, beside other such pods.
func (need *Need) Simple() bool {
	return need.fraction == 0 && !need.exclusive && need.byPool == nil && need.types == nil && need.freeMemory == 0
}

func (c *Cluster) need(set *sim.PodSet, r Request) Need {
	need := Need{Pods: set.Pods, exclusive: set.Exclusive}
	need.poolSet, need.options = c.withFeatures(c.allowed(set, r), set.Features)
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
	need.countCards()
	if at, least := slices.Index(c.resources, units.Memory), r.FreeMemoryPerGPU*int64(need.cards); at >= 0 && least > need.Amounts[at] {
		need.freeMemory, need.memoryAt = least, at
	}
	c.addTypes(&need, set.GPUType)
	if slices.Contains(c.resources, shard) {
		need.shards = set.Amount(shard)
	}
	c.fitToPools(&need)
	return need
}

func (c *Cluster) fitToPools(need *Need) {
	if need.exclusive || need.shards > 0 {
		need.byPool = map[*Pool]*Need{}
		for _, p := range need.poolSet.pools {
			need.byPool[p] = c.needIn(p, *need)
		}
	}
}

func (need *Need) countCards() {
	need.cards, need.fraction = int(need.Amounts[0]/units.OneGPU), need.Amounts[0]%units.OneGPU
}

// addTypes notes which GPUs will do on the nodes that have several types.
func (c *Cluster) addTypes(need *Need, gpuTypes string) {
	for gpuType := range strings.SplitSeq(strings.ToLower(gpuTypes), "|") {
		if at := slices.Index(c.resources, typePrefix+gpuType); at >= 0 && need.cards > 0 && !slices.Contains(need.types, at) {
			need.types = append(need.types, at)
		}
	}
	if len(need.types) == 1 {
		need.Amounts[need.types[0]] = int64(need.cards) * units.OneGPU // which lets plans count it
	}
}

// needIn returns what each pod takes of a pool's node. An exclusive one takes all its
// CPUs and GPUs (sbatch --exclusive). Shards are a fraction of one GPU (gres.html, Sharding).
func (c *Cluster) needIn(p *Pool, need Need) *Need {
	need.byPool, need.Amounts = nil, slices.Clone(need.Amounts)
	if need.shards > 0 {
		const tooMany = units.MaxAmount
		at := slices.Index(c.resources, shard)
		// Both counts are in thousandths.
		perCard := p.capacity[at] / units.OneGPU / max(1, p.capacity[0]/units.OneGPU) * units.OneGPU
		if need.shards > perCard {
			need.Amounts[at] = tooMany
		} else {
			need.Amounts[0] += max(1, int64(float64(need.shards)*float64(units.OneGPU)/float64(perCard)))
		}
	}
	for i := 0; need.exclusive && i < len(need.Amounts); i++ {
		if i == 0 || c.resources[i] == units.CPU && p.capacity[i] != unlimited || slices.Contains(p.types, i) {
			need.Amounts[i] = max(need.Amounts[i], p.capacity[i])
		}
	}
	need.countCards()
	return &need
}

// On returns what each pod takes on a node, which may be more than it asked for.
func (need *Need) On(n *Node) *Need {
	if need.byPool == nil {
		return need
	}
	return cmp.Or(need.byPool[n.Pool], need)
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
	empty := Node{Pool: p, free: p.capacity, cards: int(p.capacity[0] / units.OneGPU)}
	return empty.Room(need, d.mostPerNode(need.Pods))
}

func (d *Demand) mostPerNode(pods int) int {
	if d.PodPerNode {
		return 1
	}
	return pods
}
