package launch

import (
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestSbatchGetsTheWholeRequest(t *testing.T) {
	requests := []sim.Request{{Resource: units.CPU, Amount: 1500}, {Resource: units.GPU, Amount: 2000}, {Resource: units.Memory, Amount: 1 << 30}}
	job := Job{Name: "run-1", Command: []string{"echo", "a b"}, Job: &sim.Job{
		Limit: 61 * units.Second, Priority: 3, Owner: &sim.Owner{Queue: "gpu", Account: "lab", QOS: "high"},
		Shape: &sim.Shape{PodSet: sim.PodSet{Pods: 2, GPUType: "a100|h100", Requests: requests}},
	}}
	got := strings.Join((&Slurm{Run: "run", Priorities: []int32{10, 4, 3}, Extra: []string{"--exclusive"}}).arguments(job), " ")
	want := "--nodes=2 --gres=gpu:a100:2 --cpus-per-task=2 --mem=1024 --time=2 --nice=200000 --partition=gpu --account=lab --qos=high " +
		"--exclusive --parsable --job-name=run --output=run/run-1.out --wrap=exec echo 'a b'"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSurveyWarnsOfJobsThatTakeAllMemory(t *testing.T) {
	jobs := []Job{{Job: &sim.Job{Shape: &sim.Shape{}}}}
	tracked := map[string]string{"SelectTypeParameters": "CR_CORE_MEMORY", "DefMemPerNode": "UNLIMITED"}
	if got := (&Slurm{}).memoryWarnings(tracked, jobs); len(got) != 1 {
		t.Errorf("with no default: %q", got)
	}
	if got := (&Slurm{Extra: []string{"--mem-per-cpu=1G"}}).memoryWarnings(tracked, jobs); got != nil {
		t.Errorf("with an argument: %q", got)
	}
	if got := (&Slurm{}).memoryWarnings(map[string]string{"SelectTypeParameters": "CR_CORE_MEMORY", "DefMemPerCPU": "2000"}, jobs); got != nil {
		t.Errorf("with a default: %q", got)
	}
}

func TestReadQueueIgnoresSlurmsGuesses(t *testing.T) {
	states := readQueue("1 PENDING 1700000100 1700000200\n2 RUNNING 1700000000 1700000200\n3 TIMEOUT 1700000000 1700000060\n")
	pending, running, over := states["1"], states["2"], states["3"]
	if !pending.Granted.IsZero() || running.Granted.Unix() != 1700000000 || !running.Exited.IsZero() ||
		over.Outcome != sim.Failed || over.Exited.Unix() != 1700000060 {
		t.Errorf("%+v", states)
	}
}

func FuzzSlurmAnswers(f *testing.F) {
	f.Add("7 COMPLETED 1700000000 N/A\n")
	f.Add("a banner\n12;cluster\n")
	f.Fuzz(func(t *testing.T, answer string) {
		for _, seen := range readQueue(answer) {
			if seen.Outcome == sim.Unsubmitted {
				t.Errorf("a listed job is unsubmitted")
			}
		}
		// The id goes to scancel, where anything but digits could name other jobs.
		if id, found := jobID(answer); found && (id == "" || strings.Trim(id, "0123456789") != "") {
			t.Errorf("took %q for a job id", id)
		}
	})
}
