package limits

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// defaults returns the queue's, or else the cluster's. To Slurm, memory per CPU and per node are one setting.
func (t *Terms) defaults() (d directory.JobDefaults) {
	for _, more := range [...]*directory.JobDefaults{t.queue.JobDefaults, t.dir.Defaults} {
		if more == nil {
			continue
		}
		d.Limit, d.CPUPerGPU, d.MemoryPerGPU = cmp.Or(d.Limit, more.Limit), cmp.Or(d.CPUPerGPU, more.CPUPerGPU), cmp.Or(d.MemoryPerGPU, more.MemoryPerGPU)
		if d.MemoryPerCPU == 0 && d.MemoryPerNode == 0 {
			d.MemoryPerCPU, d.MemoryPerNode = more.MemoryPerCPU, more.MemoryPerNode
		}
	}
	return d
}

// DefaultLimit returns the time limit of a job that names none; 0 is none.
func (t *Terms) DefaultLimit() sim.Time {
	if limit := t.defaults().Limit; limit > 0 {
		return min(limit, t.MaxTime)
	}
	if t.dir.Slurm && t.MaxTime < units.Never {
		return t.MaxTime
	}
	return 0
}

// Shape returns a job's shape with its defaults. That is the same pointer if they add nothing, and otherwise a new one.
func (t *Terms) Shape(shape *sim.Shape) *sim.Shape {
	d := t.defaults()
	d.Limit = 0
	if d == (directory.JobDefaults{}) && !t.queue.Exclusive && t.queue.MaxCPUsPerNode == 0 {
		return shape
	}
	sets, changed := shape.Sets(), false
	for i := range sets {
		asked := sets[i]
		t.complete(&sets[i], &d)
		changed = changed || len(sets[i].Requests) > len(asked.Requests) || sets[i].Exclusive != asked.Exclusive
	}
	if !changed {
		return shape
	}
	given := *shape
	given.PodSet, given.Others = sets[0], sets[1:]
	return &given
}

// complete follows slurm.conf(5): DefCpuPerGPU, DefMemPerGPU, DefMemPerCPU and DefMemPerNode.
func (t *Terms) complete(set *sim.PodSet, d *directory.JobDefaults) {
	give := func(resource string, number float64) {
		if amount := toAmount(resource, number); amount > 0 && set.Amount(resource) == 0 {
			set.Requests = append(slices.Clip(set.Requests), sim.Request{Resource: resource, Amount: amount})
			slices.SortFunc(set.Requests, func(a, b sim.Request) int { return cmp.Compare(a.Resource, b.Resource) })
		}
	}
	gpus := float64(units.QuantityOf(units.GPU, set.Amount(units.GPU)))
	give(units.CPU, max(1, float64(d.CPUPerGPU)*gpus))
	cpus := float64(units.QuantityOf(units.CPU, set.Amount(units.CPU)))
	give(units.Memory, cmp.Or(float64(d.MemoryPerGPU)*gpus, float64(d.MemoryPerCPU)*cpus, float64(d.MemoryPerNode)))
	if t.queue.MaxCPUsPerNode > 0 {
		give(t.queue.CPUResource(), cpus)
	}
	set.Exclusive = set.Exclusive || t.queue.Exclusive
}

// FreeMemoryPerGPU is what a node must have free for each GPU of a job, even one that asks for
// less: Slurm filters nodes by DefMemPerGPU all the same (gres_select_filter_remove_unusable).
func (t *Terms) FreeMemoryPerGPU() int64 {
	if !t.dir.Slurm {
		return 0
	}
	return toAmount(units.Memory, float64(t.defaults().MemoryPerGPU))
}
