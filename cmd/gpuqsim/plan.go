package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "plan", place: 40, arguments: "FILE... --vary path=values --goal COMPARISON",
		summary: "What is the least, or the cheapest, that meets the goal?",
		details: `
With randomness, a goal must hold at the bad end of its 95% interval. A setting that
rejects jobs, or never starts them, meets no goal. Without --goal, the scenario's
expectations are the goals. The answer must also meet the expectations. A * in a path or
a group stands for each entry. With --out, apply/ holds the answer as the cluster takes it.`,
		examples: `
			gpuqsim plan example:lock-baseline --vary lock.limit=1..8 --goal 'drain<=1m'
			gpuqsim plan jobs.csv --vary gpus=128..2048 --goal 'wait.mean<=10m' --goal 'starved==0'
			gpuqsim plan jobs.csv --gpus 512 --vary workload.demand=1..3:0.05 --goal 'wait.p95<=1h' --prefer most
			gpuqsim plan kueue.yaml jobs.csv --vary 'quota.queues.*.nominal.gpu=0..400' --goal 'wait.p95[queue=*]<=1h' --minimize gpus
			gpuqsim plan jobs.csv --gpus 512 --goal 'wait.p95<=1h' --growth 8% --months 18`,
		setup: setupPlan,
	})
}

var preferences = []string{string(plan.Least), string(plan.Most), string(plan.Cheapest)}

// addQuestionFlags declares the flags that say what to search for.
func addQuestionFlags(flags *pflag.FlagSet) *plan.Question {
	q := &plan.Question{}
	flags.Var((*varyFlag)(&q.Grid), "vary", varyUsage)
	flags.Var((*goalFlag)(&q.Goals), "goal", "a `comparison` that must hold, as in 'wait.p95<=10m'; may be repeated")
	flags.Func("minimize", "rank the settings that meet the goals by this `metric`, as in gpus or cost_per_month", func(text string) error {
		metric, err := metrics.ParseMetric(text)
		q.Minimize = &metric
		return err
	})
	offer(flags, "minimize", "gpus", "cost_per_month", "wait.mean", "turnaround.mean")
	flags.Func("prefer", "`which` setting is best: least, most or cheapest (default least; with prices and several --vary, cheapest)", func(text string) error {
		q.Prefer = plan.Preference(text)
		if !slices.Contains(preferences, text) {
			return errors.New("use least, most or cheapest")
		}
		return nil
	})
	offer(flags, "prefer", preferences...)
	flags.Func("growth", "let demand grow by this `rate` a month, as in 8%, and say what to buy by when", func(text string) (err error) {
		q.Growth, err = plan.ParseRate(text)
		return err
	})
	flags.Func("months", "look `N` months ahead with --growth (default 12)", countFrom(1, &q.Months))
	flags.Func("budget", "try at most this many `runs` (default 20 for each setting that varies, and at least 256)", countFrom(1, &q.Budget))
	flags.Func("tolerate", "let up to `N` jobs be rejected or never start", countFrom(0, &q.Tolerate))
	return q
}

// countFrom reads a flag's whole number into n.
func countFrom(least int, n *int) func(string) error {
	return func(text string) (err error) {
		*n, err = strconv.Atoi(text)
		if err != nil || *n < least {
			return fmt.Errorf("give a whole number, %d or more", least)
		}
		return nil
	}
}

func setupPlan(flags *pflag.FlagSet) func(*console, []string) error {
	q := addQuestionFlags(flags)
	input, output, out, expect := addInputFlags(flags), addFormatFlag(flags), addOutFlag(flags), addExpectFlag(flags)
	return func(c *console, files []string) error {
		if q.Months != 0 && q.Growth == 0 {
			return usagef("--months needs --growth, as in --growth 8%%")
		}
		if err := q.Grid.CheckPaths(); err != nil && (q.Growth == 0 || len(q.Grid) > 0) {
			return usageError{err}
		}
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		if len(q.Goals) == 0 {
			q.Goals = s.Expect
		}
		if len(q.Goals) == 0 && q.Minimize == nil {
			return usagef("give a goal, as in --goal 'wait.p95<=10m'")
		}
		dir, err := out.openTable(s.Files, append(plots.PlanFiles(), scenarioFile))
		if err != nil {
			return err
		}
		defer dir.close()
		bar := c.startProgress(-1)
		q.Progress = bar.set
		result, err := plan.Search(s.inputs, s.settings, *q)
		bar.clear()
		if err != nil {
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
	if dir != nil && result.Best != nil {
		if err := dir.addApply([]string{""}, []*scenario.Scenario{result.Scenario}); err != nil {
			return err
		}
	}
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
