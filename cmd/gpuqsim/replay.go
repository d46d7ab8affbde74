package main

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "replay", place: 50, arguments: "FILE...",
		summary: "How well does the model reproduce what was recorded?",
		details: `
			Simulates finished jobs under the given configuration, and sets predicted beside recorded.
			Without a configuration, the capacity is the recorded peak use.`,
		examples: `
			gpuqsim replay sacct.txt slurm.conf --out report
			gpuqsim replay cluster.yaml workloads.json --tolerance 5%,wait.p95=1m
			gpuqsim replay workflows.json pods.json semaphore.yaml --fit --save calibrated.yaml`,
		setup: setupReplay,
	})
}

func setupReplay(flags *pflag.FlagSet) func(*console, []string) error {
	var tolerances replay.Tolerances
	fit := flags.Bool("fit", false, "estimate the overheads on the first half of the jobs, and report on the second")
	flags.Var(&tolerances, "tolerance", "exit with status 3 if the drain is off by more than this `bound`; or name figures, as in wait.p95=10%")
	input, output := addInputFlags(flags), addFormatFlag(flags)
	return func(c *console, files []string) error {
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		comparison, _, err := replay.Run(s.inputs, replay.Options{Settings: s.settings, Fit: *fit})
		if err != nil {
			return err
		}
		c.warn(comparison.Outcome.Warnings...)
		misses, err := tolerances.Missed(comparison)
		if err != nil {
			return err
		}
		if err := output.write(c.stdout, answer{plots.Replay(comparison, "recorded"), comparison, plots.ReplayRows(comparison)}); err != nil {
			return err
		}
		if len(misses) > 0 {
			return missedf("missed: %s", strings.Join(misses, "; "))
		}
		return nil
	}
}
