package metrics

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A sample is values in several lists that are never joined.
type sample [][]sim.Time

// Each doubling of a value is split into 1<<binBits bins.
const binBits, bins = 7, 64 << binBits

// binOf keeps the order of values, which are not negative: a larger one is never in an earlier bin.
// A bin is a float's exponent and its first bits. Adding 2 makes the least exponent a multiple of 64.
func binOf(v sim.Time) uint64 { return math.Float64bits(float64(v)+2) >> (52 - binBits) % bins }

// percentiles returns nearest-rank percentiles, in seconds, of n values, of which those that
// are not given are zero. It counts the values into bins, and searches only those that hold a percentile.
// The percents must ascend.
func (s sample) percentiles(n int, percents ...int) []float64 {
	var counts [bins]int32
	zeros := n
	for _, list := range s {
		zeros -= len(list)
		for _, v := range list {
			counts[binOf(v)]++
		}
	}
	// wanted marks the bins to keep, and ranks gives each percentile's place among their values.
	var wanted [bins]bool
	ranks := make([]int, len(percents))
	bin, below, keptBelow, kept := 0, 0, 0, 0
	for i, percent := range percents {
		k := rank.Index(n, percent) - zeros
		for ; k >= below+int(counts[bin]); bin++ {
			below, keptBelow = below+int(counts[bin]), kept
		}
		if k >= 0 {
			wanted[bin], kept = true, keptBelow+int(counts[bin])
		}
		ranks[i] = k - below + keptBelow
	}
	values := make([]sim.Time, 0, kept)
	for _, list := range s {
		for _, v := range list {
			if wanted[binOf(v)] {
				values = append(values, v)
			}
		}
	}
	out, from := make([]float64, len(percents)), 0
	for i, k := range ranks {
		if k >= 0 {
			selectRank(values[from:], k-from)
			out[i], from = values[k].Seconds(), k
		}
	}
	return out
}

// describe sums up n values, of which those that are not given are zero.
func (s sample) describe(n int) Waits {
	sum := 0.0
	for _, list := range s {
		for _, v := range list {
			sum += float64(v)
		}
	}
	if sum == 0 {
		return Waits{}
	}
	p := s.percentiles(n, 50, 95, 99, 100)
	return Waits{Mean: seconds(sum / float64(n)), P50: p[0], P95: p[1], P99: p[2], Max: p[3]}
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
