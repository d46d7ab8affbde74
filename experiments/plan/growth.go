package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	maxMonths = 120
	// maxGrowth bounds the last month's demand, as a multiple of today's.
	maxGrowth = 1000
)

// Growth says when a growing demand breaks the goals, and what to buy by each month.
type Growth struct {
	// Rate is the growth in a month: 0.08 for 8%.
	Rate float64 `json:"rate"`
	// BreaksIn is the first month in which today's cluster misses a goal, or nil.
	BreaksIn *int `json:"breaks_in_month"`
	// Months starts with today, month 0. It ends early if nothing meets the goals.
	Months []Month `json:"months"`
}

// A Month is one month's demand, and the cluster that serves it.
type Month struct {
	Month int `json:"month"`
	// Demand is a multiple of today's.
	Demand float64 `json:"demand"`
	// Unchanged holds today's cluster against the goals, up to the month that breaks them.
	Unchanged []compare.Check `json:"unchanged,omitempty"`
	// Buy lists the settings that change in this month, and Best is the cluster after that.
	Buy  compare.Settings `json:"buy"`
	Best *Probe           `json:"best"`
}

// A buyer follows a cluster through the months. What it has bought, it keeps.
type buyer struct {
	q      Question
	inputs *scenario.Inputs
	common []scenario.Setting
	// owned is the cluster so far, as a value for each axis. bought reports that it is no longer today's.
	owned  compare.Settings
	bought bool
	runs   int
}

// ParseRate reads a monthly rate of growth, as 8% or 0.08.
func ParseRate(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	rate, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent {
		rate /= 100
	}
	// A bare 8 is more likely to mean 8% than ninefold.
	if err != nil || !(rate > 0) || !isPercent && rate >= 1 {
		return 0, fmt.Errorf("%q is not a rate of growth; write it as 8%%", text)
	}
	return rate, nil
}

// grow answers q for each month. With no grid, it varies the sizes of the cluster's pools and quotas.
func grow(inputs *scenario.Inputs, common []scenario.Setting, q Question) (*Result, error) {
	rate, months := q.Growth, cmp.Or(q.Months, 12)
	final := math.Pow(1+rate, float64(months))
	switch {
	case len(q.Goals) == 0:
		return nil, errors.New("growth needs a goal to break")
	case months < 1 || months > maxMonths:
		return nil, fmt.Errorf("give 1 to %d months, not %d", maxMonths, months)
	case !(rate > 0 && final <= maxGrowth):
		return nil, fmt.Errorf("demand must grow, and at most %d-fold in all; give a monthly rate such as 8%%, or fewer months", maxGrowth)
	}
	today, err := inputs.Resolve(common...)
	if err != nil {
		return nil, err
	}
	b, err := newBuyer(inputs, common, q, today, final)
	if err != nil {
		return nil, err
	}
	g, base := &Growth{Rate: rate}, cmp.Or(amount(today.Value("workload.demand")), 1)
	for m := 0; ; m++ {
		month := Month{Month: m, Demand: math.Round(math.Pow(1+rate, float64(m))*1e4) / 1e4}
		demand := scenario.Setting{Path: "workload.demand", Value: strconv.FormatFloat(base*month.Demand, 'g', 8, 64)}
		p, r, err := b.serve(&month, demand, g.BreaksIn == nil)
		if err != nil {
			return nil, fmt.Errorf("month %d: %w", m, err)
		}
		if g.BreaksIn == nil && (b.bought || r.Best == nil) {
			g.BreaksIn = &m
		}
		g.Months = append(g.Months, month)
		if m == months || r.Best == nil {
			r.Growth = g
			return r, p.conclude(r)
		}
	}
}

func newBuyer(inputs *scenario.Inputs, common []scenario.Setting, q Question, today *scenario.Scenario, final float64) (_ *buyer, err error) {
	if len(q.Grid) == 0 {
		q.Grid, err = sizeAxes(today, final)
	} else {
		q.Grid, err = q.Grid.Expand(inputs, common)
	}
	if err != nil {
		return nil, err
	}
	b := &buyer{q: q, inputs: inputs, common: common}
	for _, axis := range q.Grid {
		value := today.Value(axis.Path)
		if value == "" {
			return nil, fmt.Errorf("growth starts from today's cluster, which has no %s; give it with --set", axis.Path)
		}
		b.owned = append(b.owned, scenario.Setting{Path: axis.Path, Value: value})
	}
	if q.Progress != nil {
		b.q.Progress = func(int) { b.runs++; q.Progress(b.runs) }
	}
	return b, nil
}

// sizeAxes lets each size of the cluster grow to well past what the final demand should need.
func sizeAxes(s *scenario.Scenario, final float64) (grid sweep.Grid, err error) {
	sizes, largest := s.Sizes(), 1.0
	for _, size := range sizes {
		largest = max(largest, amount(size.Value))
	}
	for _, size := range sizes {
		axis, err := sweep.ParseAxis(fmt.Sprintf("%s=%.0f..%.0f", size.Path, math.Ceil(amount(size.Value)), math.Ceil(4*final*largest)))
		if err != nil {
			return nil, err
		}
		grid = append(grid, axis)
	}
	if len(grid) == 0 {
		return nil, errors.New("the cluster has no GPUs, nodes or quota to add to; give --gpus N, or say what may be bought with --vary")
	}
	return grid, nil
}

func amount(text string) float64 {
	q, _ := units.ParseQuantity(text) // 0 if it is no quantity
	return float64(q)
}

// serve fills in one month. It searches only if what is owned misses the goals.
func (b *buyer) serve(month *Month, demand scenario.Setting, unchanged bool) (*planner, *Result, error) {
	common, q := append(slices.Clip(b.common), demand), b.q
	q.Grid = nil
	for _, setting := range b.owned {
		q.Grid = append(q.Grid, sweep.Only(setting))
	}
	p, err := newPlanner(b.inputs, common, q)
	if err != nil {
		return nil, nil, err
	}
	held, err := p.probe(make([]int, len(q.Grid)), run.Options{NoFindings: true})
	if err != nil {
		return nil, nil, err
	}
	if unchanged {
		month.Unchanged = held.Goals
	}
	if held.Met {
		month.Best = held
		p.Prefer = cmp.Or(p.Prefer, Least)
		r, err := p.result(Exhaustive, []*Probe{held})
		return p, r, err
	}
	if p, err = newPlanner(b.inputs, common, b.purchase(held)); err != nil {
		return nil, nil, err
	}
	r, err := p.search()
	if err != nil || r.Best == nil {
		return p, r, err
	}
	for i, setting := range r.Best.Set {
		if setting.Value != b.owned[i].Value {
			month.Buy = append(month.Buy, setting)
		}
	}
	month.Best, b.owned, b.bought = r.Best, r.Best.Set, true
	return p, r, nil
}

// purchase asks what to add: the cheapest, or the fewest GPUs if nothing has a price.
func (b *buyer) purchase(held *Probe) Question {
	q := b.q
	q.Grid = slices.Clone(q.Grid)
	for i, axis := range q.Grid {
		if rising, ordered := axis.Ascending(); ordered {
			q.Grid[i] = rising.AtLeast(amount(b.owned[i].Value))
		}
	}
	if len(q.Grid) > 1 && q.Minimize == nil && q.Prefer == "" {
		for _, name := range []string{"gpus", "cost_per_month"} {
			if _, err := (metrics.Metric{Name: name}).Value(held.Summary); err == nil {
				q.Minimize = &metrics.Metric{Name: name}
			}
		}
	}
	return q
}
