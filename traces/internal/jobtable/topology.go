package jobtable

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
)

// topologyCell is what a job asks of Kueue's topology: required:LABEL, or with slices SIZE:LABEL.
type topologyCell struct {
	*sim.Shape
	slices bool
}

func (c topologyCell) parse(p *Parser, text string) (err error) {
	if !strings.Contains(text, ":") && !isMode(text) {
		p.File.Warnf("a topology or slice cell that is not a request of Kueue's, such as required:LABEL or 4:LABEL, is left out")
		return nil
	}
	topology, layers := c.Topology.Text()
	if c.slices {
		layers = text
	} else {
		topology = text
	}
	c.Topology, err = sim.ParseTopology(topology, layers)
	return err
}

// isMode tells Kueue's words from what else a column of that name may hold, such as a TPU's 2x2x4.
func isMode(text string) bool {
	return slices.Contains([]sim.TopologyMode{sim.Required, sim.Preferred, sim.Unconstrained}, sim.TopologyMode(strings.ToLower(text)))
}

func (c topologyCell) String() string {
	topology, layers := c.Topology.Text()
	if c.slices {
		return layers
	}
	return topology
}

// shapeWithLeader adds one pod, written as "cpu=8 gpu=1", that Kueue places together with the others.
func (p *Parser) shapeWithLeader(text string, d *request.Demand) (*sim.Shape, error) {
	if !strings.Contains(text, "=") {
		p.File.Warnf("a leader cell that holds no requests, such as cpu=8 gpu=1, is left out")
		return p.File.Trace.ShapeFor(d)
	}
	amounts := map[string]int64{}
	for item := range strings.FieldsSeq(text) {
		name, quantity, _ := strings.Cut(item, "=")
		q, err := units.ParseQuantity(quantity)
		if err != nil || name == "" {
			return nil, fmt.Errorf("leader: %.60q is not a request; write them as in cpu=8 gpu=1", item)
		}
		if amounts[units.Resource(name)], err = q.Amount(name); err != nil {
			return nil, fmt.Errorf("leader: %w", err)
		}
	}
	if asked := d.Set.Topology; asked != nil {
		asked.Group = "leader"
		if err := asked.Check(); err != nil {
			return nil, fmt.Errorf("leader: %w", err)
		}
	}
	workers, err := p.File.Trace.ShapeFor(d)
	if err != nil {
		return nil, err
	}
	leader := sim.PodSet{Pods: 1, Requests: request.List(amounts), GPUType: workers.GPUType, Constraints: workers.Constraints, Topology: workers.Topology}
	return p.File.Trace.ShapeLike(workers, append(workers.Sets(), leader)...)
}
