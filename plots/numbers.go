package plots

import (
	"math"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// count writes a number of things, which as a mean of replications may be a fraction.
func count(n float64) string {
	if n >= 100 {
		return units.HumanNumber(math.Round(n))
	}
	return units.HumanNumber(math.Round(n*10) / 10)
}

func counted(n float64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

func percent(fraction float64) string {
	if fraction > 0 && fraction < 0.0005 {
		return "<0.1%"
	}
	return strconv.FormatFloat(fraction*100, 'f', 1, 64) + "%"
}

func gpuTime(seconds float64) string {
	switch {
	case seconds < 120:
		return count(seconds) + " GPU-s"
	case seconds < 7200:
		return count(seconds/60) + " GPU-min"
	}
	return count(seconds/3600) + " GPU-h"
}

func rate(perMinute float64) string {
	n, period := perMinute, "a minute"
	if n > 0 && n < 1 {
		if n, period = n*60, "an hour"; n < 1 {
			n, period = n*24, "a day"
		}
	}
	return units.HumanNumber(math.Round(n*100)/100) + " jobs " + period
}
