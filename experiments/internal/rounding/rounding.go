// Package rounding sets the precision of every figure in the results.
package rounding

import "math"

// Figure keeps six decimals: whole microseconds, for a time in seconds.
func Figure(v float64) float64 { return math.Round(v*1e6) / 1e6 }
