//go:build gpu

package matmul

import "testing"

// TestGPU needs a real card, and fails without one.
func TestGPU(t *testing.T) {
	for _, size := range []int{1, 33, 1000, 4096} {
		r, err := Run(t.Context(), Options{Backend: CUDA, Size: size, Repeat: 10})
		if err != nil || r.Backend != CUDA || r.Outcome != Succeeded {
			t.Fatalf("size %d: %+v, %v", size, r, err)
		}
		t.Logf("size %d on %s: %.0f GFLOP/s, error %.1e", size, r.Device, r.GFLOPS, r.Error)
	}
}
