package main

import (
	"encoding/json"
	"runtime"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/matmul"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func init() {
	register(&command{
		name: "matmul", place: 95,
		summary: "Run one real job: matrix products, checked and stamped with their times.",
		details: "It prints one line of JSON. A wrong product fails the job.",
		examples: `
			gpuqsim matmul --backend cuda --repeat 100 --hold 30s
			gpuqsim matmul --backend cpu --size 1024
			gpuqsim matmul --print-pytorch > job.py`,
		setup: setupMatmul,
	})
}

var backends = []string{matmul.Auto, matmul.CUDA, matmul.CPU}

func setupMatmul(flags *pflag.FlagSet) func(*console, []string) error {
	var o matmul.Options
	var hold units.Time
	flags.StringVar(&o.Backend, "backend", matmul.Auto, "the `name` of the back end: cuda, cpu, or auto for cuda where it loads")
	offer(flags, "backend", backends...)
	flags.IntVar(&o.Size, "size", 4096, "multiply matrices of `N` by N")
	flags.IntVar(&o.Repeat, "repeat", 1, "multiply `N` times")
	flags.Var((*timeFlag)(&hold), "hold", "then keep the device, idle, for this long")
	threads := flags.Int("threads", 0, "use `N` threads on the CPU (default all)")
	announce := flags.Bool("announce", false, "also print a line when the work starts")
	script := flags.Bool("print-pytorch", false, "print the PyTorch version of the job, and run nothing")
	return func(c *console, args []string) error {
		const mostThreads = 4096
		o.Hold = wallTime(hold)
		switch err := o.Check(); {
		case len(args) > 0:
			return usagef("matmul takes no arguments, only flags; see gpuqsim matmul --help")
		case err != nil:
			return usageError{err}
		case *threads < 0 || *threads > mostThreads:
			return usagef("--threads is %d; give 1 to %d, or 0 for all", *threads, mostThreads)
		case *script:
			_, err := c.stdout.WriteString(matmul.PyTorchScript())
			return err
		}
		runtime.GOMAXPROCS(*threads)
		printLine := func(r matmul.Report) {
			_ = json.NewEncoder(c.stdout).Encode(r) // the last Flush reports a failure
			_ = c.stdout.Flush()
		}
		if *announce {
			o.Started = printLine
		}
		ctx, stop := untilInterrupt()
		defer stop()
		report, err := matmul.Run(ctx, o)
		if report.Note != "" {
			c.note(report.Note)
		}
		if report.Outcome != "" {
			printLine(report)
		}
		return err
	}
}
