package scenario

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/service"
	"github.com/gpuqsim/gpuqsim/sim"
)

func serviceStage(b *build) error {
	hasServices := func(e event) bool { return len(e.config.Services) > 0 }
	if len(b.cfg.Services)+len(b.cfg.Windows) == 0 && !slices.ContainsFunc(b.events, hasServices) {
		return nil
	}
	gate := service.New(b.cfg.Services, b.cfg.Windows)
	gate.SetOrigin(b.origin)
	b.add(gate)
	last := b.cfg.lastFixed()
	err := b.follow(func(next *config) (func(), error) {
		last = max(last, next.lastFixed())
		return func() { gate.Update(next.Services) }, nil
	}, "services")
	// The horizon counts from the last change, so this empty one lets finite traffic run to its end.
	b.changes = append(b.changes, sim.Change{At: last, Apply: func() {}})
	return err
}

// lastFixed returns the latest time that a service or a window names.
func (c *config) lastFixed() (last sim.Time) {
	for i := range c.Services {
		last = max(last, c.Services[i].LastFixed())
	}
	for i := range c.Windows {
		last = max(last, c.Windows[i].Closes())
	}
	return last
}
