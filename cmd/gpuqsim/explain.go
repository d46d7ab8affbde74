package main

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/explain"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "explain", place: 70, arguments: "FILE... [--job ID]",
		summary: "Why did this job wait, and behind whom?",
		details: `
Without --job, it lists the worst waiters and the worst blockers. Stories are of the first
replication, the one that gpuqsim run --out writes to jobs.csv.`,
		examples: `
			gpuqsim explain example:lock-baseline
			gpuqsim explain kueue.yaml jobs.csv --job train-17
			gpuqsim explain kueue.yaml jobs.csv --job train-17 --set quota.queues.team-a.nominal.gpu=16`,
		setup: setupExplain,
	})
}

func setupExplain(flags *pflag.FlagSet) func(*console, []string) error {
	ids := flags.StringArray("job", nil, "the job's `ID`; may be repeated")
	top := flags.Int("top", 5, "without --job, list `N` waiters and blockers")
	input, output, out, expect := addInputFlags(flags), addFormatFlag(flags), addOutFlag(flags), addExpectFlag(flags)
	return func(c *console, files []string) error {
		if *top < 1 || *top > explain.MaxJobs || len(*ids) > 0 && flags.Changed("top") {
			return usagef("--top takes a number from 1 to %d, and does not go with --job", explain.MaxJobs)
		}
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		dir, err := out.open(s.Files, plots.StoryFiles()...)
		if err != nil {
			return err
		}
		defer dir.close()
		outcome, err := runFirst(c, s)
		if err != nil {
			return err
		}
		verdicts, err := metrics.Check(*expect, outcome.Summary)
		if err != nil {
			return err
		}
		result, err := tellStories(outcome, *ids, *top)
		if err != nil {
			return err
		}
		a := answer{plots.Stories(result), result, plots.StoryRows(result)}
		if dir != nil {
			if err := dir.finish(c, a, plots.StoryReport(result, a.document, s.Scenario)); err != nil {
				return err
			}
		}
		return output.conclude(c, a, missesOf(verdicts))
	}
}

func runFirst(c *console, s *loaded) (*run.Outcome, error) {
	first, err := s.inputs.Resolve(append(slices.Clip(s.settings), scenario.Setting{Path: "replications", Value: "1"})...)
	if err != nil {
		return nil, err
	}
	outcome, err := run.Scenario(first, run.Options{NoFindings: true})
	if err != nil {
		return nil, err
	}
	c.warn(outcome.Warnings...)
	return outcome, nil
}

func tellStories(outcome *run.Outcome, ids []string, top int) (*explain.Result, error) {
	if len(ids) > 0 {
		return explain.Jobs(outcome, ids...)
	}
	return explain.Worst(outcome, top)
}
