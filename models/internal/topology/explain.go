package topology

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// totals is what the open nodes of a tree have, as of one version of the hosts.
type totals struct {
	version uint64
	free    []int64
	gpus    int64
}

func (t *Tree) total() *totals {
	h, sum := t.hosts, &t.totals
	if sum.version == h.Version() {
		return sum
	}
	t.grow()
	sum.version, sum.gpus, sum.free = h.version, 0, append(sum.free[:0], h.free(t.nodes, Now, h.barred(fleet.Access{}, 0))...)
	for _, n := range t.nodes {
		if n.Open() {
			sum.gpus += n.Pool.Capacity()[0]
		}
	}
	return sum
}

// FreeGPUs returns how many are free on the nodes of the trees, in thousandths.
func (h *Hosts) FreeGPUs(trees []*Tree) (free int64) {
	h.Version()
	for id := range h.withGPUs[0].All {
		if slices.ContainsFunc(trees, func(t *Tree) bool { return id < len(t.leafOf) && t.leafOf[id] != nil }) {
			free += h.cluster.Nodes()[id].Free()[0] - h.reserved[id][0]
		}
	}
	return free
}

// Tree returns the tree in which r is placed.
func (r *Request) Tree() *Tree { return r.tree }

// Cause says why r does not fit now.
func (r *Request) Cause() sim.Cause {
	switch h := r.tree.hosts; {
	case h.cluster.HasReservations() && h.Short(r, unreserved) == 0:
		return sim.CauseReservation
	case h.cluster.AnyDown() && h.Short(r, mended) == 0:
		return sim.CauseOutage
	case r.scattered():
		return sim.CauseTopology
	}
	return sim.CauseCapacity
}

// scattered reports whether the nodes of its tree have enough free in total for r.
func (r *Request) scattered() bool {
	free := r.tree.total().free
	for i, amount := range free {
		if amount < r.total(i) {
			return false
		}
	}
	return len(free) > 0
}

// Shortfall says why r does not fit now: "28 of 32 GPUs are free, but no host has 8".
func (r *Request) Shortfall() string {
	sum := r.tree.total()
	switch cause := r.Cause(); {
	case cause == sim.CauseReservation:
		return "the nodes that have room for it are reserved"
	case cause == sim.CauseOutage:
		return "it would fit if the nodes that are down were up"
	case len(sum.free) == 0:
		return "no node of its flavor is up"
	case r.need.Amounts[0] == 0:
		return r.lack(Now)
	}
	link := "but"
	if sum.free[0] < r.gpus() {
		link = "so"
	}
	return fmt.Sprintf("%s of %s GPUs are free, %s %s", number(sum.free[0]), number(sum.gpus), link, r.lack(Now))
}

func number(gpus int64) string {
	return units.HumanNumber(float64(units.QuantityOf(units.GPU, max(0, gpus))))
}

// Misfit says why r would not fit even on idle nodes.
func (r *Request) Misfit() string {
	switch {
	case !r.valid():
		return "its slices do not divide its pods, or do not lie within the domain that it asks for"
	case r.tree.hosts.free(r.tree.nodes, Whole, nil) == nil:
		return "no node in service has the labels of its flavor and of each level of the topology"
	}
	return "even when idle, " + r.lack(Whole)
}

// total returns what all the pods of r need of a resource.
func (r *Request) total(resource int) int64 {
	total := int64(r.pods) * r.need.Amounts[resource]
	if r.leader != nil {
		total += r.leader.Amounts[resource]
	}
	return total
}

func (r *Request) gpus() int64 { return r.total(0) }

// lack names the domain that is missing.
func (r *Request) lack(view View) string {
	t := r.tree
	pod := *r.need
	pod.Pods = r.pods
	asked := t.hosts.cluster.Describe(&fleet.Demand{Needs: []fleet.Need{pod}})
	if r.leader != nil {
		asked += " and a leader"
	}
	for _, l := range r.layers {
		asked += fmt.Sprintf(", %d to a %s", l.size, t.word(l.level))
	}
	level := r.level
	switch {
	case r.pods == 1 && r.leader == nil:
		level = t.last()
	case r.mode != sim.Required:
		return "the " + t.word(t.last()) + "s have no room for " + asked
	}
	if _, gpus := r.roomiest(level, view); gpus < r.gpus() {
		if view == Whole {
			return fmt.Sprintf("no %s has %s", t.word(level), units.HumanAmount(units.GPU, r.gpus()))
		}
		return fmt.Sprintf("no %s has %s", t.word(level), number(r.gpus()))
	}
	return fmt.Sprintf("no %s has room for %s", t.word(level), asked)
}

func (t *Tree) word(level int) string { return word(t.levels[level]) }

// roomiest returns the domain of a level with the most GPUs free, and their number.
func (r *Request) roomiest(level int, view View) (best *domain, most int64) {
	r.tree.grow()
	var current *domain
	var gpus int64
	for _, leaf := range r.tree.leaves {
		free := r.tree.hosts.free(leaf.nodes, view, nil)
		if free == nil {
			continue
		}
		if d := leaf.above(level); d != current {
			current, gpus = d, 0
		}
		gpus += free[0]
		if best == nil || gpus > most {
			best, most = current, gpus
		}
	}
	return best, most
}

// Obstacles returns a test for the placements that stand in the way of r: those in the
// domain that comes nearest to holding it.
func (r *Request) Obstacles() func(*Placement) bool {
	level := r.level
	if r.pods == 1 && r.leader == nil {
		level = r.tree.last()
	}
	anywhere := r.mode != sim.Required && r.pods > 1
	nearest, _ := r.roomiest(level, Now)
	return func(p *Placement) bool {
		return slices.ContainsFunc(p.spots, func(s spot) bool {
			leaf := r.tree.leafOf[s.node.ID]
			return leaf != nil && (anywhere || leaf.above(level) == nearest)
		})
	}
}
