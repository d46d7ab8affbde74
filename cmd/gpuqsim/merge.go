package main

import (
	"cmp"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "merge", place: 35, arguments: "DIR...",
		summary: "Join the shards of a sweep, or name the missing ones.",
		details: `
Each DIR was the --out of gpuqsim sweep. The result is what one sweep would have given,
and every run must meet that sweep's expectations.`,
		examples: `
			gpuqsim merge part1 part2 part3
			gpuqsim merge grid --out grid`,
		setup: setupMerge,
	})
}

func setupMerge(flags *pflag.FlagSet) func(*console, []string) error {
	output, out, expect := addFormatFlag(flags), addOutFlag(flags), addExpectFlag(flags)
	return func(c *console, shards []string) error {
		if len(shards) == 0 {
			return usagef("name the folders that gpuqsim sweep --shard i/n --out wrote")
		}
		out.ownSignals = true
		dir, err := out.openTable(nil, plots.SweepFiles())
		if err != nil {
			return err
		}
		defer dir.close()
		defer exitOnInterrupt(func() {
			sweep.StopWriting()
			dir.discard()
		})()
		result, err := sweep.Merge(shards, out.path, *expect...)
		if err != nil {
			return err
		}
		return cmp.Or(showSweep(c, result, output, dir), judgeSweep(result, result.Grid.Len()))
	}
}
