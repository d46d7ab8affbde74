// Package matmul is a real job to check predictions with: a fixed amount of
// matrix multiplication on a GPU or a CPU, verified and stamped with its times.
package matmul

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// The back ends. Auto is CUDA where that loads, and else CPU.
const (
	Auto = "auto"
	CUDA = "cuda"
	CPU  = "cpu"
)

// The bounds of Options. Three matrices of maxSize take 12 GiB.
const (
	maxSize   = 32768
	MaxRepeat = 1_000_000_000
)

// launched is as near as the program can tell to the start of its process.
var launched = time.Now()

// Options describe one job.
type Options struct {
	Backend string
	// Size is the order of the square float32 matrices, and Repeat the number of products.
	Size, Repeat int
	// Hold is how long the job keeps the device, idle, after its work.
	Hold time.Duration
	// Started, if set, is given the report as it stands when the work begins.
	Started func(Report)
}

// Check reports what is wrong with the options.
func (o *Options) Check() error {
	switch {
	case o.Backend != Auto && o.Backend != CUDA && o.Backend != CPU:
		return fmt.Errorf("unknown back end %q; choose auto, cuda or cpu", o.Backend)
	case o.Size < 1 || o.Size > maxSize:
		return fmt.Errorf("the size is %d; give 1 to %d", o.Size, maxSize)
	case o.Repeat < 1 || o.Repeat > MaxRepeat:
		return fmt.Errorf("the repeat count is %d; give 1 to %d", o.Repeat, MaxRepeat)
	case o.Hold < 0:
		return fmt.Errorf("the hold is %s; give 0s or more", o.Hold)
	}
	return nil
}

// A device multiplies row-major square matrices.
type device interface {
	name() string
	load(a, b []float32, size int) error
	// multiply computes the product once, and may give up when ctx ends.
	multiply(ctx context.Context) error
	product() ([]float32, error)
	close() error
}

// Run does the job. A wrong product is an error, and so is the end of ctx; the
// report says how far the job got, and has no Outcome if it never started.
func Run(ctx context.Context, o Options) (Report, error) {
	if err := o.Check(); err != nil {
		return Report{}, err
	}
	return run(ctx, o, func() (device, error) { return openCUDA(driverNames, blasPaths()) })
}

func run(ctx context.Context, o Options, openGPU func() (device, error)) (report Report, err error) {
	report = Report{Launched: stamp(launched), Backend: CPU, Size: o.Size, Repeat: o.Repeat}
	var d device = &cpu{}
	if o.Backend != CPU {
		switch gpu, err := openGPU(); {
		case err == nil:
			d, report.Backend = gpu, CUDA
		case o.Backend == CUDA:
			return report, fmt.Errorf("the cuda back end is not available: %w", err)
		default:
			report.Note = "took the cpu back end: " + err.Error()
		}
	}
	defer func() { err = errors.Join(err, d.close()) }()
	report.Device = d.name()
	a, b := randomMatrix(o.Size, 1), randomMatrix(o.Size, 2)
	want := newReference(a, b, o.Size)
	if err := d.load(a, b, o.Size); err != nil {
		return report, err
	}
	if ctx.Err() != nil {
		return report, errors.New("the job was stopped before its start")
	}

	start := time.Now()
	report.Start, report.Outcome = stamp(start), Running
	if o.Started != nil {
		o.Started(report)
	}
	if err = work(ctx, d, want, &report); err == nil {
		select {
		case <-time.After(o.Hold):
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	report.End = stamp(start.Add(time.Since(start)))
	switch {
	case err == nil:
		report.Outcome = Succeeded
	case errors.Is(err, ctx.Err()):
		report.Outcome, err = Cancelled, errors.New("the job was stopped before its end")
	default:
		report.Outcome = Failed
	}
	return report, err
}

func work(ctx context.Context, d device, want *reference, report *Report) error {
	start := time.Now()
	for range report.Repeat {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := d.multiply(ctx); err != nil {
			return err
		}
	}
	n := float64(report.Size)
	report.GFLOPS = 2 * n * n * n * float64(report.Repeat) / float64(max(1, time.Since(start).Nanoseconds()))
	product, err := d.product()
	if err != nil {
		return err
	}
	report.Error = want.distance(product)
	if report.Error <= tolerance {
		return nil
	}
	err = fmt.Errorf("the product is wrong: it is off the float64 reference by %.2g, and %.2g is allowed", report.Error, tolerance)
	if report.Backend == CUDA && report.Error < tf32Error {
		return fmt.Errorf("%w; that is the rounding of TF32, which NVIDIA_TF32_OVERRIDE=0 switches off", err)
	}
	return err
}
