// Package nodes describes the machines of a cluster as pools of equal nodes. The
// gate of package batch places jobs on them.
package nodes

import (
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/labels"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// MaxNodes bounds the nodes of one pool, and those that all pools start with.
const MaxNodes = 1_000_000

// UnknownType is the GPU type of a pool that takes the jobs whose type no pool has.
const UnknownType = "unknown"

// maxCards bounds the GPUs of one node.
const maxCards = 1_000_000

// Config describes a pool of equal nodes.
type Config struct {
	Name string `key:",name"`
	// Count is 1 when absent. A pool that a scaler runs starts with so many, or with none.
	Count *int `key:"count" max:"1000000"`
	// Resources is what each node has. What is not listed is not limited, except
	// that a pool which lists no GPUs has none if another pool lists some.
	Resources map[string]units.Quantity `key:",resources"`
	// GPUType is the pool's name when absent. It may list several, separated by "|".
	GPUType string            `key:"gpu_type"`
	Labels  map[string]string `key:"labels"`
	// Taints are written as kubectl does: key=value:Effect.
	Taints []string `key:"taints"`
	// Cost is per node-hour.
	Cost *float64 `key:"cost" max:"1000000000"`
	// Dispatch passes between a job's placement and its start-up.
	Dispatch *units.Delay `key:"dispatch"`
	// Speed is the rate at which jobs work here; 1 when absent.
	Speed *float64 `key:"speed" min:"0.001" max:"1000"`
	// Of the Count nodes, the first Failed lose their jobs and take none, and the
	// last Drained finish theirs and take no more.
	Drained int `key:"drained,omitzero"`
	Failed  int `key:"failed,omitzero"`
}

// Check refuses a pool that cannot exist.
func (c *Config) Check() error {
	for _, name := range slices.Sorted(maps.Keys(c.Resources)) {
		amount, err := c.Resources[name].Amount(name)
		if err != nil {
			return units.BadKey(name, "%v", err)
		}
		if name == units.GPU && (amount%units.OneGPU != 0 || amount > maxCards*units.OneGPU) {
			return units.BadKey(name, "a node has a whole number of GPUs, at most %d; jobs may ask for fractions of one", maxCards)
		}
	}
	for _, text := range c.Taints {
		if _, valid := labels.ParseTaint(text); !valid {
			return units.BadKey("taints", "%q is not a taint; write key=value:NoSchedule", text)
		}
	}
	if c.Drained > c.Size() {
		return units.BadKey("drained", "%d is more than the pool's count of %d", c.Drained, c.Size())
	}
	if c.Failed > c.Size() {
		return units.BadKey("failed", "%d is more than the pool's count of %d", c.Failed, c.Size())
	}
	return nil
}

// Size returns the number of nodes.
func (c *Config) Size() int {
	if c.Count == nil {
		return 1
	}
	return *c.Count
}

// A State is the cluster's machines at one time: Pools, or else GPUs.
type State struct {
	Pools []Config
	// GPUs is one undivided pool, with no nodes, types or other resources.
	GPUs int
}

// A Setup describes a cluster for the whole of a run.
type Setup struct {
	// States holds the state at time 0 and then each that an event leads
	// to. A pool has the same resources, type, labels and taints in all of them.
	States []State
	// Scaled gives, for each pool that a scaler runs, the most nodes it may have.
	Scaled map[string]int
	// Flavors gives the node labels of each quota flavor.
	Flavors map[string]map[string]string
}
