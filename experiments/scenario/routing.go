package scenario

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// routed sends each job that names no queue to the smallest queue that takes its GPUs,
// like a routing queue of PBS.
func routed(jobs []sim.Job, most map[string]int) []sim.Job {
	if len(most) == 0 || !slices.ContainsFunc(jobs, func(j sim.Job) bool { return j.Owner.Queue == "" }) {
		return jobs
	}
	queues := slices.SortedFunc(maps.Keys(most), func(a, b string) int { return cmp.Or(most[a]-most[b], cmp.Compare(a, b)) })
	jobs, owners := slices.Clone(jobs), map[sim.Owner]*sim.Owner{}
	for i := range jobs {
		j := &jobs[i]
		k := slices.IndexFunc(queues, func(queue string) bool { return j.Shape.GPUs() <= int64(most[queue])*units.OneGPU })
		if k < 0 || j.Owner.Queue != "" {
			continue
		}
		owner := *j.Owner
		owner.Queue = queues[k]
		if owners[owner] == nil {
			owners[owner] = new(owner)
		}
		j.Owner = owners[owner]
	}
	return jobs
}
