package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Step adds By to a total at some time.
type Step struct {
	At sim.Time
	By int64
}

// A Curve is a total over time. Piece i lasts from At[i] to At[i+1], and the first
// begins before any job.
type Curve struct {
	At    Times
	Value []int64
}

// NewCurve adds up steps, which it sorts.
func NewCurve(steps []Step) *Curve {
	slices.SortFunc(steps, func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	c := &Curve{At: append(make(Times, 0, len(steps)+1), -units.MaxTime), Value: make([]int64, 1, len(steps)+1)}
	for _, s := range steps {
		if last := len(c.At) - 1; s.At != c.At[last] {
			c.At, c.Value = append(c.At, s.At), append(c.Value, c.Value[last])
		}
		c.Value[len(c.Value)-1] += s.By
	}
	return c
}

// GPUs counts each run by its GPUs.
func GPUs(r *Run) int64 { return r.GPUs }

// Jobs counts each run as one, in the units of GPUs.
func Jobs(*Run) int64 { return units.OneGPU }

// Use returns what the runs held over time.
func Use(runs []Run, size func(*Run) int64) *Curve {
	steps := make([]Step, 0, 2*len(runs))
	for i := range runs {
		r := &runs[i]
		steps = append(steps, Step{r.Start, size(r)}, Step{r.End, -size(r)})
	}
	return NewCurve(steps)
}

// Piece returns the number of the piece that holds t.
func (c *Curve) Piece(t sim.Time) int { return max(0, c.At.UpTo(t)-1) }

// Span returns when a piece begins and ends.
func (c *Curve) Span(piece int) Span {
	if piece == len(c.At)-1 {
		return Span{c.At[piece], units.Never}
	}
	return Span{c.At[piece], c.At[piece+1]}
}

// Peak returns the highest value during a span.
func (c *Curve) Peak(s Span) int64 {
	first := c.Piece(s.From)
	return slices.Max(c.Value[first : max(first, c.Piece(s.To-1))+1])
}

// Mean returns the mean value during a span.
func (c *Curve) Mean(s Span) float64 {
	sum := 0.0
	for i := c.Piece(s.From); i < len(c.At) && c.At[i] < s.To; i++ {
		piece := c.Span(i)
		sum += float64(float64(c.Value[i]) * float64(min(piece.To, s.To)-max(piece.From, s.From)))
	}
	return sum / float64(max(s.Length(), 1))
}

// Max returns the highest value at any time.
func (c *Curve) Max() int64 { return slices.Max(c.Value) }

// Level returns the value that is exceeded for half a percent of the time in which
// there is any. Unlike the peak, it ignores stamps that overlap by a few seconds.
func (c *Curve) Level() int64 {
	timeAt := map[int64]sim.Time{}
	var busy, above sim.Time
	for i, v := range c.Value[:len(c.Value)-1] {
		if v > 0 {
			timeAt[v] += c.Span(i).Length()
			busy += c.Span(i).Length()
		}
	}
	for _, v := range slices.Backward(slices.Sorted(maps.Keys(timeAt))) {
		above += timeAt[v]
		if above > busy/200 {
			return v
		}
	}
	return 0
}

// Ceiling returns the cap that use seems to have been under: its Level, or the largest
// run if that is more, rounded up to a whole number.
func Ceiling(runs []Run, use *Curve, size func(*Run) int64) int64 {
	most := use.Level()
	for i := range runs {
		most = max(most, size(&runs[i]))
	}
	return WholeGPUs(most) * units.OneGPU
}

// WholeGPUs rounds an amount up to a count of GPUs.
func WholeGPUs(amount int64) int64 { return (amount + units.OneGPU - 1) / units.OneGPU }
