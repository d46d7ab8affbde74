// Package farm runs the shards of a sweep on a cluster: as a Slurm job array, or as
// a Kubernetes Indexed Job.
package farm

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// Work is a command that runs once for each shard, with --shard added.
type Work struct {
	// Command is the program, its verb and its flags; Files follow them.
	Command, Files []string
	Shards         int
}

// An Array is work for Slurm.
type Array struct {
	Work
	// Tasks lists the shards to run, counted from 1.
	Tasks []int
	// Dir is where the command runs, and Logs the folder for each task's output.
	// Both are absolute, and shared with the nodes.
	Dir, Logs string
	// Options are further arguments of sbatch.
	Options []string
}

// script returns the batch script. sbatch reads #SBATCH lines only before the first
// command, so no text of the user's can become one.
func (a *Array) script() string {
	return fmt.Sprintf("#!/bin/sh\nset -e\ncd %s\nexec %s \"--shard=$SLURM_ARRAY_TASK_ID/%d\" -- %s\n",
		shellescape.Quote(a.Dir), shellescape.QuoteCommand(a.Command), a.Shards, shellescape.QuoteCommand(a.Files))
}

// taskList writes consecutive tasks as ranges, as in 1-3,7.
func taskList(tasks []int) string {
	var parts []string
	for i := 0; i < len(tasks); i++ {
		first := i
		for i+1 < len(tasks) && tasks[i+1] == tasks[i]+1 {
			i++
		}
		parts = append(parts, strconv.Itoa(tasks[first]))
		if i > first {
			parts[len(parts)-1] += "-" + strconv.Itoa(tasks[i])
		}
	}
	return strings.Join(parts, ",")
}

// Run submits the array, and returns once it has left the queue or finished says
// that nothing more is needed. A task's failure is not an error: the caller sees
// what is missing. If ctx ends first, the array is cancelled.
func (a *Array) Run(ctx context.Context, submitted func(id string), finished func() bool) error {
	if err := os.MkdirAll(a.Logs, 0o777); err != nil {
		return err
	}
	args := []string{"--parsable", "--wait", "--job-name=gpuqsim", "--array=" + taskList(a.Tasks), "--chdir=" + a.Logs, "--output=%A_%a.log"}
	sbatch := exec.Command("sbatch", append(args, a.Options...)...)
	var complaints bytes.Buffer
	sbatch.Stdin, sbatch.Stderr = strings.NewReader(a.script()), &complaints
	stdout, err := sbatch.StdoutPipe()
	if err == nil {
		err = sbatch.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot run sbatch: %w; --via slurm works on a machine that can submit Slurm jobs", err)
	}
	var id []string
	jobID := regexp.MustCompile(`^(\d+)(?:;(\S+))?$`) // ID or ID;CLUSTER
	for lines := bufio.NewScanner(stdout); id == nil && lines.Scan(); {
		id = jobID.FindStringSubmatch(lines.Text())
	}
	if id == nil {
		_ = sbatch.Wait() // its message says more than its status
		return fmt.Errorf("sbatch did not take the job array: %s", strings.TrimSpace(complaints.String()))
	}
	submitted(id[1])
	if await(ctx, sbatch, finished) == nil {
		return nil
	}
	if err := cancel(id[1], id[2]); err != nil {
		return err
	}
	return fmt.Errorf("interrupted, and Slurm job %s is cancelled; the same command resumes", id[1])
}

func await(ctx context.Context, sbatch *exec.Cmd, finished func() bool) error {
	left := make(chan struct{})
	go func() {
		_ = sbatch.Wait() // its status is that of the worst task
		close(left)
	}()
	defer func() {
		_ = sbatch.Process.Kill() // the jobs go on without it, and it may have exited already
		<-left
	}()
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for !finished() {
		select {
		case <-left:
			// An interrupt from a terminal reaches sbatch too, perhaps first.
			select {
			case <-ctx.Done():
			case <-tick.C:
			}
			return ctx.Err()
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
		}
	}
	return nil
}

func cancel(id, cluster string) error {
	args := []string{id}
	if cluster != "" {
		args = []string{"--clusters=" + cluster, id}
	}
	if out, err := exec.Command("scancel", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot cancel Slurm job %s (%w): %s", id, err, bytes.TrimSpace(out))
	}
	return nil
}
