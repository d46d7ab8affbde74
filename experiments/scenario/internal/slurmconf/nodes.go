package slurmconf

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	maxPools      = 10_000
	maxPartitions = 10_000
)

// A host is one node.
type host struct {
	name string
	hardware
	// partitions holds the indexes of the node's partitions.
	partitions []int
}

// hardware is what the nodes of one pool have in common. memory is in MiB. A cpus or
// memory of 0 is unlimited.
type hardware struct {
	gpus, shards, cpus, memory int
	gpuType, features          string
	// mixed counts the GPUs of each type, as in "a100=3,k40=1", where there are several.
	mixed  string
	weight int
	down   bool
}

func (c *converter) convertNodes() {
	for _, r := range c.nodeRecords {
		c.skipRest(r, nodeKeys)
		c.declareHosts(r)
	}
	for _, r := range c.listedNodes {
		if _, hasGres := r["gres"]; !hasGres && len(c.nodeRecords) == 0 {
			c.fail(r["nodename"].errorf("the listing does not give the node's GPUs; add slurm.conf, or export it with %s", sinfoCommand))
		}
		c.declareHosts(r)
	}
	c.readGres()
	c.readStates()
	c.convertPartitions()
	if c.err != nil {
		return
	}
	if !c.declaresNodes() && len(c.hosts) > 0 {
		c.inferHardware()
	}
	c.makePools()
}

func (c *converter) addHost(s setting, h *host) {
	if len(c.hosts) == maxHosts {
		c.fail(s.errorf("it names more than %d nodes", maxHosts))
		return
	}
	c.hosts, c.hostByName[h.name] = append(c.hosts, h), h
}

func (c *converter) declaresNodes() bool { return len(c.nodeRecords)+len(c.listedNodes) > 0 }

// isOutOfService reads a node's state in any listing. A node that is only powered down takes jobs.
func isOutOfService(state string) bool {
	state = strings.ReplaceAll(state, "_down", "")
	return slices.ContainsFunc([]string{"down", "drain", "drng", "fail", "futr", "future", "inval"}, func(word string) bool { return strings.Contains(state, word) })
}

func (c *converter) hardwareOf(r record) hardware {
	w := hardware{
		weight: c.count(r["weight"], 1), down: isOutOfService(r.lower("state")),
		features: r.first("features", "feature", "availablefeatures").value,
	}
	c.readNodeGres(&w, r["gres"])
	threads := c.count(r["threadspercore"], 1)
	cpus := float64(c.count(r["sockets"], c.count(r["boards"], 1)*c.count(r["socketsperboard"], 1))) * float64(c.count(r["corespersocket"], 1)) * float64(threads)
	w.cpus = c.count(r.first("cpuefctv", "cputot", "cpus", "procs"), int(min(cpus, 1<<30)))
	if r["cpuefctv"].value == "" {
		w.cpus = max(0, w.cpus-c.count(r["corespeccount"], 0)*threads)
	}
	if tracked := c.controller.lower("selecttypeparameters"); tracked == "" || strings.Contains(tracked, "memory") {
		w.memory = max(0, c.count(r["realmemory"], 0)-c.count(r["memspeclimit"], 0))
	}
	return w
}

// declareHosts adds nodes. A complete listing of a node replaces what slurm.conf said of it.
func (c *converter) declareHosts(r record) {
	w := c.hardwareOf(r)
	_, hasGres := r["gres"]
	_, hasCPUs := r["cputot"]
	hasFeatures := r.first("features", "availablefeatures") != setting{}
	for _, name := range c.expand(r["nodename"]) {
		switch h := c.hostByName[name]; {
		case h == nil:
			c.addHost(r["nodename"], &host{name: name, hardware: w})
		case hasGres && hasCPUs && hasFeatures:
			h.hardware = w
		default:
			h.down = h.down || w.down
		}
	}
}

// readStates applies DownNodes. If node events were given, a node that is down today
// gets an outage instead of being down from second 0.
func (c *converter) readStates() {
	for _, r := range c.downNodes {
		for _, name := range c.expand(r["downnodes"]) {
			if h := c.hostByName[name]; h != nil {
				h.down = h.down || r["state"].value == "" || isOutOfService(r.lower("state"))
			}
		}
	}
	for _, h := range c.hosts {
		if h.down && c.hasEvents && !c.jobs.Origin.IsZero() {
			h.down, c.downNow = false, append(c.downNow, h.name)
		}
	}
}

// makePools makes a pool of each run of equal neighbours, which keeps the nodes in order.
func (c *converter) makePools() {
	members, names, down := make([][]string, len(c.partitions)), map[string]bool{}, 0
	hasShards := slices.ContainsFunc(c.hosts, func(h *host) bool { return h.shards > 0 })
	isWeighted := slices.ContainsFunc(c.hosts, func(h *host) bool { return h.weight != c.hosts[0].weight })
	for from, to := 0, 0; from < len(c.hosts) && c.err == nil; from = to {
		h := c.hosts[from]
		for to < len(c.hosts) && c.hosts[to].hardware == h.hardware && slices.Equal(c.hosts[to].partitions, h.partitions) {
			to++
		}
		pool := c.pool(c.hosts[from:to], hasShards)
		if isWeighted {
			pool.Weight = h.weight
		}
		pool.Name = spanName(h.name, c.hosts[to-1].name)
		for names[pool.Name] {
			pool.Name += "+"
		}
		if err := pool.Check(); err != nil {
			c.fail(fmt.Errorf("node %s: %w", h.name, err))
		}
		if len(c.Nodes) == maxPools {
			c.fail(fmt.Errorf("the nodes make more than %d runs of equal neighbours; describe the cluster under nodes in a scenario", maxPools))
		}
		c.Nodes = append(c.Nodes, pool)
		names[pool.Name] = true
		down += pool.Drained
		for _, at := range h.partitions {
			members[at] = append(members[at], pool.Name)
		}
	}
	for at, pools := range members {
		if len(pools) < len(c.Nodes) {
			c.Scheduler.Queues[at].Nodes = pools
		}
	}
	if down > 0 {
		c.warn("%d of the nodes are down, drained or not there yet and take no jobs; set nodes.NAME.drained=0 to use them", down)
	}
}

func (c *converter) pool(hosts []*host, hasShards bool) nodes.Config {
	h, count := hosts[0], len(hosts)
	p := nodes.Config{Count: &count, GPUType: h.gpuType, Features: words(setting{value: h.features}), Resources: map[string]units.Quantity{
		units.CPU: units.Quantity(h.cpus), units.Memory: units.Quantity(h.memory) * (1 << 20),
	}}
	maps.DeleteFunc(p.Resources, func(_ string, amount units.Quantity) bool { return amount == 0 })
	p.Resources[units.GPU] = units.Quantity(h.gpus)
	if hasShards {
		p.Resources["gres/shard"] = units.Quantity(h.shards)
	}
	if h.mixed != "" {
		p.GPUType, p.GPUTypes = "", map[string]int{}
		for _, one := range pairs(setting{value: h.mixed}) {
			p.GPUTypes[one.key] = c.count(one, 0)
		}
	}
	names := make([]string, count)
	for i := range hosts {
		names[i] = hosts[i].name
	}
	p.Names = hostList(names)
	if c.isLinear() {
		p.Resources["pods"] = 1 // a job has its nodes to itself
	}
	if h.down {
		p.Drained = count
	}
	return p
}
