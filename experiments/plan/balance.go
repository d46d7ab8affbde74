package plan

import (
	"math"
	"slices"
)

// A walker turns all knobs that have goals of their own at once: up where those are
// missed, and down where they are met. One run then tests dozens of quotas, not one.
type walker struct {
	at []int
	// step is signed: it halves when a knob turns back, and grows while it goes on.
	step []float64
}

const (
	// A walker takes freeSteps, and then up to repairSteps in which it only raises knobs.
	freeSteps, repairSteps = 12, 8
	// balanceRounds start from the best setting so far, each with smaller steps.
	balanceRounds = 3
)

func (d *descent) balance() {
	if !slices.ContainsFunc(d.knobs, knob.balances) {
		return
	}
	for round := range balanceRounds {
		var walkers []*walker
		for _, part := range []float64{0.5, 0.3} {
			w := &walker{at: d.best().At, step: make([]float64, len(d.knobs))}
			for i, index := range w.at {
				w.step[i] = -max(1, float64(index)*part/float64(1+2*round))
			}
			walkers = append(walkers, w)
		}
		for n := 0; n < freeSteps+repairSteps && !d.over(); n++ {
			var settings [][]int
			for _, w := range walkers {
				w.advance(d, n < freeSteps)
				settings = append(settings, w.at)
			}
			d.try(false, settings...)
		}
	}
}

func (k knob) balances() bool { return k.ordered && len(k.goals) > 0 && k.price > 0 }

func (w *walker) advance(d *descent, mayLower bool) {
	probe := d.lookup(w.at)
	if probe == nil {
		return
	}
	owned := slices.ContainsFunc(d.knobs, func(k knob) bool { return k.balances() && k.misses(probe) })
	for i, k := range d.knobs {
		// If the missed goal belongs to no knob, all knobs go up.
		raise := k.misses(probe) || !probe.Met && !owned
		if !k.balances() || !raise && !mayLower {
			continue
		}
		size := math.Abs(w.step[i])
		if raise == (w.step[i] > 0) {
			size *= 1.3
		} else {
			size /= 2
		}
		w.step[i] = max(1, size)
		if !raise {
			w.step[i] = -max(1, min(size, float64(w.at[i])))
		}
		w.at = d.moved(w.at, i, int(w.step[i]))
	}
}

func (k knob) misses(probe *Probe) bool {
	return slices.ContainsFunc(k.goals, func(g int) bool { return probe.missed[g] })
}
