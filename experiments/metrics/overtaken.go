package metrics

import (
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/sim"
)

// servedAt returns when a job stopped waiting for its first start.
func servedAt(r *sim.Result, index int) sim.Time {
	return min(r.Records[index].FirstStart, r.Records[index].End)
}

// Overtakers lists the later arrivals that started while a job waited for its first start.
func Overtakers(r *sim.Result, index int) []int {
	var later []int
	served := servedAt(r, index)
	for i := index + 1; i < len(r.Jobs) && r.Jobs[i].Submit < served; i++ {
		if r.Records[i].FirstStart < served {
			later = append(later, i)
		}
	}
	return later
}

// countOvertakers gives len(Overtakers) for each of jobs, which ascend, without
// scanning the backlog for each.
func countOvertakers(r *sim.Result, jobs []int) []int {
	counts := make([]int, len(jobs))
	if len(jobs) == 0 {
		return counts
	}
	bounds := make([]sim.Time, len(jobs))
	for k, index := range jobs {
		bounds[k] = servedAt(r, index)
	}
	slices.Sort(bounds)
	// Walking back from the last arrival, tree is a Fenwick tree of the starts seen
	// so far, by the first bound that they come before.
	tree, above := make([]int32, len(bounds)+2), 0
	for i, k := len(r.Jobs)-1, len(jobs)-1; k >= 0; i-- {
		if i == jobs[k] {
			at, _ := slices.BinarySearch(bounds, servedAt(r, i))
			for at++; at > 0; at &= at - 1 {
				counts[k] += int(tree[at])
			}
			k--
		}
		// Neighbours mostly start between the same two bounds.
		if start := r.Records[i].FirstStart; above < len(bounds) && bounds[above] <= start || above > 0 && bounds[above-1] > start {
			above = sort.Search(len(bounds), func(b int) bool { return bounds[b] > start })
		}
		for at := above + 1; at < len(tree); at += at & -at {
			tree[at]++
		}
	}
	return counts
}
