package matmul

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// runPyTorch runs the script after a prelude, with no GPU in sight.
func runPyTorch(t *testing.T, prelude string, flags ...string) (string, error) {
	python := os.Getenv("GPUQSIM_PYTHON")
	if python == "" {
		python = "python3"
	}
	const found = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('torch'))"
	if exec.Command(python, "-c", found).Run() != nil {
		missing(t, python+" has no PyTorch; name one that has in GPUQSIM_PYTHON")
	}
	cmd := exec.Command(python, append([]string{"-c", prelude + "\nimport sys; exec(sys.stdin.read())"}, flags...)...)
	cmd.Stdin, cmd.Env = strings.NewReader(PyTorchScript()), append(os.Environ(), "CUDA_VISIBLE_DEVICES=")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestPyTorchJobPrintsTheSameLine(t *testing.T) {
	out, err := runPyTorch(t, "", "--size", "100", "--repeat", "3", "--hold", "0.05", "--threads", "1")
	r, _ := FindReport(out)
	if err != nil || r.Outcome != Succeeded || r.Backend != CPU || r.Repeat != 3 || r.End-r.Start < 0.05 || r.Error <= 0 {
		t.Fatalf("%v\n%s", err, out)
	}
	keys := func(line []byte) []string {
		var fields map[string]any
		if err := json.Unmarshal(line, &fields); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		return slices.Sorted(maps.Keys(fields))
	}
	ours, _ := json.Marshal(r)
	if got, want := keys([]byte(out[strings.LastIndex(out, "{"):])), keys(ours); !slices.Equal(got, want) {
		t.Errorf("the script prints %v, and the Go job %v", got, want)
	}
}

func TestPyTorchJobFailsOnAWrongResult(t *testing.T) {
	for name, sabotage := range map[string]string{
		"product": "import torch; mm = torch.mm; torch.mm = lambda a, b, out: mm(b, a, out=out)",
		"model": "import torch; f = torch.nn.Linear.forward\n" +
			"torch.nn.Linear.forward = lambda m, x: f(m, x) + 0.1 * (x.dtype == torch.float32)",
	} {
		out, err := runPyTorch(t, sabotage, "--size", "20")
		if r, _ := FindReport(out); err == nil || r.Outcome != Failed {
			t.Errorf("a wrong %s: %v\n%s", name, err, out)
		}
	}
}

func TestPyTorchJobCallsItsModelBeforeTheStart(t *testing.T) {
	const spy = "import torch; f = torch.nn.Embedding.forward\n" +
		"torch.nn.Embedding.forward = lambda m, x: (print(m.weight.dtype), f(m, x))[1]"
	out, err := runPyTorch(t, spy, "--size", "20", "--announce")
	if before, _, _ := strings.Cut(out, `"running"`); err != nil || !strings.Contains(before, "float32") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestPyTorchJobNeverFallsBackFromCUDA(t *testing.T) {
	out, err := runPyTorch(t, "", "--size", "20", "--backend", "cuda")
	if err == nil || !strings.Contains(out, "the cuda back end is not available") {
		t.Errorf("%v\n%s", err, out)
	}
}
