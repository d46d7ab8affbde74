package main

import (
	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "replay", place: 50, arguments: "FILE...",
		summary: "How well does the model reproduce what was recorded?",
		details: `
Simulates finished jobs under the given configuration, sets predicted beside recorded, and
says how far to trust the model. Without a configuration, the capacity is the recorded peak
use; infer works out more. --expect is held against the prediction.`,
		examples: `
			gpuqsim replay sacct.txt slurm.conf --out report
			gpuqsim replay cluster.yaml workloads.json --tolerance 5%,wait.p95=1m
			gpuqsim replay workflows.json pods.json semaphore.yaml --fit --save calibrated.yaml`,
		setup: setupReplay,
	})
}

func setupReplay(flags *pflag.FlagSet) func(*console, []string) error {
	fit := flags.Bool("fit", false, "estimate the overheads on the first half of the jobs, and report on the second")
	save := flags.String("save", "", "write the scenario, with all that was inferred and fitted, to this `file`")
	var tolerances replay.Tolerances
	flags.Var(&tolerances, "tolerance", "exit with status 3 if the drain is off by more than this `bound`; or name figures, as in wait.p95=10%")
	input, output, out, expect := addInputFlags(flags), addFormatFlag(flags), addOutFlag(flags), addExpectFlag(flags)
	return func(c *console, files []string) error {
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		saved, err := newSavedScenario(*save, "replay", s.Files)
		if err != nil {
			return err
		}
		dir, err := out.open(s.Files, append(plots.ReplayFiles(), jobsFile, eventsFile)...)
		if err != nil {
			return err
		}
		defer dir.close()
		comparison, calibrated, err := replay.Run(s.inputs, replay.Options{Settings: s.settings, Fit: *fit, Log: dir != nil})
		if err != nil {
			return err
		}
		c.warn(comparison.Outcome.Warnings...)
		misses, err := tolerances.Missed(comparison)
		if err != nil {
			return err
		}
		verdicts, err := metrics.Check(*expect, comparison.Predicted)
		if err != nil {
			return err
		}
		result := answer{plots.Replay(comparison), comparison, plots.ReplayRows(comparison)}
		if err := dir.finishReplay(c, result, comparison, func() *plots.Report { return plots.ReplayReport(comparison) }); err != nil {
			return err
		}
		if err := saved.write(c, calibrated, nil); err != nil {
			return err
		}
		output.noteAside(c, append([]string{comparison.Trust.String()}, comparison.Notes...))
		return output.conclude(c, result, append(misses, missesOf(verdicts)...))
	}
}

// finishReplay does nothing on nil.
func (f *folder) finishReplay(c *console, a answer, comparison *replay.Comparison, report func() *plots.Report) error {
	if f == nil {
		return nil
	}
	if err := comparison.Outcome.Scenario.Save(f.Create); err != nil {
		return err
	}
	if err := f.addRunFiles(comparison.Outcome); err != nil {
		return err
	}
	return f.finish(c, a, report())
}
