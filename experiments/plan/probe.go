package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func (p *planner) probe(at []int, opts run.Options) (*Probe, error) {
	s, err := p.resolve(at)
	if err != nil {
		return nil, err
	}
	set := p.Grid.Settings(at)
	unserved := make([]int, s.Replications)
	opts.Each = func(replication int, r *sim.Result) { unserved[replication] = p.unserved(r, s.Warmup) }
	outcome, err := p.runner.Run(s, opts)
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", set, err)
	}
	probe := &Probe{
		Run: compare.Run{Name: set.String(), Set: set, Summary: outcome.Summary},
		At:  at, Unserved: slices.Max(unserved), warnings: slices.Concat(s.Warnings, outcome.Warnings),
	}
	probe.TooManyUnserved = probe.Unserved > p.Tolerate
	probe.Met = !probe.TooManyUnserved
	for _, goal := range p.Goals {
		check, err := atBadEnd(goal, outcome.Replications)
		if err != nil {
			return nil, fmt.Errorf("at %s: %w", set, err)
		}
		probe.Goals, probe.Met = append(probe.Goals, check), probe.Met && check.Met
	}
	if p.Progress != nil {
		p.progress.Lock()
		defer p.progress.Unlock()
		p.done++
		p.Progress(p.done)
	}
	return probe, nil
}

// unserved counts the jobs whose waits flatter the figures: rejected ones, which
// have none and leave more room for the rest, and those that would wait for ever.
// The last count only if some goal is about them.
func (p *planner) unserved(r *sim.Result, warmup sim.Time) int {
	neverFits := map[int]bool{}
	for _, misfit := range r.Misfits {
		for _, index := range misfit.Jobs {
			neverFits[index] = true
		}
	}
	n := 0
	for i := range r.Records {
		job, outcome := &r.Jobs[i], r.Records[i].Outcome
		stuck := outcome == sim.Pending && r.Stop != sim.StopUntil || neverFits[i] && r.Records[i].FirstStart == units.Never
		if job.Submit >= warmup && (outcome == sim.Rejected || stuck && p.concerns(job)) {
			n++
		}
	}
	return n
}

func (p *planner) concerns(job *sim.Job) bool {
	return slices.ContainsFunc(p.Goals, func(g metrics.Goal) bool {
		return g.Metric.Dimension == "" || metrics.Label(g.Metric.Dimension, job) == g.Metric.Group
	})
}

// atBadEnd holds a goal against the end of the 95% interval that is worse for it.
func atBadEnd(goal metrics.Goal, replications []*metrics.Summary) (compare.Check, error) {
	var (
		values []float64
		absent error
	)
	for _, s := range replications {
		if v, err := goal.Metric.Value(s); err == nil {
			values = append(values, v)
		} else {
			absent = err
		}
	}
	if len(values) == 0 {
		return compare.Check{}, absent
	}
	if worst := slices.Max(values); math.IsInf(worst, 1) {
		return compare.Check{Goal: goal, Met: goal.Holds(worst)}, nil
	}
	mean, margin := metrics.Interval(values)
	low, high := max(0, rounding.Figure(mean-margin)), rounding.Figure(mean+margin)
	check := compare.Check{Goal: goal, Value: &high, Met: goal.Holds(low) && goal.Holds(high)}
	if goal.Operator == "!=" {
		check.Met = goal.Bound < low || goal.Bound > high
	}
	if goal.Operator[0] == '>' || goal.Holds(high) && !goal.Holds(low) {
		check.Value = &low
	}
	return check, nil
}

// cost is infinite for a setting with no price, which can then never be cheapest.
func (probe *Probe) cost() float64 {
	if probe.Summary.Cost == nil {
		return math.Inf(1)
	}
	return *probe.Summary.Cost
}
