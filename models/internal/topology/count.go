package topology

import (
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A tally is a domain's room for one request, and then its part of the placement.
type tally struct {
	// units counts whole slices. It is 0 below their level.
	pods, units int
	// leads is whether it has room for the leader, and loss how many other pods the leader would displace.
	leads bool
	loss  int

	// taken is how much of the request it is given.
	taken int
}

// withLeader returns the units that it holds beside the leader, or -1.
func (t *tally) withLeader() int {
	if !t.leads {
		return -1
	}
	return t.units - t.loss
}

// count fills in the tallies for r (Kueue's fillInCounts). Unless all are wanted, it may stop once r fits.
func (r *Request) count(view View, all bool) {
	t := r.tree
	t.grow()
	for level, domains := range t.counted {
		for _, d := range domains {
			d.tally = tally{}
		}
		t.counted[level] = domains[:0]
	}
	r.countLeaves(view, all || r.leader != nil || r.layers != nil)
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

func (r *Request) countLeaves(view View, all bool) {
	t, found := r.tree, 0
	var barred fleet.Set
	if view < unreserved {
		barred = t.hosts.barred(r.access, r.until)
	}
	enough := func(leaf *domain) bool {
		r.countLeaf(leaf, view, barred)
		if r.mode == sim.Required {
			found = 0
		}
		found += leaf.pods
		return found >= r.pods && !all
	}
	// In a busy cluster few nodes have enough GPUs free, and only those need a look.
	if gpus := r.need.Amounts[0]; view == Now && t.byHost && gpus > 0 && r.leader == nil {
		if len(t.leaves) < len(t.nodes) {
			gpus = 0 // some nodes share a host name, and count together
		}
		for id := range t.hosts.withGPUs[t.hosts.setFor(gpus)].All {
			if leaf := t.leafOf[id]; leaf != nil && leaf.pods == 0 && enough(leaf) {
				return
			}
		}
		return
	}
	for _, leaf := range t.leaves {
		if enough(leaf) {
			return
		}
	}
}

func (r *Request) countLeaf(leaf *domain, view View, barred fleet.Set) {
	t, first := r.tree, leaf.nodes[0]
	if r.within != nil && leaf.above(r.within.level) != r.within || t.byHost && !r.need.Allows(first.Pool) {
		return
	}
	free := t.hosts.free(leaf.nodes, view, barred)
	if free == nil {
		return
	}
	leaf.pods = podsIn(free, r.need)
	if leaf.pods > 0 && view != Empty && view != Whole && t.byHost {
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
func (r *Request) mostUnits(view View, all bool) int {
	if !r.valid() {
		return -1
	}
	r.count(view, all)
	most := 0
	if r.mode == sim.Required {
		for _, d := range r.tree.counted[r.level] {
			most = max(most, r.holds(&d.tally))
		}
		return min(most, r.units())
	}
	var sum tally
	for _, d := range r.tree.counted[0] {
		sum.units += d.units
		if d.leads && (!sum.leads || d.loss < sum.loss) {
			sum.leads, sum.loss = true, d.loss
		}
	}
	return min(r.holds(&sum), r.units())
}
