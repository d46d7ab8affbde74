package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/farm"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/experiments/words"
)

const defaultShards = 16

// farmFlags say how a sweep goes to a cluster.
type farmFlags struct {
	via, emit    string
	shards       int
	sbatch       []string
	image, claim string
}

func addFarmFlags(flags *pflag.FlagSet) *farmFlags {
	f := &farmFlags{}
	flags.StringVar(&f.via, "via", "", "with `slurm`, run the sweep as a job array and collect it in --out")
	flags.StringVar(&f.emit, "emit", "", "with `kubernetes`, print an Indexed Job that runs the sweep")
	flags.IntVar(&f.shards, "shards", defaultShards, "split the sweep into at most `N` array tasks or pods")
	flags.StringArrayVar(&f.sbatch, "sbatch", nil, "one more `option` for sbatch, as in --sbatch=--time=30; may be repeated")
	flags.StringVar(&f.image, "image", "gpuqsim", "the Job's `image`, which has gpuqsim on its PATH")
	flags.StringVar(&f.claim, "claim", "gpuqsim", "the Job's volume claim, by `name`; it holds the files and gets the results")
	offer(flags, "via", "slurm")
	offer(flags, "emit", "kubernetes")
	return f
}

func (f *sweepFlags) checkFarm(files []string) error {
	given, via, emit := f.input.flags.Changed, f.farm.via, f.farm.emit
	switch {
	case given("via") && via != "slurm":
		return usagef("--via takes slurm; for Kubernetes use --emit kubernetes")
	case given("emit") && emit != "kubernetes":
		return usagef("--emit takes kubernetes; for Slurm use --via slurm")
	case via != "" && emit != "" || via+emit != "" && given("shard"):
		return usagef("give only one of --via, --emit and --shard")
	case via == "" && given("sbatch"):
		return usagef("--sbatch goes with --via slurm")
	case emit == "" && (given("image") || given("claim")):
		return usagef("--image and --claim go with --emit kubernetes")
	case via+emit == "" && given("shards"):
		return usagef("--shards goes with --via or --emit; to run one part here, give --shard i/n")
	case f.farm.shards < 1 || f.farm.image == "" || f.farm.claim == "":
		return usagef("--shards must be at least 1, and --image and --claim need a name")
	case via != "" && f.out.path == "":
		return usagef("--via slurm needs --out, a folder that the nodes share")
	}
	for _, file := range files {
		if via+emit != "" && isPipe(file) {
			return usagef("other machines cannot read the pipe %s; save it to a file", file)
		}
	}
	return nil
}

func isPipe(file string) bool {
	info, err := os.Stat(file)
	return file == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// work returns the command for each shard: this one, without the flags about the cluster.
func (f *sweepFlags) work(program, out string, files []string) farm.Work {
	command := []string{program, "sweep", "--out=" + out}
	for _, axis := range f.vary {
		command = append(command, "--vary="+axis.String())
	}
	for _, goal := range *f.expect {
		command = append(command, "--expect="+goal.String())
	}
	inputFlags := pflag.NewFlagSet("", pflag.ContinueOnError)
	addInputFlags(inputFlags)
	f.input.flags.Visit(func(flag *pflag.Flag) {
		if inputFlags.Lookup(flag.Name) == nil {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			command = append(command, "--"+flag.Name+"="+value)
		}
	})
	return farm.Work{Command: command, Files: files, Shards: min(f.farm.shards, f.grid.Len())}
}

func (f *sweepFlags) emitKubernetes(c *console, s *loaded, files []string) error {
	out := cmp.Or(f.out.path, "sweep")
	for _, file := range append(slices.Clone(s.Files), out) {
		if !filepath.IsLocal(file) {
			c.warn(file + " is outside the current folder, so it will not be on the pods' volume")
		}
	}
	c.note(fmt.Sprintf("Copy the files to the volume of the claim %q. When the Job is done, run there: gpuqsim merge %s --out %[2]s", f.farm.claim, out))
	job := farm.IndexedJob{Work: f.work("gpuqsim", out, files), Name: s.Name, Image: f.farm.image, Claim: f.farm.claim}
	return job.Write(c.stdout)
}

// runOnSlurm returns once every run of the sweep is in the --out folder.
func (f *sweepFlags) runOnSlurm(c *console, sw *sweep.Sweep, files []string) error {
	program, programErr := os.Executable()
	here, hereErr := os.Getwd()
	logs, logsErr := filepath.Abs(filepath.Join(f.out.path, "logs"))
	if err := errors.Join(programErr, hereErr, logsErr); err != nil {
		return err
	}
	array := farm.Array{Work: f.work(program, f.out.path, files), Dir: here, Logs: logs, Options: f.farm.sbatch}
	store, err := f.openStore(sw, array.Shards)
	if err != nil {
		return err
	}
	for _, shard := range store.Unfinished(array.Shards) {
		array.Tasks = append(array.Tasks, shard.Number)
	}
	if len(array.Tasks) == 0 {
		return nil
	}
	ctx, stop := untilInterrupt()
	defer stop()
	var job string
	bar := c.startProgress(f.grid.Len())
	err = array.Run(ctx, func(id string) {
		job = id
		c.note(fmt.Sprintf("submitted Slurm job %s, an array of %d", id, len(array.Tasks)))
	}, func() bool {
		kept, total := store.Count()
		bar.set(kept)
		return kept == total && len(store.Unfinished(1)) == 0
	})
	bar.clear()
	if err != nil {
		return err
	}
	if lacking := words.Each(store.Unfinished(array.Shards), sweep.Shard.String); len(lacking) > 0 {
		return fmt.Errorf("the Slurm job %s ended without shards %s; see %s, then run this command again to submit only those",
			job, strings.Join(lacking, ", "), filepath.Join(f.out.path, "logs", job+"_*.log"))
	}
	return nil
}
