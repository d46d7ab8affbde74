package views

import (
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func gpuTime(seconds float64) string {
	switch {
	case seconds < 120:
		return words.Count(seconds) + " GPU-s"
	case seconds < 7200:
		return words.Count(seconds/60) + " GPU-min"
	}
	return words.Count(seconds/3600) + " GPU-h"
}

func rate(perMinute float64) string {
	n, period := perMinute, "a minute"
	if n > 0 && n < 1 {
		n, period = n*60, "an hour"
	}
	if n > 0 && n < 1 {
		n, period = n*24, "a day"
	}
	return units.HumanNumber(math.Round(n*100)/100) + " jobs " + period
}

func verdictWord(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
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

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// evenly picks at most n of the indexes below a length, both ends among them.
func evenly(length, n int) (picked []int) {
	n = min(n, length)
	for i := range n {
		picked = append(picked, i*(length-1)/max(1, n-1))
	}
	return picked
}

// thinned keeps at most n items, the first and the last among them.
func thinned[T any](items []T, n int) []T {
	return words.Each(evenly(len(items), n), func(i int) T { return items[i] })
}

// someOf lists the first few names of a larger number of things.
func someOf(names []string, total int) string {
	if total > len(names) {
		names = append(slices.Clip(names), "others")
	}
	return words.Listed(names)
}
