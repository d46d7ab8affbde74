package fleet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/nodes"
)

// samePrice is the share by which two prices must differ for a job to prefer one.
const samePrice = 0.002

// A ranking sorts the pools into tiers, best first, for the settings now in force.
type ranking struct {
	c *Cluster
	// byWeight is nil if all weights are the same.
	byWeight, bySpeed []*poolSet
	byPrice           map[*Need][]*poolSet
	// varied is whether the pools differ in speed or price at all.
	varied bool
}

func newRanking(c *Cluster) ranking {
	r, first := ranking{c: c, byPrice: map[*Need][]*poolSet{}}, c.pools[0]
	if slices.ContainsFunc(c.pools, func(p *Pool) bool { return p.Config.Weight != first.Config.Weight }) {
		r.byWeight = c.tiers(c.pools, 0, func(p *Pool) float64 { return float64(p.Config.Weight) })
	}
	r.varied = slices.ContainsFunc(c.pools, func(p *Pool) bool { return p.speed() != first.speed() || p.price() != first.price() })
	return r
}

// tiers groups the pools by a score, lowest first. Scores that differ by less than a
// share of their size are in one tier, so that nodes which are nearly alike make few.
func (c *Cluster) tiers(pools []*Pool, share float64, score func(*Pool) float64) (tiers []*poolSet) {
	scores := make([]float64, len(c.pools))
	for _, p := range pools {
		scores[p.index] = score(p)
	}
	pools = slices.SortedFunc(slices.Values(pools), func(a, b *Pool) int { return cmp.Compare(scores[a.index], scores[b.index]) })
	for len(pools) > 0 {
		has, most := make([]bool, len(c.pools)), scores[pools[0].index]*(1+share)
		for ; len(pools) > 0 && scores[pools[0].index] <= most; pools = pools[1:] {
			has[pools[0].index] = true
		}
		tiers = append(tiers, c.poolSet(has))
	}
	return tiers
}

// byPreference fills the preferred nodes and then the rest.
func (s *search) byPreference(fill filler, claims []Claim) []Claim {
	if len(s.filter.Prefer) == 0 {
		return s.byWeight(fill, claims)
	}
	preferred := s.within(s.filter.Prefer)
	preferred.pods = preferred.count()
	if preferred.pods > 0 {
		claims = preferred.byWeight(fill, claims)
	}
	if preferred.pods == s.pods {
		return claims
	}
	rest := *s
	rest.pods, rest.nodes = s.pods-preferred.pods, slices.Clone(s.nodes)
	for i := range rest.nodes {
		rest.nodes[i] &^= s.filter.Prefer.Word(i)
	}
	return rest.byWeight(fill, claims)
}

// byWeight uses all lighter nodes before any heavier one, as Slurm does (slurm.conf(5), Weight).
func (s *search) byWeight(fill filler, claims []Claim) []Claim {
	if tiers := s.c.ranking.byWeight; tiers != nil {
		return s.byTier(tiers, fill, claims)
	}
	return fill(s, claims)
}

// byTier fills each tier in turn.
func (s *search) byTier(tiers []*poolSet, fill filler, claims []Claim) []Claim {
	for i, left := 0, s.pods; left > 0; i++ {
		part := s.within(tiers[i].nodes)
		part.pods = left
		part.pods = part.count()
		if part.pods > 0 {
			claims, left = fill(&part, claims), left-part.pods
		}
	}
	return claims
}

// fastest fills the pools of the highest speed first.
func fastest(s *search, claims []Claim) []Claim {
	r := &s.c.ranking
	if r.bySpeed == nil {
		r.bySpeed = s.c.tiers(s.c.pools, 0, func(p *Pool) float64 { return -p.speed() })
	}
	return s.byTier(r.bySpeed, firstFit, claims)
}

// cheapest fills first the pools in which a pod's work costs least. Fixed ones go
// before those of a scaler, since they cost the same busy or idle.
func cheapest(s *search, claims []Claim) []Claim {
	r := &s.c.ranking
	if r.byPrice[s.need] == nil {
		for _, scaled := range []bool{false, true} {
			pools := slices.DeleteFunc(slices.Clone(s.c.pools), func(p *Pool) bool { return p.scaled != scaled })
			tiers := s.c.tiers(pools, samePrice, func(p *Pool) float64 { return p.priceOfWork(s.need, false) })
			r.byPrice[s.need] = append(r.byPrice[s.need], tiers...)
		}
	}
	return s.byTier(r.byPrice[s.need], firstFit, claims)
}

// price is 0 for a pool that has none.
func (p *Pool) price() float64 { return *cmp.Or(p.Config.Cost, new(0.0)) }

// priceOfWork returns what an hour of a pod's work costs in the pool. The pod pays for
// its largest share of any of a node's resources, or if it is alone there for all.
func (p *Pool) priceOfWork(need *Need, alone bool) float64 {
	share := 0.0
	for i, amount := range need.Amounts {
		if amount > 0 && p.capacity[i] != unlimited {
			share = max(share, float64(amount)/float64(max(amount, p.capacity[i])))
		}
	}
	if alone || need.exclusive || share == 0 || p.Config.GPUs != nil {
		share = 1
	}
	return p.price() * share / p.speed()
}

// LaunchRank orders the pools in which a scaler could launch a machine for some pods,
// lowest first. alone says that the pool's machines each serve one job.
func (c *Cluster) LaunchRank(p *Pool, need *Need, alone bool) float64 {
	switch c.setup.Placement {
	case "fastest":
		return -p.speed()
	case "cheapest":
		return p.priceOfWork(need, alone)
	}
	return float64(p.Config.Weight)
}

// warnOfOrder says so if only the order of the pools chooses between two that differ for a job.
func (r *ranking) warnOfOrder(d *Demand) {
	if !r.varied || r.byWeight != nil || cmp.Or(r.c.setup.Placement, "first-fit") != "first-fit" {
		return
	}
	first, need := map[bool]*Pool{}, &d.Needs[0]
	for _, p := range need.poolSet.pools {
		if d.PerNode(need, p) == 0 || p.Config.Size() == 0 && !p.scaled {
			continue
		}
		// A fixed node costs the same busy or idle.
		switch before := first[p.scaled]; {
		case before == nil:
			first[p.scaled] = p
		case p.speed() != before.speed() || p.scaled && p.price() != before.price():
			r.warn(before.Config, p.Config)
			return
		}
	}
}

func (r *ranking) warn(before, after *nodes.Config) {
	r.varied = false // once is enough
	r.c.port.Warn(fmt.Sprintf("jobs take pool %s before %s, which differs in speed or cost, only because it is listed first; "+
		"set scheduler.placement to fastest or cheapest", before.Name, after.Name))
}
