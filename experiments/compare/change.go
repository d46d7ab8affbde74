package compare

import (
	"math"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
)

// A Change is a variant's figure minus the baseline's, averaged over replications.
type Change struct {
	Difference float64 `json:"difference"`
	// CI95 is the 95% interval of the paired differences; nil with one replication.
	CI95 *[2]float64 `json:"ci95,omitempty"`
	// Noise reports that the replications differ, and their interval includes zero.
	Noise bool `json:"within_noise"`
}

// Margin returns the half-width of the interval, or 0.
func (c Change) Margin() float64 {
	if c.CI95 == nil {
		return 0
	}
	return (c.CI95[1] - c.CI95[0]) / 2
}

// Value returns a figure. ok is false if the summary lacks it or it is infinite.
func Value(s *metrics.Summary, figure metrics.Metric) (v float64, ok bool) {
	v, err := figure.Value(s)
	if err != nil || math.IsInf(v, 0) {
		return 0, false
	}
	return v, true
}

// Dimensions lists the groupings in which winners and payers are looked for.
func Dimensions() []string { return []string{"queue", "account", "priority", "size"} }

// figures lists what is compared: all jobs, and each group of a grouping that has several.
func figures(baseline *metrics.Summary) []metrics.Metric {
	list := metrics.All()
	for _, dimension := range Dimensions() {
		groups := baseline.Groups(dimension)
		if len(groups) < 2 {
			continue
		}
		for label := range groups {
			for _, name := range []string{"drain", "wait.mean", "wait.p95", "starved", "queued.mean", "turnaround.mean", "slowdown.mean"} {
				list = append(list, metrics.Metric{Name: name, Dimension: dimension, Group: label})
			}
		}
	}
	return list
}

func changes(figures []metrics.Metric, baseline, variant []*metrics.Summary) map[string]Change {
	all := map[string]Change{}
	for _, figure := range figures {
		if change, ok := pairedChange(figure, baseline, variant); ok {
			all[figure.String()] = change
		}
	}
	return all
}

// pairedChange compares replication with replication: both saw the same draws, so what
// they have in common cancels out, and the interval is narrower than either's own.
func pairedChange(figure metrics.Metric, baseline, variant []*metrics.Summary) (Change, bool) {
	var differences []float64
	for i := range baseline {
		from, hasFrom := Value(baseline[i], figure)
		to, hasTo := Value(variant[i], figure)
		switch {
		case hasFrom && hasTo:
			differences = append(differences, round(to-from))
		case figure.Dimension == "" || hasGroup(baseline[i], figure) && hasGroup(variant[i], figure):
			return Change{}, false
		}
	}
	if len(differences) == 0 {
		return Change{}, false
	}
	mean, margin := metrics.Interval(differences)
	change := Change{Difference: round(mean)}
	switch {
	case len(differences) > 1:
		change.CI95 = &[2]float64{round(mean - margin), round(mean + margin)}
		change.Noise = margin > 0 && math.Abs(mean) <= margin
	case len(baseline) > 1:
		// A rare group that only one replication drew proves nothing.
		change.Noise = true
	}
	return change, true
}

func hasGroup(s *metrics.Summary, figure metrics.Metric) bool {
	return s.Groups(figure.Dimension)[figure.Group] != nil
}

// round keeps six decimals, as summaries do. Adding 0 turns -0 into 0.
func round(v float64) float64 { return rounding.Figure(v) + 0 }
