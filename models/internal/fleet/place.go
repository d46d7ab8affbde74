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
	// OnePodEach supposes that every other node has room for just one pod. The claims then take nothing.
	OnePodEach bool
}

// A search places some pods of one need on some nodes.
type search struct {
	c      *Cluster
	demand *Demand
	need   *Need
	filter *Filter
	nodes  Set
	pods   int
	// first is where the job's claims begin in the list that the search adds to.
	first int
}

func (c *Cluster) searchFor(d *Demand, need *Need, f *Filter) search {
	return search{c: c, demand: d, need: need, filter: f, nodes: need.poolSet.nodes, pods: need.Pods}
}

// Place takes room for all of a job's pods and appends the claims, or does nothing.
func (c *Cluster) Place(d *Demand, rule Placement, f *Filter, claims []Claim) ([]Claim, bool) {
	if c.nameless {
		if !c.fitsUndivided(d, f) {
			return claims, false
		}
		c.moveUndivided(c.nodes[0], d.GPUs)
		return append(claims, Claim{Node: c.nodes[0], Need: &d.Needs[0], Pods: 1}), true
	}
	claims, placed := c.placeBy(d, rule, f, claims)
	if !placed && (len(d.Needs) > 1 || d.switches > 0) {
		// A rule may leave the later pod sets no room where first fit does, and Fits goes by that.
		return c.placeBy(d, firstFit, f, claims)
	}
	return claims, placed
}

func (c *Cluster) placeBy(d *Demand, rule Placement, f *Filter, claims []Claim) ([]Claim, bool) {
	first, placed := len(claims), true
	if d.switches > 0 {
		rule = alongTree
	}
	for i := 0; i < len(d.Needs) && placed; i++ {
		if i > 0 && d.PodPerNode {
			f = &Filter{Avoid: slices.Clone(f.Avoid), Cap: f.Cap, Prefer: f.Prefer}
			for _, claim := range claims[first:] {
				f.Avoid.Add(claim.Node.ID)
			}
		}
		s := c.searchFor(d, &d.Needs[i], f)
		s.first = first
		if placed = s.enough(); placed && d.choosy {
			claims, placed = s.inOneOption(rule, claims)
		} else if placed {
			claims = s.byPreference(rule, claims)
		}
	}
	if !placed || d.switches > 0 && len(leavesOf(claims[first:])) > d.switches {
		c.Give(claims[first:])
		return claims[:first], false
	}
	return claims, true
}

// inOneOption places the pods within the first of the need's options that can take them all.
func (s *search) inOneOption(rule Placement, claims []Claim) ([]Claim, bool) {
	for _, option := range s.need.choices() {
		var placed bool
		part, before := *s, len(claims)
		part.nodes = option.nodes
		if s.demand.confined {
			claims, placed = s.c.network.placeInRegions(part, rule, claims)
		} else if placed = part.enough(); placed {
			claims = part.byPreference(rule, claims)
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
	case len(d.Needs) == 1 && !d.choosy:
		s := c.searchFor(d, &d.Needs[0], f)
		return s.enough()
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
		if s.need.Amounts[0] <= c.FreeGPUs() && s.next(0, s.lowest(), false) != nil {
			return true
		}
	}
	return false
}

// Roomy returns the open nodes that the pods may use, that f does not avoid and that may have GPUs enough for one.
func (c *Cluster) Roomy(need *Need, f *Filter) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		s := c.searchFor(nil, need, f)
		s.all(yield)
	}
}

func (s *search) all(yield func(*Node) bool) {
	for n := s.next(0, s.lowest(), false); n != nil && yield(n); {
		n = s.next(n.ID+1, s.lowest(), false)
	}
}

// lowest is the lowest level of the index that can hold a pod.
func (s *search) lowest() int {
	if s.filter.OnePodEach {
		return 0
	}
	return min(s.need.cards, len(s.c.atLeast)-1)
}

// next returns the first node from an ID on that the pods may use and that has
// level whole GPUs free: exactly, or at least. The top level holds all with more.
func (s *search) next(from, level int, exactly bool) *Node {
	c, allowed := s.c, s.nodes
	open := c.atLeast[level]
	for i, skip := from>>6, from&63; i < len(open) && i < len(allowed); i, skip = i+1, 0 {
		w := open[i] & allowed[i] >> skip << skip
		if w == 0 {
			continue
		}
		w &^= s.filter.Avoid.Word(i)
		if exactly && level+1 < len(c.atLeast) {
			w &^= c.atLeast[level+1].Word(i)
		}
		if level == 0 && s.need.fraction > 0 && !s.filter.OnePodEach {
			w &= c.atLeast[1].Word(i) | c.sharing.Word(i)
		}
		if w != 0 {
			return c.nodes[i<<6+bits.TrailingZeros64(w)]
		}
	}
	return nil
}

// room returns how many pods, up to most, may go on n.
func (s *search) room(n *Node, most int) int {
	if s.filter.OnePodEach {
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
	left, level := s.pods, s.lowest()
	for n := s.next(0, level, false); n != nil; n = s.next(n.ID+1, level, false) {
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
	if s.filter.OnePodEach && pods > 0 {
		return append(claims, Claim{Node: n, Need: s.need})
	}
	return s.c.Claim(n, s.need, pods, claims)
}
