// Package rank holds the one rule by which every percentile is taken: nearest rank.
package rank

// Index returns where a percentile stands among n sorted values, counted from 0. It
// is -1 if there are none.
func Index(n, percent int) int { return (n*percent+99)/100 - 1 }

// Percentile returns a percentile, from 1 to 100, of one or more sorted values.
func Percentile[T any](sorted []T, percent int) T { return sorted[Index(len(sorted), percent)] }
