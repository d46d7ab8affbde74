package infer

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A model is one account of the cluster behind some runs. The search makes changed
// copies, which share all that stays, so nothing in one is changed in place.
type model struct {
	*given
	runs   []history.Run
	pools  []*pool
	limits []*limit
	// holes has, by a run's Index, those that no outage or limit accounts for.
	holes [][]history.Span

	// holds is by a run's Index too, or nil.
	holdRule holdRule
	holds    []hold
	// priorities is likewise.
	priorities []int32
	// losses is by pool. lossWindow is the step that they were looked for in, or 0.
	lossWindow sim.Time
	losses     [][]history.Outage

	delay     delay
	policy    policy
	packing   packing
	tiers     map[string]int
	noOutages bool
	// ample, if set, has a size for each pool at which none of its jobs would queue.
	ample []int64
}

// newModel reads the mechanisms that do not depend on single jobs' waits.
func (g *given) newModel(runs []history.Run, pools []*pool) *model {
	m := &model{given: g, runs: runs, pools: pools, losses: make([][]history.Outage, len(pools)), policy: g.policies()[0]}
	for n, p := range pools {
		if g.machinesCanChange && p.capacity > 0 {
			p.given = g.statedOutages(p, n == 0)
			p.eras = p.findEras()
			p.outages = p.findOutages()
		}
		p.room = history.NewRoom(p.use, p.capacity, slices.Concat(p.given, p.eras, p.outages))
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

// ampleSizes returns each pool's peak use if every job started when it was free to.
func (m *model) ampleSizes() []int64 {
	sizes := make([]int64, len(m.pools))
	for n, p := range m.pools {
		sizes[n] = max(p.capacity, slices.Max(p.use.Value), peakDemand(p.runs, m.released))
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
	return slices.Max(history.Use(runs, history.GPUs).Value)
}
