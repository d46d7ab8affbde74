package scenario

import (
	"maps"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/autoscale"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// scaled applies capacity: it multiplies every pool, and what outages take from it.
func (c *config) scaled() *config {
	if c.Capacity == nil || *c.Capacity == 1 {
		return c
	}
	other, by := *c, factor(*c.Capacity)
	if c.GPUs != nil {
		other.GPUs = new(max(by.of(*c.GPUs), min(1, *c.GPUs)))
	}
	other.Nodes = by.pools(c.Nodes)
	other.Outages = edited(c.Outages, func(o *nodes.Outage) { by.span(&o.Span) })
	other.Reservations = edited(c.Reservations, func(r *nodes.Reservation) {
		// A reservation for somebody is a fixed promise, like a quota.
		if len(r.Accounts)+len(r.Users) == 0 {
			by.span(&r.Span)
		}
	})
	return &other
}

type factor float64

func (f factor) of(count int) int {
	return int(min(math.Round(float64(f)*float64(count)), math.MaxInt32))
}

// pools rounds the running total of each kind of node, so that many small pools grow as one large one would.
func (f factor) pools(pools []pool) []pool {
	type kind struct {
		gpuType string
		gpus    units.Quantity
	}
	pools, before := slices.Clone(pools), map[kind]int{}
	for i := range pools {
		p := &pools[i]
		switch k, size := (kind{p.GPUType, p.Resources[units.GPU]}), p.Size(); {
		case p.GPUs != nil:
			p.GPUs = new(f.of(*p.GPUs))
		case p.Autoscale != nil:
			f.autoscaled(p)
		default:
			count := f.of(before[k]+size) - f.of(before[k])
			before[k] += size
			share := factor(float64(count) / float64(max(1, size)))
			p.Count, p.Drained, p.Failed = &count, share.of(p.Drained), share.of(p.Failed)
		}
	}
	return pools
}

func (f factor) autoscaled(p *pool) {
	a := new(*p.Autoscale)
	p.Autoscale = a
	a.Min, a.Spare = f.of(a.Min), f.of(a.Spare)
	if a.Max != nil && *a.Max < nodes.MaxNodes {
		a.Max = new(autoscale.Limit(min(f.of(int(*a.Max)), nodes.MaxNodes)))
	}
	if p.Count != nil {
		p.Count = new(f.of(*p.Count))
	}
}

func (f factor) span(s *nodes.Span) {
	if s.GPUs != nil {
		s.GPUs = new(f.of(*s.GPUs))
	}
	s.Nodes = maps.Clone(s.Nodes)
	for name, count := range s.Nodes {
		s.Nodes[name] = f.of(count)
	}
}
