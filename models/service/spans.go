package service

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/sim"
)

// maxSpans bounds the memory for percentiles. Beyond it they are estimates.
const maxSpans = 1 << 16

// A span is some times that are evenly spread from first to last: when requests came, or how long they waited.
type span struct {
	count       float64
	first, last sim.Time
}

// agedAt turns times of arrival into waits.
func (s span) agedAt(now sim.Time) span { return span{s.count, now - s.last, now - s.first} }

// sum converts its product to keep it from being fused, which rounds differently.
func (s span) sum() float64 { return float64(s.count * float64(s.first+s.last) / 2) }

// upTo counts the times that are not after t.
func (s span) upTo(t sim.Time) float64 {
	switch {
	case t < s.first:
		return 0
	case t >= s.last:
		return s.count
	}
	return 1 + math.Floor(float64(t-s.first)*(s.count-1)/float64(s.last-s.first))
}

type spans []span

// add joins neighbours in pairs when there are too many.
func (all *spans) add(s span) {
	if list := *all; len(list) == maxSpans {
		slices.SortFunc(list, func(a, b span) int {
			return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.last, b.last), cmp.Compare(a.count, b.count))
		})
		for i := range maxSpans / 2 {
			a, b := list[2*i], list[2*i+1]
			list[i] = span{a.count + b.count, a.first, max(a.last, b.last)}
		}
		*all = list[:maxSpans/2]
	}
	*all = append(*all, s)
}

func (all spans) sum() (sum float64) {
	for _, s := range all {
		sum += s.sum()
	}
	return sum
}

// percentile goes by the nearest rank, as for jobs.
func (all spans) percentile(p float64) sim.Time {
	count, last := 0.0, sim.Time(0)
	for _, s := range all {
		count, last = count+s.count, max(last, s.last)
	}
	rank := math.Ceil(count * p / 100)
	return sim.Time(sort.Search(int(last), func(t int) bool {
		below := 0.0
		for _, s := range all {
			below += s.upTo(sim.Time(t))
		}
		return below >= rank
	}))
}
