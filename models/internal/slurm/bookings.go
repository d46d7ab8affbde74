package slurm

import (
	"math/bits"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// bookings are the nodes that one backfill pass has reserved, as a step function of time.
// All its sets have the same number of words.
type bookings struct {
	// From times[i] on, the i-th set of reserved is.
	times    backfill.Steps
	reserved []uint64
	words    int
	// firstReserved is by node.
	firstReserved []sim.Time

	// A search slides a window over the steps. For each i from low up to middle, the i-th set of
	// suffixes joins those from i up to middle; rest joins those from middle up to high.
	low, middle, high int
	suffixes, rest    []uint64
}

func (b *bookings) reset(now sim.Time, nodes int) {
	b.words, b.firstReserved = (nodes+63)/64, b.firstReserved[:0]
	for range nodes {
		b.firstReserved = append(b.firstReserved, units.Never)
	}
	b.times, b.reserved = append(b.times[:0], now), append(b.reserved[:0], make([]uint64, b.words)...)
	b.rest, b.middle = append(b.rest[:0], b.reserved...), 0
}

func (b *bookings) at(step int) fleet.Set { return b.reserved[step*b.words:][:b.words] }

func join(to, x, y []uint64) {
	x, y = x[:len(to)], y[:len(to)]
	for i := range to {
		to[i] = x[i] | y[i]
	}
}

// leaves reports whether at least count of some nodes are not taken.
func leaves(nodes, taken []uint64, count int) bool {
	for i, word := range nodes[:min(len(nodes), len(taken))] {
		if count -= bits.OnesCount64(word &^ taken[i]); count <= 0 {
			return true
		}
	}
	return false
}

// taken sets into to the nodes that are reserved at any time from one step up to and at some time, if that leaves
// count of the usable ones. If not, it returns the last step from which that is so too; otherwise -1.
func (b *bookings) taken(step int, until sim.Time, usable fleet.Set, count int, into fleet.Set) (blocked int) {
	suffix := func(i int) []uint64 { return b.suffixes[i*b.words:][:b.words] }
	if b.low <= step && step < b.middle && b.times[b.high-1] <= until {
		for ; b.high < len(b.times) && b.times[b.high] <= until; b.high++ {
			join(b.rest, b.rest, b.at(b.high))
		}
		if join(into, suffix(step), b.rest); leaves(usable, into, count) {
			return -1
		}
	}
	b.middle = b.times.At(until) + 1
	b.high, b.suffixes = b.middle, slices.Grow(b.suffixes[:0], len(b.reserved))[:len(b.reserved)]
	clear(b.rest)
	later := b.rest
	for b.low = b.middle; b.low > step; b.low-- {
		joined := suffix(b.low - 1)
		if join(joined, later, b.at(b.low-1)); !leaves(usable, joined, count) {
			return b.low - 1
		}
		later = joined
	}
	copy(into, later)
	return -1
}

// nextFree returns the first step after a given one at which one of some nodes comes free, and its time.
func (b *bookings) nextFree(nodes fleet.Set, after int) (int, sim.Time) {
	nodes = nodes[:min(len(nodes), b.words)]
	for step := after + 1; step < len(b.times); step++ {
		before, then := b.reserved[(step-1)*b.words:][:len(nodes)], b.reserved[step*b.words:][:len(nodes)]
		for i, word := range nodes {
			if word&before[i]&^then[i] != 0 {
				return step, b.times[step]
			}
		}
	}
	return len(b.times), units.Never
}

// book reserves some nodes from one time to another, unless any is reserved then.
func (b *bookings) book(nodes fleet.Set, from, to sim.Time) bool {
	first := b.times.At(from)
	for i, word := range nodes {
		for step := first; word != 0 && step < len(b.times) && b.times[step] < to; step++ {
			if b.reserved[step*b.words+i]&word != 0 {
				return false
			}
		}
	}
	first, last := b.cut(from), b.cut(to)
	for i, word := range nodes {
		for step := first; word != 0 && step < last; step++ {
			b.reserved[step*b.words+i] |= word
		}
	}
	for id := range nodes.All {
		b.firstReserved[id] = min(b.firstReserved[id], from)
	}
	b.middle = 0
	return true
}

// cut returns the step that begins at a time, which it makes if need be.
func (b *bookings) cut(at sim.Time) int {
	if at == units.Never {
		return len(b.times)
	}
	i := b.times.At(at)
	if b.times[i] == at {
		return i
	}
	b.times, b.reserved = slices.Insert(b.times, i+1, at), append(b.reserved, b.at(0)...)
	copy(b.reserved[(i+1)*b.words:], b.reserved[i*b.words:])
	return i + 1
}
