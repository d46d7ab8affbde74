package workbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/plots"
)

// These bound what one click can start. The command line takes more.
const maxVariants, maxSweepRuns = 12, 500

var commands = map[string]func(context.Context, task) (*answer, error){
	"run": runOne, "compare": runComparison, "sweep": runSweep, "plan": runPlan, "replay": runReplay,
}

func runOne(ctx context.Context, t task) (*answer, error) {
	s, err := t.inputs.Resolve(t.settings...)
	if err != nil {
		return nil, err
	}
	outcome, err := run.Scenario(s, run.Options{Context: ctx, Log: true})
	if err != nil {
		return nil, err
	}
	verdicts, err := metrics.Check(s.Expect, outcome.Summary)
	if err != nil {
		return nil, err
	}
	d := plots.Run(outcome.Summary, verdicts)
	d.Warn(slices.Concat(s.Warnings, outcome.Warnings)...)
	return &answer{document: d, outcome: outcome, chosen: []choice{{scenario: s}}, report: func() (*plots.Report, error) { return plots.RunReport(d, outcome) }}, nil
}

func runComparison(ctx context.Context, t task) (*answer, error) {
	if len(t.Variants) > maxVariants {
		return nil, fmt.Errorf("at most %d what-ifs can be compared here; remove some", maxVariants)
	}
	variants := []compare.Variant{{Name: "baseline", Inputs: t.inputs}}
	for _, v := range t.Variants {
		parsed, _, err := v.parse()
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(variants, func(other compare.Variant) bool { return other.Name == parsed.Name }) {
			return nil, &fieldError{"name", fmt.Errorf("%q is taken; choose another name", parsed.Name)}
		}
		variants = append(variants, compare.Variant{Name: parsed.Name, Inputs: t.inputs, Set: parsed.Set})
	}
	comparison, err := compare.New(variants, t.settings)
	if err != nil {
		return nil, err
	}
	result, err := comparison.RunContext(ctx)
	if err != nil {
		return nil, err
	}
	a := &answer{}
	for i := 1; i < len(result.Runs); i++ {
		if err := result.Runs[i].Hold(result.Scenarios[i].Expect); err != nil {
			return nil, err
		}
		a.chosen = append(a.chosen, choice{name: result.Runs[i].Name, scenario: result.Scenarios[i]})
	}
	a.document = plots.Comparison(result)
	a.document.Warn(result.Warnings...)
	a.report = func() (*plots.Report, error) { return plots.ComparisonReport(result, a.document), nil }
	return a, nil
}

func (t task) grid() (grid sweep.Grid, err error) {
	for _, text := range t.Vary {
		axis, err := sweep.ParseAxis(text)
		if err != nil {
			return nil, inField("vary", err)
		}
		grid = append(grid, axis)
	}
	if len(grid) == 0 && t.Growth != "" {
		return nil, nil
	}
	grid, err = grid.Expand(t.inputs, t.settings)
	return grid, inField("vary", err)
}

func runSweep(ctx context.Context, t task) (*answer, error) {
	grid, err := t.grid()
	if err == nil && grid.Len() > maxSweepRuns {
		err = inField("vary", fmt.Errorf("this makes more than %d runs; take larger steps, as in 8..64:8, or let Plan search", maxSweepRuns))
	}
	if err != nil {
		return nil, err
	}
	checked, err := sweep.New(t.inputs, t.settings, grid)
	if err != nil {
		return nil, inField("vary", err)
	}
	result, err := checked.Run(sweep.Options{Context: ctx, Progress: func(done int) { t.progress(done, grid.Len()) }})
	if err != nil {
		return nil, err
	}
	d := plots.Sweep(result)
	d.Warn(result.Warnings...)
	return &answer{document: d, report: func() (*plots.Report, error) { return plots.SweepReport(result, d), nil }}, nil
}

func (t task) planQuestion(ctx context.Context) (q plan.Question, err error) {
	q = plan.Question{Context: ctx, Progress: func(done int) { t.progress(done, 0) }}
	q.Grid, err = t.grid()
	if err != nil {
		return q, err
	}
	for _, text := range t.Goals {
		goal, err := metrics.ParseGoal(text)
		if err != nil {
			return q, inField("goals", err)
		}
		q.Goals = append(q.Goals, goal)
	}
	if len(q.Goals) == 0 {
		return q, inField("goals", errors.New("give a goal, as in wait.p95<=10m"))
	}
	if t.Minimize != "" {
		metric, err := metrics.ParseMetric(t.Minimize)
		if err != nil {
			return q, inField("minimize", err)
		}
		q.Minimize = &metric
	}
	if t.Growth == "" {
		return q, nil
	}
	q.Months, err = strconv.Atoi(cmp.Or(t.Months, "12"))
	if err != nil || q.Months < 1 {
		return q, inField("months", errors.New("give a whole number of months"))
	}
	q.Growth, err = plan.ParseRate(t.Growth)
	return q, inField("growth", err)
}

func runPlan(ctx context.Context, t task) (*answer, error) {
	q, err := t.planQuestion(ctx)
	if err != nil {
		return nil, err
	}
	result, err := plan.Search(t.inputs, t.settings, q)
	if err != nil {
		return nil, err
	}
	a := &answer{}
	if result.Best != nil {
		a.chosen = []choice{{scenario: result.Scenario, set: result.Best.Set}}
		err = result.Best.Hold(result.Scenario.Expect)
	}
	a.document = plots.Plan(result)
	a.document.Warn(result.Warnings...)
	a.report = func() (*plots.Report, error) { return plots.PlanReport(result, a.document), nil }
	return a, err
}

func runReplay(ctx context.Context, t task) (*answer, error) {
	comparison, s, err := replay.Run(t.inputs, replay.Options{Context: ctx, Settings: t.settings, Log: true})
	if err != nil {
		return nil, err
	}
	d := plots.Replay(comparison)
	d.Warn(slices.Concat(cmp.Or(s, comparison.Outcome.Scenario).Warnings, comparison.Outcome.Warnings)...)
	return &answer{document: d, report: func() (*plots.Report, error) { return plots.ReplayReport(comparison), nil }}, nil
}
