// Package plan searches a grid of settings for the least, or the cheapest, that
// meets a list of goals.
//
// [Search] bisects along the longest ordered axis, once for each combination of the
// other axes. Each setting that it tries is a [Probe].
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/internal/paired"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxLines bounds the combinations of the settings that are not bisected.
const maxLines = 4096

// A Preference says which of the settings that meet the goals is best.
type Preference string

// The preferences. With several axes, Least and Most go by the first, then the
// second and so on; values with no order are preferred as they are listed.
const (
	Least    Preference = "least"
	Most     Preference = "most"
	Cheapest Preference = "cheapest"
)

// A Question is what to search, and for what.
type Question struct {
	Grid  sweep.Grid
	Goals []metrics.Goal
	// Prefer, if empty, is Least for one ordered axis or where nothing has a
	// price, and otherwise Cheapest.
	Prefer Preference
	// Tolerate is the number of jobs that may be rejected or never start.
	Tolerate int
	// Progress, if set, is called after each run, never concurrently.
	Progress func(done int)
}

// A Probe is one setting that was tried.
type Probe struct {
	compare.Run
	// Goals holds each goal against the bad end of its figure's 95% interval.
	Goals []compare.Check `json:"goals"`
	// Unserved is the most jobs that any replication rejected or could never start.
	Unserved int `json:"unserved"`
	// TooManyUnserved reports that Unserved is more than the question tolerates.
	TooManyUnserved bool `json:"-"`
	Met             bool `json:"met"`
	// At is the index of the setting's value on each axis of the result's Grid.
	At []int `json:"-"`

	warnings []string
}

// A Result is the answer to a Question. Only Best and Closest have findings.
type Result struct {
	Version int `json:"version"`
	// Runs is in the order of the grid.
	Runs   []*Probe   `json:"runs"`
	Prefer Preference `json:"prefer"`
	// Best is nil if no setting that was tried meets the goals. Closest then comes
	// nearest, and Binds says what holds it back.
	Best    *Probe    `json:"best"`
	Closest *Probe    `json:"closest,omitempty"`
	Binds   []Binding `json:"binds,omitempty"`

	// Grid is the question's, with the values of each ordered axis rising. Along
	// is the axis that was bisected.
	Grid  sweep.Grid `json:"-"`
	Along int        `json:"-"`
	// Choices has the best setting of each combination of the other axes, best first.
	Choices []*Probe `json:"-"`
	// Scenario is that of Best or Closest.
	Scenario *scenario.Scenario `json:"-"`
	Warnings []string           `json:"-"`
}

// Line returns the runs that differ from the best, or else the closest, only along
// the bisected axis.
func (r *Result) Line() []*Probe {
	chosen := cmp.Or(r.Best, r.Closest)
	return slices.DeleteFunc(slices.Clone(r.Runs), func(p *Probe) bool { return !sameLine(p, chosen, r.Along) })
}

// A planner holds what the probes of one search share.
type planner struct {
	Question
	inputs *scenario.Inputs
	common []scenario.Setting
	// ordered tells for each axis whether its values rise.
	ordered      []bool
	along        int
	replications int
	runner       paired.Runner

	progress sync.Mutex
	done     int
}

// Search answers q. Each setting goes on top of the common ones. Which settings
// are tried does not depend on the number of cores.
func Search(inputs *scenario.Inputs, common []scenario.Setting, q Question) (*Result, error) {
	p, err := newPlanner(inputs, common, q)
	if err != nil {
		return nil, err
	}
	others := slices.Delete(slices.Clone(p.Grid), p.along, p.along+1)
	if others.Len() > maxLines {
		return nil, fmt.Errorf("the settings other than %s have more than %s combinations, each of which needs a search; take larger steps",
			p.Grid[p.along].Path, units.HumanNumber(maxLines))
	}
	if err := p.levelReplications(); err != nil {
		return nil, err
	}
	lines := make([]*line, others.Len())
	err = paired.Each(len(lines), p.replications*neighbours, func(i int, serial bool) error {
		lines[i] = p.newLine(others.Indexes(i), serial)
		return lines[i].search()
	})
	if err != nil {
		return nil, err
	}
	if err := p.settlePreference(lines); err != nil {
		return nil, err
	}
	if p.Prefer == Cheapest {
		if err := run.Each(len(lines), false, func(i int) error { return lines[i].economize() }); err != nil {
			return nil, err
		}
	}
	return p.conclude(lines)
}

func newPlanner(inputs *scenario.Inputs, common []scenario.Setting, q Question) (*planner, error) {
	if err := q.Grid.CheckPaths(); err != nil {
		return nil, err
	}
	if len(q.Goals) == 0 {
		return nil, errors.New("a plan needs a goal")
	}
	p := &planner{Question: q, inputs: inputs, common: common, ordered: make([]bool, len(q.Grid))}
	p.Grid = slices.Clone(q.Grid)
	for i, axis := range q.Grid {
		p.Grid[i], p.ordered[i] = axis.Ascending()
		if p.ordered[i] && (!p.ordered[p.along] || axis.Len() > p.Grid[p.along].Len()) {
			p.along = i
		}
	}
	return p, nil
}

func (p *planner) resolve(at []int) (*scenario.Scenario, error) {
	return p.inputs.Resolve(slices.Concat(p.common, p.Grid.Settings(at))...)
}

// levelReplications gives every probe as many replications as any needs. On the
// way it finds a bad value, or a bad end of a range, before the first run.
func (p *planner) levelReplications() error {
	p.replications = 1
	for i, axis := range p.Grid {
		at, step := make([]int, len(p.Grid)), 1
		if p.ordered[i] {
			step = max(1, axis.Len()-1)
		}
		for ; at[i] < axis.Len(); at[i] += step {
			s, err := p.resolve(at)
			if err != nil {
				return err
			}
			p.replications = max(p.replications, s.Replications)
		}
	}
	p.common = paired.Replicated(p.common, p.replications)
	return nil
}

func (p *planner) settlePreference(lines []*line) error {
	priced := slices.ContainsFunc(lines, func(l *line) bool {
		return slices.ContainsFunc(l.all(), func(probe *Probe) bool { return probe.Summary.Cost != nil })
	})
	switch {
	case p.Prefer == Cheapest && !priced:
		return errors.New("no pool has a price, so no setting is cheapest; set nodes.NAME.cost")
	case p.Prefer == "" && priced && (len(p.Grid) > 1 || !p.ordered[0]):
		p.Prefer = Cheapest
	case p.Prefer == "":
		p.Prefer = Least
	}
	return nil
}

// rank turns the index of an axis's value into its place in order of preference, and back.
func (p *planner) rank(axis, index int) int {
	if p.Prefer == Most && p.ordered[axis] {
		return p.Grid[axis].Len() - 1 - index
	}
	return index
}

func (p *planner) prefer(a, b *Probe) int {
	order := 0
	if p.Prefer == Cheapest {
		order = cmp.Compare(a.cost(), b.cost())
	}
	for axis := range a.At {
		order = cmp.Or(order, p.rank(axis, a.At[axis])-p.rank(axis, b.At[axis]))
	}
	return order
}

func (p *planner) conclude(lines []*line) (*Result, error) {
	r := &Result{Version: metrics.Version, Prefer: p.Prefer, Grid: p.Grid, Along: p.along}
	for _, l := range lines {
		r.Runs = append(r.Runs, l.all()...)
		if best := l.best(); best != nil {
			r.Choices = append(r.Choices, best)
		}
	}
	slices.SortFunc(r.Runs, func(a, b *Probe) int { return slices.Compare(a.At, b.At) })
	slices.SortFunc(r.Choices, p.prefer)
	var chosen *Probe
	if len(r.Choices) > 0 {
		r.Best = r.Choices[0]
		chosen = r.Best
	} else {
		r.Closest = p.closest(r.Runs)
		r.Binds, chosen = p.bindings(r.Closest, r.Runs), r.Closest
	}
	full, err := p.probe(chosen.At, run.Options{})
	if err != nil {
		return nil, err
	}
	*chosen, r.Warnings = *full, full.warnings
	r.Scenario, err = p.resolve(chosen.At)
	return r, err
}
