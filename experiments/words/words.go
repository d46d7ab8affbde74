// Package words writes numbers and lists the same way in every sentence and table.
package words

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Count writes a number of things, which as a mean of replications may be a fraction.
func Count(n float64) string {
	if n >= 100 {
		return units.HumanNumber(math.Round(n))
	}
	return units.HumanNumber(math.Round(n*10) / 10)
}

// Counted writes a count with its noun.
func Counted(n float64, noun string) string {
	count := Count(n)
	if count != "1" {
		noun += "s"
	}
	return count + " " + noun
}

// Percent writes a fraction.
func Percent(fraction float64) string {
	if fraction > 0 && fraction < 0.0005 {
		return "<0.1%"
	}
	return strconv.FormatFloat(fraction*100, 'f', 1, 64) + "%"
}

// Listed joins words as a sentence would.
func Listed(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// FirstListed lists the first n words, and counts the rest.
func FirstListed(words []string, n int) string {
	if len(words) > n {
		words = append(slices.Clip(words[:n]), fmt.Sprintf("%d more", len(words)-n))
	}
	return Listed(words)
}

// Each returns what f makes of each item.
func Each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// Distinct joins lists of sentences, without repeats.
func Distinct(lists ...[]string) (all []string) {
	seen := map[string]bool{}
	for _, text := range slices.Concat(lists...) {
		if !seen[text] {
			seen[text] = true
			all = append(all, text)
		}
	}
	return all
}
