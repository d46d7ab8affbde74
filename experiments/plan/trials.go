package plan

import (
	"fmt"
	"slices"
)

// trials remembers the settings that a descent has tried, and keeps it to its budget.
type trials struct {
	// run gives a probe for each setting. With stopEarly, a run ends once it has missed a goal.
	run func(settings [][]int, stopEarly bool) ([]*Probe, error)
	// better orders probes that ran to their end.
	better func(a, b *Probe) bool
	budget int

	seen map[string]*Probe
	// bests lists each probe that was the best so far; the last came after foundAfter others.
	bests      []*Probe
	foundAfter int
	// err is the first error of a run, after which nothing more is tried.
	err error
}

func (t *trials) lookup(at []int) *Probe { return t.seen[fmt.Sprint(at)] }

// over reports whether nothing more may be tried.
func (t *trials) over() bool { return t.err != nil || len(t.seen) >= t.budget }

// best is nil until a run has come to its end.
func (t *trials) best() *Probe {
	if len(t.bests) == 0 {
		return nil
	}
	return t.bests[len(t.bests)-1]
}

// try runs those settings that are new, side by side, as far as the budget goes.
func (t *trials) try(stopEarly bool, settings ...[]int) {
	var fresh [][]int
	for _, at := range settings {
		repeated := slices.ContainsFunc(fresh, func(other []int) bool { return slices.Equal(other, at) })
		if t.lookup(at) == nil && !repeated && len(t.seen)+len(fresh) < t.budget {
			fresh = append(fresh, slices.Clone(at))
		}
	}
	if t.over() || len(fresh) == 0 {
		return
	}
	probes, err := t.run(fresh, stopEarly)
	if err != nil {
		t.err = err
		return
	}
	for _, probe := range probes {
		t.seen[fmt.Sprint(probe.At)] = probe
		if !unfinished(probe) && (t.best() == nil || t.better(probe, t.best())) {
			t.bests, t.foundAfter = append(t.bests, probe), len(t.seen)
		}
	}
}
