package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

func init() {
	register(&command{
		name: "import", place: 80, arguments: "FILE...",
		summary: "Turn any trace or cluster export into a job CSV on standard output.",
		details: "Reads sacct and squeue, Kueue Workloads, Kubernetes Jobs and Pods, Argo Workflows,\n" +
			"Volcano jobs, PBS logs, GitHub Actions jobs, SWF, Philly, Helios, Acme, Alibaba v2023\n" +
			"and any other table, as text, .xlsx or Parquet.\n" +
			"Standard error tells what was read, and what was skipped and why. The other\n" +
			"commands read the same files directly.",
		examples: `
			gpuqsim import sacct.txt > jobs.csv
			kubectl get workflows,pods -A -o json | gpuqsim import - > jobs.csv
			gpuqsim import log.csv --map submit=queued,duration=minutes:min,gpu=cards
			gpuqsim import jobs.csv --set workload.resample=4 --seed 2`,
		setup: setupImport,
	})
}

func setupImport(flags *pflag.FlagSet) func(*console, []string) error {
	input := addReadFlags(flags, nil)
	input.declare([]shorthand{{"seed", "seed", "the seed `N` of generated or resampled jobs (default 1)"}})
	out := addOutFlag(flags)
	flags.Lookup("out").Usage = "write jobs.csv into this `folder`, in place of standard output"
	flags.Func("format", "the `name` of the format: only csv", func(name string) error {
		if name != "csv" {
			return errors.New("import writes a job CSV; for figures in other formats, use gpuqsim run")
		}
		return nil
	})
	offer(flags, "format", "csv")
	return func(c *console, files []string) error {
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		// Jobs without a duration cannot be run yet, but they can be written.
		jobs, err := s.Jobs(0)
		if err != nil && len(jobs) == 0 {
			return err
		}
		if err != nil {
			c.warn(err.Error())
		}
		var implied []string
		for _, hint := range s.Trace().Hints {
			implied = append(implied, hint.Path+"="+hint.Value)
		}
		if len(implied) > 0 {
			c.note("a job CSV holds no settings; to run it like the export, add --set " + strings.Join(implied, ","))
		}
		if out.path != "" {
			return saveJobs(c, out, s.Files, jobs)
		}
		_ = traces.Write(c.stdout, jobs) // a failed write is reported when the console is flushed
		return nil
	}
}

func saveJobs(c *console, out *outFlag, inputs []string, jobs []sim.Job) error {
	dir, err := out.openFor(inputs, []string{jobsFile})
	if err != nil {
		return err
	}
	defer dir.close()
	if err := dir.Create(jobsFile, func(w io.Writer) error { return traces.Write(w, jobs) }); err != nil {
		return err
	}
	if err := dir.Commit(); err != nil {
		return err
	}
	c.note("wrote " + dir.Path(jobsFile))
	return nil
}
