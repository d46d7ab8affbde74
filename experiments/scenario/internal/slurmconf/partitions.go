package slurmconf

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func (c *converter) convertPartitions() {
	// A partition that is given again, as by scontrol after slurm.conf, keeps its place.
	index := map[string]int{}
	var all []record
	for _, p := range c.impliedPartitions {
		p.record.put(p.record["partitionname"].as("Nodes", strings.Join(p.members, ",")))
		all = append(all, p.record)
	}
	if len(c.partitions) > 0 {
		all = c.partitions
	}
	c.partitions = nil
	for _, r := range all {
		name := r["partitionname"]
		switch at, known := index[name.value]; {
		case known:
			c.partitions[at] = r
		case name.value == "" || len(index) == maxPartitions:
			c.fail(name.errorf("a partition needs a name, and there may be at most %d", maxPartitions))
		default:
			index[name.value], c.partitions = len(c.partitions), append(c.partitions, r)
		}
	}
	for at, r := range c.partitions {
		q := c.queue(r)
		members := c.members(r["nodes"])
		q.Billing = c.prices(r["tresbillingweights"], members)
		for _, h := range members {
			if n := len(h.partitions); n == 0 || h.partitions[n-1] != at {
				h.partitions = append(h.partitions, at)
			}
		}
		if len(members) == 0 && !r.lists("nodes", "all") {
			q.Limit = &batch.Limit{Jobs: new(0)} // it has no node to run a job on
		}
		c.Scheduler.Queues = append(c.Scheduler.Queues, q)
		if r.lower("default") == "yes" {
			c.Scheduler.DefaultQueue = q.Name
		}
	}
}

func (c *converter) queue(r record) batch.Queue {
	// The old key Priority sets both.
	priority := c.count(r["priority"], 1)
	q := batch.Queue{
		Name: r["partitionname"].value, Tier: c.count(r["prioritytier"], priority), Priority: c.count(r["priorityjobfactor"], priority),
		Grace: c.seconds(r["gracetime"], 0), JobDefaults: c.jobDefaults(r),
		MaxNodes: c.count(r["maxnodes"], 0), MinNodes: c.count(r["minnodes"], 0), MaxCPUsPerNode: c.count(r["maxcpuspernode"], 0),
		Exclusive: r.lists("oversubscribe", "exclusive") || r.lists("shared", "exclusive") || r.lists("exclusive", "node"),
	}
	q.MaxTime = c.duration(r["maxtime"], 0)
	if q.MinNodes == 1 {
		q.MinNodes = 0
	}
	// Slurm ignores a Deny list beside an Allow list (slurm.conf(5), DenyAccounts).
	list := func(key string) []string {
		return slices.DeleteFunc(words(r[key]), func(name string) bool { return strings.EqualFold(name, "all") })
	}
	q.AllowAccounts, q.AllowQOS = c.withSubAccounts(list("allowaccounts")), list("allowqos")
	if len(q.AllowAccounts) == 0 {
		q.DenyAccounts = list("denyaccounts")
	}
	if len(q.AllowQOS) == 0 {
		q.DenyQOS = list("denyqos")
	}
	if name := r["qos"]; name.value != "" {
		if slices.ContainsFunc(c.Scheduler.QOS, func(qos batch.QOS) bool { return qos.Name == name.value }) {
			q.QOS = name.value
		} else {
			c.warn("%s: the limits of a partition's QOS, %s, are unknown; add a listing that has it, from: sacctmgr -P show qos", name.file, name.value)
		}
	}
	for _, key := range []string{"oversubscribe", "shared", "exclusive"} {
		c.skipWords(r[key], "NO EXCLUSIVE NODE FORCE:1")
	}
	if r["topology"].value == c.topologyName {
		delete(r, "topology")
	}
	c.skipRest(r, partitionKeys)
	return q
}

// prices reads TRESBillingWeights. If all of a partition's GPUs have one type, that type's price applies to them.
func (c *converter) prices(weights setting, members []*host) map[string]float64 {
	types := map[string]bool{}
	for _, h := range members {
		if h.gpus > 0 {
			types[strings.ToLower(h.gpuType)] = true
		}
	}
	only := strings.Join(sortedKeys(types), "|")
	if only == "" || only == nodes.UnknownType || strings.Contains(only, "|") {
		return c.tres(weights, true)
	}
	isTyped := func(item string) bool { return strings.HasPrefix(strings.ToLower(item), "gres/gpu:") }
	prices := c.tres(weights.as(weights.key, strings.Join(slices.DeleteFunc(words(weights), isTyped), ",")), true)
	if own := c.number(pairs(weights)["gres/gpu:"+only], 0); own > 0 {
		prices[units.GPU] += own
	}
	return prices
}

// members returns the nodes in a partition's list, which may name node sets. If no file
// declares nodes, it declares those in the list.
func (c *converter) members(list setting) (hosts []*host) {
	if strings.EqualFold(list.value, "ALL") {
		c.countNames(list, len(c.hosts))
		return c.hosts
	}
	for _, name := range c.expand(list) {
		if h := c.hostByName[name]; h != nil {
			hosts = append(hosts, h)
			continue
		}
		switch at := slices.IndexFunc(c.nodeSets, func(r record) bool { return r["nodeset"].value == name }); {
		case c.err != nil:
			return nil
		case at >= 0:
			hosts = append(hosts, c.nodeSet(c.nodeSets[at])...)
		case !c.declaresNodes():
			hosts = append(hosts, &host{name: name})
			c.addHost(list, hosts[len(hosts)-1])
		default:
			c.fail(list.errorf("no NodeName line declares the node %q; add it, or the file that does", name))
		}
	}
	return hosts
}

func (c *converter) nodeSet(r record) (hosts []*host) {
	feature, all := r["feature"].value, r.lower("nodes") == "all"
	for _, name := range c.expand(r["nodes"]) {
		if h := c.hostByName[name]; h != nil {
			hosts = append(hosts, h)
		}
	}
	c.countNames(r["nodeset"], len(c.hosts))
	for _, h := range c.hosts {
		if all || feature != "" && slices.Contains(strings.Split(h.features, ","), feature) {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

// inferHardware divides each partition's totals among its nodes, when only scontrol
// show partition was given. Small partitions go first, so that a larger one that
// overlaps them divides only what is left.
func (c *converter) inferHardware() {
	members, order := make([][]*host, len(c.partitions)), make([]int, len(c.partitions))
	for _, h := range c.hosts {
		for _, at := range h.partitions {
			members[at] = append(members[at], h)
		}
	}
	for at := range order {
		order[at] = at
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(members[a]) - len(members[b]) })
	known, largest := map[*host]bool{}, 0
	for _, at := range order {
		r := c.partitions[at]
		if r["totalnodes"].value == "" && len(members[at]) > 0 {
			c.fail(r["nodes"].errorf("no NodeName line declares these nodes; add the file that does, or the output of: scontrol show nodes"))
		}
		gpus, cpus := c.count(pairs(r["tres"])["gres/gpu"], 0), c.count(r["totalcpus"], 0)
		var rest []*host
		for _, h := range members[at] {
			if known[h] {
				gpus, cpus = gpus-h.gpus, cpus-h.cpus
			} else {
				known[h], rest = true, append(rest, h)
			}
		}
		if len(rest) > 0 {
			largest = max(largest, shareOut(rest, max(0, gpus), max(0, cpus), largest))
		}
	}
	c.warn("%s: the GPUs and CPUs of each node are guessed from the partitions' totals, and memory is not limited; add the output of: scontrol show nodes",
		c.partitions[0]["partitionname"].file)
}

// shareOut divides GPUs equally if it can. Otherwise it fills nodes to the usual size,
// since an average would refuse jobs that need a full node.
func shareOut(hosts []*host, gpus, cpus, usual int) (size int) {
	size = gpus / len(hosts)
	switch {
	case gpus%len(hosts) == 0:
	case usual > size:
		size = usual
	default:
		size = 1 << bits.Len(uint(size))
	}
	for _, h := range hosts {
		h.gpus, h.cpus = min(size, gpus), (cpus+len(hosts)-1)/len(hosts)
		gpus -= h.gpus
		if h.gpus > 0 {
			h.gpuType = nodes.UnknownType
		}
	}
	return size
}
