package infer

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A model is one candidate for the cluster behind some runs. The search makes shallow
// copies, so a model's slices must never be changed in place.
type model struct {
	*given
	runs   []history.Run
	pools  []*pool
	limits []*limit
	// holes holds, by Run.Index, those that no outage or limit explains.
	holes [][]history.Span

	holdRule holdRule
	// holds and priorities are by Run.Index, or nil.
	holds      []hold
	priorities []int32
	// losses is by pool. lossWindow is the step that they were looked for in, or 0.
	lossWindow sim.Time
	losses     [][]history.Outage

	delay     delay
	policy    policy
	packing   packing
	tiers     map[string]int
	noOutages bool
	// ampleGPUs, if set, gives each pool a size at which none of its jobs would queue.
	ampleGPUs []int64
}

// newModel reads the mechanisms that do not depend on single jobs' waits.
func (g *given) newModel(runs []history.Run, pools []*pool) *model {
	m := &model{given: g, runs: runs, pools: pools, losses: make([][]history.Outage, len(pools)), policy: g.policies()[0]}
	for n, p := range pools {
		if g.machinesCanChange && p.capacity > 0 {
			p.stated = g.statedOutages(p, n == 0)
			p.eras = p.findEras()
			p.outages = p.findOutages()
		}
		p.room = history.NewRoom(p.use, p.capacity, slices.Concat(p.stated, p.eras, p.outages))
	}
	m.findHoles()
	if g.hasScheduler {
		m.findLimits()
	}
	m.findDelay()
	return m
}

func (m *model) findHoles() {
	m.holes = make([][]history.Span, len(m.jobs))
	for _, p := range m.pools {
		for i := range p.runs {
			m.holes[p.runs[i].Index] = p.room.Holes(&p.runs[i], p.runs[i].Ready)
		}
	}
}

func (m *model) with(change func(*model)) *model {
	other := *m
	change(&other)
	return &other
}

func (m *model) withoutLimits() *model {
	return m.with(func(m *model) {
		m.limits = nil
		m.findHoles()
	})
}

// sizesWithoutQueueing returns each pool's peak use if every job started when it was free to.
func (m *model) sizesWithoutQueueing() []int64 {
	sizes := make([]int64, len(m.pools))
	for n, p := range m.pools {
		sizes[n] = max(p.capacity, p.use.Max(), peakDemand(p.runs, m.released))
	}
	return sizes
}

// peakDemand returns the most GPUs that would be in use if the runs started at other times.
func peakDemand(runs []history.Run, start func(*history.Run) sim.Time) int64 {
	runs = slices.Clone(runs)
	for i := range runs {
		r := &runs[i]
		r.Start, r.End = start(r), start(r)+r.End-r.Start
	}
	return history.Use(runs, history.GPUs).Max()
}
