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

type replayFlags struct {
	input      *inputFlags
	output     *format
	out        *outFlag
	expect     *goalFlag
	fit        bool
	save       string
	tolerances replay.Tolerances
}

func setupReplay(flags *pflag.FlagSet) func(*console, []string) error {
	f := &replayFlags{}
	flags.BoolVar(&f.fit, "fit", false, "estimate the overheads on the first half of the jobs, and report on the second")
	flags.StringVar(&f.save, "save", "", "write the scenario, with all that was inferred and fitted, to this `file`")
	flags.Var(&f.tolerances, "tolerance", "exit with status 3 if the drain is off by more than this `bound`; or name figures, as in wait.p95=10%")
	f.input, f.output, f.out, f.expect = addInputFlags(flags), addFormatFlag(flags), addOutFlag(flags), addExpectFlag(flags)
	return f.replay
}

func (f *replayFlags) replay(c *console, files []string) error {
	s, err := f.input.load(c, files)
	if err != nil {
		return err
	}
	saved, err := newSavedScenario(f.save, "replay", s.Files)
	if err != nil {
		return err
	}
	dir, err := f.out.open(s.Files, append(plots.ReplayFiles(), jobsFile, eventsFile)...)
	if err != nil {
		return err
	}
	defer dir.close()
	comparison, calibrated, err := replay.Run(s.inputs, replay.Options{Settings: s.settings, Fit: f.fit, Log: dir != nil})
	if err != nil {
		return err
	}
	c.warn(comparison.Outcome.Warnings...)
	misses, err := f.tolerances.Missed(comparison)
	if err != nil {
		return err
	}
	verdicts, err := metrics.Check(*f.expect, comparison.Predicted)
	if err != nil {
		return err
	}
	misses = append(misses, missesOf(verdicts)...)
	result := answer{plots.Replay(comparison), comparison, plots.ReplayRows(comparison)}
	if err := dir.finishReplay(c, result, comparison, func() *plots.Report { return plots.ReplayReport(comparison) }); err != nil {
		return err
	}
	if err := saved.write(c, calibrated, nil); err != nil {
		return err
	}
	f.output.noteAside(c, append([]string{comparison.Trust.String()}, comparison.Notes...))
	if err := f.output.write(c, result); err != nil {
		return err
	}
	return missed(misses)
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
