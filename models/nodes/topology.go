package nodes

import "github.com/gpuqsim/gpuqsim/sim/units"

// Topology says how the network limits and guides the scheduler's choice of nodes,
// as Slurm's topology/tree and topology/block do.
type Topology struct {
	// Kind is tree when absent.
	Kind string `key:"kind" enum:"tree,block"`
	// BlockSizes gives the nodes of a base block, and of each larger block.
	BlockSizes []int `key:"block_sizes" min:"1" max:"1000000"`
	// Domains lists the switches or base blocks. Without them, the node labels in
	// Levels give the domains, widest first; without those, the pools' own Domains do.
	Domains []Domain `key:"domains"`
	Levels  []string `key:"levels"`
}

// A Domain is a switch or a block.
type Domain struct {
	Name   string `key:",name"`
	Parent string `key:"parent"`
	Hosts  Hosts  `key:"hosts"`
}

// Check refuses a list of hosts that is not valid.
func (d *Domain) Check() error { return d.Hosts.check("hosts") }

// Check refuses domains that form no tree, and blocks that do not nest.
func (t *Topology) Check() error {
	parents := map[string]string{}
	for _, d := range t.Domains {
		parents[d.Name] = d.Parent
	}
	const maxDepth = 64
	for _, d := range t.Domains {
		for name, depth := d.Name, 0; name != ""; name, depth = parents[name], depth+1 {
			if depth > maxDepth {
				return &units.KeyError{Path: []string{"domains", d.Name, "parent"}, Message: "following the parents leads round in a circle"}
			}
		}
	}
	for i := 1; i < len(t.BlockSizes); i++ {
		if size, last := t.BlockSizes[i], t.BlockSizes[i-1]; size <= last || size%last != 0 {
			return units.BadKey("block_sizes", "%d is not a larger multiple of %d; write them as in [18, 36, 72]", size, last)
		}
	}
	if len(t.Domains) > 0 && len(t.Levels) > 0 {
		return units.BadKey("levels", "give either domains or levels")
	}
	return nil
}
