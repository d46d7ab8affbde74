package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/outdir"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/validate"
	"github.com/gpuqsim/gpuqsim/plots"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

const (
	calibrationFile = "calibration.json"
	predictionFile  = "prediction.json"
	measuredFile    = "measured.csv"
	exportFile      = "export.json"
)

func init() {
	register(&command{
		name: "validate", place: 90, arguments: "FILE...",
		summary: "Do real jobs behave as predicted?",
		details: `
It calibrates on probe jobs, writes its prediction down, runs the scenario's jobs for
real and compares. Without --out, the files go to a new temporary folder.`,
		examples: `
			gpuqsim validate example:matmul-batch --backend cpu
			gpuqsim validate example:matmul-batch --calibration box.json --set lock.limit=4
			gpuqsim validate slurm.conf jobs.csv --via slurm --backend cuda --out check
			gpuqsim validate example:lock-hold --via argo --image example.com/gpuqsim --dry-run`,
		setup: setupValidate,
	})
}

// A validation is one use of the command.
type validation struct {
	*console
	options     validate.Options
	calibration string
	tolerances  replay.Tolerances
	timeout     units.Time
	dryRun, yes bool

	plan *validate.Plan
	dir  *folder
}

func setupValidate(flags *pflag.FlagSet) func(*console, []string) error {
	v := &validation{}
	o := &v.options
	flags.StringVar(&o.Via, "via", "local", "the `queue` to run on: local, slurm, kueue or argo")
	flags.StringVar(&o.Backend, "backend", "auto", "the `name` of the jobs' back end: cuda, cpu or auto")
	flags.Var(&v.tolerances, "tolerance", "exit with status 3 if the drain is off by more than this `bound` (default 10%); or name figures, as in wait.p95=10%")
	flags.StringVar(&v.calibration, "calibration", "", "use the calibration in this `file`, or save it there if there is none")
	flags.Var((*timeFlag)(&o.ProbeTime), "probe-time", "calibrate for about this long (default 20s, on a cluster 90s)")
	flags.Var((*timeFlag)(&v.timeout), "timeout", "cancel the jobs after this long in all (default 10m past three times what is expected)")
	flags.BoolVar(&v.dryRun, "dry-run", false, "print what would be submitted, and run nothing")
	flags.BoolVarP(&v.yes, "yes", "y", false, "do not ask before using a cluster")
	flags.StringVar(&o.Job, "job", "", "the `name` of the job: matmul (default) or pytorch")
	flags.StringVar(&o.Program, "program", "", "the `path` of gpuqsim, or of Python for pytorch, where the jobs run")
	flags.StringVar(&o.JobCommand, "job-command", "", "run this shell `command` as the job; {repeat}, {hold}, {size} and {backend} are filled in")
	flags.IntVar(&o.Size, "size", 0, "multiply matrices of `N` by N (default 4096 on cuda, 512 on cpu)")
	flags.StringVar(&o.Queue, "queue", "", "the `name` of the Slurm partition or LocalQueue (default each job's queue)")
	flags.StringArrayVar(&o.SbatchArgs, "sbatch-arg", nil, "pass this `argument` on to sbatch; may be repeated")
	flags.StringVar(&o.Image, "image", "", "the container `image` of the jobs, for kueue and argo")
	flags.StringVar(&o.Context, "context", "", "the `name` of the kubectl context (default the current one)")
	flags.StringVar(&o.Namespace, "namespace", "", "the `name` of the namespace (default the context's)")
	flags.StringVar(&o.Semaphore, "semaphore", "", "take the Argo semaphore `CONFIGMAP/KEY` (default one of the run's own)")
	flags.StringVar(&o.ServiceAccount, "service-account", "", "the `name` of the Workflows' service account")
	offer(flags, "via", "local", "slurm", "kueue", "argo")
	offer(flags, "backend", backends...)
	offer(flags, "job", "matmul", "pytorch")
	output, out, input := addFormatFlag(flags), addOutFlag(flags), addInputFlags(flags)
	return func(c *console, files []string) error {
		v.console = c
		if len(v.tolerances) == 0 {
			_ = v.tolerances.Set("10%") // it is well-formed
		}
		if err := o.Check(); err != nil {
			return usageError{err}
		}
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		if v.plan, err = validate.NewPlan(s.inputs, s.settings, *o); err != nil {
			return err
		}
		c.warn(v.plan.Warnings...)
		prediction, err := v.predictFromFile()
		if err != nil {
			return err
		}
		if v.dryRun {
			return v.printScript(prediction)
		}
		out.ownSignals = true
		if out.path == "" {
			out.path = filepath.Join(os.TempDir(), v.plan.Name)
		}
		if err := v.confirm(prediction == nil); err != nil {
			return err
		}
		names := append(plots.ReplayFiles(), calibrationFile, predictionFile, measuredFile, exportFile)
		if v.dir, err = out.open(s.Files, names...); err != nil {
			return err
		}
		defer v.dir.close()
		return v.run(prediction, output)
	}
}

// predictFromFile returns nil if there is no calibration yet.
func (v *validation) predictFromFile() (*validate.Prediction, error) {
	if v.calibration == "" {
		return nil, nil
	}
	file, err := os.Open(v.calibration)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, outdir.File{Path: v.calibration}.Check()
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var prediction *validate.Prediction
	calibration, err := validate.ReadCalibration(file)
	if err == nil {
		prediction, err = v.plan.Predict(calibration)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", v.calibration, err)
	}
	return prediction, nil
}

func (v *validation) printScript(prediction *validate.Prediction) error {
	if prediction == nil {
		v.note("probe jobs would come first, and set each job's repeat count and size")
	}
	script, err := v.plan.Script(prediction)
	fmt.Fprint(v.stdout, printableLines(script))
	return err
}

// confirm says where the jobs would go and, for a cluster, asks.
func (v *validation) confirm(probes bool) error {
	place, warnings, err := v.plan.Survey()
	if err != nil {
		return err
	}
	what := fmt.Sprintf("%d jobs on %s", v.plan.Jobs, place)
	if v.plan.Jobs == 1 {
		what = "1 job on " + place
	}
	if probes {
		what += fmt.Sprintf(", after about %s of probe jobs, up to %d at once", v.plan.ProbeTime().Human(), v.plan.ProbesAtOnce())
	}
	v.note("about to run " + what)
	v.warn(warnings...)
	if v.yes || !v.options.OnCluster() {
		return nil
	}
	fmt.Fprint(v.stderr, "Go on? [y/N] ")
	reply, err := bufio.NewReader(io.LimitReader(os.Stdin, 100)).ReadString('\n')
	if err != nil {
		fmt.Fprintln(v.stderr)
	}
	reply = strings.ToLower(strings.TrimSpace(reply))
	if reply != "y" && reply != "yes" {
		return errors.New("nothing was submitted; answer y, or give --yes")
	}
	return nil
}

// context ends at an interrupt or at the timeout. Later interrupts are caught
// too, since giving up on the cancels would leave jobs behind.
func (v *validation) context() (context.Context, func()) {
	ctx, stop := untilInterrupt()
	cancel := context.CancelFunc(func() {})
	if v.timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, wallTime(v.timeout), fmt.Errorf("the timeout of %s has passed", v.timeout))
	}
	unwatch := context.AfterFunc(ctx, func() { fmt.Fprintln(v.stderr, "cancelling this run's jobs") })
	return ctx, func() {
		unwatch()
		cancel()
		stop()
	}
}

func (v *validation) run(prediction *validate.Prediction, output *format) (err error) {
	ctx, release := v.context()
	defer release()
	if prediction == nil {
		if prediction, err = v.calibrate(ctx); err != nil {
			return err
		}
	}
	v.warn(prediction.Warnings...)
	if err := errors.Join(v.dir.Keep(calibrationFile, prediction.Calibration.Write), v.dir.Keep(predictionFile, prediction.Write)); err != nil {
		return err
	}
	v.note(fmt.Sprintf("predicted a drain of %s on the %s back end, and wrote %s",
		prediction.First.End.Human(), prediction.Calibration.Backend, v.dir.Path(predictionFile)))

	measured, runErr := v.plan.Run(ctx, prediction)
	v.warn(measured.Warnings...)
	if err := v.keep(measured); err != nil || !measured.Complete {
		// Committing removes the report of an earlier run, which is not this one's.
		return errors.Join(runErr, err, v.dir.Commit())
	}
	result, err := validate.Compare(prediction, measured)
	if err != nil {
		return errors.Join(runErr, err, v.dir.Commit())
	}
	a := answer{plots.Validation(result), result, plots.ReplayRows(result.Comparison)}
	warnings := slices.Concat(v.plan.Warnings, prediction.Warnings, measured.Warnings)
	if err := errors.Join(v.dir.finish(v.console, a, plots.ValidationReport(result, warnings)), output.write(v.console, a), runErr); err != nil {
		return err
	}
	misses, err := v.tolerances.Missed(result.Comparison)
	return cmp.Or(err, missed(misses))
}

func (v *validation) calibrate(ctx context.Context) (*validate.Prediction, error) {
	calibration, err := v.plan.Calibrate(ctx)
	if err != nil {
		return nil, fmt.Errorf("calibrating: %w", err)
	}
	if v.calibration != "" {
		var text bytes.Buffer
		if err := errors.Join(calibration.Write(&text), outdir.File{Path: v.calibration}.Write(text.Bytes())); err != nil {
			return nil, err
		}
		v.note("wrote " + v.calibration)
	}
	return v.plan.Predict(calibration)
}

func (v *validation) keep(measured *validate.Measurement) error {
	if len(measured.Jobs) == 0 {
		return nil
	}
	if err := v.dir.Keep(measuredFile, func(w io.Writer) error { return traces.Write(w, measured.Jobs) }); err != nil {
		return err
	}
	v.note("wrote " + v.dir.Path(measuredFile))
	if measured.Export == nil {
		return nil
	}
	return v.dir.Keep(exportFile, func(w io.Writer) error {
		_, err := w.Write(measured.Export)
		return err
	})
}
