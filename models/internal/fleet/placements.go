package fleet

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
)

// A Placement is a rule that chooses among the nodes with room.
type Placement struct {
	name string
	fill filler
	// followsTree is whether a topology, if there is one, replaces fill.
	followsTree bool
	// byRoom is whether it matters how much a node has free, once that is enough.
	byRoom bool
	// inOrder is whether fill is firstFit, and inRuns whether it is consecutive.
	inOrder, inRuns bool
}

// A filler places a search's pods. It may count on there being room for
// them all; [Cluster.Place] refuses a choice that the topology forbids.
type filler func(s *search, claims []Claim) []Claim

// placements are the values of scheduler.placement.
var placements = []*Placement{
	{name: "first-fit", fill: firstFit, inOrder: true},
	{name: "best-fit", fill: bestFit, byRoom: true},
	{name: "spread", fill: spread, byRoom: true},
	{name: "slurm", fill: consecutive, followsTree: true, inRuns: true},
	{name: "fastest", fill: fastest},
	{name: "cheapest", fill: cheapest},
}

var defaultPlacement = &Placement{fill: firstFit, followsTree: true, inOrder: true}

// PlacementNames lists the names of the rules.
func PlacementNames() (names []string) {
	for _, p := range placements {
		names = append(names, p.name)
	}
	return names
}

// PlacementNamed returns the rule of that name. The default follows a topology, and is first fit without one.
func PlacementNamed(name string) *Placement {
	if at := slices.Index(PlacementNames(), name); at >= 0 {
		return placements[at]
	}
	return defaultPlacement
}

// firstFit fills nodes in order.
func firstFit(s *search, claims []Claim) []Claim {
	for left, from := s.pods, 0; left > 0; {
		n := s.next(from, s.lowest, false)
		pods := s.room(n, left)
		claims, left, from = s.take(claims, n, pods), left-pods, n.ID+1
	}
	return claims
}

// A run is some nodes that a rule has chosen, or may choose.
type run struct {
	first *Node
	pods  int
}

// bestFit fills the nodes with the fewest GPUs free first.
func bestFit(s *search, claims []Claim) []Claim {
	chosen, left := s.c.runs[:0], s.pods
	for level := s.lowest; left > 0; level++ {
		from := len(chosen)
		chosen = s.gather(chosen, level, left)
		slices.SortStableFunc(chosen[from:], func(a, b run) int { return cmp.Compare(a.first.free[0], b.first.free[0]) })
		for i := from; i < len(chosen); i++ {
			chosen[i].pods = min(chosen[i].pods, left)
			left -= chosen[i].pods
		}
	}
	return s.takeRuns(claims, chosen)
}

// spread puts each pod on the node with the most GPUs free.
func spread(s *search, claims []Claim) []Claim {
	// The pods can only go to the emptiest nodes, one or more on each.
	roomy := s.c.runs[:0]
	for level := len(s.c.atLeast) - 1; level >= s.lowest && len(roomy) < s.pods; level-- {
		roomy = s.gather(roomy, level, s.pods*s.pods)
	}
	// Where GPUs do not tell nodes apart, the one with the fewest jobs goes first.
	emptier := func(a, b run) int {
		return cmp.Or(cmp.Compare(b.first.free[0], a.first.free[0]), a.first.claims-b.first.claims, b.pods-a.pods, a.first.ID-b.first.ID)
	}
	s.c.runs = roomy
	slices.SortFunc(roomy, emptier) // which also makes it a heap
	for range s.pods {
		claims = s.take(claims, roomy[0].first, 1)
		roomy[0].pods--
		if roomy[0].pods == 0 {
			roomy[0], roomy = roomy[len(roomy)-1], roomy[:len(roomy)-1]
		}
		container.Sink(roomy, 0, func(a, b run) bool { return emptier(a, b) < 0 })
	}
	return claims
}

// gather appends the nodes of one level that have room. Where they cannot differ
// in free GPUs it stops once they hold enough pods.
func (s *search) gather(runs []run, level, enough int) []run {
	alike := level+1 < len(s.c.atLeast) || s.c.mostCards <= level
	alike = alike && s.need.Amounts[0] > 0 && s.c.sharing.First() < 0
	for n := s.next(0, level, true); n != nil && (enough > 0 || !alike); n = s.next(n.ID+1, level, true) {
		if pods := s.room(n, s.pods); pods > 0 {
			runs, enough = append(runs, run{n, pods}), enough-pods
		}
	}
	return runs
}

func (s *search) takeRuns(claims []Claim, runs []run) []Claim {
	for _, r := range runs {
		claims = s.take(claims, r.first, r.pods)
	}
	s.c.runs = runs
	return claims
}

// consecutive follows Slurm's select/cons_tres. Usable nodes form runs of
// neighbours; it takes the start of the shortest run that is long enough, or else
// all of the longest and looks again. Ties go to the earlier run.
func consecutive(s *search, claims []Claim) []Claim {
	runs, last := s.c.runs[:0], -2
	for n := range s.all {
		pods := s.room(n, s.pods)
		if pods == 0 {
			continue
		}
		if n.ID != last+1 {
			if len(runs) > 0 && runs[len(runs)-1].pods == s.pods {
				break // no run suits better
			}
			runs = append(runs, run{first: n})
		}
		runs[len(runs)-1].pods, last = runs[len(runs)-1].pods+pods, n.ID
	}
	s.c.runs = runs
	for left := s.pods; left > 0; {
		best := &runs[0]
		for i := range runs {
			if r := &runs[i]; best.pods < left && r.pods > best.pods || r.pods >= left && r.pods < best.pods {
				best = r
			}
		}
		for id, want := best.first.ID, min(left, best.pods); want > 0; id++ {
			pods := s.room(s.c.nodes[id], want)
			claims, want, left = s.take(claims, s.c.nodes[id], pods), want-pods, left-pods
		}
		best.pods = 0
	}
	return claims
}
