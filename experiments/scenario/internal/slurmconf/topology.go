package slurmconf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/models/nodes"
)

// readTopologyYAML reads the cluster's default topology into records like those of topology.conf.
func (c *converter) readTopologyYAML(f File) {
	list, err := keys.Parse(topologyMarks().ReplaceAll(f.Text, nil), f.Name)
	if err != nil || len(list.Items) == 0 {
		c.fail(cmp.Or(err, setting{"topology", "", f.Name, 1}.errorf("the file lists none")))
		return
	}
	isDefault := func(t *keys.Node) bool { return strings.EqualFold(t.TextAt("cluster_default"), "true") }
	chosen := list.Items[max(0, slices.IndexFunc(list.Items, isDefault))]
	c.topologyName, c.topology = textOf(chosen.Get("topology")), nil
	add := func(entry *keys.Node, names map[string]string) {
		r := record{}
		for key, own := range names {
			r.put(setting{own, textOf(entry.Get(key)), f.Name, 1})
		}
		c.topology = append(c.topology, r)
	}
	for _, entry := range itemsOf(chosen.Get("tree", "switches")) {
		add(entry, map[string]string{"switch": "SwitchName", "children": "Switches", "nodes": "Nodes"})
	}
	for _, entry := range itemsOf(chosen.Get("block", "blocks")) {
		add(entry, map[string]string{"block": "BlockName", "nodes": "Nodes"})
	}
	if chosen.Get("block", "block_sizes") != nil {
		add(chosen.Get("block"), map[string]string{"block_sizes": "BlockSizes"})
	}
	if chosen.Get("ring") != nil {
		c.skip(setting{"ring", "", f.Name, 1})
	}
}

var topologyMarks = lazyRegexp(`(?m)^(---|\.\.\.|%YAML.*)[ \t]*$`)

func itemsOf(n *keys.Node) []*keys.Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// textOf joins a list with commas.
func textOf(n *keys.Node) string {
	if n == nil {
		return ""
	}
	words := []string{n.Text}
	for _, item := range n.Items {
		words = append(words, item.Text)
	}
	return strings.TrimPrefix(strings.Join(words, ","), ",")
}

func (c *converter) convertTopology() {
	plugin := c.controller["topologyplugin"]
	kind := strings.TrimPrefix(c.controller.lower("topologyplugin"), "topology/")
	switch {
	case c.topologyName != "": // topology.yaml overrides TopologyPlugin
	case !slices.Contains([]string{"", "none", "default", "flat", "tree", "block"}, kind):
		c.skip(plugin)
		return
	case (kind == "tree" || kind == "block") && len(c.topology) == 0:
		c.warn("%s: TopologyPlugin is left out, as no file gives the %s; add topology.conf, or the output of: scontrol show topology", plugin.file, kind)
	case kind != "tree" && kind != "block" && len(c.topology) > 0 && len(c.controller) > 0:
		c.warn("%s is left out, as TopologyPlugin is neither topology/tree nor topology/block", c.topology[0].file())
		return
	}
	if len(c.topology) == 0 {
		return
	}
	if len(c.hosts) == 0 {
		c.warn("%s is left out, as no file declares the nodes; add the output of: scontrol show nodes", c.topology[0].file())
		return
	}
	c.Topology = &nodes.Topology{Kind: "tree"}
	placed := map[string]bool{}
	for _, r := range c.topology {
		c.addDomain(r, placed)
	}
	c.linkSwitches()
	slices.Sort(c.Topology.BlockSizes)
	c.Topology.BlockSizes = slices.Compact(c.Topology.BlockSizes)
	if err := c.Topology.Check(); err != nil {
		c.fail(setting{"topology", "", c.topology[0].file(), 1}.errorf("%v", err))
	}
}

// addDomain adds a switch or a block. A node under several leaves counts for the first.
func (c *converter) addDomain(r record, placed map[string]bool) {
	t, name := c.Topology, r.first("switchname", "blockname")
	for size := range strings.SplitSeq(r.first("blocksizes", "blocksize").value, ",") {
		if size != "" {
			t.BlockSizes = append(t.BlockSizes, max(1, c.count(r.first("blocksizes", "blocksize").as("BlockSizes", size), 1)))
		}
	}
	if name.value == "" {
		return
	}
	if r["blockname"].value != "" {
		t.Kind = "block"
	}
	var members []string
	for _, node := range c.expand(r["nodes"]) {
		// scontrol also lists the nodes below a switch of switches.
		if r["switches"].value == "" && c.hostByName[node] != nil && !placed[node] {
			members, placed[node] = append(members, node), true
		}
	}
	if len(t.Domains) == maxHosts || slices.ContainsFunc(t.Domains, func(d nodes.Domain) bool { return d.Name == name.value }) {
		c.fail(name.errorf("%.40q is given twice; remove one", name.value))
	}
	t.Domains = append(t.Domains, nodes.Domain{Name: name.value, Hosts: hostList(members)})
}

// linkSwitches makes a tree. In a fat tree a switch has several parents: it gets the
// one with the most children, and a switch on top keeps them all connected.
func (c *converter) linkSwitches() {
	parents, siblings, isFat := map[string]string{}, map[string]int{}, false
	for _, r := range c.topology {
		children := c.expand(r["switches"])
		for _, child := range children {
			isFat = isFat || parents[child] != ""
			if len(children) > siblings[child] {
				parents[child], siblings[child] = r["switchname"].value, len(children)
			}
		}
	}
	const top = "(fabric)"
	for i := range c.Topology.Domains {
		d := &c.Topology.Domains[i]
		d.Parent = parents[d.Name]
		if isFat {
			d.Parent = cmp.Or(d.Parent, top)
		}
	}
	if isFat {
		c.Topology.Domains = append(c.Topology.Domains, nodes.Domain{Name: top})
	}
}
