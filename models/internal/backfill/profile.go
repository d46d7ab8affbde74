package backfill

import (
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A profile is what one node will have free, as a step function of time. It
// counts only whole GPUs, which is safe: a split one is free once all its jobs have ended.
type profile struct {
	node      *fleet.Node
	undivided bool
	// holders is in the order of their ends.
	holders []holder

	// epoch is the plan's if the steps are up to date.
	epoch uint64
	// free has a vector of amounts for each step.
	times Steps
	free  []int64
	// reservedFrom is the start of the node's first reservation.
	reservedFrom sim.Time
	// asBuilt is whether nothing has been held, released or booked since build.
	asBuilt bool
	// fullUntil is the end of the step in which room last found none, and hadGPUs whether those were enough.
	fullUntil sim.Time
	hadGPUs   bool

	// The rest is what one search has found: room for so many pods, whether
	// the node is among its candidates, and before when it has no room.
	search    uint64
	pods      int
	listed    bool
	notBefore sim.Time
}

// A holder is a running job's claim on the node.
type holder struct {
	end   sim.Time
	claim *fleet.Claim
	job   int
}

func (f *profile) holderAt(end sim.Time) int {
	holders := f.holders
	return sort.Search(len(holders), func(i int) bool { return holders[i].end >= end })
}

func (f *profile) hold(h holder) {
	f.holders, f.asBuilt = slices.Insert(f.holders, f.holderAt(h.end), h), false
}

func (f *profile) release(h holder) {
	at := f.holderAt(h.end)
	at += slices.Index(f.holders[at:], h)
	f.holders, f.asBuilt = slices.Delete(f.holders, at, at+1), false
}

// fraction returns the part of a split GPU that each pod takes.
func (f *profile) fraction(need *fleet.Need) int64 {
	if f.undivided {
		return 0
	}
	return need.Amounts[0] % units.OneGPU
}

// build makes the steps from now on, with nothing booked. Most nodes are as the last
// pass left them, and keep their steps.
func (f *profile) build(now sim.Time) {
	free := f.node.Free()
	width, gpus := len(free), free[0]
	if !f.undivided {
		gpus = int64(f.node.FreeCards()) * units.OneGPU
	}
	if f.stillHolds(now, gpus, free[1:]) {
		f.times[0] = now
		return
	}
	f.times, f.free, f.reservedFrom, f.asBuilt = append(f.times[:0], now), append(f.free[:0], free...), units.Never, true
	f.free[0] = gpus
	for i, h := range f.holders {
		if h.end == units.Never {
			break
		}
		if end := max(h.end, now+1); end > f.times[len(f.times)-1] {
			f.times, f.free = append(f.times, end), append(f.free, f.free[len(f.free)-width:]...)
		}
		step := f.free[len(f.free)-width:]
		for r, amount := range h.claim.Need.Amounts {
			step[r] += amount * int64(h.claim.Pods)
		}
		if fraction := f.fraction(h.claim.Need); fraction > 0 {
			step[0] -= fraction
			sharing := func(later holder) bool { return later.claim.Share == h.claim.Share && f.fraction(later.claim.Need) > 0 }
			if !slices.ContainsFunc(f.holders[i+1:], sharing) {
				step[0] += units.OneGPU
			}
		}
	}
}

// stillHolds reports whether the steps are what build would make now, for a node
// with so many GPUs and so much of the other resources free.
func (f *profile) stillHolds(now sim.Time, gpus int64, others []int64) bool {
	if !f.asBuilt || len(f.times) < 2 || f.times[1] <= now {
		return false
	}
	first := f.free[:len(f.free)/len(f.times)]
	return first[0] == gpus && slices.Equal(first[1:], others)
}

// gpus returns the whole GPUs that some pods take, in thousandths.
func (f *profile) gpus(need *fleet.Need, pods int) int64 {
	fraction := f.fraction(need)
	total := (need.Amounts[0] - fraction) * int64(pods)
	if fraction > 0 {
		perCard := units.OneGPU / fraction
		total += (int64(pods) + perCard - 1) / perCard * units.OneGPU
	}
	return total
}

// room returns how many pods, up to most, fit all the time from one time to another.
func (f *profile) room(need *fleet.Need, most int, from, to sim.Time) int {
	width, split := len(need.Amounts), f.fraction(need) > 0
	for i := f.times.At(from); i < len(f.times) && f.times[i] < to; i++ {
		step := f.free[i*width:][:width]
		for most = need.Within(step, most); split && most > 0 && f.gpus(need, most) > step[0]; {
			most--
		}
		if most == 0 {
			f.fullUntil, f.hadGPUs = f.times.End(i), f.gpus(need, 1) <= step[0]
			break
		}
	}
	return most
}

// book takes room for some pods from one time to another, or with sign -1 gives it back.
func (f *profile) book(need *fleet.Need, pods int, from, to sim.Time, sign int64) {
	width, gpus := len(need.Amounts), f.gpus(need, pods)
	f.asBuilt = false
	for i, last := Cut(&f.times, &f.free, from), Cut(&f.times, &f.free, to); i < last; i++ {
		step := f.free[i*width:][:width]
		step[0] -= sign * gpus
		for r := 1; r < width; r++ {
			step[r] -= sign * int64(pods) * need.Amounts[r]
		}
	}
}
