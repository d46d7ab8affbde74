package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/outdir"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "replay", place: 50, arguments: "FILE...",
		summary: "How well does the model reproduce what was recorded?",
		details: `
Simulates finished jobs under the given configuration, and sets predicted beside recorded.
Without a configuration, the capacity is the recorded peak use. --expect is held against
the prediction.`,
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
	saved := outdir.File{Path: f.save, Mark: "# Written by gpuqsim replay.\n", Inputs: s.Files}
	if f.save != "" {
		if err := saved.Check(); err != nil {
			return err
		}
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
	if err := dir.finishReplay(c, result, comparison); err != nil {
		return err
	}
	if f.save != "" {
		if err := saveScenario(c, saved, calibrated); err != nil {
			return err
		}
	}
	f.output.noteAside(c, comparison.Notes)
	if err := f.output.write(c, result); err != nil {
		return err
	}
	return missed(misses)
}

// finishReplay does nothing on nil.
func (f *folder) finishReplay(c *console, a answer, comparison *replay.Comparison) error {
	if f == nil {
		return nil
	}
	if err := comparison.Outcome.Scenario.Save(f.Create); err != nil {
		return err
	}
	if err := f.addRunFiles(comparison.Outcome); err != nil {
		return err
	}
	return f.finish(c, a, plots.ReplayReport(comparison))
}

// saveScenario writes s with its traces named as seen from the new file.
func saveScenario(c *console, file outdir.File, s *scenario.Scenario) error {
	var traces []string
	for _, read := range s.Trace().Files {
		if info, err := os.Stat(read.Name); read.HasJobs && (err != nil || !info.Mode().IsRegular()) {
			c.warn(file.Path + " cannot name " + read.Name + "; give those jobs beside it")
		} else if read.HasJobs {
			traces = append(traces, pathFrom(filepath.Dir(file.Path), read.Name))
		}
	}
	text, err := s.YAML(traces...)
	if err == nil {
		err = file.Write(text)
	}
	if err == nil {
		c.note("wrote " + file.Path)
	}
	return err
}

// pathFrom keeps a relative path relative, so that a folder can be moved whole.
func pathFrom(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	if relative, err := filepath.Rel(folder, path); err == nil {
		return filepath.ToSlash(relative)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
