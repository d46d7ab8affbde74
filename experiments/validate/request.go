package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// jobMemory is the most that a Slurm job is given if it names no memory. It is ample for PyTorch.
const jobMemory = 8 << 30

// adaptRequest makes a job's request the one that the queue will see.
func (p *Plan) adaptRequest(j *sim.Job, s *scenario.Scenario) error {
	set := j.Shape.PodSet
	switch via := p.options.Via; {
	case via == viaLocal && j.Shape.Amount(units.GPU) == 0 && s.Given("lock"):
		set = oneGPU.PodSet // it will use the device whatever it asked for
	case via == viaLocal:
	case set.Amount(units.GPU)%units.OneGPU != 0:
		return fmt.Errorf("job %q asks for a fraction of a GPU, and --via %s can ask only for whole ones", j.ID, via)
	case via == viaArgo && set.Pods > 1:
		return fmt.Errorf("job %q has %d pods, and --via argo runs one for each job", j.ID, set.Pods)
	case via == viaSlurm:
		j.Limit = (j.Limit + units.Minute - 1) / units.Minute * units.Minute
		p.adaptToSlurm(&set, s)
	default:
		var known bool
		set.Constraints, known = s.PodConstraints(set)
		if !known {
			p.warn("no flavor or pool has node labels for the GPU type %s, so real jobs cannot ask for it; the run and the prediction go without", set.GPUType)
			set.GPUType = ""
		}
	}
	j.Shape = &sim.Shape{PodSet: set}
	return nil
}

func (p *Plan) adaptToSlurm(set *sim.PodSet, s *scenario.Scenario) {
	first, _, several := strings.Cut(set.GPUType, "|")
	if several {
		p.warn("sbatch takes one GPU type; the run and the prediction take each job's first")
	}
	if set.Constraints != nil {
		p.warn("real Slurm jobs cannot be given node selectors or tolerations; the run and the prediction go without")
	}
	set.GPUType, set.Constraints = first, nil
	// Where memory is tracked and has no default, a job that names none gets all of its
	// node's (slurm.conf(5), DefMemPerNode). Its share keeps no other job off the node.
	share := s.MemoryShare(*set) >> 20 << 20
	if set.Amount(units.Memory) > 0 || share == 0 {
		return
	}
	set.Requests = append(slices.Clone(set.Requests), sim.Request{Resource: units.Memory, Amount: min(share, jobMemory)})
	slices.SortFunc(set.Requests, func(a, b sim.Request) int { return cmp.Compare(a.Resource, b.Resource) })
}

// adaptPriorities makes the prediction order the jobs as Slurm will, given their --nice.
func (p *Plan) adaptPriorities(s *scenario.Scenario) {
	if !slices.ContainsFunc(p.jobs, func(j sim.Job) bool { return j.Priority != p.jobs[0].Priority }) {
		return
	}
	switch order := s.Value("scheduler.order"); order {
	case "", "priority":
	case "fifo":
		p.warn("the jobs' priorities become --nice, which reorders a FIFO queue; the prediction takes scheduler.order=priority")
		p.settings = append(p.settings, scenario.Setting{Path: "scheduler.order", Value: "priority"})
	default:
		p.warn("real jobs cannot be given their priorities under the order %s; the run and the prediction go without", order)
		for i := range p.jobs {
			p.jobs[i].Priority = 0
		}
	}
}

// priorities lists those of the jobs, highest first.
func (p *Plan) priorities() (levels []int32) {
	for i := range p.jobs {
		levels = append(levels, p.jobs[i].Priority)
	}
	slices.SortFunc(levels, func(a, b int32) int { return cmp.Compare(b, a) })
	return slices.Compact(levels)
}
