package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/testbed"
)

// awkward is a name that a shell, sbatch or Kubernetes would make something of.
const awkward = "it's $(HOME) `id` \"%j\"; x"

// awkwardSweep writes a trace, and returns the arguments of a sweep over it.
func awkwardSweep(bed *testbed.Bed) []string {
	bed.WriteFile(awkward+".csv", "id,submit,duration,gpu\na,0,60,2\nb,1,60,1\nc,2,60,1\n")
	return []string{"sweep", awkward + ".csv", "--vary", "gpus=2..6", "--set", "name=" + awkward, "--set", "startup.process=uniform(1s, 9s)",
		"--seed", "7", "--expect", "drain<=1h", "--format", "json"}
}

func sameFile(t *testing.T, dir, a, b string) {
	t.Helper()
	first, firstErr := os.ReadFile(filepath.Join(dir, a))
	second, secondErr := os.ReadFile(filepath.Join(dir, b))
	if err := errors.Join(firstErr, secondErr); err != nil || !bytes.Equal(first, second) {
		t.Errorf("%s and %s differ (%v)", a, b, err)
	}
}

func TestSweepViaSlurm(t *testing.T) {
	bed := testbed.Slurm(t)
	args := awkwardSweep(bed)
	want := bed.Output("gpuqsim", append(slices.Clip(args), "--out", "here")...)
	via := func(more ...string) (stdout, stderr string, err error) {
		var out, complaints strings.Builder
		cmd := bed.Command("gpuqsim", slices.Concat(args, []string{"--via", "slurm", "--shards", "3", "--out", "on slurm"}, more)...)
		cmd.Stdout, cmd.Stderr = &out, &complaints
		err = cmd.Run()
		return out.String(), complaints.String(), err
	}

	if _, stderr, err := via("--sbatch=--partition=nowhere"); err == nil || !strings.Contains(stderr, "sbatch did not take the job array") {
		t.Errorf("a partition that does not exist: %v\n%s", err, stderr)
	}
	// The user's --array replaces ours, which leaves two shards undone.
	if _, stderr, err := via("--sbatch=--array=2"); err == nil || !strings.Contains(stderr, "without shards 1/3, 3/3") {
		t.Errorf("an array with one task of three: %v\n%s", err, stderr)
	}
	got, stderr, err := via()
	if err != nil || got != want || !strings.Contains(stderr, "an array of 2") {
		t.Errorf("the array gives other results than one machine: %v\n%s", err, stderr)
	}
	for _, name := range []string{"summary.json", "report.html", "sweep.json"} {
		sameFile(t, bed.Dir, "here/"+name, "on slurm/"+name)
	}

	held := bed.Command("gpuqsim", slices.Concat(args, []string{"--via", "slurm", "--sbatch=--hold", "--out", "held"})...)
	if err := held.Start(); err != nil {
		t.Fatal(err)
	}
	pending := func() bool { return bed.Output("squeue", "--noheader", "--states=PENDING") != "" }
	bed.Await("the held array", pending)
	if err := held.Process.Signal(syscall.SIGTERM); err != nil || held.Wait() == nil || pending() {
		t.Errorf("an interrupt must fail the sweep and cancel its array (%v)", err)
	}
}

func TestSweepResumesAfterAnInterrupt(t *testing.T) {
	bed := testbed.New(t)
	bed.WriteFile("load.yaml", "workload: {generate: {job: {count: 4000, every: exp(1m), duration: exp(10m)}}}\nreplications: 2\n")
	args := []string{"sweep", "load.yaml", "--vary", "gpus=11..110", "--format", "csv"}
	cmd := bed.Command("gpuqsim", append(slices.Clip(args), "--out", "grid")...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for kept := []string{}; len(kept) == 0; time.Sleep(time.Millisecond) {
		kept, _ = filepath.Glob(bed.Dir + "/grid/runs/*.json")
	}
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if exit, ok := errors.AsType[*exec.ExitError](cmd.Wait()); !ok || exit.ExitCode() != 143 || !strings.Contains(stderr.String(), "runs kept") {
		t.Fatalf("the interrupted sweep ended with %v\n%s", exit, &stderr)
	}
	if drafts, _ := filepath.Glob(bed.Dir + "/grid/runs/.*"); len(drafts) > 0 {
		t.Errorf("it left %v", drafts)
	}
	if bed.Output("gpuqsim", append(slices.Clip(args), "--out", "grid")...) != bed.Output("gpuqsim", args...) {
		t.Error("the resumed sweep differs from a fresh one")
	}
}

// TestEmittedJobRuns plays the kubelet: it runs each pod's command.
func TestEmittedJobRuns(t *testing.T) {
	bed := testbed.New(t)
	args := awkwardSweep(bed)
	var job struct {
		Spec struct {
			Completions int
			Template    struct {
				Spec struct{ Containers []struct{ Command []string } }
			}
		}
	}
	if err := yaml.Unmarshal([]byte(bed.Output("gpuqsim", append(slices.Clip(args), "--emit", "kubernetes", "--shards", "2")...)), &job); err != nil {
		t.Fatal(err)
	}
	for index := range job.Spec.Completions {
		expand := strings.NewReplacer("$$", "$", "$(JOB_COMPLETION_INDEX)", strconv.Itoa(index), "$(HOME)", "/root")
		command := slices.Clone(job.Spec.Template.Spec.Containers[0].Command)
		for i := range command {
			command[i] = expand.Replace(command[i])
		}
		bed.Output(command[0], command[1:]...)
	}
	if bed.Output("gpuqsim", "merge", "sweep", "--format", "json") != bed.Output("gpuqsim", args...) {
		t.Error("the pods give other results than one machine")
	}
}

func TestEmittedJobIsValid(t *testing.T) {
	cluster := testbed.Kubernetes(t)
	manifest := cluster.Output("gpuqsim", append(awkwardSweep(cluster.Bed), "--emit", "kubernetes")...)
	got := cluster.Output("kubectl", "create", "--validate=strict", "-f", cluster.WriteFile("job.yaml", manifest),
		"-o", "jsonpath={.spec.completionMode} {.spec.completions}")
	if got != "Indexed 5" {
		t.Errorf("the API server has %q, want an Indexed Job of 5", got)
	}
}
