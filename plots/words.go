package plots

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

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

// listed joins words as a sentence would.
func listed(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// firstListed lists the first n words, and counts the rest.
func firstListed(words []string, n int) string {
	if len(words) > n {
		words = append(slices.Clip(words[:n]), fmt.Sprintf("%d more", len(words)-n))
	}
	return listed(words)
}

func verdictWord(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

// someOf lists the names of a larger number of things.
func someOf(names []string, total int) string {
	if total > len(names) {
		names = append(slices.Clip(names), "others")
	}
	return listed(names)
}

func timeOrNever(seconds *float64) string {
	if seconds == nil {
		return "never"
	}
	return units.HumanSeconds(*seconds)
}

// keyWords turns a key such as "max_delay_s" into words.
func keyWords(key string) string { return strings.ReplaceAll(strings.TrimSuffix(key, "_s"), "_", " ") }

// dimensionWords names a way to group jobs, for a heading.
func dimensionWords(dimension string) string {
	if dimension == "size" {
		return "job size (GPUs)"
	}
	return dimension
}
