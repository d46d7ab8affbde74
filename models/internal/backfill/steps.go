package backfill

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Steps holds the times at which a step function changes, in order.
type Steps []sim.Time

// At returns the step that a time falls in, or the first for an earlier time.
func (s Steps) At(t sim.Time) int {
	at := 0
	for left := len(s); left > 1; {
		half := left >> 1
		left -= half
		at += half &^ int((t-s[at+half])>>63) // if s[at+half] <= t, without a branch to mispredict
	}
	return at
}

// End returns when a step ends, which the last never does.
func (s Steps) End(step int) sim.Time {
	if step+1 < len(s) {
		return s[step+1]
	}
	return units.Never
}

// Cut returns the step that begins at a time, which it makes if need be. values has equally many for each step.
func Cut[T any](steps *Steps, values *[]T, t sim.Time) int {
	if t == units.Never {
		return len(*steps)
	}
	at := steps.At(t)
	if (*steps)[at] == t {
		return at
	}
	width := len(*values) / len(*steps)
	*steps, *values = slices.Insert(*steps, at+1, t), append(*values, (*values)[:width]...)
	copy((*values)[(at+1)*width:], (*values)[at*width:])
	return at + 1
}
