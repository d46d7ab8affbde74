// Package topology is Kueue's topology-aware scheduling (KEP 2724): it chooses the node
// of each pod when a workload is admitted, within the domains that the workload asks for.
//
// [Hosts] keeps what is free on the fleet's nodes as Kueue sees it. Each flavor sees
// some of them as a [Tree] of domains, such as blocks, racks and hosts. A [Request] is
// a pod set in the terms of one tree, and [Hosts.Place] turns requests into a [Placement].
package topology

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
)

// Hostname is the label of the level whose domains are single nodes.
const Hostname = "kubernetes.io/hostname"

// A Tree is the nodes of one flavor, by domain.
type Tree struct {
	hosts *Hosts
	// levels holds the label of each level, widest first.
	levels []string
	// byHost is whether the leaves are single nodes. If not, Kueue adds up the nodes of a leaf.
	byHost bool
	sees   func(*fleet.Node) bool
	// leaves are the domains of the last level; leafOf finds them by node ID, and has nil for the nodes of others.
	leaves, leafOf []*domain
	nodes          []*fleet.Node
	totals         totals
	requests       map[requestKey]*Request
	// counted lists, for each level, the domains that have room for the request last counted.
	counted [][]*domain
}

// A domain is the nodes that agree in the labels of its level and of all above it.
type domain struct {
	parent   *domain
	children []*domain
	level    int
	// value is that of its own label; order is its place among all domains, sorted by path.
	value string
	order int
	// nodes is set in leaves only.
	nodes []*fleet.Node

	tally
}

// NewTree returns the tree of those nodes that sees accepts and that have every level's label.
func (h *Hosts) NewTree(levels []string, sees func(*fleet.Node) bool) *Tree {
	return &Tree{
		hosts: h, levels: levels, byHost: levels[len(levels)-1] == Hostname, sees: sees,
		requests: map[requestKey]*Request{}, counted: make([][]*domain, len(levels)),
	}
}

func (t *Tree) last() int { return len(t.levels) - 1 }

// grow makes the domains anew if the fleet has gained nodes.
func (t *Tree) grow() {
	nodes := t.hosts.cluster.Nodes()
	if len(t.leafOf) == len(nodes) {
		return
	}
	type located struct {
		node *fleet.Node
		path []string
	}
	var all []located
	for _, n := range nodes {
		if path := t.pathOf(n); path != nil && t.sees(n) {
			all = append(all, located{n, path})
		}
	}
	slices.SortStableFunc(all, func(a, b located) int { return slices.Compare(a.path, b.path) })
	t.nodes, t.leaves, t.leafOf = nil, nil, make([]*domain, len(nodes))
	root, made := &domain{}, 0
	for _, one := range all {
		d := root
		for level, value := range one.path {
			if n := len(d.children); n == 0 || d.children[n-1].value != value {
				d.children = append(d.children, &domain{parent: d, level: level, value: value, order: made})
				made++
			}
			d = d.children[len(d.children)-1]
		}
		if len(d.nodes) == 0 {
			t.leaves = append(t.leaves, d)
		}
		t.nodes, d.nodes, t.leafOf[one.node.ID] = append(t.nodes, one.node), append(d.nodes, one.node), d
	}
}

// pathOf returns a node's value for each level, or nil if it lacks one.
func (t *Tree) pathOf(n *fleet.Node) (path []string) {
	for _, label := range t.levels {
		value, present := n.Label(label)
		if !present && n.Pool.Config.Domains[word(label)] > 0 {
			value, present = n.Label(word(label))
		}
		if !present {
			return nil
		}
		path = append(path, value)
	}
	return path
}

// above returns the domain of a level that holds d.
func (d *domain) above(level int) *domain {
	for d.level > level {
		d = d.parent
	}
	return d
}

// name gives a leaf as Kueue's status does: a host's name, or else the whole path.
func (t *Tree) name(leaf *domain) string {
	if t.byHost {
		return leaf.value
	}
	path := make([]string, len(t.levels))
	for level := range path {
		path[level] = leaf.above(level).value
	}
	return strings.Join(path, "/")
}
