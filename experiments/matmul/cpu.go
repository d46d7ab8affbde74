package matmul

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// band is the number of rows between two looks for a cancel.
const band = 128

// cpu multiplies with gonum's BLAS, on as many threads as GOMAXPROCS allows.
type cpu struct {
	a, b, c []float32
	size    int
}

func (d *cpu) name() string {
	model := runtime.GOARCH + " CPU"
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	for line := range strings.Lines(string(info)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			model = strings.TrimSpace(value)
			break
		}
	}
	return fmt.Sprintf("%s, %d of %d threads", model, runtime.GOMAXPROCS(0), runtime.NumCPU())
}

func (d *cpu) load(a, b []float32, size int) error {
	*d = cpu{a: a, b: b, c: make([]float32, len(a)), size: size}
	return nil
}

func (d *cpu) multiply(ctx context.Context) error {
	n := d.size
	for row := 0; row < n; row += band {
		if err := ctx.Err(); err != nil {
			return err
		}
		gonum.Implementation{}.Sgemm(blas.NoTrans, blas.NoTrans, min(band, n-row), n, n,
			1, d.a[row*n:], n, d.b, n, 0, d.c[row*n:], n)
	}
	return nil
}

func (d *cpu) product() ([]float32, error) { return d.c, nil }

func (d *cpu) close() error { return nil }
