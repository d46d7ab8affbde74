//go:build gpu

package main

import (
	"os/exec"
	"testing"
)

// TestGPUValidate needs a real card, and fails without one.
func TestGPUValidate(t *testing.T) {
	calibration := t.TempDir() + "/calibration.json"
	for _, limit := range []string{"1", "2", "4"} {
		// TestMain has put this binary on the PATH as gpuqsim.
		out, err := exec.Command("gpuqsim", "validate", "example:matmul-batch", "--backend=cuda",
			"--calibration="+calibration, "--set=lock.limit="+limit, "--out="+t.TempDir()).CombinedOutput()
		if t.Logf("limit %s:\n%s", limit, out); err != nil {
			t.Fatal(err)
		}
	}
}
