package machines

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// typeLabels and groupLabels name a node's GPU type and its group, best first.
var (
	typeLabels = []string{
		"nvidia.com/gpu.product", "cloud.google.com/gke-accelerator", "k8s.amazonaws.com/accelerator",
		"karpenter.k8s.aws/instance-gpu-name", "gpu.nvidia.com/class",
	}
	groupLabels = []string{
		"cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup", "karpenter.sh/nodepool", "kubernetes.azure.com/agentpool",
	}
	// perNodeLabels differ from node to node, and would make a pool of each.
	perNodeLabels = []string{hostLabel, "nvidia.com/gfd.timestamp", "alpha.eksctl.io/instance-id"}
	// model finds "v100" in "nvidia-tesla-v100".
	model = regexp.MustCompile(`\b[a-z]+[0-9]+[a-z]*\b`)
)

type node struct {
	Metadata struct {
		Name   string
		Labels map[string]string
	}
	Spec struct {
		Unschedulable bool
		Taints        []struct{ Key, Value, Effect string }
	}
	Status struct {
		Allocatable, Capacity map[string]any
		Conditions            []struct {
			Type   string
			Status any
		}
	}
}

// AddNodes adds Kubernetes Node objects, with what each has allocatable. One that
// is cordoned or not ready is drained.
func (c *Cluster) AddNodes(objects []traces.Object) error {
	machines, unready := make([]nodes.Config, len(objects)), make([]int, len(objects))
	names := make([]string, len(objects))
	seen, resources := map[string]bool{}, map[string]bool{units.GPU: true}
	for i, o := range objects {
		var n node
		if err := json.Unmarshal(o.JSON, &n); err != nil {
			return fmt.Errorf("%s:%d: this is not a Node as kubectl get nodes writes it: %w", o.File, o.Line, err)
		}
		if name := n.Metadata.Name; name != "" && seen[name] {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s:%d: node %q is listed again, and is counted once", o.File, o.Line, name))
			continue
		}
		var err error
		if machines[i], err = n.machine(c.pinned); err != nil {
			return fmt.Errorf("%s:%d: node %q: %w", o.File, o.Line, n.Metadata.Name, err)
		}
		seen[n.Metadata.Name], names[i] = true, n.Metadata.Name
		if !n.ready() {
			unready[i] = 1
		}
		for name := range machines[i].Resources {
			resources[name] = resources[name] || strings.Contains(name, "/")
		}
	}
	drained, members := 0, map[string][]int{}
	for i, machine := range machines {
		if machine.Resources == nil {
			continue
		}
		// A node has none of a device that it does not list.
		for name, isDevice := range resources {
			if _, listed := machine.Resources[name]; isDevice && !listed {
				machine.Resources[name] = 0
			}
		}
		pool, err := c.add(machine, 1, unready[i])
		if err != nil {
			return fmt.Errorf("%s:%d: %w", objects[i].File, objects[i].Line, err)
		}
		drained += unready[i]
		members[pool.Name] = append(members[pool.Name], i)
	}
	for at := range c.Pools {
		p := &c.Pools[at]
		slices.SortStableFunc(members[p.Name], func(a, b int) int { return unready[a] - unready[b] }) // a pool's last nodes are the drained ones
		for _, i := range members[p.Name] {
			p.Names = append(p.Names, cmp.Or(names[i], p.NodeName(len(p.Names))))
		}
	}
	if drained > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s: %d of the nodes are cordoned or not ready and take no jobs; set nodes.NAME.drained=0 to use them", objects[0].File, drained))
	}
	return nil
}

func (n *node) ready() bool {
	for _, condition := range n.Status.Conditions {
		if condition.Type == "Ready" && !strings.EqualFold(fmt.Sprint(condition.Status), "true") {
			return false
		}
	}
	return !n.Spec.Unschedulable
}

func (n *node) machine(pinned map[string]bool) (nodes.Config, error) {
	m := nodes.Config{Resources: map[string]units.Quantity{}}
	amounts := n.Status.Allocatable
	if len(amounts) == 0 {
		amounts = n.Status.Capacity
	}
	if len(amounts) == 0 {
		return m, fmt.Errorf("it has no status.allocatable; export it with kubectl get nodes -o json")
	}
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		if !strings.Contains(name, "/") && !slices.Contains([]string{units.CPU, units.Memory, "pods", "ephemeral-storage"}, name) {
			continue
		}
		quantity, err := units.ParseQuantity(fmt.Sprint(amounts[name]))
		if err != nil {
			return m, fmt.Errorf("%s: %w", name, err)
		}
		m.Resources[units.Resource(name)] = quantity
	}
	// Equal machines report sizes a few pages apart.
	for _, name := range []string{units.Memory, "ephemeral-storage"} {
		if size := m.Resources[name]; size > 1<<30 {
			m.Resources[name] = units.Quantity(int64(size) >> 20 << 20)
		}
	}
	m.Labels = n.labels(pinned)
	for _, t := range n.Spec.Taints {
		// These only repeat that the node is cordoned or not ready.
		if !strings.HasPrefix(t.Key, "node.kubernetes.io/") {
			m.Taints = append(m.Taints, strings.TrimSuffix(t.Key+"="+t.Value, "=")+":"+t.Effect)
		}
	}
	short := ""
	if full := firstLabel(m.Labels, typeLabels); full != "" && m.Resources[units.GPU] > 0 {
		m.GPUType, short = full, cmp.Or(model.FindString(strings.ToLower(full)), full)
		if !strings.EqualFold(short, full) {
			m.GPUType += "|" + short
		}
	}
	m.Name = cmp.Or(firstLabel(m.Labels, groupLabels), poolName(short, m.Resources[units.GPU]))
	return m, nil
}

// labels drops the labels that differ from node to node. It keeps a host name that jobs select.
func (n *node) labels(pinned map[string]bool) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, n.Metadata.Labels)
	for _, label := range perNodeLabels {
		delete(labels, label)
	}
	for _, host := range []string{n.Metadata.Name, n.Metadata.Labels[hostLabel]} {
		if pinned[host] {
			labels[hostLabel] = host
		}
	}
	return labels
}

func firstLabel(labels map[string]string, keys []string) string {
	for _, key := range keys {
		if labels[key] != "" {
			return labels[key]
		}
	}
	return ""
}
