package history

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	weekLength = 7 * units.Day
	// busyWeek is the fewest jobs whose mean wait is worth comparing.
	busyWeek = 20
	// fewestWeeks is how many it takes for their order to mean something.
	fewestWeeks = 4
)

// A Week holds the mean waits, in seconds, of the jobs submitted in it.
type Week struct {
	From      float64 `json:"from_s"`
	Jobs      int     `json:"jobs"`
	Recorded  float64 `json:"recorded_wait_s"`
	Predicted float64 `json:"predicted_wait_s"`
}

// Weeks returns the busy weeks of n jobs, in order.
func Weeks(n int, job func(i int) (submit, recorded, predicted sim.Time)) (weeks []Week) {
	sums := map[sim.Time]*Week{}
	for i := range n {
		submit, recorded, predicted := job(i)
		from := submit / weekLength * weekLength
		if sums[from] == nil {
			sums[from] = &Week{From: from.Seconds()}
		}
		w := sums[from]
		w.Jobs, w.Recorded, w.Predicted = w.Jobs+1, w.Recorded+recorded.Seconds(), w.Predicted+predicted.Seconds()
	}
	for _, from := range slices.Sorted(maps.Keys(sums)) {
		if w := sums[from]; w.Jobs >= busyWeek {
			weeks = append(weeks, Week{w.From, w.Jobs, math.Round(w.Recorded / float64(w.Jobs)), math.Round(w.Predicted / float64(w.Jobs))})
		}
	}
	return weeks
}

// RankCorrelation is Spearman's, of the recorded and the predicted weeks. It is NaN if
// there are too few, or if one side is constant.
func RankCorrelation(weeks []Week) float64 {
	if len(weeks) < fewestWeeks {
		return math.NaN()
	}
	return stat.Correlation(ranks(weeks, func(w Week) float64 { return w.Recorded }), ranks(weeks, func(w Week) float64 { return w.Predicted }), nil)
}

// ranks gives equal values the mean of their ranks.
func ranks(weeks []Week, of func(Week) float64) []float64 {
	ranked := make([]float64, len(weeks))
	for i, w := range weeks {
		for _, other := range weeks {
			ranked[i] += float64(1+cmp.Compare(of(w), of(other))) / 2
		}
	}
	return ranked
}

// LogWait is the scale on which waits are compared: by their ratio, with a minute
// added so that a few seconds count for little.
func LogWait(seconds float64) float64 { return math.Log(seconds + 60) }

// FromLogWait is the inverse of LogWait.
func FromLogWait(log float64) float64 { return math.Exp(log) - 60 }
