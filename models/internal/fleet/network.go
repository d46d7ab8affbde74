package fleet

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/nodes"
)

// A network is the tree of domains over the nodes.
type network struct {
	// domains has them all, and leaves those that hold nodes, in the order given.
	domains, leaves []*domain
	// levels lists the regions that a job must keep within, smallest first. A job
	// that is too large for the last level's may go anywhere.
	levels []level
	blocks bool
}

// A domain is a switch, a block or a rack.
type domain struct {
	parent *domain
	depth  int
	// nodes holds all that lie below it.
	nodes Set
	// room and distance are scratch space for alongTree.
	room, distance int
}

// A level is regions of the same size in nodes: blocks, or trees with no switch in common.
type level struct {
	size    int
	regions []Set
}

func newNetwork(c *Cluster) *network {
	t := c.setup.Topology
	if t == nil || c.undivided {
		return nil
	}
	w := &network{blocks: t.Kind == "block"}
	if len(t.Domains) > 0 {
		w.addListed(c, t.Domains)
	} else {
		w.addLabelled(c, t.Levels)
	}
	given := len(w.leaves)
	var outside *domain
	for _, n := range c.nodes {
		if n.leaf == nil && outside == nil {
			outside = w.add(nil)
			w.leaves = append(w.leaves, outside)
		}
		n.leaf = cmp.Or(n.leaf, outside)
		for d := n.leaf; d != nil; d = d.parent {
			d.nodes.Add(n.ID)
		}
	}
	switch roots := w.at(0); {
	case w.blocks && len(t.BlockSizes) == 0 && len(t.Domains) == 0:
		for depth := w.leaves[0].depth; depth > 0; depth-- {
			w.levels = append(w.levels, w.at(depth))
		}
	case w.blocks:
		w.addBlocks(t.BlockSizes, given)
	case len(roots.regions) > 1:
		w.levels = []level{{nodes.MaxNodes, roots.regions}}
	}
	return w
}

func (w *network) add(parent *domain) *domain {
	d := &domain{parent: parent}
	if parent != nil {
		d.depth = parent.depth + 1
	}
	w.domains = append(w.domains, d)
	return d
}

// addListed makes the domains of topology.conf. A node beyond its pool's names joins the one that it copies.
func (w *network) addListed(c *Cluster, listed []nodes.Domain) {
	byName, parents := map[string]*domain{}, map[string]string{}
	for _, d := range listed {
		parents[d.Name] = d.Parent
	}
	var named func(name string) *domain
	named = func(name string) *domain {
		if name != "" && byName[name] == nil {
			byName[name] = w.add(named(parents[name]))
		}
		return byName[name]
	}
	for _, d := range listed {
		if len(d.Hosts) == 0 {
			continue
		}
		leaf := named(d.Name)
		w.leaves = append(w.leaves, leaf)
		for _, n := range c.hosts(d.Hosts, true) {
			n.leaf = cmp.Or(n.leaf, leaf)
		}
	}
}

// addLabelled makes a domain for each path of label values, all under one root.
func (w *network) addLabelled(c *Cluster, keys []string) {
	type place struct {
		parent *domain
		value  string
	}
	if len(keys) == 0 {
		sizes := map[string]int{}
		for _, p := range c.pools {
			maps.Copy(sizes, p.Config.Domains)
		}
		keys = slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], cmp.Compare(a, b)) })
	}
	root, known := w.add(nil), map[place]*domain{}
	for _, n := range c.nodes {
		n.leaf = root
		for i, key := range keys {
			value, _ := n.Label(key)
			at := place{n.leaf, value}
			if known[at] == nil {
				known[at] = w.add(n.leaf)
				if i == len(keys)-1 {
					w.leaves = append(w.leaves, known[at])
				}
			}
			n.leaf = known[at]
		}
	}
	if len(w.leaves) == 0 {
		w.leaves = []*domain{root}
	}
}

// at returns the domains of one depth. Its size is that of the largest.
func (w *network) at(depth int) (l level) {
	for _, d := range w.domains {
		if d.depth == depth {
			l.size, l.regions = max(l.size, d.nodes.Len()), append(l.regions, d.nodes)
		}
	}
	return l
}

// addBlocks joins neighbouring base blocks, which are the first leaves, into blocks of
// each size. Without sizes, they double from the smallest (topology.conf(5), BlockSizes).
func (w *network) addBlocks(sizes []int, bases int) {
	if len(sizes) == 0 {
		smallest := nodes.MaxNodes
		for _, leaf := range w.leaves[:bases] {
			if size := leaf.nodes.Len(); size > 0 {
				smallest = min(smallest, size)
			}
		}
		for count := 1; count <= bases; count *= 2 {
			sizes = append(sizes, count*smallest)
		}
	}
	for _, size := range sizes {
		l := level{size: size}
		for _, group := range append(slices.Collect(slices.Chunk(w.leaves[:bases], size/sizes[0])), w.leaves[bases:]) {
			var region Set
			for _, leaf := range group {
				region.Merge(leaf.nodes)
			}
			l.regions = append(l.regions, region)
		}
		w.levels = append(w.levels, l)
	}
}

// confine notes what the network asks of a job.
func (w *network) confine(d *Demand, r Request) {
	pods := 0
	for i := range d.Needs {
		pods += d.Needs[i].Pods
	}
	if !w.blocks && r.Switches < min(pods, len(w.leaves)) {
		d.switches = r.Switches
	}
	if w.blocks && r.Shape.Segment < pods {
		d.segment = r.Shape.Segment
	}
	d.confined = d.switches > 0 || len(w.levels) > 0 && pods > 1
}

// regions returns how many of a need's pods go together, and the sets of nodes of which
// they must keep within one. There are none if they may go anywhere.
func (w *network) regions(d *Demand, need *Need) (pods int, regions []Set) {
	perNode := 1
	for i := 0; !d.PodPerNode && i < len(need.poolSet.pools); i++ {
		perNode = max(perNode, d.PerNode(need, need.poolSet.pools[i]))
	}
	pods = need.Pods
	if d.segment > 0 {
		pods = min(pods, d.segment*perNode)
	}
	for _, l := range w.levels {
		if pods <= l.size*perNode {
			return pods, l.regions
		}
	}
	return pods, nil
}

// placeInRegions puts each segment of the pods in the region that has the least room
// to spare. It may leave some of them placed when it fails.
func (w *network) placeInRegions(s search, fill filler, claims []Claim) ([]Claim, bool) {
	together, regions := w.regions(s.demand, s.need)
	if regions == nil {
		regions = []Set{s.nodes}
	}
	s.nodes = slices.Clone(s.nodes)
	for left := s.pods; left > 0; left -= together {
		s.pods = min(left, together)
		best, least := -1, 0
		for i, room := range s.roomIn(regions) {
			if room >= s.pods && (best < 0 || room < least) {
				best, least = i, room
			}
		}
		if best < 0 {
			return claims, false
		}
		part, before := s.within(regions[best]), len(claims)
		claims = part.byPreference(fill, claims)
		for i := before; s.demand.PodPerNode && i < len(claims); i++ {
			s.nodes.Remove(claims[i].Node.ID)
		}
	}
	return claims, true
}

// roomIn returns the pods that each region has room for. The regions do not overlap,
// and each leaf lies in one.
func (s *search) roomIn(regions []Set) []int {
	rooms, at := make([]int, len(regions)), 0
	for n := range s.all {
		for tried := 0; tried < len(regions) && !regions[at].Has(n.ID); tried++ {
			at = (at + 1) % len(regions)
		}
		if regions[at].Has(n.ID) {
			rooms[at] += s.room(n, s.pods)
		}
	}
	return rooms
}

// alongTree follows select/cons_tres under topology/tree (_eval_nodes_topo). It fills
// the leaves that the job already has, and then each time the nearest that suits best.
func alongTree(s *search, claims []Claim) []Claim {
	w, left := s.c.network, s.pods
	for _, d := range w.domains {
		d.room, d.distance = 0, 0
	}
	for n := range s.all {
		room := s.room(n, left)
		for d := n.leaf; d != nil && room > 0; d = d.parent {
			d.room += room
		}
	}
	open := slices.DeleteFunc(slices.Clone(w.leaves), func(leaf *domain) bool { return leaf.room == 0 })
	for held := leavesOf(claims[s.first:]); left > 0; {
		var leaf *domain
		if len(held) > 0 {
			leaf, held = held[0], held[1:]
		} else {
			leaf = bestLeaf(open, left)
		}
		part := s.within(leaf.nodes)
		part.pods = min(left, leaf.room)
		if part.pods > 0 {
			claims, left = firstFit(&part, claims), left-part.pods
		}
		open = container.Without(open, leaf)
		for i := 0; left > 0 && i < len(open); i++ {
			open[i].distance += hops(open[i], leaf)
		}
	}
	return claims
}

func bestLeaf(leaves []*domain, pods int) *domain {
	best := leaves[0]
	for _, leaf := range leaves[1:] {
		verdict := compareDomains(leaf, best, pods)
		if leaf.distance < best.distance && verdict >= 0 || leaf.distance == best.distance && verdict > 0 {
			best = leaf
		}
	}
	return best
}

// compareDomains is above 0 if a is the better place for some pods (_topo_compare_switches).
func compareDomains(a, b *domain, pods int) int {
	for {
		above, other := cmp.Or(a.parent, a), cmp.Or(b.parent, b)
		switch {
		case a.room >= pods && b.room >= pods:
			return b.room - a.room
		case a.room >= pods || b.room >= pods || above == other || above == a && other == b:
			return a.room - b.room
		}
		a, b = above, other
	}
}

// hops counts the links between two domains. Those of different trees meet above their roots.
func hops(a, b *domain) (links int) {
	for ; a != b; links++ {
		if b == nil || a != nil && a.depth >= b.depth {
			a = a.parent
		} else {
			b = b.parent
		}
	}
	return links
}

func leavesOf(claims []Claim) (leaves []*domain) {
	for i := range claims {
		if leaf := claims[i].Node.leaf; !slices.Contains(leaves, leaf) {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}
