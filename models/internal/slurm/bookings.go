package slurm

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// bookings are the nodes that one backfill pass has reserved, as a step function of time.
// All its sets have the same number of words.
type bookings struct {
	// reserved has a set of nodes for each step.
	times    backfill.Steps
	reserved []uint64
	words    int
	// firstReserved is, by node ID, the start of its first reservation.
	firstReserved []sim.Time
	// byHorizon has the nodes whose first reservation begins by horizon.
	horizon   sim.Time
	byHorizon fleet.Set

	// A search slides a window forward over the steps, and needs the union of their sets. It keeps that in two
	// parts, so as not to join them all again. For each step i from low up to middle, suffixes has the union
	// from i up to middle; rest is the union from middle up to high. A middle of 0 says that there is no window.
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
	b.byHorizon = append(b.byHorizon[:0], b.reserved...)
}

func (b *bookings) at(step int) fleet.Set { return b.reserved[step*b.words:][:b.words] }

func join(union, x, y []uint64) {
	x, y = x[:len(union)], y[:len(union)]
	for i := range union {
		union[i] = x[i] | y[i]
	}
}

// reservedBy returns the nodes that are reserved at any time up to and at the given one. It is good until the next call.
func (b *bookings) reservedBy(until sim.Time) fleet.Set {
	if until != b.horizon {
		b.horizon = until
		clear(b.byHorizon)
		for step := 0; step < len(b.times) && b.times[step] <= until; step++ {
			join(b.byHorizon, b.byHorizon, b.at(step))
		}
	}
	return b.byHorizon
}

// during fills a set with the nodes that are reserved at any time from one step up to and at some time.
func (b *bookings) during(step int, until sim.Time, into fleet.Set) {
	if step < b.low || step >= b.middle || b.times[b.high-1] > until {
		b.placeWindow(step, until)
	}
	for ; b.high < len(b.times) && b.times[b.high] <= until; b.high++ {
		join(b.rest, b.rest, b.at(b.high))
	}
	join(into, b.suffix(step), b.rest)
}

func (b *bookings) suffix(step int) []uint64 { return b.suffixes[step*b.words:][:b.words] }

// placeWindow makes the suffixes of the steps from a given one up to that of some time.
func (b *bookings) placeWindow(step int, until sim.Time) {
	end := step + 1
	for end < len(b.times) && b.times[end] <= until {
		end++
	}
	b.low, b.middle, b.high = step, end, end
	b.suffixes = slices.Grow(b.suffixes[:0], len(b.reserved))[:len(b.reserved)]
	sets := b.suffixes[step*b.words : end*b.words]
	copy(sets, b.reserved[step*b.words:])
	later := sets[b.words:]
	for i := len(later) - 1; i >= 0; i-- {
		sets[i] |= later[i]
	}
	clear(b.rest)
}

// lastCrowded returns the last step from which, up to some time, fewer than count of some nodes are unreserved.
// That must be so from the given step.
func (b *bookings) lastCrowded(step int, until sim.Time, nodes fleet.Set, count int) int {
	b.placeWindow(step, until)
	last := b.high - 1
	for nodes.HasBeyond(b.suffix(last), count) {
		last--
	}
	return last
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
	first, last := backfill.Cut(&b.times, &b.reserved, from), backfill.Cut(&b.times, &b.reserved, to)
	for i, word := range nodes {
		for step := first; word != 0 && step < last; step++ {
			b.reserved[step*b.words+i] |= word
		}
	}
	for id := range nodes.All {
		b.firstReserved[id] = min(b.firstReserved[id], from)
	}
	if from <= b.horizon {
		b.byHorizon.Merge(nodes)
	}
	b.dropIfUnchanged(last)
	b.dropIfUnchanged(first)
	b.middle = 0
	return true
}

// dropIfUnchanged joins a step to the one before if they have the same nodes. Most
// reservations begin just as another ends, so this leaves few steps.
func (b *bookings) dropIfUnchanged(step int) {
	if step > 0 && step < len(b.times) && slices.Equal(b.at(step-1), b.at(step)) {
		b.times = slices.Delete(b.times, step, step+1)
		b.reserved = slices.Delete(b.reserved, step*b.words, (step+1)*b.words)
	}
}
