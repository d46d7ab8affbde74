package main

import (
	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/infer"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "infer", place: 55, arguments: "FILE...",
		summary: "What cluster would have produced this history?",
		details: `
Works out from a job log what its configuration does not state: pools, capacity over time,
outages, limits, holds, the start delay, order and backfill. It says where the recorded
waiting went, and how far to trust the result. Nothing that you give is changed.`,
		examples: `
			gpuqsim infer sacct.txt --save cluster.yaml --out report
			gpuqsim infer sacct.txt slurm.conf --save cluster.yaml
			gpuqsim compare cluster.yaml --variant more:capacity=1.25`,
		setup: setupInfer,
	})
}

func setupInfer(flags *pflag.FlagSet) func(*console, []string) error {
	save := flags.String("save", "", "write the scenario to this `file`, and its outages and holds beside it")
	input, output, out := addInputFlags(flags), addFormatFlag(flags), addOutFlag(flags)
	return func(c *console, files []string) error {
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		saved, err := newSavedScenario(*save, "infer", s.Files)
		if err != nil {
			return err
		}
		dir, err := out.open(s.Files, append(plots.InferenceFiles(), jobsFile, eventsFile)...)
		if err != nil {
			return err
		}
		defer dir.close()
		bar := c.startProgress(infer.Steps)
		bar.describe("steps")
		r, err := infer.Run(s.inputs, infer.Options{Settings: s.settings, Log: dir != nil, Progress: bar.set})
		bar.clear()
		if err != nil {
			return err
		}
		c.warn(r.Outcome.Warnings...)
		result := answer{plots.Inference(r), r, plots.ReplayRows(r.Comparison)}
		if err := dir.finishReplay(c, result, r.Comparison, func() *plots.Report { return plots.InferenceReport(r) }); err != nil {
			return err
		}
		if err := saved.write(c, r.Scenario, r.OutageRows()); err != nil {
			return err
		}
		output.noteAside(c, append([]string{r.Trust.String()}, r.Notes...))
		return output.write(c, result)
	}
}
