// Package machines turns lists of machines into pools of equal nodes: the
// output of kubectl get nodes, and the CSV lists of public traces.
package machines

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxPools bounds the kinds of machine in one cluster.
const maxPools = 10_000

// A Cluster is what some lists amount to. The zero value is empty.
type Cluster struct {
	Pools []nodes.Config
	// Queues ties the jobs of each virtual cluster to its pool.
	Queues []batch.Queue
	// Split is whether the list belongs to a trace that gives each job's total of GPUs.
	Split    bool
	Warnings []string

	byKind map[string]int
	// names has, for each name that is taken, the last number that was put after it.
	names map[string]int
}

// add counts machines into the pool of their kind. A new pool takes their name, made unique.
func (c *Cluster) add(machine nodes.Config, count, drained int) (pool string, err error) {
	if c.byKind == nil {
		c.byKind, c.names = map[string]int{}, map[string]int{}
	}
	if machine.Resources[units.GPU] > 0 {
		machine.GPUType = cmp.Or(machine.GPUType, nodes.UnknownType)
	}
	kind, err := json.Marshal(machine)
	if err != nil {
		return "", err
	}
	at, known := c.byKind[string(kind)]
	if !known {
		if err := machine.Check(); err != nil {
			return "", err
		}
		if at = len(c.Pools); at == maxPools {
			return "", fmt.Errorf("there are more than %d kinds of machine; describe the cluster under nodes in a scenario", maxPools)
		}
		for base := machine.Name; c.names[machine.Name] > 0; {
			c.names[base]++
			machine.Name = fmt.Sprintf("%s-%d", base, c.names[base])
		}
		machine.Count = new(0)
		c.Pools, c.byKind[string(kind)], c.names[machine.Name] = append(c.Pools, machine), at, 1
	}
	p := &c.Pools[at]
	if *p.Count += count; *p.Count > nodes.MaxNodes {
		return "", fmt.Errorf("there are more than %d machines of one kind", nodes.MaxNodes)
	}
	p.Drained += drained
	return p.Name, nil
}

// poolName names machines after their GPUs: "v100-8gpu".
func poolName(gpuType string, gpus units.Quantity) string {
	if gpus == 0 {
		return "cpu"
	}
	return strings.TrimPrefix(fmt.Sprintf("%s-%sgpu", strings.ReplaceAll(strings.ToLower(gpuType), " ", "-"), gpus), "-")
}
