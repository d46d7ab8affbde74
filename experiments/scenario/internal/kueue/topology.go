package kueue

import (
	"errors"

	"github.com/gpuqsim/gpuqsim/models/quota"
)

func (c *converter) topology(o *object) error {
	spec, err := decodeAll[struct {
		Levels []struct {
			NodeLabel string `json:"nodeLabel"`
		} `json:"levels"`
	}](c, o, o.Spec, "spec.")
	if err != nil {
		return err
	}
	if len(spec.Levels) == 0 {
		return errors.New("it has no levels; list a nodeLabel for each under spec.levels, widest first")
	}
	var levels []string
	for _, l := range spec.Levels {
		levels = append(levels, l.NodeLabel)
	}
	c.topologies[o.Metadata.Name] = levels
	return nil
}

// setTopology gives a flavor the levels of the Topology that it names, if any.
func (c *converter) setTopology(f *quota.Flavor, name string) {
	f.Topology = c.topologies[name]
	if f.Topology == nil {
		f.MissingTopology = name
	}
}
