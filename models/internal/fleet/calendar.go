package fleet

import (
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A calendar takes nodes out of service and brings them back: by outages, and by chance.
// It also marks the edges of reservations.
type calendar struct {
	c *Cluster
	// due is ordered by time, then ends before beginnings, then the order of setting.
	due      container.Heap[func()]
	sequence uint64
	timer    sim.Timer
	byName   map[string]*Node
	reserved
}

const (
	ending = iota
	beginning
)

func (k *calendar) openCalendar() {
	for i := range k.c.setup.Outages {
		o := &outage{Outage: &k.c.setup.Outages[i]}
		k.repeat(&o.Span, 0, func() { k.begin(o) }, func() { k.shift(o, -1) })
	}
	k.addReservations()
	for _, r := range k.reservations {
		k.repeat(&r.Span, 0, func() {}, func() {})
	}
	k.timer.Fire = func() {
		k.catchUp()
		notify(k.c.watchers.service)
	}
	k.catchUp()
}

func (k *calendar) at(t sim.Time, edge int64, do func(), index *int) {
	k.sequence++
	k.due.Push(do, container.Key{Major: int64(t), Minor: edge, Tie: k.sequence}, index)
}

// repeat sets the next occurrence of a span that ends after some time, which sets the one after it.
func (k *calendar) repeat(span *nodes.Span, after sim.Time, begin, end func()) {
	if span.Every > 0 {
		after = max(after, k.c.port.FirstSubmit())
	}
	from, to := span.Next(after)
	if from == units.Never {
		return
	}
	k.at(max(0, from), beginning, begin, nil)
	if to < units.Never {
		k.at(to, ending, func() {
			end()
			k.repeat(span, to, begin, end)
		}, nil)
	}
}

func (k *calendar) catchUp() {
	for len(k.due) > 0 && sim.Time(k.due[0].Major) <= k.c.port.Now() {
		k.due.Pop()()
	}
	k.setTimer()
}

// setTimer sets the timer for what is due first.
func (k *calendar) setTimer() {
	if len(k.due) > 0 {
		k.c.port.Set(&k.timer, sim.Time(k.due[0].Major))
	}
}

// awaited returns the latest end that is set: of a repair, an outage or a reservation.
func (k *calendar) awaited() (last sim.Time) {
	for _, entry := range k.due {
		if entry.Minor == ending {
			last = max(last, sim.Time(entry.Major))
		}
	}
	return last
}

// An outage remembers what its present occurrence took.
type outage struct {
	*nodes.Outage
	taken []portion
}

// A portion is a node, or with gpus above 0 so much of an undivided pool.
type portion struct {
	node *Node
	gpus int64
}

// begin chooses among the nodes that are up. One that drains takes idle nodes
// first, as an operator would; one that evicts takes them as they come.
func (k *calendar) begin(o *outage) {
	o.taken = k.choose(&o.Span, func(p *Pool) []*Node {
		up := slices.DeleteFunc(slices.Clone(p.members), func(n *Node) bool { return !n.open })
		if o.Kind != "down" {
			slices.Reverse(up)
			slices.SortStableFunc(up, func(a, b *Node) int { return min(a.claims, 1) - min(b.claims, 1) })
		}
		return up
	})
	k.shift(o, 1)
}

// shift takes an outage's nodes away if sign is 1, and gives them back if it is -1.
func (k *calendar) shift(o *outage, sign int) {
	for _, part := range o.taken {
		n := part.node
		n.away += int64(sign) * part.gpus
		if part.gpus == 0 {
			n.outages += sign
		}
		if part.gpus == 0 && o.Kind == "down" {
			n.crashes += sign
		}
		k.c.refresh(n)
	}
}

// choose returns what a span covers. Where it gives only a number, candidates lists a pool's nodes, best first.
func (k *calendar) choose(span *nodes.Span, candidates func(*Pool) []*Node) (chosen []portion) {
	add := func(nodes []*Node) {
		for _, n := range nodes {
			chosen = append(chosen, portion{node: n})
		}
	}
	add(k.c.hosts(span.Hosts, k.c.setup.Enlarged))
	gpus := int64(0)
	if span.GPUs != nil {
		gpus = int64(*span.GPUs) * units.OneGPU
	}
	for _, p := range k.c.pools {
		switch count := span.Nodes[p.Config.Name]; {
		case count > 0:
			nodes := candidates(p)
			add(nodes[:min(count, len(nodes))])
		case !covers(span, p):
		case span.GPUs == nil:
			add(p.members)
		case gpus <= 0 || p.capacity[0] == 0:
		case k.c.undivided:
			part := min(gpus, p.capacity[0])
			chosen, gpus = append(chosen, portion{p.members[0], part}), gpus-part
		default:
			nodes := candidates(p)
			nodes = nodes[:min(ceilDiv(gpus, p.capacity[0]), int64(len(nodes)))]
			add(nodes)
			gpus -= int64(len(nodes)) * p.capacity[0]
		}
	}
	return chosen
}

// covers reports whether a span names a pool, or names nothing and so means all.
func covers(span *nodes.Span, p *Pool) bool {
	return slices.Contains(span.Pools, p.Config.Name) || !span.NamesMachines()
}

// hosts returns the nodes of those names that exist. With copies, it adds each node
// beyond its pool's names whose place, counted round, is that of one of them.
func (k *calendar) hosts(list nodes.Hosts, copies bool) (found []*Node) {
	if k.byName == nil && len(list) > 0 {
		k.byName = map[string]*Node{}
		for _, n := range slices.Backward(k.c.nodes) {
			k.byName[n.Name()] = n
		}
	}
	for _, name := range list.Names() {
		n := k.byName[name]
		if n == nil {
			continue
		}
		found = append(found, n)
		for p, i := n.Pool, n.index; copies && n.index < len(p.names) && i+len(p.names) < len(p.members); {
			i += len(p.names)
			found = append(found, p.members[i])
		}
	}
	return found
}

// followMTBF draws a node's next failure anew if its pool's mtbf has changed.
func (k *calendar) followMTBF(n *Node) {
	mtbf := n.Pool.Config.MTBF
	if mtbf == n.mtbf || n.inRepair {
		return
	}
	if n.mtbf > 0 {
		k.due.Remove(n.due)
	}
	n.mtbf = mtbf
	if mtbf > 0 {
		from := max(k.c.port.Now(), k.c.port.FirstSubmit())
		k.at(from+max(1, mtbf.Scale(-math.Log(k.draw(n)))), beginning, func() { k.fail(n) }, &n.due)
	}
}

// draw returns a uniform number. It is keyed by the pool and the node's place in it, so that variants see the same failures.
func (k *calendar) draw(n *Node) float64 {
	n.draws++
	return k.c.port.Stream("failure").Key(n.Pool.Config.Name).Index(n.index).Uniform(n.draws)
}

func (k *calendar) fail(n *Node) {
	crash := &outage{Outage: &nodes.Outage{Kind: "down"}, taken: []portion{{node: n}}}
	n.mtbf, n.inRepair = 0, true
	k.shift(crash, 1)
	// Even the shortest repair comes after the gates have seen the failure.
	repair, chance := sim.Time(1), k.draw(n)
	if d := n.Pool.Config.Repair; d != nil {
		repair = max(repair, d.Quantile(chance))
	}
	k.at(k.c.port.Now()+repair, ending, func() {
		n.inRepair = false
		k.shift(crash, -1)
		k.followMTBF(n)
	}, nil)
}
