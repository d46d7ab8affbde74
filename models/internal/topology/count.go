package topology

import (
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A tally is a domain's room for one request, and then its part of the placement.
type tally struct {
	// units counts whole slices. It is 0 below their level.
	pods, units int
	// leads is whether it has room for the leader, and loss how many other pods that costs.
	leads bool
	loss  int

	taken int
}

// withLeader returns the units that it holds beside the leader, or -1.
func (t *tally) withLeader() int {
	if !t.leads {
		return -1
	}
	return t.units - t.loss
}

// count fills in the tallies for r (Kueue's fillInCounts).
func (r *Request) count(view View) {
	t := r.tree
	t.grow()
	for level, domains := range t.counted {
		for _, d := range domains {
			d.tally = tally{}
		}
		t.counted[level] = domains[:0]
	}
	r.countLeaves(view)
	slice := r.slice()
	for level := t.last(); level >= 0; level-- {
		multiple := r.multiple(level)
		for _, d := range t.counted[level] {
			if level == slice.level {
				d.units = d.pods / slice.size
			}
			if level > 0 {
				t.addUp(d, multiple)
			}
		}
	}
}

func (r *Request) countLeaves(view View) {
	t := r.tree
	var barred fleet.Set
	if view < unreserved {
		barred = t.hosts.barred(r.access, r.until)
	}
	// In a busy cluster few nodes have a GPU free, and only those need a look.
	if view == Now && t.byHost() && r.need.Amounts[0] > 0 && r.leader == nil {
		for id := range t.hosts.withGPUs.All {
			if leaf := t.leafOf[id]; leaf != nil && (len(leaf.nodes) == 1 || leaf.pods == 0) {
				r.countLeaf(leaf, view, barred)
			}
		}
		return
	}
	for _, leaf := range t.leaves {
		r.countLeaf(leaf, view, barred)
	}
}

func (r *Request) countLeaf(leaf *domain, view View, barred fleet.Set) {
	t, first := r.tree, leaf.nodes[0]
	if r.within != nil && leaf.above(r.within.level) != r.within || t.byHost() && !r.need.Allows(first.Pool) {
		return
	}
	free := t.hosts.free(leaf.nodes, view, barred)
	if free == nil {
		return
	}
	leaf.pods = podsIn(free, r.need)
	if leaf.pods > 0 && view != Empty && view != Whole && t.byHost() {
		leaf.pods = t.hosts.onCards(first, r.need, leaf.pods)
	}
	if r.leader != nil && podsIn(free, r.leader) > 0 {
		for i, amount := range r.leader.Amounts {
			free[i] -= amount
		}
		leaf.leads, leaf.loss = true, max(0, leaf.pods-podsIn(free, r.need))
	}
	if leaf.pods > 0 || leaf.leads {
		t.counted[leaf.level] = append(t.counted[leaf.level], leaf)
	}
}

// addUp adds the tally of d to that of its parent.
func (t *Tree) addUp(d *domain, multiple int) {
	parent, pods := d.parent, d.pods
	if multiple > 1 {
		pods -= pods % multiple
	}
	if pods == 0 && !d.leads {
		return
	}
	if parent.pods == 0 && !parent.leads {
		t.counted[parent.level] = append(t.counted[parent.level], parent)
	}
	parent.pods += pods
	parent.units += d.units
	if d.leads && (!parent.leads || d.loss < parent.loss) {
		parent.leads, parent.loss = true, d.loss
	}
}

// mostPods stands for the room of a node that limits nothing that a pod asks for.
const mostPods = 1 << 30

func podsIn(free []int64, need *fleet.Need) int {
	pods := int64(mostPods)
	for i, amount := range need.Amounts {
		if amount == 0 {
			continue
		}
		if free[i] < amount {
			return 0
		}
		pods = min(pods, free[i]/amount)
	}
	return int(pods)
}

// holds returns how many of the units of r a counted domain holds.
func (r *Request) holds(d *tally) int {
	if r.leader != nil {
		return d.withLeader()
	}
	return d.units
}

// mostUnits counts r, and returns how many of its units could be placed, up to all.
func (r *Request) mostUnits(view View) int {
	if !r.valid() {
		return -1
	}
	r.count(view)
	most := 0
	if r.mode == sim.Required {
		for _, d := range r.tree.counted[r.level] {
			most = max(most, r.holds(&d.tally))
		}
		return min(most, r.units())
	}
	var all tally
	for _, d := range r.tree.counted[0] {
		all.units += d.units
		if d.leads && (!all.leads || d.loss < all.loss) {
			all.leads, all.loss = true, d.loss
		}
	}
	return min(r.holds(&all), r.units())
}
