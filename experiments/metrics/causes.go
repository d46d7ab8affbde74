package metrics

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

var causes = sim.Causes()

// RankCauses lists the causes that took any time, longest first, and their sum.
func RankCauses(byCause map[string]float64) (causes []sim.Cause, total float64) {
	for _, cause := range sim.Causes() {
		if length := byCause[cause.String()]; length > 0 {
			causes, total = append(causes, cause), total+length
		}
	}
	slices.SortStableFunc(causes, func(a, b sim.Cause) int { return cmp.Compare(byCause[b.String()], byCause[a.String()]) })
	return causes, total
}

// MainCause names the cause that took longest, or gives "-".
func MainCause(byCause map[string]float64) string {
	if causes, _ := RankCauses(byCause); len(causes) > 0 {
		return causes[0].String()
	}
	return "-"
}

// A byCause holds microseconds for each cause.
type byCause []float64

func (b byCause) add(other byCause, times float64) {
	for cause, length := range other {
		b[cause] += float64(length * times) // the conversion keeps the product from being fused
	}
}

// named returns the seconds of the causes that took any time.
func (b byCause) named() map[string]float64 {
	named := map[string]float64{}
	for cause, length := range b {
		if seconds(length) > 0 {
			named[causes[cause].String()] = seconds(length)
		}
	}
	return named
}

// withEveryCause adds the causes that took no time.
func withEveryCause(some map[string]float64) map[string]float64 {
	all := map[string]float64{}
	for _, cause := range causes {
		all[cause.String()] = some[cause.String()]
	}
	return all
}
