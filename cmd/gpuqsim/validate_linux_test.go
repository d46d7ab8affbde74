package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/testbed"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/validate"
	"github.com/gpuqsim/gpuqsim/sim"
)

// validationJobs is for a queue with two places. The first two jobs hold them
// until they are cancelled, so that order and overlap do not hang on timing.
const validationJobs = `id,submit,duration,hold,gpu,cancel
first,0,600,599.9,2,12
second,0,600,599.9,2,12
withdrawn,2,0.1,0,2,6
third,3,0.1,0,2,
`

// endlessJobs is for interrupting: two run, one waits and one is still to come.
const endlessJobs = `id,submit,duration,hold,gpu
a,0,600,599.9,2
b,0,600,599.9,2
waiting,2,600,599.9,2
later,900,1,0,2
`

// A validateBed runs validate with some flags on a bed.
type validateBed struct {
	*testbed.Bed
	t     *testing.T
	flags []string
}

func (b *validateBed) command(jobs string, flags ...string) (cmd *exec.Cmd, stdout, stderr *bytes.Buffer) {
	common := []string{"validate", b.WriteFile("jobs.csv", jobs), "--backend=cpu", "--size=64", "--probe-time=2s",
		"--calibration=calibration.json", "--tolerance=1h", "--format=json", "--out=out"}
	cmd, stdout, stderr = b.Command("gpuqsim", slices.Concat(common, b.flags, flags)...), &bytes.Buffer{}, &bytes.Buffer{}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	return cmd, stdout, stderr
}

func (b *validateBed) measured() (history map[string]sim.Recorded, outcomes string) {
	b.t.Helper()
	s, err := scenario.Load(filepath.Join(b.Dir, "out", "measured.csv"))
	if err != nil {
		b.t.Fatal(err)
	}
	history = map[string]sim.Recorded{}
	for _, job := range s.Trace().Jobs {
		history[job.ID] = job.More().Recorded
		outcomes += fmt.Sprintf("%s %s, ", job.ID, job.More().Recorded.Outcome)
	}
	return history, strings.TrimSuffix(outcomes, ", ")
}

// checkRefusal shows that nothing runs without a yes, and what the question says.
func (b *validateBed) checkRefusal(place string) {
	b.t.Helper()
	for _, reply := range []string{"n\n", ""} {
		cmd, _, stderr := b.command(validationJobs)
		cmd.Stdin = strings.NewReader(reply)
		err := cmd.Run()
		for _, want := range []string{"4 jobs on " + place, "the queue is not idle", "Go on?", "nothing was submitted"} {
			if err == nil || !strings.Contains(stderr.String(), want) {
				b.t.Fatalf("replying %q: %v, and no %q in\n%s", reply, err, want, stderr)
			}
		}
	}
}

// checkRun calibrates and runs validationJobs.
func (b *validateBed) checkRun() {
	b.t.Helper()
	cmd, stdout, stderr := b.command(validationJobs)
	cmd.Stdin, cmd.Env = strings.NewReader("y\n"), append(cmd.Env, "SQUEUE_PARTITION=another")
	var result validate.Result
	if err := cmp.Or(cmd.Run(), json.Unmarshal(stdout.Bytes(), &result)); err != nil {
		b.t.Fatalf("%v\n%s", err, stderr)
	}
	b.t.Logf("%sdrain %.1f s, predicted %.1f s; %v", stderr, *result.Recorded.Drain, *result.Predicted.Drain, result.Set)
	h, outcomes := b.measured()
	if want := "first cancelled, second cancelled, withdrawn cancelled, third succeeded"; outcomes != want {
		b.t.Errorf("got %s, want %s", outcomes, want)
	}
	if !h["first"].Start.Known || !h["second"].Start.Known || h["withdrawn"].Start.Known || result.PeakRunning.Recorded < 2 {
		b.t.Errorf("the first two did not run together, or the withdrawn one ran: %+v", h)
	}
	if third := h["third"]; third.Start.At < h["withdrawn"].End.At || !cmp.Or(third.Admitted, third.Created).Known || third.End.At <= third.Start.At {
		b.t.Errorf("third did not wait for a place and then work: %+v", h)
	}
	if result.PeakRunning.Predicted != 2 || result.Predicted.Jobs.Cancelled != 3 || !result.Calibration.Reports {
		b.t.Errorf("predicted %+v from %+v", result.Predicted.Jobs, result.Calibration)
	}
}

// checkInterrupt stops endlessJobs once the queue is as ready says.
func (b *validateBed) checkInterrupt(ready func() bool) {
	b.t.Helper()
	cmd, stdout, stderr := b.command(endlessJobs, "--yes")
	if err := cmd.Start(); err != nil {
		b.t.Fatal(err)
	}
	b.Await("two running jobs and a waiting one", ready)
	if err := cmp.Or(cmd.Process.Signal(os.Interrupt), cmd.Wait()); cmd.ProcessState.ExitCode() != exitFailed || stdout.Len() > 0 {
		b.t.Fatalf("%v\n%s%s", err, stdout, stderr)
	}
	if !strings.HasSuffix(stderr.String(), "gpuqsim: interrupt signal received\n") {
		b.t.Errorf("more went wrong than the interrupt:\n%s", stderr)
	}
	h, outcomes := b.measured()
	if want := "a cancelled, b cancelled, waiting cancelled"; outcomes != want || !h["a"].Start.Known || h["waiting"].Start.Known {
		b.t.Errorf("got %s, want %s with a started: %+v\n%s", outcomes, want, h, stderr)
	}
}

// working counts the job outputs that match a pattern and have announced their start.
func (b *validateBed) working(pattern string) (jobs int) {
	files, _ := filepath.Glob(filepath.Join(b.Dir, pattern))
	for _, file := range files {
		if text, _ := os.ReadFile(file); bytes.Contains(text, []byte(`"running"`)) {
			jobs++
		}
	}
	return jobs
}

func TestValidateViaSlurm(t *testing.T) {
	t.Parallel()
	b := &validateBed{testbed.Slurm(t), t, []string{"--via=slurm", "slurm.conf"}}
	stranger := b.Output("sbatch", "--parsable", "--hold", "--wrap=true")
	b.checkRefusal(`the Slurm cluster "test"`)
	if all := b.Output("squeue", "--noheader", "--states=all", "--format=%i"); all != stranger {
		t.Fatalf("a refusal left the jobs %q", all)
	}
	b.checkRun()
	queue := func() string { return b.Output("squeue", "--noheader", "--format=%i") }
	b.checkInterrupt(func() bool { return b.working("gpuqsim-*/*.out") == 2 && len(strings.Fields(queue())) == 4 })
	if left, _ := filepath.Glob(b.Dir + "/gpuqsim-*"); queue() != stranger || len(left) > 0 {
		t.Errorf("the queue holds %q, want only job %s; left %v", queue(), stranger, left)
	}
}

func definition(group, version, kind, plural string) string {
	return fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
 metadata: {name: %[4]s.%[1]s, annotations: {api-approved.kubernetes.io: unapproved}},
 spec: {group: %[1]s, scope: Namespaced, names: {kind: %[3]s, plural: %[4]s}, versions: [{name: %[2]s, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`, group, version, kind, plural)
}

const (
	kueueCluster = `---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team, namespace: default}, spec: {clusterQueue: general}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: stranger}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: stranger}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: other}]}}}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: stranger}, spec: {entrypoint: main}}
`
	strangers = "job.batch/stranger\nworkload.kueue.x-k8s.io/stranger\nworkflow.argoproj.io/stranger\n"
)

func TestValidateViaKubernetes(t *testing.T) {
	for via, settings := range map[string]string{
		"kueue": "quota.queues.general.nominal.gpu=4",
		"argo":  "lock.limit=2, lock.requeue=0.1s, lock.notify=0.1s",
	} {
		t.Run(via, func(t *testing.T) {
			t.Parallel()
			cluster := testbed.Kubernetes(t)
			b := &validateBed{cluster.Bed, t, []string{"--via=" + via, "--image=jobs:1", "--set=" + settings}}
			definitions := b.WriteFile("definitions.yaml", definition("argoproj.io", "v1alpha1", "Workflow", "workflows")+
				definition("kueue.x-k8s.io", "v1beta2", "Workload", "workloads")+
				definition("kueue.x-k8s.io", "v1beta2", "LocalQueue", "localqueues"))
			b.Output("kubectl", "create", "--filename", definitions)
			b.Await("the new kinds", func() bool { return b.Command("kubectl", "get", "workflows,workloads,localqueues").Run() == nil })
			b.Output("kubectl", "create", "--filename", b.WriteFile("cluster.yaml", kueueCluster))
			objects := func() string {
				return b.Output("kubectl", "get", "jobs,workloads,workflows,pods,configmaps", "--output=name")
			}

			b.checkRefusal(`the Kubernetes context "testbed", namespace "default"`)
			if got := objects(); got != strangers {
				t.Fatalf("a refusal left\n%s", got)
			}
			playControllers(t, cluster)
			b.checkRun()
			if s, err := scenario.Load(b.Dir + "/out/export.json"); err != nil || len(s.Trace().Jobs) == 0 {
				t.Errorf("the export holds no jobs: %v", err)
			}
			before := b.working("*-pod.out")
			b.checkInterrupt(func() bool {
				ours := b.Output("kubectl", "get", "jobs,workflows", "--selector=gpuqsim/run", "--output=name")
				return b.working("*-pod.out") == before+2 && strings.Count(ours, "\n") == 3
			})
			b.Await("all but the strangers' objects to go", func() bool { return objects() == strangers })
			if spec := b.Output("kubectl", "get", "workflow", "stranger", "--output=jsonpath={.spec}"); spec != `{"entrypoint":"main"}` {
				t.Errorf("the stranger's Workflow became %s", spec)
			}
		})
	}
}

func TestValidatePyTorchJob(t *testing.T) {
	t.Parallel()
	b := &validateBed{testbed.New(t), t, []string{"--job=pytorch", "--set=lock.limit=1"}}
	python := cmp.Or(os.Getenv("GPUQSIM_PYTHON"), "python3")
	if b.Command(python, "-c", "import torch").Run() != nil {
		testbed.Missing(t, "%s has no PyTorch; name one that has in GPUQSIM_PYTHON", python)
	}
	cmd, stdout, stderr := b.command("id,submit,duration\na,0,0.2\nb,0,0.2\n", "--program="+python)
	if err := cmd.Run(); err != nil || !strings.Contains(stdout.String(), "PyTorch") {
		t.Fatalf("%v\n%s%s", err, stdout, stderr)
	}
	if h, outcomes := b.measured(); outcomes != "a succeeded, b succeeded" || h["b"].ContainerStarted.At < h["a"].End.At {
		t.Errorf("%s: %+v", outcomes, h)
	}
}
