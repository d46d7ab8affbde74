package topology

// A Group sums up some requests, so that one look can show that they all wait for
// their topology. The zero value is empty.
type Group struct {
	// tree is that of the first, and mixed whether any other has another.
	tree  *Tree
	mixed bool
	// podGPUs is the least that a pod of theirs needs, and most the most that one of them needs of each resource.
	podGPUs int64
	most    []int64
}

// Add makes r a member. A nil one, which always fits, keeps the group from being scattered.
func (g *Group) Add(r *Request) {
	if r == nil || g.tree != nil && g.tree != r.tree {
		g.mixed = true
		return
	}
	if g.tree == nil {
		g.tree, g.podGPUs, g.most = r.tree, r.need.Amounts[0], make([]int64, len(r.need.Amounts))
	}
	g.podGPUs = min(g.podGPUs, r.need.Amounts[0])
	for i := range g.most {
		g.most[i] = max(g.most[i], r.total(i))
	}
}

// Scattered reports true only if no member fits now, and the Cause of each is sim.CauseTopology.
func (g *Group) Scattered() bool {
	if g.mixed || g.podGPUs == 0 {
		return false
	}
	t, h := g.tree, g.tree.hosts
	free := t.total().free
	if h.cluster.HasReservations() || h.cluster.AnyDown() || len(free) == 0 || !t.byHost || len(t.leaves) < len(t.nodes) {
		return false
	}
	for i, amount := range free {
		if amount < g.most[i] {
			return false
		}
	}
	return h.withGPUs[h.setFor(g.podGPUs)].First() < 0
}
