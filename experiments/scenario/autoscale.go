package scenario

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/autoscale"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

var scalerSections = []string{"nodes", "capacity"}

// describeScaler makes the autoscaler, if any pool has one, and records each pool's largest size.
func describeScaler(b *build) error {
	first, err := b.cfg.autoscaled()
	if err != nil {
		return err
	}
	most := map[string]int{}
	for name, c := range first {
		most[name] = c.Most()
	}
	for _, e := range b.eventsOn(scalerSections) {
		configs, err := e.config.autoscaled()
		if err := cmp.Or(err, b.cfg.checkSameScaled(&e.config.schedulerKeys)); err != nil {
			return e.errorf("%v", err)
		}
		for name, c := range configs {
			most[name] = max(most[name], c.Most())
		}
	}
	if len(first) > 0 {
		b.scaler, b.machines.Scaled = autoscale.New(first), most
	}
	return nil
}

// followScaler runs after the scheduler's stage, so that an event updates the fleet before the autoscaler.
func followScaler(b *build) error {
	if b.scaler == nil {
		return nil
	}
	return b.follow(func(next *config) (func(), error) {
		configs, err := next.autoscaled()
		return func() { b.scaler.Update(configs) }, err
	}, scalerSections...)
}

// autoscaled returns the settings of the pools that have an autoscaler, by name.
func (k *schedulerKeys) autoscaled() (map[string]*autoscale.Config, error) {
	configs := map[string]*autoscale.Config{}
	for i := range k.Nodes {
		p := &k.Nodes[i]
		if p.Autoscale == nil || k.GPUs != nil {
			continue
		}
		if p.GPUs != nil || p.MTBF > 0 {
			return nil, &units.KeyError{Path: []string{"nodes", p.Name}, Message: "an autoscaled pool has neither gpus nor mtbf; give the GPUs of each machine as gpu"}
		}
		if p.Drained > 0 || p.Failed > 0 {
			return nil, &units.KeyError{Path: []string{"nodes", p.Name}, Message: "an autoscaled pool has no drained or failed nodes; lower autoscale.max"}
		}
		configs[p.Name] = p.Autoscale
	}
	return configs, nil
}

// checkSameScaled refuses an event that turns autoscaling on or off, or sets a scaled pool's count.
func (k *schedulerKeys) checkSameScaled(next *schedulerKeys) error {
	before, after := k.startingCounts(), next.startingCounts()
	if !slices.Equal(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))) {
		return errors.New("an autoscaler cannot be added or removed during a run; give it from the start, and change autoscale.max")
	}
	if !maps.Equal(before, after) {
		return errors.New("the count of an autoscaled pool is only what it starts with; change autoscale.min or autoscale.max")
	}
	return nil
}

func (k *schedulerKeys) startingCounts() map[string]int {
	counts := map[string]int{}
	for i := range k.Nodes {
		if p := &k.Nodes[i]; p.Autoscale != nil && k.GPUs == nil {
			counts[p.Name] = *cmp.Or(p.Count, new(0))
		}
	}
	return counts
}
