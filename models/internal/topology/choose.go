package topology

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A choice is the domains of one level that get a request's pods, each as many as it has taken.
type choice struct {
	domains []*domain
	// leader is the one of them that gets the leader.
	leader *domain
}

// choose returns the leaves for a request that has just been counted, and fits
// (Kueue's findTopologyAssignment).
func (r *Request) choose() choice {
	slice := r.slice()
	chosen, level := r.start()
	// Down to the slices' level, the children of all chosen domains are filled afresh.
	for ; level < slice.level; level++ {
		var children []*domain
		for _, d := range chosen.domains {
			children = appendCounted(children, d.children)
		}
		r.sort(children)
		chosen = r.fillWithLeader(children)
	}
	for _, d := range chosen.domains {
		d.taken *= slice.size
	}
	// Below it, each domain keeps its pods.
	for ; level < r.tree.last(); level++ {
		var below []*domain
		multiple := r.multiple(level + 1)
		for _, d := range chosen.domains {
			children := appendCounted(nil, d.children)
			r.sort(children)
			below = r.fill(below, children, d.taken, func(child *domain) int { return child.pods - child.pods%multiple })
		}
		chosen.domains = below
	}
	return chosen
}

func appendCounted(list, domains []*domain) []*domain {
	for _, d := range domains {
		if d.pods > 0 || d.leads {
			list = append(list, d)
		}
	}
	return list
}

// start makes the first choice: the tightest domain that holds everything, for which a
// preference looks ever higher, or else several (Kueue's findLevelWithFitDomains).
func (r *Request) start() (choice, int) {
	for level := r.level; ; level-- {
		domains := r.tree.counted[level]
		if d := r.tightest(domains); d != nil {
			d.taken = r.units()
			return choice{[]*domain{d}, d}, level
		}
		if r.mode == sim.Preferred && level > 0 {
			continue
		}
		domains = slices.Clone(domains)
		r.sort(domains)
		if r.leader != nil {
			slices.SortFunc(domains, func(a, b *domain) int { return cmp.Or(b.withLeader()-a.withLeader(), a.order-b.order) })
		}
		return r.fillWithLeader(domains), level
	}
}

// tightest returns the domain that holds all of r with the least to spare, or nil.
func (r *Request) tightest(domains []*domain) (best *domain) {
	for _, d := range domains {
		holds := r.holds(&d.tally)
		if holds >= r.units() && (best == nil || cmp.Or(holds-r.holds(&best.tally), d.pods-d.loss-best.pods+best.loss, d.order-best.order) < 0) {
			best = d
		}
	}
	return best
}

// sort puts the largest domains first for best fit, and otherwise the smallest.
func (r *Request) sort(domains []*domain) {
	sign := 1
	if r.bestFit() {
		sign = -1
	}
	slices.SortFunc(domains, func(a, b *domain) int { return cmp.Or(sign*(a.units-b.units), a.pods-b.pods, a.order-b.order) })
}

// fillWithLeader gives the leader, if there is one, and then all the units of r to some of the domains.
func (r *Request) fillWithLeader(domains []*domain) choice {
	units := func(d *domain) int { return d.units }
	if r.leader == nil {
		return choice{domains: r.fill(nil, domains, r.units(), units)}
	}
	spare := -r.units()
	for _, d := range domains {
		spare += d.units
	}
	host := domains[slices.IndexFunc(domains, func(d *domain) bool { return d.leads && d.loss <= spare })]
	for _, d := range domains {
		if r.units() <= d.withLeader() && d.withLeader() < host.withLeader() {
			host = d
		}
	}
	host.taken = min(host.withLeader(), r.units())
	rest := slices.DeleteFunc(domains, func(d *domain) bool { return d == host })
	r.sort(rest)
	return choice{r.fill([]*domain{host}, rest, r.units()-host.taken, units), host}
}

// fill takes all of each domain in turn until one can hold what is left of count, and
// appends them to chosen. Best fit puts that rest in the smallest domain that can hold it.
func (r *Request) fill(chosen, domains []*domain, count int, room func(*domain) int) []*domain {
	for i := 0; count > 0; i++ {
		next := domains[i]
		if r.bestFit() && room(next) > count {
			for _, d := range domains[i+1:] {
				if count <= room(d) && room(d) < room(next) {
					next = d
				}
			}
		}
		next.taken = min(room(next), count)
		if next.taken > 0 {
			chosen, count = append(chosen, next), count-next.taken
		}
	}
	return chosen
}
