// Package machines turns lists of machines into pools of equal nodes: the
// output of kubectl get nodes, and the CSV lists of public traces.
package machines

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxPools bounds the kinds of machine in one cluster.
const maxPools = 10_000

// A Cluster is what some lists amount to. The zero value is empty.
type Cluster struct {
	Pools []nodes.Config
	// Queues ties the jobs of each virtual cluster to its pool.
	Queues []batch.Queue
	// Split is set if the list belongs to a trace that gives only each job's total of GPUs.
	Split    bool
	Warnings []string

	// pinned holds the hosts that jobs select by name. Each gets a pool of its own, with that label.
	pinned map[string]bool

	byKind, queues map[string]int
	// names holds, for each pool name, the last suffix that was used to make it unique.
	names map[string]int
	hosts map[string]bool
}

const hostLabel = "kubernetes.io/hostname"

// Pin notes the hosts that some jobs select or avoid.
func (c *Cluster) Pin(jobs []sim.Job) {
	c.prepare()
	seen := map[*sim.Shape]bool{}
	for i := range jobs {
		if shape := jobs[i].Shape; (shape.Constraints != nil || len(shape.Others) > 0) && !seen[shape] {
			seen[shape] = true
			for _, set := range shape.Sets() {
				c.pinHosts(cmp.Or(set.Constraints, &sim.Constraints{}))
			}
		}
	}
}

func (c *Cluster) pinHosts(rules *sim.Constraints) {
	if host, selects := rules.NodeSelector[hostLabel]; selects {
		c.pinned[host] = true
	}
	for _, rule := range slices.Concat(rules.Affinity...) {
		if rule.Key != hostLabel {
			continue
		}
		for _, host := range rule.Values {
			c.pinned[host] = true
		}
	}
}

func (c *Cluster) prepare() {
	if c.byKind == nil {
		c.byKind, c.queues, c.names, c.hosts, c.pinned = map[string]int{}, map[string]int{}, map[string]int{}, map[string]bool{}, map[string]bool{}
	}
}

// add counts machines into the pool of their kind. A new pool takes their name, made unique.
func (c *Cluster) add(machine nodes.Config, count, drained int) (*nodes.Config, error) {
	c.prepare()
	if machine.Resources[units.GPU] > 0 {
		machine.GPUType = cmp.Or(machine.GPUType, nodes.UnknownType)
	}
	kind, err := json.Marshal(machine)
	if err != nil {
		return nil, err
	}
	at, known := c.byKind[string(kind)]
	if !known {
		if err := machine.Check(); err != nil {
			return nil, err
		}
		at = len(c.Pools)
		if at == maxPools {
			return nil, fmt.Errorf("there are more than %d kinds of machine; describe the cluster under nodes in a scenario", maxPools)
		}
		for base := machine.Name; c.names[machine.Name] > 0; {
			c.names[base]++
			machine.Name = fmt.Sprintf("%s-%d", base, c.names[base])
		}
		machine.Count = new(0)
		c.Pools = append(c.Pools, machine)
		c.byKind[string(kind)], c.names[machine.Name] = at, 1
	}
	p := &c.Pools[at]
	*p.Count += count
	if *p.Count > nodes.MaxNodes {
		return nil, fmt.Errorf("there are more than %d machines of one kind", nodes.MaxNodes)
	}
	p.Drained += drained
	return p, nil
}

// poolName names machines after their GPUs: "v100-8gpu".
func poolName(gpuType string, gpus units.Quantity) string {
	if gpus == 0 {
		return "cpu"
	}
	return strings.TrimPrefix(fmt.Sprintf("%s-%sgpu", strings.ReplaceAll(strings.ToLower(gpuType), " ", "-"), gpus), "-")
}
