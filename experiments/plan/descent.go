package plan

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

// batch is the number of settings that are tried side by side. It is fixed, so
// that the search takes the same path on any number of cores.
const batch = 4

// A knob is one axis as a descent sees it.
type knob struct {
	length  int
	ordered bool
	// goals lists the goals about the group that the knob is named after.
	goals []int
	// price is what one step up added to the objective when it was measured.
	price float64
}

// A descent finds a setting that meets the goals, and then better ones nearby.
type descent struct {
	trials
	knobs     []knob
	objective func(*Probe) float64
	// linear reports that the prices have predicted every objective so far. A move
	// that they predict to be worse then need not be tried.
	linear bool
}

func (p *planner) descend(budget int) (*Result, error) {
	d := newDescent(p.knobs(), p.descentObjective, budget, func(settings [][]int, stopEarly bool) ([]*Probe, error) {
		probe := p.probe
		if stopEarly {
			probe = p.probeUntilMissed
		}
		probes, err := p.probeAll(settings, probe)
		if err == nil && slices.ContainsFunc(probes, func(probe *Probe) bool { return !unfinished(probe) }) {
			err = p.settlePreference(probes)
		}
		return probes, err
	})
	settled := d.search(p.diagonal)
	if d.err != nil {
		return nil, d.err
	}
	r, err := p.result(Descent, slices.Collect(maps.Values(d.seen)))
	if err != nil {
		return nil, err
	}
	r.Runs, r.Choices, r.Search.FoundAfter, r.Search.OutOfBudget = d.bests, nil, d.foundAfter, !settled
	if r.Best != nil {
		r.Best = d.best()
	} else if r.Closest != d.best() {
		r.Runs = append(r.Runs, r.Closest)
	}
	return r, nil
}

func (p *planner) knobs() []knob {
	knobs := make([]knob, len(p.Grid))
	for i, axis := range p.Grid {
		knobs[i] = knob{length: axis.Len(), ordered: p.ordered[i]}
		for g, goal := range p.Goals {
			if name := goal.Metric.Group; name != "" && (strings.Contains(axis.Path, "."+name+".") || strings.Contains(axis.Path, "["+name+"]")) {
				knobs[i].goals = append(knobs[i].goals, g)
			}
		}
	}
	return knobs
}

// descentObjective is what a descent lowers. For least and most, it is the sum of the axes' ranks.
func (p *planner) descentObjective(probe *Probe) (sum float64) {
	switch {
	case p.Minimize != nil:
		return probe.objective
	case p.Prefer == Cheapest:
		return probe.cost()
	}
	for axis, index := range probe.At {
		sum += float64(p.rank(axis, index))
	}
	return sum
}

func newDescent(knobs []knob, objective func(*Probe) float64, budget int, run func([][]int, bool) ([]*Probe, error)) *descent {
	better := func(a, b *Probe) bool {
		if a.Met && b.Met {
			return cmp.Or(cmp.Compare(objective(a), objective(b)), height(a.At)-height(b.At)) < 0
		}
		return a.Met || !b.Met && cmp.Or(a.Unserved-b.Unserved, cmp.Compare(a.shortfall(), b.shortfall())) < 0
	}
	return &descent{knobs: knobs, objective: objective, trials: trials{run: run, better: better, budget: budget, seen: map[string]*Probe{}}}
}

// height breaks ties, so that a knob that costs nothing, such as an unused maximum, is lowered too.
func height(at []int) (sum int) {
	for _, index := range at {
		sum += index
	}
	return sum
}

func (d *descent) feasible() bool { return d.best() != nil && d.best().Met }

// search reports whether it ended because no move was left to try.
func (d *descent) search(diagonal func(part float64) []int) (settled bool) {
	d.start(diagonal)
	if d.best() == nil {
		return !d.over()
	}
	if !d.feasible() && d.polish() && !d.feasible() {
		return true
	}
	d.measurePrices()
	d.balance()
	return d.polish()
}

// start looks along the diagonal for where the goals come to hold.
func (d *descent) start(diagonal func(part float64) []int) {
	d.try(false, diagonal(1), diagonal(0.5))
	if !d.feasible() {
		d.try(false, diagonal(0), diagonal(0.125), diagonal(0.25), diagonal(0.75))
		return
	}
	for low, high := 0.0, 1.0; high-low > 1.0/64 && !d.over(); {
		middle := (low + high) / 2
		d.try(true, diagonal(middle))
		if probe := d.lookup(diagonal(middle)); probe != nil && probe.Met {
			high = middle
		} else {
			low = middle
		}
	}
}

// moved returns a setting with one knob turned, as far as its range allows.
func (d *descent) moved(at []int, i, by int) []int {
	at = slices.Clone(at)
	at[i] = min(max(at[i]+by, 0), d.knobs[i].length-1)
	return at
}

// measurePrices turns each knob alone, and then all at once to see whether their prices add up.
func (d *descent) measurePrices() {
	from := d.best()
	all, settings := from.At, make([][]int, len(d.knobs))
	for i, k := range d.knobs {
		by := max(1, k.length/32)
		if from.At[i]+by >= k.length {
			by = -by
		}
		settings[i], all = d.moved(from.At, i, by), d.moved(all, i, by)
	}
	d.try(false, append(settings, all)...)
	d.linear = true
	for i, at := range settings {
		probe := d.lookup(at)
		if probe == nil || unfinished(probe) || math.IsInf(d.objective(probe)+d.objective(from), 0) {
			d.linear = false
		} else if at[i] != from.At[i] {
			d.knobs[i].price = (d.objective(probe) - d.objective(from)) / float64(at[i]-from.At[i])
		}
	}
	d.checkPrices()
}

// checkPrices stops trusting the prices once a setting's objective differs from their prediction.
func (d *descent) checkPrices() {
	from := d.best()
	for _, probe := range d.seen {
		if probe.Met && math.Abs(d.objective(from)+d.extra(from.At, probe.At)-d.objective(probe)) > 1e-5*math.Abs(d.objective(probe)) {
			d.linear = false
		}
	}
}

// extra is what the prices say that a move adds to the objective.
func (d *descent) extra(from, to []int) (sum float64) {
	for i, k := range d.knobs {
		sum += float64(k.price * float64(to[i]-from[i]))
	}
	return sum
}
