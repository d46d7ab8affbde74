package infer

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// ownPools merges the scenario's pools wherever some job could have used either.
func (g *given) ownPools(runs []history.Run) (pools []*pool) {
	state := g.machines.States[0]
	if len(state.Pools) == 0 {
		p := newPool(runs)
		g.setCapacity(p, int64(state.GPUs)*units.OneGPU)
		return []*pool{p}
	}
	group := indexes(len(state.Pools)) // pools with the same number are merged
	first := map[route]int{}
	for i := range runs {
		if _, seen := first[routeOf(&runs[i])]; !seen {
			usable := g.usablePools(runs[i].Job)
			first[routeOf(&runs[i])] = usable[0]
			join(group, usable)
		}
	}
	for n, own := range runsByGroup(runs, group, first) {
		if len(own) > 0 {
			pools = append(pools, g.joinedPool(own, group, n))
		}
	}
	return pools
}

func indexes(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// runsByGroup sorts runs into groups. member gives each route's index in group.
func runsByGroup(runs []history.Run, group []int, member map[route]int) [][]history.Run {
	grouped := make([][]history.Run, len(group))
	for i := range runs {
		n := group[member[routeOf(&runs[i])]]
		grouped[n] = append(grouped[n], runs[i])
	}
	return grouped
}

// join gives the groups of some members one number.
func join(group, members []int) {
	for _, member := range members {
		from, to := group[member], group[members[0]]
		for i := range group {
			if group[i] == from {
				group[i] = to
			}
		}
	}
}

func (g *given) joinedPool(runs []history.Run, group []int, n int) *pool {
	p := newPool(runs)
	var gpus int64
	for i, own := range g.machines.States[0].Pools {
		if group[i] == n {
			p.names = append(p.names, own.Name)
			gpus += gpusOf(&own)
		}
	}
	if len(p.names) == len(group) {
		p.names = nil
	}
	g.setCapacity(p, gpus)
	return p
}

// setCapacity uses the scenario's GPUs, unless it states none or changes them in events.
// The pool then keeps the capacity that its use suggests.
func (g *given) setCapacity(p *pool, gpus int64) {
	if gpus > 0 && len(g.machines.States) == 1 {
		p.capacity = gpus
	}
}

func gpusOf(p *nodes.Config) int64 {
	if p.GPUs != nil {
		return int64(*p.GPUs) * units.OneGPU
	}
	return gpusOfNode(p) * int64(p.Size()-max(p.Drained, p.Failed))
}

func gpusOfNode(p *nodes.Config) int64 {
	each, _ := p.Resources[units.GPU].Amount(units.GPU) // the scenario has checked it
	return each
}

// usablePools returns the pools with GPUs that a job's queue and GPU type allow, or else all.
func (g *given) usablePools(j *sim.Job) []int {
	pools, allowed := g.machines.States[0].Pools, g.scenario.PoolsOfQueue(j.Owner.Queue)
	usable := indexes(len(pools))
	wanted := strings.Split(strings.ToLower(j.Shape.GPUType), "|")
	for _, rulesOut := range []func(*nodes.Config) bool{
		func(p *nodes.Config) bool { return gpusOf(p) == 0 },
		func(p *nodes.Config) bool { return !slices.Contains(allowed, p.Name) },
		func(p *nodes.Config) bool {
			return !slices.ContainsFunc(strings.Split(strings.ToLower(p.GPUType+"|"+p.Name), "|"), func(t string) bool { return t != "" && slices.Contains(wanted, t) })
		},
	} {
		if left := slices.DeleteFunc(slices.Clone(usable), func(i int) bool { return rulesOut(&pools[i]) }); len(left) > 0 {
			usable = left
		}
	}
	return usable
}
