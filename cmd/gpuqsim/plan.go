package main

import (
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "plan", place: 40, arguments: "FILE... --vary path=values --goal COMPARISON",
		summary: "What is the least, or the cheapest, that meets the goal?",
		details: `
With randomness, a goal must hold at the bad end of its 95% interval. A setting that
rejects jobs, or never starts them, meets no goal. Without --goal, the scenario's
expectations are the goals. The answer must also meet the expectations.`,
		examples: `
			gpuqsim plan example:lock-baseline --vary lock.limit=1..8 --goal 'drain<=1m'
			gpuqsim plan jobs.csv --vary gpus=128..2048 --goal 'wait.mean<=10m' --goal 'starved==0'
			gpuqsim plan jobs.csv --gpus 512 --vary workload.load=1..3:0.05 --goal 'wait.p95<=1h' --prefer most`,
		setup: setupPlan,
	})
}

var preferences = []string{string(plan.Least), string(plan.Most), string(plan.Cheapest)}

func setupPlan(flags *pflag.FlagSet) func(*console, []string) error {
	var (
		q     plan.Question
		goals goalFlag
	)
	vary := addVaryFlag(flags)
	flags.Var(&goals, "goal", "a `comparison` that must hold, as in 'wait.p95<=10m'; may be repeated")
	flags.Func("prefer", "`which` setting is best: least, most or cheapest (default least; with prices and several --vary, cheapest)", func(text string) error {
		if q.Prefer = plan.Preference(text); !slices.Contains(preferences, text) {
			return errors.New("use least, most or cheapest")
		}
		return nil
	})
	offer(flags, "prefer", preferences...)
	tolerate := flags.Uint32("tolerate", 0, "let up to `N` jobs be rejected or never start")
	input, output, out, expect := addInputFlags(flags), addFormatFlag(flags), addOutFlag(flags), addExpectFlag(flags)
	return func(c *console, files []string) error {
		q.Grid, q.Tolerate = sweep.Grid(*vary), int(*tolerate)
		if err := q.Grid.CheckPaths(); err != nil {
			return usageError{err}
		}
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		if q.Goals = goals; len(goals) == 0 {
			q.Goals = s.Expect
		}
		if len(q.Goals) == 0 {
			return usagef("give a goal, as in --goal 'wait.p95<=10m'")
		}
		dir, err := out.openTable(s.Files, append(plots.PlanFiles(), scenarioFile))
		if err != nil {
			return err
		}
		defer dir.close()
		bar := c.startProgress(-1)
		q.Progress = bar.set
		result, err := plan.Search(s.inputs, s.settings, q)
		if bar.clear(); err != nil {
			return err
		}
		if result.Best != nil {
			if err := result.Best.Hold(expect.with(result.Scenario)); err != nil {
				return err
			}
		}
		return showPlan(c, result, output, dir)
	}
}

func showPlan(c *console, result *plan.Result, output *format, dir *folder) error {
	c.warn(result.Warnings...)
	a := answer{plots.Plan(result), result, plots.PlanRows(result)}
	if dir != nil {
		if err := result.Scenario.Save(dir.Create); err != nil {
			return err
		}
		if err := dir.finishTable(c, a, plots.PlanReport(result, a.document)); err != nil {
			return err
		}
	}
	if err := output.write(c, a); err != nil {
		return err
	}
	if result.Best == nil {
		return missedf("no setting meets the goals. %s", plots.PlanObstacles(result)[0])
	}
	return missed(missesOfRuns(result.Best.Run))
}
