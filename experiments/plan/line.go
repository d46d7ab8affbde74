package plan

import (
	"maps"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/paired"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/words"
)

const (
	// More capacity can lengthen waits, since jobs then pack differently. So after a
	// bisection this many values before its answer are tried too, and twice as many
	// each time that one of them turns out to meet the goals.
	neighbours, maxNeighbours = 8, 64
	// exhaustive is the longest line on which every value before the answer is tried.
	exhaustive = 32
	// samples is the number of values tried if neither end of a line meets the goals.
	samples = 16
)

// A line is the settings that differ only along one axis. Its values are known by
// their rank, 0 being the most preferred.
type line struct {
	length int
	// ordered is false if a value says nothing about the next.
	ordered bool
	// evaluate gives the probe for each of some ranks.
	evaluate func(ranks []int) ([]*Probe, error)
	prefer   func(a, b *Probe) int
	tried    map[int]*Probe
}

// bisect searches each line along the longest ordered axis.
func (p *planner) bisect() (*Result, error) {
	others := p.otherAxes()
	lines := make([]*line, others.Len())
	err := paired.Each(len(lines), p.replications*neighbours, func(i int, serial bool) error {
		lines[i] = p.newLine(others.Indexes(i), serial)
		return lines[i].search()
	})
	if err != nil {
		return nil, err
	}
	tried := func() (probes []*Probe) {
		for _, l := range lines {
			probes = append(probes, l.all()...)
		}
		return probes
	}
	if err := p.settlePreference(tried()); err != nil {
		return nil, err
	}
	if p.Prefer == Cheapest || p.Minimize != nil {
		if err := run.Each(len(lines), false, func(i int) error { return lines[i].economize() }); err != nil {
			return nil, err
		}
	}
	return p.result(Bisection, tried())
}

// newLine returns the line with the given indexes on the other axes.
func (p *planner) newLine(others []int, serial bool) *line {
	evaluate := func(ranks []int) ([]*Probe, error) {
		settings := words.Each(ranks, func(rank int) []int {
			return slices.Insert(slices.Clone(others), p.along, p.rank(p.along, rank))
		})
		if !serial {
			return p.probeAll(settings, p.probe)
		}
		probes := make([]*Probe, len(ranks))
		return probes, run.Each(len(ranks), true, func(i int) (err error) {
			probes[i], err = p.probe(settings[i], run.Options{NoFindings: true, Serial: true})
			return err
		})
	}
	return &line{
		length: p.Grid[p.along].Len(), ordered: p.ordered[p.along],
		evaluate: evaluate, prefer: p.prefer, tried: map[int]*Probe{},
	}
}

// try probes those of ranks that are on the line and new.
func (l *line) try(ranks ...int) error {
	slices.Sort(ranks)
	ranks = slices.DeleteFunc(slices.Compact(ranks), func(rank int) bool { return rank < 0 || rank >= l.length || l.tried[rank] != nil })
	if len(ranks) == 0 {
		return nil
	}
	probes, err := l.evaluate(ranks)
	if err != nil {
		return err
	}
	for i, rank := range ranks {
		l.tried[rank] = probes[i]
	}
	return nil
}

func between(from, to int) (ranks []int) {
	for rank := from; rank < to; rank++ {
		ranks = append(ranks, rank)
	}
	return ranks
}

func (l *line) ranks() []int { return slices.Sorted(maps.Keys(l.tried)) }

func (l *line) all() []*Probe {
	return words.Each(l.ranks(), func(rank int) *Probe { return l.tried[rank] })
}

func meets(probe *Probe) bool { return probe.Met }

// first returns the lowest rank tried that passes, and the rank tried before it;
// either is -1 if there is none.
func (l *line) first(passes func(*Probe) bool) (rank, before int) {
	before = -1
	for _, rank := range l.ranks() {
		if passes(l.tried[rank]) {
			return rank, before
		}
		before = rank
	}
	return -1, -1
}

// best returns the preferred probe of those that meet the goals, or nil.
func (l *line) best() *Probe {
	met := slices.DeleteFunc(l.all(), func(probe *Probe) bool { return !probe.Met })
	if len(met) == 0 {
		return nil
	}
	return slices.MinFunc(met, l.prefer)
}

// search finds the first value that meets the goals.
func (l *line) search() error {
	if !l.ordered {
		return l.try(between(0, l.length)...)
	}
	if err := l.try(0, l.length-1); err != nil {
		return err
	}
	// Goals may pull opposite ways, as a short wait and a high utilization do. So
	// first find where the goals that the first value misses come to hold: the others
	// have their best chance there.
	repaired := func(probe *Probe) bool {
		if probe.impossible != nil {
			return false
		}
		for g, check := range l.tried[0].Goals {
			if !check.Met && !probe.Goals[g].Met {
				return false
			}
		}
		return !probe.TooManyUnserved
	}
	if err := l.locate(repaired); err != nil {
		return err
	}
	if edge, _ := l.first(repaired); edge >= 0 && !l.tried[edge].Met {
		if err := l.try(between(edge, edge+neighbours)...); err != nil {
			return err
		}
	}
	return l.locate(meets)
}

// locate bisects towards the first value that passes, and tries its neighbours. If no
// value has passed yet, it first samples the line.
func (l *line) locate(passes func(*Probe) bool) error {
	if rank, _ := l.first(passes); rank < 0 {
		if err := l.sample(0); err != nil {
			return err
		}
	}
	for reach := neighbours; ; {
		rank, before := l.first(passes)
		if rank <= 0 {
			return nil
		}
		if rank-before > 1 {
			if err := l.try(before + (rank-before)/2); err != nil {
				return err
			}
			continue
		}
		if l.length <= exhaustive {
			reach = exhaustive
		}
		if err := l.try(between(rank-reach, rank)...); err != nil {
			return err
		}
		if again, _ := l.first(passes); again == rank {
			return nil
		}
		reach = min(2*reach, maxNeighbours)
	}
}

// sample tries values from a rank to the end: at even steps, and at growing ones.
func (l *line) sample(from int) error {
	if l.length-from <= exhaustive {
		return l.try(between(from, l.length)...)
	}
	var ranks []int
	span := float64(l.length - 1 - from)
	for i := 1; i <= samples/2; i++ {
		part := float64(i) / (samples / 2)
		ranks = append(ranks, from+int(span*part), from+int(math.Pow(span, part-1.0/samples)+0.5))
	}
	return l.try(ranks...)
}

// economize looks past the first value that meets the goals for a cheaper one: more
// machines may cost less if they finish sooner.
func (l *line) economize() error {
	from, _ := l.first(meets)
	if from < 0 {
		return nil
	}
	if err := l.sample(from); err != nil {
		return err
	}
	for tried := 0; tried < len(l.tried); {
		tried = len(l.tried)
		ranks := l.ranks()
		i := slices.Index(l.all(), l.best())
		rank, before, after := ranks[i], ranks[max(i-1, 0)], ranks[min(i+1, len(ranks)-1)]
		if err := l.try((before+rank)/2, (rank+after)/2); err != nil {
			return err
		}
	}
	return nil
}
