package infer

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// readCalendar reads the given outages of a cluster whose size is not given.
func (g *given) readCalendar() error {
	if !g.scenario.Given("outages") && !g.scenario.Given("reservations") {
		return nil
	}
	s, err := g.inputs.Resolve(append(slices.Clip(g.set), scenario.Setting{Path: "gpus", Value: "1"})...)
	if err != nil {
		return fmt.Errorf("%w, or give the cluster's nodes, as slurm.conf does", err)
	}
	g.machines, err = s.Machines()
	return err
}

// statedOutages returns what the user's outages and maintenance reservations took from
// a pool. A number of GPUs that names no pool is taken from the first.
func (g *given) statedOutages(p *pool, first bool) (stated []history.Outage) {
	if len(g.machines.Outages)+len(g.machines.Reservations) == 0 {
		return nil
	}
	pools, hosts := g.machinesOf(p)
	end := p.ends[len(p.ends)-1]
	add := func(s *nodes.Span, announced bool) {
		gpus := min(p.capacity, gpusTaken(s, pools, hosts))
		switch {
		case !s.NamesMachines() && s.GPUs == nil:
			gpus = p.capacity
		case s.GPUs != nil && (gpus > 0 || first && !s.NamesMachines()):
			gpus = min(p.capacity, int64(*s.GPUs)*units.OneGPU)
		}
		for from, to := s.Next(p.runs[0].Job.Submit); from < end && gpus > 0; from, to = s.Next(to) {
			stated = append(stated, history.Outage{Span: history.Span{From: max(from, 0), To: min(to, end)}, GPUs: gpus, Announced: announced})
			if to >= end {
				break
			}
		}
	}
	for i := range g.machines.Outages {
		add(&g.machines.Outages[i].Span, false)
	}
	for i := range g.machines.Reservations {
		if r := &g.machines.Reservations[i]; len(r.Accounts)+len(r.Users) == 0 || r.Maint {
			add(&r.Span, true)
		}
	}
	return stated
}

// machinesOf returns the scenario's pools that p stands for, and each node's GPUs by its name.
func (g *given) machinesOf(p *pool) (pools []*nodes.Config, hosts map[string]int64) {
	hosts = map[string]int64{}
	for i := range g.machines.States[0].Pools {
		c := &g.machines.States[0].Pools[i]
		if p.names != nil && !slices.Contains(p.names, c.Name) {
			continue
		}
		pools = append(pools, c)
		names := c.Names.Names()
		for k := len(names); k < c.Size(); k++ {
			names = append(names, c.NodeName(k))
		}
		for _, name := range names {
			hosts[name] = gpusOfNode(c)
		}
	}
	return pools, hosts
}

// gpusTaken counts the GPUs of the machines that a span names.
func gpusTaken(s *nodes.Span, pools []*nodes.Config, hosts map[string]int64) (gpus int64) {
	for _, name := range s.Hosts.Names() {
		gpus += hosts[name]
	}
	for _, c := range pools {
		gpus += int64(s.Nodes[c.Name]) * gpusOfNode(c)
		if slices.Contains(s.Pools, c.Name) {
			gpus += gpusOf(c)
		}
	}
	return gpus
}
