//go:build !linux

package main

import (
	"math"
	"os"
)

// peakMebibytes is measured on Linux only.
func peakMebibytes(*os.ProcessState) float64 { return math.NaN() }
