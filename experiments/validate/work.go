package validate

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/matmul"
	"github.com/gpuqsim/gpuqsim/experiments/validate/internal/launch"
	"github.com/gpuqsim/gpuqsim/sim"
)

// At these sizes one product takes some hundredths of a second at most, so a whole
// number of them comes close to any duration.
const (
	cpuSize  = 512
	cudaSize = 4096
)

// An amount is the work of one job.
type amount struct {
	backend      string
	size, repeat int
	hold         sim.Time
}

// jobName identifies the program that the jobs run.
func (o *Options) jobName() string { return cmp.Or(o.JobCommand, o.Job) }

// takes reports whether the job can be told its repeat or its hold.
func (o *Options) takes(placeholder string) bool {
	return o.JobCommand == "" || strings.Contains(o.JobCommand, "{"+placeholder+"}")
}

func (o *Options) inContainer() bool { return o.Via == viaKueue || o.Via == viaArgo }

func (o *Options) command(a amount) []string {
	size, repeat, hold := strconv.Itoa(a.size), strconv.Itoa(a.repeat), string(a.hold.AppendSeconds(nil))
	if o.JobCommand != "" {
		shell := []string{"sh", "-c"}
		if o.Via == viaLocal {
			shell = launch.Shell
		}
		filled := strings.NewReplacer("{backend}", a.backend, "{size}", size, "{repeat}", repeat, "{hold}", hold)
		return append(slices.Clone(shell), filled.Replace(o.JobCommand))
	}
	// With one thread each, the jobs share the cores as the model assumes.
	flags := []string{"--backend", a.backend, "--size", size, "--repeat", repeat, "--hold", hold, "--threads", "1", "--announce"}
	if o.Job == jobPyTorch {
		return append([]string{cmp.Or(o.Program, "python3"), "-c", matmul.PyTorchScript()}, flags...)
	}
	program := "gpuqsim"
	if self, err := os.Executable(); err == nil && !o.inContainer() {
		program = self
	}
	return append([]string{cmp.Or(o.Program, program), "matmul"}, flags...)
}

// firstAmount is the least work, for when nothing is known yet.
func (o *Options) firstAmount() amount {
	a := amount{backend: o.Backend, size: cmp.Or(o.Size, cpuSize), repeat: 1}
	if o.Backend == matmul.CUDA {
		a.size = cmp.Or(o.Size, cudaSize)
	}
	return a
}
