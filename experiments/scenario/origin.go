package scenario

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/nodes"
)

// moveOrigin makes the trace's origin second 0. The calendar, and every setting that was
// written as a date, keep their dates. Other times, such as 36h, count from the new second 0.
func (s *Scenario) moveOrigin() {
	to := s.trace.Origin
	if !s.Origin.IsZero() && !s.Origin.Equal(to) {
		c, by := &s.config, nodes.Offset(s.Origin.UnixMicro()-to.UnixMicro())
		c.Reservations = edited(c.Reservations, func(r *nodes.Reservation) { r.At += by })
		c.Outages = edited(c.Outages, func(o *nodes.Outage) { o.At += by })
		s.rereadDates()
	}
	s.Origin, s.config.Origin = to, &instant{to}
}

// rereadDates reads the cluster's settings in [instants] against the trace's origin.
// That fails only if the origin has moved past one of those dates, and then nothing is changed.
func (s *Scenario) rereadDates() {
	again, read := *s, &config{}
	if again.decode(s.given, read) != nil {
		return
	}
	c := &again.config
	c.Until, c.Warmup, c.Events, c.Windows, c.Services, c.Nodes = read.Until, read.Warmup, read.Events, read.Windows, read.Services, read.Nodes
	again.Warnings = nil // these have been given
	if events, err := again.resolveEvents(); err == nil {
		s.config, s.events, s.Until, s.Warmup = *c, events, c.Until, c.Warmup
	}
}

// edited returns a copy of list with edit applied to each item.
func edited[T any](list []T, edit func(*T)) []T {
	list = slices.Clone(list)
	for i := range list {
		edit(&list[i])
	}
	return list
}
