package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// niceStep is the --nice between two priorities. Under priority/basic each later job has a
// point less (priority_basic.c), so the step must exceed the number of jobs in between.
const niceStep = 100_000

// Slurm submits jobs with sbatch. It needs no accounting. The jobs write their
// output to a folder in the working directory, which the nodes must share.
type Slurm struct {
	// Run is the name of every job, and of that folder. No other job may have it.
	Run string
	// Partition, if set, replaces each job's queue.
	Partition string
	// Priorities lists those of the jobs, highest first; each is nicer than the one before.
	Priorities []int32
	// Extra is added to the arguments of sbatch.
	Extra []string

	jobs map[string]*slurmJob
}

type slurmJob struct {
	id   string
	seen Observation
}

// Survey implements Launcher.
func (s *Slurm) Survey(jobs []Job) (Site, error) {
	config, err := call("", "scontrol", "show", "config")
	if err != nil {
		return Site{}, err
	}
	site := Site{Name: "the Slurm cluster"}
	settings := map[string]string{}
	for line := range strings.Lines(config) {
		key, value, _ := strings.Cut(line, "=")
		settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	if name := settings["ClusterName"]; name != "" {
		site.Name += fmt.Sprintf(" %q", name)
	}
	site.Warnings = s.memoryWarnings(settings, jobs)
	args := []string{"--noheader", "--format=%i"}
	if s.Partition != "" {
		args = append(args, "--partition="+s.Partition)
	}
	others, err := call("", "squeue", args...)
	site.Others = len(strings.Fields(others))
	return site, err
}

func (s *Slurm) extraMemory() bool {
	return slices.ContainsFunc(s.Extra, func(arg string) bool { return strings.HasPrefix(arg, "--mem") && !strings.HasPrefix(arg, "--mem-bind") })
}

// memoryWarnings tells of jobs that would each take a whole node's memory.
func (s *Slurm) memoryWarnings(settings map[string]string, jobs []Job) []string {
	noDefault := strings.Contains(settings["SelectTypeParameters"], "MEMORY") && settings["DefMemPerNode"] == "UNLIMITED"
	if !noDefault || s.extraMemory() || !slices.ContainsFunc(jobs, func(j Job) bool { return j.Shape.Amount(units.Memory) == 0 }) {
		return nil
	}
	return []string{"this cluster gives all of a node's memory to a job that names none, unless its partition has a default; add the cluster's slurm.conf, or --sbatch-arg=--mem=4G"}
}

// Script implements Launcher.
func (s *Slurm) Script(jobs []Job) (string, error) {
	var script strings.Builder
	for _, job := range jobs {
		fmt.Fprintf(&script, "%ssbatch %s\n", heading(job), shellescape.QuoteCommand(s.arguments(job)))
	}
	return script.String(), nil
}

func (s *Slurm) outputFile(job Job) string { return filepath.Join(s.Run, job.Name+".out") }

func (s *Slurm) arguments(job Job) []string {
	args := []string{"--nodes=" + strconv.Itoa(job.Shape.Pods)}
	text := func(flag, value string) {
		if value != "" {
			args = append(args, flag+value)
		}
	}
	number := func(flag string, amount, unit int64) {
		if amount > 0 {
			args = append(args, flag+strconv.FormatInt((amount+unit-1)/unit, 10))
		}
	}
	gres := "--gres=gpu:"
	if first, _, _ := strings.Cut(job.Shape.GPUType, "|"); first != "" {
		gres += first + ":"
	}
	number(gres, job.Shape.Amount(units.GPU), units.OneGPU)
	number("--cpus-per-task=", job.Shape.Amount(units.CPU), 1000)
	if !s.extraMemory() { // sbatch refuses two ways of asking for it
		number("--mem=", job.Shape.Amount(units.Memory), 1<<20)
	}
	number("--time=", int64(job.Limit), int64(units.Minute))
	number("--nice=", niceStep*int64(slices.Index(s.Priorities, job.Priority)), 1)
	text("--partition=", cmp.Or(s.Partition, job.Owner.Queue))
	text("--account=", job.Owner.Account)
	text("--qos=", job.Owner.QOS)
	// Ours come last, so that no extra argument can hide a job from us.
	return append(append(args, s.Extra...), "--parsable", "--job-name="+s.Run, "--output="+s.outputFile(job),
		"--wrap=exec "+shellescape.QuoteCommand(job.Command))
}

// Submit implements Launcher.
func (s *Slurm) Submit(jobs []Job) error {
	if s.jobs == nil {
		if err := os.Mkdir(s.Run, 0o755); err != nil {
			return fmt.Errorf("%w; run from a folder that you can write and that the nodes share", err)
		}
		s.jobs = map[string]*slurmJob{}
	}
	for _, job := range jobs {
		answer, err := call("", "sbatch", s.arguments(job)...)
		if err != nil {
			return fmt.Errorf("job %q: %w", job.ID, err)
		}
		id, found := jobID(answer)
		if !found {
			return fmt.Errorf("job %q: sbatch answered %q, which holds no job id", job.ID, answer)
		}
		s.jobs[job.Name] = &slurmJob{id: id, seen: Observation{Outcome: sim.Pending}}
	}
	return nil
}

// jobID reads the last line of sbatch --parsable: "123" or "123;cluster".
func jobID(answer string) (string, bool) {
	answer = strings.TrimSpace(answer)
	id, _, _ := strings.Cut(answer[strings.LastIndex(answer, "\n")+1:], ";")
	_, err := strconv.ParseUint(id, 10, 32)
	return id, err == nil
}

// Cancel implements Launcher.
func (s *Slurm) Cancel(jobs []Job) error {
	var ids []string
	for _, job := range jobs {
		if j := s.jobs[job.Name]; j != nil && !j.seen.Outcome.Ended() {
			ids = append(ids, j.id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	_, err := call("", "scancel", append([]string{"--quiet"}, ids...)...)
	return err
}

// Open implements Launcher.
func (s *Slurm) Open() (open int, _ error) {
	table, err := call("", "squeue", "--noheader", "--all", "--states=all",
		"--name="+s.Run, "--format=%i %T %S %e")
	if err != nil {
		return 0, err
	}
	states := readQueue(table)
	for _, j := range s.jobs {
		if seen, listed := states[j.id]; listed {
			j.seen = seen
		} else if !j.seen.Outcome.Ended() {
			// Slurm forgets a job some minutes after its end; its output says how it went.
			j.seen = Observation{Outcome: sim.Succeeded}
		}
		if !j.seen.Outcome.Ended() {
			open++
		}
	}
	return open, nil
}

var slurmOutcomes = map[string]sim.Outcome{
	"RUNNING": sim.Running, "COMPLETING": sim.Running, "SUSPENDED": sim.Running,
	"COMPLETED": sim.Succeeded, "CANCELLED": sim.Cancelled,
	"FAILED": sim.Failed, "TIMEOUT": sim.Failed, "NODE_FAIL": sim.Failed, "OUT_OF_MEMORY": sim.Failed,
	"BOOT_FAIL": sim.Failed, "DEADLINE": sim.Failed, "PREEMPTED": sim.Failed,
}

// readQueue reads rows of id, state, start and end.
func readQueue(table string) map[string]Observation {
	stamp := func(text string) time.Time {
		if seconds, err := strconv.ParseUint(text, 10, 32); err == nil && seconds > 0 {
			return time.Unix(int64(seconds), 0)
		}
		return time.Time{}
	}
	states := map[string]Observation{}
	for row := range strings.Lines(table) {
		fields := strings.Fields(row)
		if len(fields) != 4 {
			continue
		}
		// The times of a job that has not got so far are Slurm's guesses.
		seen := Observation{Outcome: cmp.Or(slurmOutcomes[fields[1]], sim.Pending)}
		if seen.Outcome.Ended() {
			seen.Exited = stamp(fields[3])
		}
		if seen.Outcome != sim.Pending {
			seen.Granted = stamp(fields[2])
		}
		states[fields[0]] = seen
	}
	return states
}

// Collect implements Launcher.
func (s *Slurm) Collect(jobs []Job) ([]Observation, []byte, error) {
	seen := make([]Observation, len(jobs))
	for i, job := range jobs {
		j := s.jobs[job.Name]
		if j == nil {
			continue
		}
		seen[i] = j.seen
		var err error
		switch seen[i].Output, err = readTail(s.outputFile(job)); {
		case err == nil:
			seen[i].Started = j.seen.Granted
		case j.seen.Outcome != sim.Cancelled && j.seen.Outcome.Ended():
			seen[i].Outcome = sim.Failed
			seen[i].Output = fmt.Sprintf("Slurm job %s left no output (%v); run from a folder that the nodes share", j.id, err)
		}
	}
	return seen, nil, nil
}

func readTail(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	var output tail
	_, err = io.Copy(&output, file)
	return output.String(), errors.Join(err, file.Close())
}

// Clean implements Launcher.
func (s *Slurm) Clean() error {
	if s.jobs == nil {
		return nil
	}
	s.jobs = nil
	// An sbatch that gave no answer may still have made a job.
	left, err := call("", "squeue", "--noheader", "--all", "--name="+s.Run, "--user="+strconv.Itoa(os.Getuid()), "--format=%i")
	if ids := strings.Fields(left); len(ids) > 0 {
		_, err = call("", "scancel", slices.Concat([]string{"--quiet"}, ids)...)
	}
	if err != nil {
		err = fmt.Errorf("%w; cancel what may be left with: scancel --name=%s", err, s.Run)
	}
	return errors.Join(err, os.RemoveAll(s.Run))
}

// PollEvery implements Launcher.
func (*Slurm) PollEvery() time.Duration { return time.Second }
