// Package nodes describes the machines of a cluster: pools of equal nodes, the
// network between them, and when they are reserved or out of service.
package nodes

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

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
	// GPUs makes the pool undivided: so many GPUs, with no nodes or other resources.
	GPUs *int `key:"gpus" max:"1000000000"`
	// GPUType is the pool's name when absent. It may list several, separated by "|".
	GPUType string            `key:"gpu_type"`
	Labels  map[string]string `key:"labels"`
	// GPUTypes counts the GPUs of each type on a node that has several, or MIG devices.
	GPUTypes map[string]int `key:"gpu_types" min:"1" max:"1000000"`
	// Names names the nodes in order. Any further ones are named after the pool: a100-5.
	Names Hosts `key:"names"`
	// Features are what Slurm's --constraint asks for. Nodes of less Weight are used first.
	Features []string `key:"features"`
	Weight   int      `key:"weight,omitzero"`
	// Domains groups the nodes, in order, into racks or the like. It maps a node
	// label to the number of nodes that share each of its values.
	Domains map[string]int `key:"domains" min:"1" max:"1000000"`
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
	// MTBF is the mean time between the failures of one node, or 0 if none fails.
	MTBF   units.Time   `key:"mtbf,omitzero"`
	Repair *units.Delay `key:"repair"`
}

// Random reports whether nodes fail by chance.
func (c *Config) Random() bool { return c.MTBF > 0 }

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
	if err := cmp.Or(c.checkUndivided(), c.checkParts(), c.Names.check("names")); err != nil {
		return err
	}
	if c.MTBF > 0 && c.MTBF < units.Second {
		return units.BadKey("mtbf", "give at least 1s, as in mtbf: 150d")
	}
	if c.Drained > c.Size() {
		return units.BadKey("drained", "%d is more than the pool's count of %d", c.Drained, c.Size())
	}
	if c.Failed > c.Size() {
		return units.BadKey("failed", "%d is more than the pool's count of %d", c.Failed, c.Size())
	}
	return nil
}

func (c *Config) checkUndivided() error {
	if c.GPUs != nil && (c.Size() != 1 || len(c.Resources)+len(c.GPUTypes)+len(c.Domains) > 0 || c.MTBF > 0) {
		return units.BadKey("gpus", "it makes an undivided pool, which has no count, resources, domains or failures; for the GPUs of each node, write gpu")
	}
	return nil
}

// checkParts refuses GPU types that do not add up, and domains that do not nest.
func (c *Config) checkParts() error {
	typed := 0
	for _, count := range c.GPUTypes {
		typed += count
	}
	if gpus := c.Resources[units.GPU]; typed > 0 && units.Quantity(typed) != gpus {
		return units.BadKey("gpu_types", "they add up to %d GPUs, but gpu is %s; write gpu: %d", typed, gpus, typed)
	}
	sizes := slices.Sorted(maps.Values(c.Domains))
	for i := 1; i < len(sizes); i++ {
		if sizes[i]%sizes[i-1] != 0 {
			return units.BadKey("domains", "a domain of %d nodes cannot be made of those of %d; each is a number of nodes, as in {rack: 4, block: 16}", sizes[i], sizes[i-1])
		}
	}
	return nil
}

// NodeName returns the name of node i, from 0, where Names has none for it.
func (c *Config) NodeName(i int) string { return c.Name + "-" + strconv.Itoa(i+1) }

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

	// Placement is the scheduler's at time 0. A scaler launches in the pool that it prefers.
	Placement string
	// Topology may be nil.
	Topology     *Topology
	Reservations []Reservation
	Outages      []Outage
	// Enlarged says that the pools were scaled up. A node beyond a pool's Names
	// then shares the outages and reservations of the one that it copies.
	Enlarged bool
}
