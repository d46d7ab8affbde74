package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/autoscale"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// machineSections are the sections whose events each add a state to build.machines. The
// scheduler's gate follows the same events, and advances the fleet at each.
var machineSections = []string{"gpus", "scheduler", "nodes", "capacity"}

// A pool is one entry of the nodes section.
type pool struct {
	nodes.Config
	Autoscale *autoscale.Config `key:"autoscale"`
}

// checkSize refuses more machines than a run can hold.
func (k *schedulerKeys) checkSize() error {
	total := 0
	for i := range k.Nodes {
		p, count := &k.Nodes[i], 1
		if p.Count != nil {
			count = *p.Count
		}
		if (p.GPUs == nil) != (k.Nodes[0].GPUs == nil) {
			return &units.KeyError{Path: []string{"nodes", p.Name}, Message: "either all pools are undivided (gpus) or none is; for the GPUs of each node, write gpu"}
		}
		if p.Autoscale != nil {
			count = max(count, p.Autoscale.Min, p.Autoscale.Spare)
		}
		total += count
		if total > nodes.MaxNodes {
			return &units.KeyError{Path: []string{"nodes", p.Name}, Message: "the pools come to more than the limit of 1,000,000 nodes; lower their counts"}
		}
	}
	return nil
}

func (k *schedulerKeys) hasMachines() bool { return k.GPUs != nil || len(k.Nodes) > 0 }

// describeMachines fills in the one description of the machines that all gates share.
func describeMachines(b *build) error {
	c := b.cfg
	switch {
	case c.GPUs != nil && *c.GPUs == 0:
		return units.BadKey("gpus", "a pool needs at least 1 GPU")
	case !c.hasMachines():
		return nil
	}
	if err := c.checkSize(); err != nil {
		return err
	}
	if c.Scheduler != nil {
		b.machines.Placement = c.Scheduler.Placement
	}
	describeCalendar(b)
	if c.Volcano != nil {
		b.machines.Topology = nil // Volcano scores nodes one by one
	}
	b.machines.States, b.machines.Flavors = []nodes.State{c.state()}, map[string]map[string]string{}
	if c.Quota != nil {
		for _, f := range c.Quota.Flavors {
			b.machines.Flavors[f.Name] = f.Labels
		}
	}
	for _, e := range b.eventsOn(machineSections) {
		if err := cmp.Or(e.config.checkSize(), c.checkChange(&e.config.schedulerKeys, b.machines.States)); err != nil {
			return e.errorf("%v", err)
		}
		b.machines.States = append(b.machines.States, e.config.state())
	}
	return describeScaler(b)
}

func (k *schedulerKeys) state() (state nodes.State) {
	if k.GPUs != nil {
		return nodes.State{GPUs: *k.GPUs}
	}
	for i := range k.Nodes {
		state.Pools = append(state.Pools, k.Nodes[i].Config)
	}
	return state
}

// checkChange refuses an event that would alter the machines themselves.
func (k *schedulerKeys) checkChange(next *schedulerKeys, earlier []nodes.State) error {
	if (k.GPUs == nil) != (next.GPUs == nil) {
		return errors.New("a run cannot switch between gpus and nodes; change the number of GPUs, or a pool's count")
	}
	if k.GPUs != nil {
		return nil
	}
	if len(next.Nodes) > 0 && (k.Nodes[0].GPUs == nil) != (next.Nodes[0].GPUs == nil) {
		return errors.New("a run cannot switch between undivided pools and nodes")
	}
	known := map[string]*nodes.Config{}
	for _, state := range earlier {
		for i := range state.Pools {
			known[state.Pools[i].Name] = &state.Pools[i]
		}
	}
	for i := range next.Nodes {
		now := &next.Nodes[i]
		if was := known[now.Name]; was != nil && !sameHardware(was, &now.Config) {
			return fmt.Errorf("the resources, GPU type, labels, taints, features and domains of pool %s cannot change during a run; add another pool and change the counts", now.Name)
		}
	}
	return nil
}

func sameHardware(a, b *nodes.Config) bool {
	return maps.Equal(a.Resources, b.Resources) && a.GPUType == b.GPUType && maps.Equal(a.GPUTypes, b.GPUTypes) &&
		maps.Equal(a.Labels, b.Labels) && slices.Equal(a.Taints, b.Taints) && slices.Equal(a.Features, b.Features) &&
		maps.Equal(a.Domains, b.Domains) && slices.Equal(a.Names, b.Names)
}
