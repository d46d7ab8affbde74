package fleet

import (
	"iter"
	"math/bits"
	"slices"
)

// A Placement is a rule that chooses among the nodes with room.
type Placement func(s search, claims []Claim) []Claim

// placements names the rules, as scheduler.placement does.
var placements = map[string]Placement{
	"first-fit": firstFit,
	"best-fit":  bestFit,
	"spread":    spread,
	"slurm":     consecutive,
}

// PlacementNamed returns the rule of that name, or else first fit.
func PlacementNamed(name string) Placement {
	if rule := placements[name]; rule != nil {
		return rule
	}
	return firstFit
}

// A Filter keeps a job off some of the room there is. The zero value allows all.
type Filter struct {
	Avoid Set
	// Cap, if set, returns how many of the pods that fit on a node may go there.
	Cap func(n *Node, need *Need, pods int) int
}

// A search places the pods of one need.
type search struct {
	c      *Cluster
	demand *Demand
	need   *Need
	filter *Filter
}

// Place takes room for all of a job's pods and appends the claims, or does nothing.
func (c *Cluster) Place(d *Demand, rule Placement, f *Filter, claims []Claim) ([]Claim, bool) {
	if n := c.whole; n != nil {
		if !c.Fits(d, f) {
			return claims, false
		}
		c.freeGPUs -= d.GPUs
		n.free[0] = c.freeGPUs
		return append(claims, Claim{Node: n, Need: &d.Needs[0], Pods: 1}), true
	}
	claims, placed := c.placeBy(d, rule, f, claims)
	if !placed && len(d.Needs) > 1 {
		// A rule may leave the later pod sets no room where first fit does, and Fits goes by that.
		return c.placeBy(d, firstFit, f, claims)
	}
	return claims, placed
}

func (c *Cluster) placeBy(d *Demand, rule Placement, f *Filter, claims []Claim) ([]Claim, bool) {
	first := len(claims)
	for i := range d.Needs {
		if i > 0 && d.PodPerNode {
			f = &Filter{Avoid: slices.Clone(f.Avoid), Cap: f.Cap}
			for _, claim := range claims[first:] {
				f.Avoid.Add(claim.Node.ID)
			}
		}
		s := search{c, d, &d.Needs[i], f}
		if !s.enough() {
			c.Give(claims[first:])
			return claims[:first], false
		}
		claims = rule(s, claims)
	}
	return claims, true
}

// Fits reports whether there is room for all of a job's pods now.
func (c *Cluster) Fits(d *Demand, f *Filter) bool {
	switch {
	case d.GPUs > 0 && d.GPUs > c.freeGPUs:
		return false
	case c.whole != nil:
		return len(f.Avoid) == 0 && (f.Cap == nil || f.Cap(c.whole, &d.Needs[0], 1) > 0)
	case len(d.Needs) == 1:
		return search{c, d, &d.Needs[0], f}.enough()
	}
	var fits bool
	c.trial, fits = c.placeBy(d, firstFit, f, c.trial[:0])
	c.Give(c.trial)
	return fits
}

// FitsAPod reports whether some node may have room for one of a job's pods. It goes by GPUs alone.
func (c *Cluster) FitsAPod(d *Demand) bool {
	for i := range d.Needs {
		s := search{c, d, &d.Needs[i], &c.anywhere}
		if s.need.Amounts[0] <= c.FreeGPUs() && s.next(0, s.lowest(), false) != nil {
			return true
		}
	}
	return false
}

// Scattered reports whether the nodes that a job may use have enough free in total.
func (c *Cluster) Scattered(d *Demand) bool {
	if c.whole != nil || d.GPUs > c.freeGPUs {
		return false
	}
	for i := range d.Needs {
		need := &d.Needs[i]
		for r, amount := range need.Amounts {
			if amount > 0 && need.free(r) < float64(amount)*float64(need.Pods) {
				return false
			}
		}
	}
	return true
}

// free returns the total of one resource on the open nodes that the pods may use.
func (need *Need) free(resource int) (total float64) {
	for _, p := range need.poolSet.pools {
		total += float64(float64(p.open)*float64(p.capacity[resource])) - float64(p.used[resource])
	}
	return total
}

// Roomy returns the open nodes that the pods may use, that f does not avoid and that may have GPUs enough for one.
func (c *Cluster) Roomy(need *Need, f *Filter) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { search{c: c, need: need, filter: f}.all(yield) }
}

func (s search) all(yield func(*Node) bool) {
	if s.c.whole != nil {
		yield(s.c.whole)
		return
	}
	for n := s.next(0, s.lowest(), false); n != nil && yield(n); {
		n = s.next(n.ID+1, s.lowest(), false)
	}
}

// lowest is the lowest level of the index that can hold a pod.
func (s search) lowest() int { return min(s.need.cards, len(s.c.atLeast)-1) }

// next returns the first node from an ID on that the pods may use and that has
// level whole GPUs free: exactly, or at least. The top level holds all with more.
func (s search) next(from, level int, exactly bool) *Node {
	c, poolSet := s.c, s.need.poolSet.nodes
	open := c.atLeast[level]
	for i, skip := from>>6, from&63; i < len(open) && i < len(poolSet); i, skip = i+1, 0 {
		w := open[i] & poolSet[i] >> skip << skip
		if w == 0 {
			continue
		}
		w &^= s.filter.Avoid.Word(i)
		if exactly && level+1 < len(c.atLeast) {
			w &^= c.atLeast[level+1].Word(i)
		}
		if level == 0 && s.need.fraction > 0 {
			w &= c.atLeast[1].Word(i) | c.sharing.Word(i)
		}
		if w != 0 {
			return c.nodes[i<<6+bits.TrailingZeros64(w)]
		}
	}
	return nil
}

// room returns how many pods, up to most, may go on n.
func (s search) room(n *Node, most int) int {
	pods := n.room(s.need, s.demand.mostPerNode(most))
	if pods > 0 && s.filter.Cap != nil {
		return s.filter.Cap(n, s.need, pods)
	}
	return pods
}

func (s search) enough() bool {
	left, level := s.need.Pods, s.lowest()
	for n := s.next(0, level, false); n != nil; n = s.next(n.ID+1, level, false) {
		left -= s.room(n, left)
		if left == 0 {
			return true
		}
	}
	return false
}

func (s search) take(claims []Claim, n *Node, pods int) []Claim {
	if s.need.fraction == 0 && pods > 0 {
		claims = append(claims, Claim{Node: n, Need: s.need, Pods: pods})
		s.c.move(&claims[len(claims)-1], 1)
		return claims
	}
	for range pods {
		claims = append(claims, Claim{Node: n, Need: s.need, Pods: 1, Share: n.shareFor(s.need.fraction)})
		s.c.move(&claims[len(claims)-1], 1)
	}
	return claims
}
