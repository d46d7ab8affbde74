package slurmconf

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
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
	features string
	// partitions lists, by index, those that have the node.
	partitions []int
}

// hardware is what nodes of one pool have in common. Memory is in MiB; it and
// cpus are not limited where they are 0.
type hardware struct {
	gpus, cpus, memory int
	gpuType            string
	weight             int
	down               bool
}

func (c *converter) convertNodes() {
	for _, r := range c.nodeRecords {
		c.declareHosts(r)
	}
	c.readGres()
	c.convertPartitions()
	if c.err != nil {
		return
	}
	if len(c.nodeRecords) == 0 && len(c.hosts) > 0 {
		c.inferHardware()
	}
	// Slurm tries the nodes of least weight first.
	slices.SortStableFunc(c.hosts, func(a, b *host) int { return a.weight - b.weight })
	if len(c.hosts) > 0 && c.hosts[0].weight != c.hosts[len(c.hosts)-1].weight {
		c.warn("node weights only set the order of the nodes, so a job may take heavier ones while lighter ones are free")
	}
	c.makePools()
}

func (c *converter) expand(s setting) []string {
	if c.err != nil {
		return nil
	}
	names, err := expandHosts(s.value)
	if err != nil {
		c.fail(s.errorf("%v", err))
	}
	c.spend(s, len(names))
	return names
}

// spend counts node names towards maxNames.
func (c *converter) spend(s setting, names int) {
	if c.names += names; c.names > maxNames {
		c.fail(s.errorf("the lists of nodes hold more than %d names in all", maxNames))
	}
}

func (c *converter) addHost(s setting, h *host) {
	if len(c.hosts) == maxHosts {
		c.fail(s.errorf("%v", errTooManyHosts))
		return
	}
	c.hosts, c.hostByName[h.name] = append(c.hosts, h), h
}

func (c *converter) declareHosts(r record) {
	state := r.lower("state")
	w := hardware{
		weight: c.count(r["weight"], 1),
		down:   slices.ContainsFunc([]string{"down", "drain", "fail", "future"}, func(word string) bool { return strings.Contains(strings.ReplaceAll(state, "_down", ""), word) }),
	}
	w.gpus, w.gpuType = c.gpusOf(r["gres"])
	cpus := float64(c.count(r["sockets"], c.count(r["boards"], 1)*c.count(r["socketsperboard"], 1))) *
		float64(c.count(r["corespersocket"], 1)) * float64(c.count(r["threadspercore"], 1))
	w.cpus = c.count(r.first("cpuefctv", "cputot", "cpus", "procs"), int(min(cpus, 1<<30)))
	if tracked := c.controller.lower("selecttypeparameters"); tracked == "" || strings.Contains(tracked, "memory") {
		w.memory = max(0, c.count(r["realmemory"], 0)-c.count(r["memspeclimit"], 0))
	}
	// A job's default memory matters only where it runs out before the CPUs do.
	if perCPU := c.controller["defmempercpu"]; w.memory > 0 && c.count(perCPU, 0)*w.cpus > w.memory {
		c.skip(perCPU)
	}
	if w.memory > 0 {
		c.skipSet(c.controller, "DefMemPerNode")
	}
	c.skipSet(r, "CoreSpecCount CpuSpecList")
	for _, name := range c.expand(r["nodename"]) {
		switch h, features := c.hostByName[name], r.first("features", "feature", "availablefeatures").value; {
		case h == nil:
			c.addHost(r["nodename"], &host{name: name, hardware: w, features: features})
		case r["cputot"].value != "":
			h.hardware = w // scontrol knows better than slurm.conf
		}
	}
}

var socketNote = regexp.MustCompile(`\([^)]*\)`)

// gpusOf reads "gpu:a100:4(S:0-1),mps:400".
func (c *converter) gpusOf(gres setting) (gpus int, gpuType string) {
	var types []string
	for item := range strings.SplitSeq(socketNote.ReplaceAllString(gres.value, ""), ",") {
		parts, amount := strings.Split(item, ":"), gres
		if !strings.EqualFold(parts[0], "gpu") {
			if amount.key += "=" + parts[0]; item != "" {
				c.skip(amount)
			}
			continue
		}
		amount.value = "1"
		if last := parts[len(parts)-1]; len(parts) > 2 || last != "" && strings.Trim(last, "0123456789") == "" {
			amount.value, parts = last, parts[:len(parts)-1]
		}
		if gpus += c.count(amount, 0); len(parts) > 1 && !slices.Contains(types, parts[1]) {
			types = append(types, parts[1])
		}
	}
	if len(types) > 1 {
		c.warn("%s: some nodes have GPUs of several types; a job that asks for one of those may use all of the node's GPUs", gres.file)
	}
	return gpus, strings.Join(types, "|")
}

// readGres takes from gres.conf the types that slurm.conf leaves out. The counts are slurm.conf's, as in Slurm.
func (c *converter) readGres() {
	for _, r := range c.gres {
		gpuType := r["type"].value
		if r["autodetect"].value != "" && r.lower("autodetect") != "off" {
			gpuType = cmp.Or(gpuType, nodes.UnknownType)
		} else if r.lower("name") != "gpu" {
			continue
		}
		hosts := c.hosts
		if list, named := r["nodename"]; named {
			hosts = nil
			for _, name := range c.expand(list) {
				hosts = append(hosts, cmp.Or(c.hostByName[name], &host{hardware: hardware{gpus: 1}}))
			}
			if slices.ContainsFunc(hosts, func(h *host) bool { return h.gpus == 0 }) && r.lower("name") == "gpu" {
				c.warn("%s: some nodes have GPUs here but no Gres=gpu in slurm.conf, so they offer none", list.file)
			}
		}
		if c.spend(r.first("name", "autodetect"), len(hosts)); c.err != nil {
			return
		}
		for _, h := range hosts {
			if h.gpus > 0 && (h.gpuType == "" || h.gpuType == nodes.UnknownType) {
				h.gpuType = cmp.Or(gpuType, h.gpuType)
			}
		}
	}
}

// makePools joins neighbours with the same hardware and partitions, which keeps the order of the nodes.
func (c *converter) makePools() {
	members, names, down := make([][]string, len(c.partitions)), map[string]bool{}, 0
	for from, to := 0, 0; from < len(c.hosts) && c.err == nil; from = to {
		h := c.hosts[from]
		for to < len(c.hosts) && c.hosts[to].hardware == h.hardware && slices.Equal(c.hosts[to].partitions, h.partitions) {
			to++
		}
		pool := c.pool(h, to-from)
		for pool.Name = spanName(h.name, c.hosts[to-1].name); names[pool.Name]; {
			pool.Name += "+"
		}
		if err := pool.Check(); err != nil {
			c.fail(fmt.Errorf("node %s: %w", h.name, err))
		}
		if len(c.Nodes) == maxPools {
			c.fail(fmt.Errorf("the nodes make more than %d runs of equal neighbours; describe the cluster under nodes in a scenario", maxPools))
		}
		c.Nodes, names[pool.Name], down = append(c.Nodes, pool), true, down+pool.Drained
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

func (c *converter) pool(h *host, count int) nodes.Config {
	p := nodes.Config{Count: &count, GPUType: h.gpuType, Resources: map[string]units.Quantity{
		units.CPU: units.Quantity(h.cpus), units.Memory: units.Quantity(h.memory) * (1 << 20),
	}}
	maps.DeleteFunc(p.Resources, func(_ string, amount units.Quantity) bool { return amount == 0 })
	p.Resources[units.GPU] = units.Quantity(h.gpus)
	if c.controller.lower("selecttype") == "select/linear" {
		p.Resources["pods"] = 1 // a job has its nodes to itself
	}
	if h.down {
		p.Drained = count
	}
	return p
}

// spanName names a run of nodes: "n01-16", or "eureka-hoth".
func spanName(first, last string) string {
	if first == last {
		return first
	}
	const digits = "0123456789"
	if stem := strings.TrimRight(first, digits); stem == strings.TrimRight(last, digits) {
		last = last[len(stem):]
	}
	return first + "-" + last
}
