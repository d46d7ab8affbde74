package topology

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A Placement says where the pods of one workload go.
type Placement struct {
	spots []spot
	// Claims is its room in the fleet, once it is occupied.
	Claims []fleet.Claim
}

// A spot is some pods of one request on one node. Until they are bound, the node stands for its leaf.
type spot struct {
	request *Request
	node    *fleet.Node
	need    *fleet.Need
	pods    int
	unbound bool
}

// Place chooses nodes for each request in turn, or returns nil if one does not fit.
func (h *Hosts) Place(requests []*Request, view View) *Placement {
	h.Version()
	p := &Placement{}
	for _, r := range requests {
		if !h.extend(p, r, r, view) {
			return nil
		}
	}
	return p
}

// extend places r beside what p has so far. The new spots belong to owner.
func (h *Hosts) extend(p *Placement, r, owner *Request, view View) bool {
	for i := range p.spots {
		h.add(h.reserved, &p.spots[i], 1)
	}
	fits := r.mostUnits(view, true) == r.units()
	for i := range p.spots {
		h.add(h.reserved, &p.spots[i], -1)
	}
	if !fits {
		return false
	}
	chosen := r.choose()
	if r.leader != nil {
		p.spots = append(p.spots, spot{request: owner, node: r.firstUsable(chosen.leader), need: r.leader, pods: 1})
	}
	for _, leaf := range chosen.domains {
		if leaf.taken > 0 {
			p.spots = append(p.spots, spot{request: owner, node: r.firstUsable(leaf), need: r.need, pods: leaf.taken})
		}
	}
	return true
}

func (r *Request) firstUsable(leaf *domain) *fleet.Node {
	if len(leaf.nodes) == 1 {
		return leaf.nodes[0]
	}
	barred := r.tree.hosts.barred(r.access, r.until)
	return leaf.nodes[slices.IndexFunc(leaf.nodes, func(n *fleet.Node) bool { return n.Open() && !barred.Has(n.ID) })]
}

// Fits reports whether Place would succeed, with less work.
func (h *Hosts) Fits(requests []*Request, view View) bool {
	for _, r := range requests {
		if h.Short(r, view) > 0 {
			return false
		}
	}
	return len(requests) == 1 || h.Place(requests, view) != nil
}

// Short returns for how many of the pods of r, or of its slices, there is no room.
func (h *Hosts) Short(r *Request, view View) int {
	known, version := &r.verdicts[view], h.Version()
	switch {
	case view == Empty || view == Whole:
		version = h.foreign
	case h.trials > 0:
		return r.units() - r.mostUnits(view, false)
	}
	if known.version != version {
		*known = verdict{version, r.mostUnits(view, false)}
	}
	return r.units() - known.units
}

// StillFits reports whether there is still room for each pod where p has it.
func (h *Hosts) StillFits(p *Placement) bool {
	fits := true
	for i := range p.spots {
		s := &p.spots[i]
		tree := s.request.tree
		free := h.free(tree.leafOf[s.node.ID].nodes, Now, h.barred(s.request.access, s.request.until))
		fits = fits && free != nil && podsIn(free, s.need) >= s.pods && (!tree.byHost || h.onCards(s.node, s.need, s.pods) == s.pods)
		h.add(h.reserved, s, 1)
	}
	for i := range p.spots {
		h.add(h.reserved, &p.spots[i], -1)
	}
	return fits
}

// Failed yields each node of p that has failed, perhaps more than once.
func (p *Placement) Failed(yield func(*fleet.Node) bool) {
	for _, s := range p.spots {
		if s.node.Failed() && !yield(s.node) {
			return
		}
	}
}

// Replaceable reports whether Kueue knows the nodes of p, as it must to replace one.
func (p *Placement) Replaceable() bool {
	return !slices.ContainsFunc(p.spots, func(s spot) bool { return !s.request.tree.byHost })
}

// Replace returns the occupied placement p with the pods of one node moved to others, or nil if there
// is no room for them or p has another node that is closed (Kueue's findReplacementAssignment).
func (h *Hosts) Replace(p *Placement, lost *fleet.Node) *Placement {
	h.Version()
	kept := slices.DeleteFunc(slices.Clone(p.spots), func(s spot) bool { return s.node == lost })
	if slices.ContainsFunc(kept, func(s spot) bool { return !s.node.Open() }) {
		return nil
	}
	moved := &Placement{}
	for _, s := range p.spots {
		if s.node != lost {
			continue
		}
		others := slices.DeleteFunc(slices.Concat(kept, moved.spots), func(other spot) bool { return other.request != s.request })
		if !h.extend(moved, s.replacement(others), s.request, Now) {
			return nil
		}
	}
	return &Placement{spots: append(kept, moved.spots...)}
}

// replacement returns the request for the pods of s alone. They stay in the required domain of the
// others of their set, if any. If they are only part of a slice, they stay in that slice's domain.
func (s *spot) replacement(others []spot) *Request {
	whole := s.request
	r := &Request{tree: whole.tree, pods: s.pods, need: s.need, mode: whole.mode, level: whole.level, layers: whole.layers, access: whole.access, until: whole.until}
	r.tree.grow()
	leaf := r.tree.leafOf[s.node.ID]
	if len(others) > 0 && r.mode == sim.Required {
		r.within = r.tree.leafOf[others[0].node.ID].above(r.level)
	}
	for i, l := range whole.layers {
		if s.pods%l.size != 0 {
			r.within, r.layers = leaf.above(l.level), whole.layers[i+1:]
		}
	}
	return r
}

// String names the leaves, each with its number of pods: "n1:2+n2:1".
func (p *Placement) String() string {
	pods := map[string]int{}
	for _, s := range p.spots {
		tree := s.request.tree
		pods[tree.name(tree.leafOf[s.node.ID])] += s.pods
	}
	var parts []string
	for name, count := range pods {
		parts = append(parts, fmt.Sprintf("%s:%d", name, count))
	}
	slices.Sort(parts)
	return strings.Join(parts, "+")
}

// Preference reports whether any pod set of p prefers one domain, and whether each of those is in one.
func (p *Placement) Preference() (preferred, met bool) {
	met = true
	for i, s := range p.spots {
		r := s.request
		if r.mode != sim.Preferred {
			continue
		}
		first := p.spots[slices.IndexFunc(p.spots[:i+1], func(other spot) bool { return other.request == r })]
		preferred, met = true, met && r.tree.leafOf[s.node.ID].above(r.level) == r.tree.leafOf[first.node.ID].above(r.level)
	}
	return preferred, preferred && met
}
