package main

import (
	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "run", place: 10, arguments: "FILE...",
		summary: "When does the queue drain, who waits, who starves, and why?",
		examples: `
			gpuqsim run example:lock-baseline
			gpuqsim run workflows.json pods.json semaphore.yaml --set lock.limit=2
			gpuqsim run kueue.yaml jobs.csv --expect 'starved==0' --out report
			gpuqsim run jobs.csv --gpus 512 --format json`,
		setup: setupRun,
	})
}

func setupRun(flags *pflag.FlagSet) func(*console, []string) error {
	input, output, out, expect := addInputFlags(flags), addFormatFlag(flags), addOutFlag(flags), addExpectFlag(flags)
	noFindings := flags.Bool("no-findings", false, "leave out the findings, for which up to 200,000 jobs are simulated again")
	return func(c *console, files []string) error {
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		dir, err := out.openRun(s.Scenario)
		if err != nil {
			return err
		}
		defer dir.close()
		outcome, err := run.Scenario(s.Scenario, run.Options{Log: dir != nil, NoFindings: *noFindings})
		if err == nil {
			err = outcome.AddWithoutHolds(run.Options{})
		}
		if err != nil {
			return err
		}
		c.warn(outcome.Warnings...)
		summary := outcome.Summary
		verdicts, err := metrics.Check(expect.with(s.Scenario), summary)
		if err != nil {
			return err
		}
		c.warn(blindSpots(expect.with(s.Scenario), summary)...)
		result := answer{plots.Run(summary, verdicts), summary, plots.SummaryRows(summary)}
		if err := dir.finishRun(c, result, outcome); err != nil {
			return err
		}
		return output.conclude(c, result, missesOf(verdicts))
	}
}
