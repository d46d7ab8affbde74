package plan

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// polish tries moves from the best setting, long ones first, and goes on from each
// that improves on it. It reports whether it ran out of moves before it ran out of budget.
func (d *descent) polish() (settled bool) {
	longest := 1
	for i, k := range d.knobs {
		reach := k.length
		if d.feasible() && k.price > 0 {
			reach = d.best().At[i]
		}
		longest = max(longest, reach/4)
	}
	// The first sweeps try only the likely trades; the last tries every pair.
	for everyPair := false; !d.over(); {
		before := d.best()
		for step := longest; step > 0; step /= 2 {
			for d.improve(d.turns(step)) || d.improve(d.trades(step, everyPair)) {
				if !before.Met && d.feasible() {
					return true
				}
			}
		}
		if everyPair && d.best() == before {
			break
		}
		everyPair = d.best() == before
	}
	return !d.over()
}

// improve tries moves until one of them beats the best setting.
func (d *descent) improve(moves iter.Seq[[]int]) bool {
	before := d.best()
	var fresh [][]int
	for at := range moves {
		promising := cmp.Or(cmp.Compare(d.extra(before.At, at), 0), height(at)-height(before.At)) < 0
		if d.lookup(at) == nil && (!d.linear || promising || d.changesName(before.At, at)) {
			fresh = append(fresh, at)
		}
	}
	for settings := range slices.Chunk(fresh, batch) {
		d.try(before.Met, settings...)
		d.checkPrices()
		if d.best() != before {
			return true
		}
	}
	return false
}

func (d *descent) changesName(from, to []int) bool {
	for i, k := range d.knobs {
		if !k.ordered && from[i] != to[i] {
			return true
		}
	}
	return false
}

// turns gives the settings that differ from the best in one knob. Each search for an
// improvement starts at another knob, so that the first ones are not tried over and over.
func (d *descent) turns(step int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		from := d.best().At
		for n := range d.knobs {
			i := (n + len(d.seen)) % len(d.knobs)
			steps := []int{-step, step}
			if !d.knobs[i].ordered {
				steps = between(-from[i], d.knobs[i].length-from[i])
			}
			for _, by := range steps {
				if !yield(d.moved(from, i, by)) {
					return
				}
			}
		}
	}
}

// trades gives the settings that save on one knob and spend nearly all the saving on
// another. That other knob has a goal that the saving breaks, or with everyPair is any.
func (d *descent) trades(step int, everyPair bool) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		from := d.best().At
		for i, k := range d.knobs {
			saved := d.moved(from, i, -step*sign(k.price))
			probe, saving := d.lookup(saved), -d.extra(from, saved)
			if probe == nil || saving <= 0 {
				continue
			}
			for j, other := range d.knobs {
				if j == i || !everyPair && !other.misses(probe) {
					continue
				}
				for _, by := range other.affordable(saving) {
					if !yield(d.moved(saved, j, by)) {
						return
					}
				}
			}
		}
	}
}

// affordable lists the turns of a knob that are worth trying and cost less than sum.
func (k knob) affordable(sum float64) []int {
	switch {
	case !k.ordered:
		return between(1-k.length, k.length)
	case k.price == 0:
		return []int{k.length, -k.length}
	}
	steps := min(math.Ceil(sum/math.Abs(k.price)-1e-6)-1, float64(k.length))
	return []int{int(steps) * sign(k.price)}
}

func sign(v float64) int {
	if v < 0 {
		return -1
	}
	return 1
}
