package infer

import (
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// mostRivals bounds the newer jobs that are looked at for each one, which keeps the time linear.
	mostRivals = 200
	// ageing is the time in the queue that one point of an inferred priority is worth.
	ageing = units.Minute
)

// statesPriorities reports whether the log itself ranks its jobs.
func statesPriorities(runs []history.Run) bool {
	return slices.ContainsFunc(runs, func(r history.Run) bool { return r.Job.Priority != runs[0].Job.Priority })
}

// withPriorities ranks each job just behind the newest one that overtook it while no smaller
// and no shorter, which backfill cannot explain. This copies the queue's order but not its
// times. So unlike a hold, it lets more capacity shorten the wait.
func (m *model) withPriorities() *model {
	return m.with(func(m *model) {
		m.priorities, m.policy.order = make([]int32, len(m.jobs)), "priority"
		for _, p := range m.pools {
			sizes := history.NewMaxTree(len(p.runs), func(i int) int64 { return p.runs[i].GPUs })
			for i := range p.runs {
				r := &p.runs[i]
				if by := m.newestOvertaker(r, p.runs, sizes); by != nil {
					m.priorities[r.Index] = int32((r.Job.Submit-by.Submit)/ageing) - 1
				}
			}
		}
	})
}

// newestOvertaker returns nil if there is none. sizes holds the GPUs of runs.
func (m *model) newestOvertaker(r *history.Run, runs []history.Run, sizes history.MaxTree) *sim.Job {
	if r.Explained || r.Start-r.Ready < history.LongWait {
		return nil
	}
	k := sort.Search(len(runs), func(k int) bool { return runs[k].Job.Submit >= r.Start })
	for range mostRivals {
		k = sizes.Last(k-1, r.GPUs)
		if k < 0 || runs[k].Job.Submit < r.Ready+history.Reaction {
			break
		}
		newer := &runs[k]
		if newer.Start < r.Start && 10*newer.Job.Limit >= 9*r.Job.Limit && len(m.withinLimits(r, []history.Span{{From: newer.Start, To: newer.Start + 1}})) > 0 {
			return newer.Job
		}
	}
	return nil
}
