package quota

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/topology"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// strandedGPUs follows the GPUs that are free in a flavor while a job waits for its topology alone.
type strandedGPUs struct {
	// waiting lists the trees for whose topology anything waits, and waiters how many wait in each.
	waiting []*topology.Tree
	waiters []int

	// gpus have been stranded from since, in thousandths. integral is in thousandths times microseconds.
	gpus, peak int64
	since      sim.Time
	integral   float64
}

// strand notes that a kind or a workload lacks nodes for a request, for some cause. It keeps
// in *strands the tree whose free GPUs are stranded by that, if any.
func (p *placer) strand(strands **topology.Tree, lacking *topology.Request, cause sim.Cause) {
	if cause != sim.CauseTopology {
		p.unstrand(strands)
		return
	}
	p.stranded.move(p, *strands, lacking.Tree())
	*strands = lacking.Tree()
}

func (p *placer) unstrand(strands **topology.Tree) {
	p.stranded.move(p, *strands, nil)
	*strands = nil
}

// move notes that a waiter now strands the GPUs of one tree rather than another. Either may be nil.
func (s *strandedGPUs) move(p *placer, from, to *topology.Tree) {
	if from == to {
		return
	}
	before := slices.Index(s.waiting, from)
	if before >= 0 {
		s.waiters[before]--
	}
	if i := slices.Index(s.waiting, to); i >= 0 {
		s.waiters[i]++
	} else if to != nil {
		s.waiting, s.waiters = append(s.waiting, to), append(s.waiters[:len(s.waiting)], 1)
		s.measure(p)
	}
	if before >= 0 && s.waiters[before] == 0 {
		s.waiting, s.waiters = slices.Delete(s.waiting, before, before+1), slices.Delete(s.waiters, before, before+1)
		s.measure(p)
	}
}

func (s *strandedGPUs) measure(p *placer) {
	now := p.g.port.Now()
	if now > s.since {
		// The conversion keeps the product from being fused, which rounds differently.
		s.integral += float64(float64(s.gpus) * float64(now-s.since))
		s.peak = max(s.peak, s.gpus)
	}
	s.since, s.gpus = now, 0
	if len(s.waiting) > 0 {
		s.gpus = p.hosts.FreeGPUs(s.waiting)
	}
	p.g.port.SetStranded(s.gpus)
}

// report gives the figures of topology-aware scheduling.
func (p *placer) report(add func(key string, value float64)) {
	if p.hosts == nil {
		return
	}
	s := &p.stranded
	s.measure(p)
	add("stranded_gpu_hours", s.integral/float64(units.OneGPU)/float64(units.Hour))
	add("stranded_gpus_peak", float64(s.peak)/float64(units.OneGPU))
	if p.preferred > 0 {
		add("preferred_jobs", float64(p.preferred))
		add("preferred_jobs_met", float64(p.met))
		add("preferred_met", float64(p.met)/float64(p.preferred))
	}
	if p.replaced > 0 {
		add("nodes_replaced", float64(p.replaced))
	}
}
