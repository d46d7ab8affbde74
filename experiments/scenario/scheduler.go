package scenario

import (
	"maps"
	"reflect"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// schedulerKeys holds the gpus, scheduler and nodes sections.
type schedulerKeys struct {
	// GPUs is one undivided pool, and replaces Nodes.
	GPUs      *int          `key:"gpus" max:"1000000000"`
	Scheduler *batch.Config `key:"scheduler"`
	Nodes     []pool        `key:"nodes"`
}

func schedulerStage(b *build) error {
	c := b.cfg
	if !c.hasMachines() || c.Volcano != nil {
		return nil
	}
	if err := c.checkQueuePools(); err != nil {
		return err
	}
	setup := batch.Setup{Preemption: c.Preemption.Policy, Origin: b.origin, UnderQuota: c.Quota != nil, Cluster: b.machines}
	addPhase(&setup, &c.schedulerKeys)
	var gate *batch.Gate
	err := b.follow(func(next *config) (func(), error) {
		if err := next.checkQueuePools(); err != nil {
			return nil, err
		}
		addPhase(&setup, &next.schedulerKeys)
		return func() { gate.Update() }, nil
	}, machineSections...)
	if err != nil {
		return err
	}
	if b.scaler != nil {
		setup.Scaler = b.scaler
	}
	// The line has no nodes to share with other gates, and no event can change it.
	if len(b.gates) == 0 && c.Sharing == nil && len(setup.Cluster.States) == 1 && len(setup.Configs) == 1 {
		b.add(batch.NewLine(setup, b.jobs))
		return nil
	}
	gate = batch.New(setup)
	b.add(gate)
	return nil
}

// addPhase adds the settings that are in force at first, or after one more event.
func addPhase(setup *batch.Setup, k *schedulerKeys) {
	settings := k.Scheduler
	if settings == nil {
		settings = &batch.Config{}
	}
	// Reusing the pointer saves the gate from sorting its backlog again.
	if n := len(setup.Configs); n > 0 && reflect.DeepEqual(settings, setup.Configs[n-1]) {
		settings = setup.Configs[n-1]
	}
	setup.Configs = append(setup.Configs, settings)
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
			message := noSuch("pool", name, slices.Sorted(maps.Keys(pools)))
			return &units.KeyError{Path: []string{"scheduler", "queues", q.Name, "nodes"}, Message: message}
		}
	}
	return nil
}
