// Package history reads what a job log shows about its cluster without simulating
// it: the GPUs in use over time, and when jobs waited although there was room.
package history

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// LongWait is the shortest wait that a scheduler's own latency cannot explain.
	LongWait = 10 * units.Minute
	// Reaction is how long a scheduler may take to act on an end or a submit.
	Reaction = 5 * units.Minute
)

// A Run is a job that really held GPUs.
type Run struct {
	Job *sim.Job
	// Index is its place among the jobs that it came from.
	Index int
	// Ready is its submit, or the end of a recorded hold or dependency.
	Ready, Start, End sim.Time
	// Limit is its time limit, or else its run time.
	Limit sim.Time
	GPUs  int64
	// Explained marks a wait whose cause is known, so that nothing is inferred from it.
	Explained bool
}

// Wait is the time from submit to start.
func (r *Run) Wait() sim.Time { return r.Start - r.Job.Submit }

// Runs returns the jobs that have a recorded start and ask for GPUs, in their order.
// One that has no recorded end runs for its duration.
func Runs(jobs []sim.Job) []Run {
	ends := endsOfPredecessors(jobs)
	runs := make([]Run, 0, len(jobs))
	for i := range jobs {
		j := &jobs[i]
		d := j.More()
		h := &d.Recorded
		if !h.Start.Known || j.Shape.GPUs() == 0 {
			continue
		}
		r := Run{Job: j, Index: i, Start: max(h.Start.At, j.Submit), GPUs: j.Shape.GPUs()}
		r.End = r.Start + max(j.Duration, 0)
		if h.End.Known {
			r.End = max(r.Start, h.End.At)
		}
		r.Limit = max(j.Limit, r.End-r.Start)
		r.Ready = max(j.Submit, d.Eligible)
		for _, id := range d.After {
			r.Ready = max(r.Ready, ends[id])
		}
		r.Ready = min(r.Ready, r.Start)
		// The wait of a job that ran more than once includes its earlier attempts.
		r.Explained = h.Preemptions > 0 || h.FirstStart.Known && h.FirstStart.At < h.Start.At
		runs = append(runs, r)
	}
	return runs
}

func endsOfPredecessors(jobs []sim.Job) map[string]sim.Time {
	ends := map[string]sim.Time{}
	for i := range jobs {
		for _, id := range jobs[i].More().After {
			ends[id] = 0
		}
	}
	for i := 0; len(ends) > 0 && i < len(jobs); i++ {
		if _, needed := ends[jobs[i].ID]; needed {
			ends[jobs[i].ID] = jobs[i].More().Recorded.End.At
		}
	}
	return ends
}

// GroupBy groups runs by a key. It leaves out those whose key is empty.
func GroupBy(runs []Run, key func(*Run) string) map[string][]Run {
	sizes := map[string]int{}
	for i := range runs {
		sizes[key(&runs[i])]++
	}
	groups := map[string][]Run{}
	for i := range runs {
		if k := key(&runs[i]); k != "" {
			groups[k] = append(slices.Grow(groups[k], sizes[k]-len(groups[k])), runs[i])
		}
	}
	return groups
}
