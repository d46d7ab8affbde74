package fleet

import (
	"iter"
	"math/bits"
	"slices"
)

// A Filter keeps a job off some of the room there is. The zero value allows all.
type Filter struct {
	Avoid Set
	// Cap, if set, returns how many of the pods that fit on a node may go there.
	Cap func(n *Node, need *Need, pods int) int
	// Prefer holds nodes to fill before any other.
	Prefer Set
	// onePodEach supposes that each node not avoided has room for just one pod. The claims then take nothing.
	onePodEach bool
}

// A search places some pods of one need on some nodes.
type search struct {
	c      *Cluster
	demand *Demand
	need   *Need
	filter *Filter
	nodes  Set
	pods   int
	// lowest is the lowest level of Cluster.atLeast that can hold a pod.
	lowest int
	// onlyFraction is whether a pod takes just part of one GPU.
	onlyFraction bool
	// first is where the job's claims begin in the list that the search adds to.
	first int
}

func (s *search) begin(c *Cluster, d *Demand, need *Need, f *Filter) {
	s.c, s.demand, s.need, s.filter, s.nodes, s.pods = c, d, need, f, need.poolSet.nodes, need.Pods
	s.lowest, s.onlyFraction = 0, false
	if !f.onePodEach {
		s.lowest, s.onlyFraction = min(need.cards, len(c.atLeast)-1), need.cards == 0 && need.fraction > 0
	}
}

func (c *Cluster) searchFor(d *Demand, need *Need, f *Filter) *search {
	s := new(search)
	s.begin(c, d, need, f)
	return s
}

// Place takes room for all of a job's pods and appends the claims, or does nothing.
func (c *Cluster) Place(d *Demand, rule *Placement, f *Filter, claims []Claim) ([]Claim, bool) {
	if c.nameless {
		if !c.fitsUndivided(d, f) {
			return claims, false
		}
		c.moveUndivided(c.nodes[0], d.GPUs)
		return append(claims, Claim{Node: c.nodes[0], Need: &d.Needs[0], Pods: 1}), true
	}
	fill := rule.fill
	if rule.followsTree && c.network != nil {
		fill = alongTree
	} else if rule.inOrder && d.Counted() && d.Needs[0].Pods == 1 && len(f.Prefer) == 0 && c.ranking.byWeight == nil {
		return c.searchFor(d, &d.Needs[0], f).takeFirst(claims)
	}
	claims, placed := c.placeBy(d, fill, f, claims)
	if !placed && (len(d.Needs) > 1 || d.switches > 0) {
		// A rule may leave the later pod sets no room where first fit does, and Fits goes by that.
		return c.placeBy(d, firstFit, f, claims)
	}
	return claims, placed
}

// takeFirst is first fit for one pod, which need not count the room beforehand.
func (s *search) takeFirst(claims []Claim) ([]Claim, bool) {
	for n := range s.all {
		if s.room(n, 1) > 0 {
			return s.take(claims, n, 1), true
		}
	}
	return claims, false
}

func (c *Cluster) placeBy(d *Demand, fill filler, f *Filter, claims []Claim) ([]Claim, bool) {
	first, placed := len(claims), true
	if d.switches > 0 {
		fill = alongTree
	}
	for i := 0; i < len(d.Needs) && placed; i++ {
		if i > 0 && d.PodPerNode {
			f = &Filter{Avoid: slices.Clone(f.Avoid), Cap: f.Cap, Prefer: f.Prefer}
			for _, claim := range claims[first:] {
				f.Avoid.Add(claim.Node.ID)
			}
		}
		s := &c.placing
		s.begin(c, d, &d.Needs[i], f)
		s.first, placed = first, s.enough()
		if placed && d.needsTrial {
			claims, placed = s.inOneOption(fill, claims)
		} else if placed {
			claims = s.byPreference(fill, claims)
		}
	}
	if !placed || d.switches > 0 && len(leavesOf(claims[first:])) > d.switches {
		c.Give(claims[first:])
		return claims[:first], false
	}
	return claims, true
}

// inOneOption places the pods within the first of the need's options that can take them all.
func (s *search) inOneOption(fill filler, claims []Claim) ([]Claim, bool) {
	for _, option := range s.need.choices() {
		part, before, placed := *s, len(claims), false
		part.nodes = option.nodes
		if s.demand.confined {
			claims, placed = s.c.network.placeInRegions(part, fill, claims)
		} else if part.enough() {
			claims, placed = part.byPreference(fill, claims), true
		}
		if placed {
			return claims, true
		}
		s.c.Give(claims[before:])
		claims = claims[:before]
	}
	return claims, false
}

// choices returns the sets of pools, of which the pods must all be in one.
func (need *Need) choices() []*poolSet {
	if need.options == nil {
		return []*poolSet{need.poolSet}
	}
	return need.options
}

// Fits reports whether there is room for all of a job's pods now.
func (c *Cluster) Fits(d *Demand, f *Filter) bool {
	switch {
	case d.GPUs > 0 && d.GPUs > c.freeGPUs:
		return false
	case c.nameless:
		return c.fitsUndivided(d, f)
	case d.Counted():
		return c.searchFor(d, &d.Needs[0], f).enough()
	}
	var fits bool
	c.trial, fits = c.placeBy(d, firstFit, f, c.trial[:0])
	c.Give(c.trial)
	return fits
}

// fitsUndivided spares the one pool that every job may use a search.
func (c *Cluster) fitsUndivided(d *Demand, f *Filter) bool {
	n := c.nodes[0]
	return d.GPUs <= c.freeGPUs && n.open && !f.Avoid.Has(0) && (f.Cap == nil || f.Cap(n, &d.Needs[0], 1) > 0)
}

// FitsAPod reports whether some node may have room for one of a job's pods. It goes by GPUs alone.
func (c *Cluster) FitsAPod(d *Demand) bool {
	for i := range d.Needs {
		s := c.searchFor(d, &d.Needs[i], &c.anywhere)
		if s.need.Amounts[0] <= c.FreeGPUs() && s.next(0, s.lowest, false) != nil {
			return true
		}
	}
	return false
}

// Roomy returns the open nodes that the pods may use, that f does not avoid and that may have GPUs enough for one.
func (c *Cluster) Roomy(need *Need, f *Filter) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		c.searchFor(nil, need, f).all(yield)
	}
}

// all yields the nodes that the pods may use and that may have GPUs enough for one.
func (s *search) all(yield func(*Node) bool) {
	open := s.c.atLeast[s.lowest]
	for i := range min(len(open), len(s.nodes)) {
		for w := s.usable(i, open[i]); w != 0; w &= w - 1 {
			if !yield(s.c.nodes[i<<6+bits.TrailingZeros64(w)]) {
				return
			}
		}
	}
}

// usable returns those of some nodes, the i-th word of a set, that the pods may use.
func (s *search) usable(i int, w uint64) uint64 {
	w &= s.nodes[i] &^ s.filter.Avoid.Word(i)
	if s.onlyFraction {
		w &= s.c.atLeast[1].Word(i) | s.c.sharing.Word(i)
	}
	return w
}

// next returns the first node from an ID on that the pods may use and that has
// level whole GPUs free: exactly, or at least. The top level holds all with more.
func (s *search) next(from, level int, exactly bool) *Node {
	c := s.c
	open := c.atLeast[level]
	for i, skip := from>>6, from&63; i < len(open) && i < len(s.nodes); i, skip = i+1, 0 {
		w := s.usable(i, open[i]>>skip<<skip)
		if exactly && level+1 < len(c.atLeast) {
			w &^= c.atLeast[level+1].Word(i)
		}
		if w != 0 {
			return c.nodes[i<<6+bits.TrailingZeros64(w)]
		}
	}
	return nil
}

// room returns how many pods, up to most, may go on n.
func (s *search) room(n *Node, most int) int {
	if s.filter.onePodEach {
		return 1
	}
	pods := n.Room(s.need, s.demand.mostPerNode(most))
	if pods > 0 && s.filter.Cap != nil {
		return s.filter.Cap(n, s.need.On(n), pods)
	}
	return pods
}

// count returns how many of the search's pods there is room for.
func (s *search) count() int {
	left := s.pods
	for n := range s.all {
		left -= s.room(n, left)
		if left == 0 {
			break
		}
	}
	return s.pods - left
}

func (s *search) enough() bool { return s.count() == s.pods }

// within returns the search narrowed to some nodes.
func (s *search) within(nodes Set) search {
	part := *s
	part.nodes = make(Set, min(len(nodes), len(s.nodes)))
	for i := range part.nodes {
		part.nodes[i] = nodes[i] & s.nodes[i]
	}
	return part
}

func (s *search) take(claims []Claim, n *Node, pods int) []Claim {
	if s.filter.onePodEach && pods > 0 {
		return append(claims, Claim{Node: n, Need: s.need})
	}
	return s.c.Claim(n, s.need, pods, claims)
}
