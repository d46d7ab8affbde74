package scenario

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/autoscale"
	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// schedulerKeys holds the gpus, scheduler and nodes sections.
type schedulerKeys struct {
	// GPUs is one undivided pool, and replaces Nodes.
	GPUs      *int          `key:"gpus" max:"1000000000"`
	Scheduler *batch.Config `key:"scheduler"`
	Nodes     []pool        `key:"nodes"`
}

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
		if p.Autoscale != nil {
			count = max(count, p.Autoscale.Min, p.Autoscale.Spare)
		}
		if total += count; total > nodes.MaxNodes {
			return &units.KeyError{Path: []string{"nodes", p.Name}, Message: "the pools come to more than the limit of 1,000,000 nodes; lower their counts"}
		}
	}
	return nil
}

func schedulerStage(b *build) error {
	c := b.cfg
	switch {
	case c.GPUs != nil && *c.GPUs == 0:
		return units.BadKey("gpus", "a pool needs at least 1 GPU")
	case !c.hasMachines():
		return nil
	}
	if err := c.checkQueuePools(); err != nil {
		return err
	}
	setup := batch.Setup{Preemption: c.Preemption.Policy, Origin: b.origin}
	if c.Quota != nil {
		setup.UnderQuota, setup.Cluster.Flavors = true, map[string]map[string]string{}
		for _, flavor := range c.Quota.Flavors {
			setup.Cluster.Flavors[flavor.Name] = flavor.Labels
		}
	}
	addPhase(&setup, &c.schedulerKeys)
	var gate *batch.Gate
	err := b.follow(func(next *config) (func(), error) {
		if err := c.checkChange(&next.schedulerKeys, setup.Cluster.States); err != nil {
			return nil, err
		}
		addPhase(&setup, &next.schedulerKeys)
		return func() { gate.Update() }, nil
	}, "gpus", "scheduler", "nodes")
	if err != nil {
		return err
	}
	if err := addScaler(b, &setup); err != nil {
		return err
	}
	if len(b.gates) == 0 && c.Sharing == nil && c.Retry.Limit == 0 {
		if line := batch.NewLine(setup, b.notable); line != nil {
			b.add(line)
			return nil
		}
	}
	gate = batch.New(setup)
	b.add(gate)
	return nil
}

// addPhase adds the settings that are in force at first, or after one more event.
func addPhase(setup *batch.Setup, k *schedulerKeys) {
	var state nodes.State
	if k.GPUs != nil {
		state.GPUs = *k.GPUs
	}
	for i := 0; k.GPUs == nil && i < len(k.Nodes); i++ {
		state.Pools = append(state.Pools, k.Nodes[i].Config)
	}
	settings := k.Scheduler
	if settings == nil {
		settings = &batch.Config{}
	}
	// The gate sorts its backlog anew only for settings that it has not seen.
	if n := len(setup.Configs); n > 0 && reflect.DeepEqual(settings, setup.Configs[n-1]) {
		settings = setup.Configs[n-1]
	}
	setup.Cluster.States, setup.Configs = append(setup.Cluster.States, state), append(setup.Configs, settings)
}

func (k *schedulerKeys) checkQueuePools() error {
	if k.Scheduler == nil || k.GPUs != nil {
		return nil
	}
	pools := map[string]bool{}
	for i := range k.Nodes {
		pools[k.Nodes[i].Name] = true
	}
	for _, q := range k.Scheduler.Queues {
		for _, name := range q.Nodes {
			if pools[name] {
				continue
			}
			message := fmt.Sprintf("there is no pool %q under nodes", name)
			if near := units.Nearest(name, slices.Sorted(maps.Keys(pools))); near != "" {
				message += fmt.Sprintf("; did you mean %q?", near)
			}
			return &units.KeyError{Path: []string{"scheduler", "queues", q.Name, "nodes"}, Message: message}
		}
	}
	return nil
}

// checkChange refuses an event that would alter the machines themselves.
func (k *schedulerKeys) checkChange(next *schedulerKeys, earlier []nodes.State) error {
	if (k.GPUs == nil) != (next.GPUs == nil) {
		return errors.New("a run cannot switch between gpus and nodes; change the number of GPUs, or a pool's count")
	}
	if k.GPUs != nil {
		return nil
	}
	known := map[string]*nodes.Config{}
	for _, state := range earlier {
		for i := range state.Pools {
			known[state.Pools[i].Name] = &state.Pools[i]
		}
	}
	for i := range next.Nodes {
		now := &next.Nodes[i]
		if was := known[now.Name]; was != nil && (!maps.Equal(was.Resources, now.Resources) || was.GPUType != now.GPUType ||
			!maps.Equal(was.Labels, now.Labels) || !slices.Equal(was.Taints, now.Taints)) {
			return fmt.Errorf("the resources, GPU type, labels and taints of pool %s cannot change during a run; add another pool and change the counts", now.Name)
		}
	}
	return next.checkQueuePools()
}

func (k *schedulerKeys) hasMachines() bool { return k.GPUs != nil || len(k.Nodes) > 0 }
