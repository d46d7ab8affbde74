// Package plan searches a grid of settings for the least, or the cheapest, that
// meets a list of goals.
//
// [Search] picks a [Method] by the size of the grid. Each setting that it tries is
// a [Probe].
package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
)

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
	// A * in an axis's path or a goal's group stands for each entry.
	Grid  sweep.Grid
	Goals []metrics.Goal
	// Minimize, if set, is the figure by which settings are ranked; Prefer then breaks ties.
	Minimize *metrics.Metric
	// Budget is the most settings to try. With 0 it follows the number of axes.
	Budget int
	// Prefer, if empty, is Least for one ordered axis or where nothing has a
	// price, and otherwise Cheapest.
	Prefer Preference
	// Tolerate is the number of jobs that may be rejected or never start.
	Tolerate int
	// Growth, if set, is the rate at which demand grows each month: 0.08 for 8%. The
	// question is then asked for each of Months, or 12, and Grid may be empty.
	Growth float64
	Months int
	// Progress, if set, is called after each run, never concurrently.
	Progress func(done int)
	// Context, if set, ends the search with its error once it is done.
	Context context.Context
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

	// missed marks the goals that are missed, or whose jobs go unserved. A run that
	// was stopped early has no Summary, and marks only the goal that stopped it.
	missed []bool
	// impossible says why a setting contradicts itself, and was not run.
	impossible error
	// objective is the figure to minimize.
	objective float64
	warnings  []string
}

// A Method is a way to search a grid.
type Method string

// The methods.
const (
	// Exhaustive tries every setting.
	Exhaustive Method = "exhaustive"
	// Bisection bisects the longest ordered axis, for each combination of the others.
	Bisection Method = "bisection"
	// Descent moves from a setting that meets the goals to better ones nearby.
	Descent Method = "descent"
)

// An Effort says how a search went, and so how sure its answer is.
type Effort struct {
	Method Method `json:"method"`
	// Tried counts the settings: StoppedEarly of them had missed a goal for good
	// before their run ended, and Impossible of them could not be run.
	Tried        int `json:"tried"`
	StoppedEarly int `json:"stopped_early"`
	Impossible   int `json:"impossible"`
	// FoundAfter is the number of settings that a descent had tried when it found its answer.
	FoundAfter int `json:"found_after,omitempty"`
	// OutOfBudget reports that a descent still had moves to try.
	OutOfBudget bool `json:"out_of_budget"`
}

// A Result is the answer to a Question. Only Best and Closest have findings.
type Result struct {
	Version int `json:"version"`
	// Runs is in the order of the grid. Of a descent, it holds each setting that
	// was the best so far, in the order found.
	Runs   []*Probe   `json:"runs"`
	Prefer Preference `json:"prefer"`
	// Minimize is the name of the question's metric, if it has one.
	Minimize string `json:"minimize,omitempty"`
	Search   Effort `json:"search"`
	// Best is nil if no setting that was tried meets the goals. Closest then comes
	// nearest, and Binds says what holds it back.
	Best    *Probe    `json:"best"`
	Closest *Probe    `json:"closest,omitempty"`
	Binds   []Binding `json:"binds,omitempty"`
	// Weeks holds Best against the goals week by week, if its jobs span two or more.
	Weeks []Week `json:"weeks,omitempty"`
	// Growth is set if the question has any. The rest of the result is then about its last month.
	Growth *Growth `json:"growth,omitempty"`
	// WithoutHolds answers the same question without the inferred holds, if those explain much of the waiting.
	WithoutHolds *Result `json:"without_holds,omitempty"`

	// Grid is the question's, with the values of each ordered axis rising. Along
	// is the axis that was bisected.
	Grid  sweep.Grid `json:"-"`
	Along int        `json:"-"`
	// Goals is the question's, and Today has the value that the inputs give each axis, or "".
	Goals []metrics.Goal `json:"-"`
	Today []string       `json:"-"`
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

// Search answers q. Each setting goes on top of the common ones. Which settings
// are tried does not depend on the number of cores.
func Search(inputs *scenario.Inputs, common []scenario.Setting, q Question) (*Result, error) {
	r, err := answer(inputs, common, q)
	if err != nil || cmp.Or(r.Best, r.Closest).Summary.WithoutHolds == nil {
		return r, err
	}
	r.WithoutHolds, err = answer(inputs, append(slices.Clip(common), scenario.Setting{Path: "workload.holds", Value: "null"}), q)
	return r, err
}

func answer(inputs *scenario.Inputs, common []scenario.Setting, q Question) (*Result, error) {
	if q.Growth != 0 {
		return grow(inputs, common, q)
	}
	p, err := newPlanner(inputs, common, q)
	if err != nil {
		return nil, err
	}
	r, err := p.search()
	if err != nil {
		return nil, err
	}
	return r, p.conclude(r)
}
