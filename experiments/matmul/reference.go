package matmul

import (
	"math"
	"math/rand/v2"
)

const (
	sampledRows = 8
	// tolerance is ten times the rounding error of float32 sums at maxSize, and
	// far below what one wrong or missing term does.
	tolerance = 5e-4
	// tf32Error bounds what inputs rounded to the 10 bits of TF32 do: about 1.5e-3.
	tf32Error = 5e-3
)

func randomMatrix(size int, seed uint64) []float32 {
	source := rand.New(rand.NewPCG(seed, uint64(size)))
	m := make([]float32, size*size)
	for i := range m {
		m[i] = 2*source.Float32() - 1
	}
	return m
}

// A reference holds some rows of a product, worked out in float64 by plain
// loops that share nothing with any back end.
type reference struct {
	size int
	rows map[int][]float64
}

func newReference(a, b []float32, size int) *reference {
	r := &reference{size: size, rows: map[int][]float64{}}
	for sample := range sampledRows {
		// The first and the last row are among them, since tiling goes wrong at the edges.
		i := sample * (size - 1) / (sampledRows - 1)
		row := make([]float64, size)
		for k, left := range a[i*size:][:size] {
			for j, right := range b[k*size:][:size] {
				row[j] += float64(left) * float64(right)
			}
		}
		r.rows[i] = row
	}
	return r
}

// distance returns the largest difference of product from the reference, over the
// standard deviation of an entry. It is finite, so that JSON can hold it.
func (r *reference) distance(product []float32) float64 {
	worst := 0.0
	for i, row := range r.rows {
		for j, want := range row {
			worst = max(worst, math.Abs(float64(product[i*r.size+j])-want))
		}
	}
	if math.IsNaN(worst) || math.IsInf(worst, 0) {
		return math.MaxFloat32
	}
	return worst / (math.Sqrt(float64(r.size)) / 3)
}
