package main

import (
	"cmp"
	"time"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/forecast"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "forecast", place: 60, arguments: "FILE...",
		summary: "Given the queue as exported now, when does each pending job start?",
		details: `
Needs the cluster's configuration and an export with its running and pending jobs. Run
times come from like jobs that have finished, else from workload.assume.duration or time
limits. With a history of 100 jobs or more, the ranges are calibrated on past forecasts.
For --expect, the drain counts from the snapshot.`,
		examples: `
			gpuqsim forecast sacct.txt slurm.conf
			gpuqsim forecast cluster.yaml workloads.json --set workload.assume.duration=40m
			gpuqsim forecast sacct.txt slurm.conf --add 'gpu=8,duration=2h,queue=batch'
			gpuqsim forecast sacct.txt slurm.conf --backtest`,
		setup: setupForecast,
	})
}

func setupForecast(flags *pflag.FlagSet) func(*console, []string) error {
	var opts forecast.Options
	flags.StringVar(&opts.Now, "now", "", "the `time` of the snapshot, as a date, since second 0, or \"now\" (default: its latest stamp)")
	flags.StringArrayVar(&opts.Add, "add", nil, "ask about one more `job`, as in 'gpu=8,duration=2h,queue=q'; may be repeated")
	flags.Func("arrivals", "expect the jobs of the last `period`, as in 1d, to come once more; 0s for none (default 1d if there is a history)", func(text string) error {
		err := opts.Arrivals.UnmarshalText([]byte(text))
		opts.Arrivals = cmp.Or(opts.Arrivals, -1) // 0 would mean the default
		return err
	})
	backtest := flags.Bool("backtest", false, "forecast the log's later jobs at their submits, and print how often the ranges held")
	input, output, out, expect := addInputFlags(flags), addFormatFlag(flags), addOutFlag(flags), addExpectFlag(flags)
	input.snapshot = true
	flags.Lookup("replications").Usage = "take the median and the range of `N` runs (default 1; if anything is random, 50, or down to 10 for a long queue)"
	return func(c *console, files []string) error {
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		if opts.Now == "now" {
			opts.Now = time.Now().UTC().Format(time.RFC3339)
		}
		opts.Settings = s.settings
		if *backtest {
			return backtestForecast(c, flags, s, opts, output)
		}
		dir, err := out.open(s.Files, append(plots.RunFiles(), jobsFile, eventsFile)...)
		if err != nil {
			return err
		}
		defer dir.close()
		opts.Log = dir != nil
		r, err := forecast.Run(s.inputs, opts)
		if err == nil && dir != nil {
			err = r.Outcome.Scenario.Save(dir.Create)
		}
		if err != nil {
			return err
		}
		c.warn(r.Outcome.Warnings...)
		verdicts, err := metrics.Check(*expect, r.Outlook())
		if err != nil {
			return err
		}
		result := answer{plots.Forecast(r, verdicts), r, plots.ForecastRows(r)}
		if dir != nil {
			if err := dir.addRunFiles(r.Outcome); err != nil {
				return err
			}
			if err := dir.finish(c, result, plots.ForecastReport(result.document, r)); err != nil {
				return err
			}
		}
		output.noteAside(c, r.Forecast.Notes)
		return output.conclude(c, result, missesOf(verdicts))
	}
}

func backtestForecast(c *console, flags *pflag.FlagSet, s *loaded, opts forecast.Options, output *format) error {
	for _, name := range []string{"add", "arrivals", "expect", "out"} {
		if flags.Changed(name) {
			return usagef("--%s does not go with --backtest, which only scores past forecasts; leave one out", name)
		}
	}
	b, err := forecast.RunBacktest(s.inputs, opts)
	if err != nil {
		return err
	}
	output.noteAside(c, b.Notes)
	return output.write(c, answer{plots.Backtest(b), b, plots.BacktestRows(b)})
}
