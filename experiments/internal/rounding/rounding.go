// Package rounding sets the precision of every figure in the results.
package rounding

import "math"

// Figure keeps six decimals, which of seconds are whole microseconds.
func Figure(v float64) float64 { return math.Round(v*1e6) / 1e6 }
