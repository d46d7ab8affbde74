package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/models/autoscale"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/models/service"
	"github.com/gpuqsim/gpuqsim/sim"
)

// moveOrigin makes another date second 0. The instants of the cluster keep their dates.
func (s *Scenario) moveOrigin(to time.Time) {
	if !s.Origin.IsZero() && !s.Origin.Equal(to) {
		by := shift(s.Origin.UnixMicro() - to.UnixMicro())
		s.config = by.config(s.config)
		s.Until, s.Warmup = s.config.Until, s.config.Warmup
		s.events = edited(s.events, func(e *event) { e.at, e.config = by.of(e.at), new(by.config(*e.config)) })
	}
	s.Origin, s.config.Origin = to, &instant{to}
}

// A shift is added to each setting that [instants] lists, except the generators'.
type shift sim.Time

func (by shift) of(t sim.Time) sim.Time { return max(0, t+sim.Time(by)) }

func (by shift) optional(t *sim.Time) *sim.Time {
	if t == nil {
		return nil
	}
	return new(by.of(*t))
}

func (by shift) config(c config) config {
	// For these two, 0 means none.
	if c.Until > 0 {
		c.Until = max(1, by.of(c.Until))
	}
	if c.Warmup > 0 {
		c.Warmup = by.of(c.Warmup)
	}
	c.Events = edited(c.Events, func(e *eventKeys) { e.At = by.optional(e.At) })
	c.Reservations = edited(c.Reservations, func(r *nodes.Reservation) { r.At += nodes.Offset(by) })
	c.Outages = edited(c.Outages, func(o *nodes.Outage) { o.At += nodes.Offset(by) })
	c.Windows = edited(c.Windows, func(w *service.Window) { w.At = by.of(w.At) })
	c.Services = edited(c.Services, func(s *service.Config) {
		s.At, s.Until = by.optional(s.At), by.optional(s.Until)
		s.Times = edited(s.Times, func(t *sim.Time) { *t = by.of(*t) })
	})
	c.Nodes = edited(c.Nodes, func(p *pool) {
		if p.Autoscale != nil {
			p.Autoscale = new(*p.Autoscale)
			by.cloud(&p.Autoscale.Cloud)
			p.Autoscale.Sources = edited(p.Autoscale.Sources, func(s *autoscale.Source) { by.cloud(&s.Cloud) })
		}
	})
	return c
}

func (by shift) cloud(c *autoscale.Cloud) {
	steps := map[sim.Time]autoscale.Limit{}
	for _, at := range slices.Sorted(maps.Keys(c.Steps)) {
		steps[by.of(at)] = c.Steps[at]
	}
	// A step at second 0 is the limit that the run starts with.
	if first, given := c.Steps[0]; given {
		c.Limit = &first
	}
	c.Steps = steps
}

// edited returns a copy of list with edit applied to each item.
func edited[T any](list []T, edit func(*T)) []T {
	list = slices.Clone(list)
	for i := range list {
		edit(&list[i])
	}
	return list
}
