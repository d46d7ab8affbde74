package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "sweep", place: 30, arguments: "FILE... --vary path=values",
		summary: "How does the answer move with a setting?",
		details: `
Several --vary make a grid. An impossible combination is skipped, and gives exit status 1.
With --out, each finished run is kept, and the same command resumes after an interrupt.
Every run must meet the expectations; a shard with --out leaves these checks, and the
report, to gpuqsim merge.`,
		examples: `
			gpuqsim sweep example:lock-baseline --vary lock.limit=1..8
			gpuqsim sweep example:lock-baseline --vary lock.limit=1,2,4 --vary lock.requeue=2s..10s:2s --out grid
			gpuqsim sweep jobs.csv --vary gpus=64..1024:8 --shard 2/8 --out part2
			gpuqsim sweep jobs.csv --vary gpus=64..1024:8 --via slurm --sbatch=--partition=cpu --out grid`,
		setup: setupSweep,
	})
}

// sweepFlags are all the flags of the sweep command.
type sweepFlags struct {
	vary   varyFlag
	input  *inputFlags
	output *format
	out    *outFlag
	expect *goalFlag
	shard  sweep.Shard
	farm   *farmFlags
	// grid is vary with each * replaced, once the files are read.
	grid sweep.Grid
}

func setupSweep(flags *pflag.FlagSet) func(*console, []string) error {
	f := &sweepFlags{}
	flags.Var(&f.vary, "vary", varyUsage)
	f.input, f.output, f.out, f.expect = addInputFlags(flags), addFormatFlag(flags), addOutFlag(flags), addExpectFlag(flags)
	flags.Func("shard", "run only part `i/n` of the grid; 0/n is the same as n/n", func(text string) (err error) {
		f.shard, err = sweep.ParseShard(text)
		return err
	})
	f.farm = addFarmFlags(flags)
	return f.sweep
}

func (f *sweepFlags) sweep(c *console, files []string) error {
	if err := sweep.Grid(f.vary).Check(); err != nil {
		return usageError{err}
	}
	if err := f.checkFarm(files); err != nil {
		return err
	}
	s, err := f.input.load(c, files)
	if err != nil {
		return err
	}
	f.grid, err = sweep.Grid(f.vary).Expand(s.inputs, s.settings)
	if err != nil {
		return err
	}
	sw, err := sweep.New(s.inputs, s.settings, f.grid)
	if err != nil {
		return err
	}
	if f.farm.emit != "" {
		return f.emitKubernetes(c, s, files)
	}
	var dir *folder
	f.out.ownSignals = true
	if f.shard.Count <= 1 {
		dir, err = f.out.openTable(s.Files, plots.SweepFiles())
		if err != nil {
			return err
		}
		defer dir.close()
	}
	if f.farm.via != "" {
		if err := f.runOnSlurm(c, sw, files); err != nil {
			return err
		}
	}
	var store *sweep.Store
	if f.out.path != "" {
		store, err = f.openStore(sw, f.shard.Count)
		if err != nil {
			return err
		}
		defer exitOnInterrupt(func() {
			sweep.StopWriting()
			dir.discard()
			kept, total := store.Count()
			fmt.Fprintf(c.stderr, "\ngpuqsim: interrupted with %d of %d runs kept; the same command resumes\n", kept, total)
		})()
	}
	points := len(f.shard.Points(f.grid))
	bar := c.startProgress(points)
	result, err := sw.Run(sweep.Options{Shard: f.shard, Store: store, Progress: bar.set}, *f.expect...)
	bar.clear()
	if err != nil {
		return err
	}
	if result.Reused > 0 && f.farm.via == "" {
		c.note(fmt.Sprintf("%d of %d runs were already in %s", result.Reused, len(result.Runs), f.out.path))
	}
	if err := showSweep(c, result, f.output, dir); err != nil {
		return err
	}
	if store != nil && f.shard.Count > 1 {
		return nil // the merge judges it, and a cluster would retry a shard that fails
	}
	return judgeSweep(result, points)
}

// judgeSweep fails a sweep that skipped some of its points, or that missed an expectation.
func judgeSweep(result *sweep.Result, points int) error {
	if len(result.Runs) < points {
		return fmt.Errorf("ran %d of %d points, and skipped the impossible ones", len(result.Runs), points)
	}
	return missed(missesOfRuns(result.Runs...))
}

func showSweep(c *console, result *sweep.Result, output *format, dir *folder) error {
	c.warn(result.Warnings...)
	c.warn(blindSpotsOfRuns(result.Runs)...)
	a := answer{plots.Sweep(result), result, plots.RunRows(result.Runs)}
	if dir != nil {
		if err := dir.finishTable(c, a, plots.SweepReport(result, a.document)); err != nil {
			return err
		}
	}
	return output.write(c, a)
}

func (f *sweepFlags) openStore(sw *sweep.Sweep, shards int) (*sweep.Store, error) {
	build, err := buildID()
	if err != nil {
		return nil, fmt.Errorf("cannot tell which build of gpuqsim this is, so runs cannot be kept: %w", err)
	}
	return sw.Open(f.out.path, build, shards, *f.expect...)
}

// buildID differs between any two builds that may give different results. A build
// of a clean commit has the same one on every platform.
func buildID() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") && !strings.HasSuffix(info.Main.Version, "+dirty") {
		return info.Main.Version, nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = program.Close() }() // it is only read
	hash := sha256.New()
	_, err = io.Copy(hash, program)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
