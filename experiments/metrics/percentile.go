package metrics

import (
	"math/bits"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/sim"
)

// percentiles returns nearest-rank percentiles, in seconds, of values and a number
// of further zeros. The percents must ascend. It reorders values.
func percentiles(values []sim.Time, zeros int, percents ...int) []float64 {
	out := make([]float64, len(percents))
	from := 0
	for i, percent := range percents {
		if k := rank.Index(len(values)+zeros, percent) - zeros; k >= 0 {
			selectRank(values[from:], k-from)
			out[i], from = values[k].Seconds(), k
		}
	}
	return out
}

// selectRank moves the k-th smallest value to v[k], with none larger before it and
// none smaller after. A full sort of a million waits would take as long as their run.
func selectRank(v []sim.Time, k int) {
	for budget := 4 * bits.Len(uint(len(v))); len(v) > 16 && budget > 0; budget-- {
		a, b, c := v[0], v[len(v)/2], v[len(v)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		less := partition(v, pivot)
		if k < less {
			v = v[:less]
			continue
		}
		v, k = v[less:], k-less
		if less == 0 {
			equal := partition(v, pivot+1)
			if k < equal {
				return
			}
			v, k = v[equal:], k-equal
		}
	}
	slices.Sort(v)
}

// partition moves the values below pivot to the front and counts them.
func partition(v []sim.Time, pivot sim.Time) int {
	less := 0
	for i, x := range v {
		v[i], v[less] = v[less], x
		if x < pivot {
			less++
		}
	}
	return less
}
