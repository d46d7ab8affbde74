package validate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/matmul"
	"github.com/gpuqsim/gpuqsim/sim"
)

const (
	viaLocal = "local"
	viaSlurm = "slurm"
	viaKueue = "kueue"
	viaArgo  = "argo"

	jobMatmul  = "matmul"
	jobPyTorch = "pytorch"
)

// Options say what to run, and where. Each field is the flag of its name, and
// the zero value runs gpuqsim matmul on this machine.
type Options struct {
	// Via is local, slurm, kueue or argo.
	Via string
	// Job is matmul or pytorch, and Program the gpuqsim or the Python that runs it.
	Job, Program string
	// JobCommand is a shell command to run in their place, in which {backend},
	// {size}, {repeat} and {hold} are filled in.
	JobCommand string
	Backend    string
	Size       int
	// ProbeTime is about how long calibration takes.
	ProbeTime sim.Time

	// Queue is the Slurm partition or the LocalQueue of every job.
	Queue      string
	SbatchArgs []string

	Image, Context, Namespace string
	// Semaphore is the CONFIGMAP/KEY of an Argo semaphore that exists.
	Semaphore, ServiceAccount string
}

// Check fills in the defaults, and reports options that do not go together.
func (o *Options) Check() error {
	if o.JobCommand != "" && (o.Job != "" || o.Program != "") {
		return errors.New("--job-command replaces --job and --program; give one or the other")
	}
	if o.JobCommand == "" {
		o.Job = cmp.Or(o.Job, jobMatmul)
	}
	o.Via, o.Backend = cmp.Or(o.Via, viaLocal), cmp.Or(o.Backend, matmul.Auto)
	configMap, key, _ := strings.Cut(o.Semaphore, "/")
	switch {
	case !slices.Contains([]string{viaLocal, viaSlurm, viaKueue, viaArgo}, o.Via):
		return fmt.Errorf("--via %q is not known; choose local, slurm, kueue or argo", o.Via)
	case !slices.Contains([]string{"", jobMatmul, jobPyTorch}, o.Job):
		return fmt.Errorf("--job %q is not known; choose matmul or pytorch, or give --job-command", o.Job)
	case o.inContainer() && o.Image == "":
		return fmt.Errorf("--via %s needs --image: one with gpuqsim on its PATH, or with PyTorch for --job pytorch", o.Via)
	case o.Semaphore != "" && (configMap == "" || key == ""):
		return fmt.Errorf("--semaphore %q: write CONFIGMAP/KEY", o.Semaphore)
	}
	for _, flag := range []struct {
		name  string
		given bool
		vias  []string
	}{
		{"queue", o.Queue != "", []string{viaSlurm, viaKueue, viaArgo}},
		{"sbatch-arg", len(o.SbatchArgs) > 0, []string{viaSlurm}},
		{"image", o.Image != "", []string{viaKueue, viaArgo}},
		{"context", o.Context != "", []string{viaKueue, viaArgo}},
		{"namespace", o.Namespace != "", []string{viaKueue, viaArgo}},
		{"semaphore", o.Semaphore != "", []string{viaArgo}},
		{"service-account", o.ServiceAccount != "", []string{viaArgo}},
	} {
		if flag.given && !slices.Contains(flag.vias, o.Via) {
			return fmt.Errorf("--%s has no use with --via %s; it is for %s", flag.name, o.Via, strings.Join(flag.vias, ", "))
		}
	}
	first := o.firstAmount()
	return (&matmul.Options{Backend: first.backend, Size: first.size, Repeat: 1}).Check()
}

// OnCluster reports whether the jobs go to a queue that others may use too.
func (o *Options) OnCluster() bool { return o.Via != viaLocal }
