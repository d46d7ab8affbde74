package slurmconf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Both sinfo and JSON are turned into the records that scontrol shows.

const sinfoCommand = "sinfo -N -o '%N|%P|%c|%m|%G|%f|%w|%T|%l'"

var (
	sinfoNodeKeys = map[string]string{
		"cpus": "CPUTot", "memory": "RealMemory", "gres": "Gres", "avail_features": "Features", "weight": "Weight", "state": "State",
	}
	sinfoPartitionKeys = map[string]string{
		"timelimit": "MaxTime", "defaulttime": "DefaultTime", "prio_tier": "PriorityTier", "prio_job_factor": "PriorityJobFactor", "avail": "State",
		"oversubscribe": "OverSubscribe", "max_cpus_per_node": "MaxCPUsPerNode", "preempt_mode": "PreemptMode", "groups": "AllowGroups", "root": "RootOnly",
	}
)

func (c *converter) readSinfo(f File) {
	for _, row := range c.table(f, kindNodes) {
		names := row.first("nodelist", "hostnames")
		if names.key == "" && row["gres"].value != "" {
			c.fail(row["gres"].errorf("the row does not name its nodes; export it with %s", sinfoCommand))
		}
		if states := row["cpus(a/i/o/t)"]; row["cpus"].value == "" && row["hostnames"].value != "" {
			row["cpus"] = states.as("CPUS", states.value[strings.LastIndexByte(states.value, '/')+1:])
		}
		if names.value == "" || strings.EqualFold(names.value, "n/a") {
			continue
		}
		for _, key := range []string{"cpus", "memory", "weight"} {
			if s := row[key]; strings.HasSuffix(s.value, "+") {
				s.value = strings.TrimSuffix(s.value, "+")
				row[key] = s
				c.warn("%s: a row stands for nodes of several sizes, which all get the smallest; export it with %s", f.Name, sinfoCommand)
			}
		}
		node := row.renamed(sinfoNodeKeys)
		node["nodename"] = names
		if node["cputot"].value == "" {
			node.put(names.as("CPUs", "0")) // not limited, where slurm.conf would mean one
		}
		c.listedNodes = append(c.listedNodes, node)
		c.addMember(row["partition"], names, row.renamed(sinfoPartitionKeys))
	}
}

// addMember puts nodes into a partition that may be known only from its nodes. sinfo marks the default with a star.
func (c *converter) addMember(partition, names setting, r record) {
	name, isDefault := strings.CutSuffix(partition.value, "*")
	if name == "" {
		return
	}
	at := slices.IndexFunc(c.impliedPartitions, func(known impliedPartition) bool { return known.record["partitionname"].value == name })
	if at < 0 {
		r.put(partition.as("PartitionName", name))
		if isDefault {
			r.put(partition.as("Default", "yes"))
		}
		at, c.impliedPartitions = len(c.impliedPartitions), append(c.impliedPartitions, impliedPartition{record: r})
	}
	c.impliedPartitions[at].members = append(c.impliedPartitions[at].members, names.value)
}

// An impliedPartition is known from a list of nodes. One that a file declares replaces it.
type impliedPartition struct {
	record  record
	members []string
}

// nodeListStart matches a list of node objects. In a list of jobs, "nodes" is text.
var nodeListStart = lazyRegexp(`"nodes"\s*:\s*\[\s*\{(?s:.*)"real_memory"|"sinfo"\s*:\s*\[`)

func isNodeJSON(head []byte) bool {
	head = bytes.TrimSpace(head[:min(len(head), 16<<10)])
	return bytes.HasPrefix(head, []byte("{")) && nodeListStart().Match(head)
}

// jsonNodeKeys gives the keys of a node in JSON, and what scontrol calls them.
var jsonNodeKeys = map[string]string{
	"name": "NodeName", "cpus": "CPUTot", "effective_cpus": "CPUEfctv", "real_memory": "RealMemory", "specialized_memory": "MemSpecLimit",
	"gres": "Gres", "features": "Features", "weight": "Weight", "state": "State", "version": "Version", "slurmd_version": "Version",
}

// readNodeJSON reads scontrol show nodes --json, and sinfo --json up to Slurm 22.05.
func (c *converter) readNodeJSON(f File) {
	var list struct{ Nodes []map[string]any }
	err := json.Unmarshal(f.Text, &list)
	if err == nil && len(list.Nodes) == 0 {
		err = errors.New("it lists no single nodes")
	}
	if err != nil {
		c.fail(fmt.Errorf("%s: %w; export it again with scontrol show nodes --json", f.Name, err))
		return
	}
	for _, node := range list.Nodes {
		r, name := record{}, setting{"name", jsonText(node["name"]), f.Name, 1}
		for _, key := range sortedKeys(node) {
			if own := jsonNodeKeys[key]; own != "" {
				r.put(name.as(own, jsonText(node[key])))
			}
		}
		r.put(name.as("State", r["state"].value+","+jsonText(node["state_flags"])))
		r.put(name.as("Gres", r["gres"].value))
		if name.value == "" {
			c.fail(name.errorf("a node has none; export it again with scontrol show nodes --json"))
		}
		c.listedNodes = append(c.listedNodes, r)
		for partition := range strings.SplitSeq(jsonText(node["partitions"]), ",") {
			c.addMember(name.as("Partitions", partition), name, record{})
		}
	}
}

// jsonText writes a value as scontrol would. A number may come as {"set": true, "number": 4}.
func jsonText(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case float64:
		return fmt.Sprintf("%.0f", v)
	case map[string]any:
		if isSet, _ := v["set"].(bool); isSet {
			return jsonText(v["number"])
		}
	case []any:
		words := make([]string, len(v))
		for i := range v {
			words[i] = jsonText(v[i])
		}
		return strings.Join(words, ",")
	}
	return ""
}
