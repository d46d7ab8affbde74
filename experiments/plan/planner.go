package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gpuqsim/gpuqsim/experiments/internal/paired"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/experiments/words"
)

const (
	// maxLines bounds the combinations of the settings that are not bisected.
	maxLines = 4096
	// A question with no budget gets runsPerAxis for each axis, and at least leastBudget.
	leastBudget, runsPerAxis = 256, 20
	// runsPerLine is about what one bisection takes.
	runsPerLine = 40
)

// A planner holds what the probes of one search share.
type planner struct {
	Question
	inputs *scenario.Inputs
	common []scenario.Setting
	// asked is the goals before each * was replaced.
	asked []metrics.Goal
	// ordered tells for each axis whether its values rise.
	ordered      []bool
	along        int
	replications int
	runner       paired.Runner

	progress sync.Mutex
	done     int
}

func newPlanner(inputs *scenario.Inputs, common []scenario.Setting, q Question) (*planner, error) {
	if len(q.Goals) == 0 && q.Minimize == nil {
		return nil, errors.New("a plan needs a goal")
	}
	p := &planner{Question: q, inputs: inputs, common: common, asked: q.Goals}
	p.Context = cmp.Or(q.Context, context.Background())
	grid, err := q.Grid.Expand(inputs, common)
	if err != nil {
		return nil, err
	}
	p.Grid, p.ordered = make(sweep.Grid, len(grid)), make([]bool, len(grid))
	for i, axis := range grid {
		p.Grid[i], p.ordered[i] = axis.Ascending()
		if p.ordered[i] && (!p.ordered[p.along] || axis.Len() > p.Grid[p.along].Len()) {
			p.along = i
		}
	}
	samples, err := p.sample()
	if err != nil {
		return nil, err
	}
	// Settings are compared on the same draws, so all get as many replications as any needs.
	for _, s := range samples {
		p.replications = max(p.replications, s.Replications)
	}
	p.common = paired.Replicated(common, p.replications)
	p.Goals, err = p.forEachGroup(slices.CompactFunc(samples, sameJobs))
	return p, err
}

func (p *planner) resolve(at []int) (*scenario.Scenario, error) {
	return p.inputs.Resolve(slices.Concat(p.common, p.Grid.Settings(at))...)
}

// sample resolves a few values of each axis. That finds a misspelt path or value before the first run.
func (p *planner) sample() (samples []*scenario.Scenario, err error) {
	for i, axis := range p.Grid {
		// Part of a range may be impossible, but a name in a list must not be.
		groups := [][]int{{0, axis.Len() / 2, axis.Len() - 1}}
		if !p.ordered[i] {
			groups = slices.Collect(slices.Chunk(between(0, axis.Len()), 1))
		}
		for _, values := range groups {
			possible, why := p.possibleWith(i, values)
			if len(possible) == 0 {
				return nil, why
			}
			samples = append(samples, possible...)
		}
	}
	return samples, nil
}

// possibleWith resolves each value of one axis, with the others at their first
// values or else at their last. why is the first reason for which that failed.
func (p *planner) possibleWith(axis int, values []int) (possible []*scenario.Scenario, why error) {
	for _, value := range values {
		for _, at := range [][]int{p.diagonal(0), p.diagonal(1)} {
			at[axis] = value
			s, err := p.resolve(at)
			if err == nil {
				possible = append(possible, s)
				break
			}
			why = cmp.Or(why, err)
		}
	}
	return possible, why
}

// diagonal returns the setting that is the same part of the way along every axis.
func (p *planner) diagonal(part float64) []int {
	at := make([]int, len(p.Grid))
	for i, axis := range p.Grid {
		at[i] = int(float64(part*float64(axis.Len()-1)) + 0.5)
	}
	return at
}

func sameJobs(a, b *scenario.Scenario) bool {
	return a.Value("workload") == b.Value("workload") && a.Seed == b.Seed && a.Warmup == b.Warmup && a.Until == b.Until
}

// forEachGroup replaces a goal about the group * with one for each group that has jobs.
// Services are known only after a run, so their * stays, and means the worst of them.
func (p *planner) forEachGroup(samples []*scenario.Scenario) (each []metrics.Goal, err error) {
	for _, goal := range p.asked {
		if goal.Metric.Group != "*" || goal.Metric.Dimension == "service" {
			each = append(each, goal)
			continue
		}
		groups, err := p.groups(goal.Metric.Dimension, samples)
		if err != nil {
			return nil, err
		}
		if len(groups) == 0 {
			return nil, fmt.Errorf("%s: there are no jobs to hold it against; check warmup, until and the workload", goal)
		}
		for _, goal.Metric.Group = range groups {
			each = append(each, goal)
		}
	}
	return each, nil
}

// groups lists those that have jobs in any of the samples, since a setting may change the jobs.
func (p *planner) groups(dimension string, samples []*scenario.Scenario) ([]string, error) {
	labels := map[string]bool{}
	for _, s := range samples {
		jobs, err := p.runner.Jobs(s, 0)
		if err != nil {
			return nil, err
		}
		for i := range jobs {
			if jobs[i].Submit >= s.Warmup && (s.Until == 0 || jobs[i].Submit < s.Until) {
				labels[metrics.Label(dimension, &jobs[i])] = true
			}
		}
	}
	return metrics.Labels(labels), nil
}

func (p *planner) otherAxes() sweep.Grid {
	return slices.Delete(slices.Clone(p.Grid), p.along, p.along+1)
}

func (p *planner) search() (*Result, error) {
	lines, plain := p.otherAxes().Len(), p.Minimize == nil && p.Budget == 0
	budget := cmp.Or(p.Budget, max(leastBudget, runsPerAxis*len(p.Grid)))
	switch {
	case plain && lines <= maxLines:
		return p.bisect()
	case p.Grid.Check() == nil && p.Grid.Len() <= budget:
		return p.tryAll()
	case lines*runsPerLine <= budget && p.ordered[p.along]:
		return p.bisect()
	}
	return p.descend(budget)
}

func (p *planner) tryAll() (*Result, error) {
	probes, err := p.probeAll(words.Each(between(0, p.Grid.Len()), p.Grid.Indexes), p.probe)
	if err == nil {
		err = p.settlePreference(probes)
	}
	if err != nil {
		return nil, err
	}
	return p.result(Exhaustive, probes)
}

func (p *planner) settlePreference(probes []*Probe) error {
	ran := slices.DeleteFunc(slices.Clone(probes), unfinished)
	priced := slices.ContainsFunc(ran, func(probe *Probe) bool { return probe.Summary.Cost != nil })
	switch {
	case p.Prefer == Cheapest && !priced && len(ran) > 0:
		return errors.New("no pool has a price, so no setting is cheapest; set nodes.NAME.cost")
	case p.Prefer == "" && p.Minimize == nil && priced && (len(p.Grid) > 1 || !p.ordered[0]):
		p.Prefer = Cheapest
	case p.Prefer == "":
		p.Prefer = Least
	}
	return nil
}

func unfinished(probe *Probe) bool { return probe.Summary == nil }

// rank turns the index of an axis's value into its place in order of preference, and back.
func (p *planner) rank(axis, index int) int {
	if p.Prefer == Most && p.ordered[axis] {
		return p.Grid[axis].Len() - 1 - index
	}
	return index
}

func (p *planner) prefer(a, b *Probe) int {
	order := cmp.Compare(a.objective, b.objective)
	if p.Prefer == Cheapest {
		order = cmp.Or(order, cmp.Compare(a.cost(), b.cost()))
	}
	for axis := range a.At {
		order = cmp.Or(order, p.rank(axis, a.At[axis])-p.rank(axis, b.At[axis]))
	}
	return order
}
