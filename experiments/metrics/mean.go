package metrics

import (
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
)

// Interval returns the mean of independent values and the half-width of its 95%
// confidence interval, by Student's t. The half-width of a single value is 0.
func Interval(values []float64) (mean, halfWidth float64) {
	if slices.Min(values) == slices.Max(values) {
		return values[0], 0
	}
	mean, sd := stat.MeanStdDev(values, nil)
	n := float64(len(values))
	t := distuv.StudentsT{Sigma: 1, Nu: n - 1}
	return mean, t.Quantile(0.975) * sd / math.Sqrt(n)
}

// Mean averages the summaries of replications. The findings are the first one's.
func Mean(runs []*Summary) (*Summary, error) {
	if len(runs) == 1 {
		return runs[0], nil
	}
	// Averaging the JSON form reaches every figure, also those added later.
	trees := make([]any, len(runs))
	for i, run := range runs {
		if err := recode(run, &trees[i]); err != nil {
			return nil, err
		}
	}
	means, intervals := average(trees)
	s := &Summary{}
	if err := recode(means, s); err != nil {
		return nil, err
	}
	s.Replications = len(runs)
	s.CI95, _ = intervals.(map[string]any)
	if i := slices.IndexFunc(runs, func(run *Summary) bool { return run.Drain == nil }); i >= 0 {
		s.Stop = runs[i].Stop
	}
	return s, nil
}

func recode(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

// average takes the same place in each replication's tree. A null in any is null.
func average(values []any) (mean, interval any) {
	if slices.Contains(values, nil) {
		return nil, nil
	}
	switch values[0].(type) {
	case float64:
		numbers := make([]float64, len(values))
		for i, v := range values {
			numbers[i], _ = v.(float64)
		}
		m, half := Interval(numbers)
		if half == 0 {
			return m, nil
		}
		return rounding.Figure(m), []any{rounding.Figure(m - half), rounding.Figure(m + half)}
	case map[string]any:
		return averageMaps(values)
	}
	return values[0], nil
}

// averageMaps counts a number that a replication lacks as 0, and averages a group
// over the replications that have it.
func averageMaps(values []any) (mean, interval any) {
	byKey := map[string][]any{}
	for _, v := range values {
		m, _ := v.(map[string]any)
		for key, item := range m {
			byKey[key] = append(byKey[key], item)
		}
	}
	means, intervals := map[string]any{}, map[string]any{}
	for key, items := range byKey {
		if _, isNumber := items[0].(float64); isNumber {
			for len(items) < len(values) {
				items = append(items, 0.0)
			}
		}
		m, in := average(items)
		means[key] = m
		if in != nil {
			intervals[key] = in
		}
	}
	if len(intervals) == 0 {
		return means, nil
	}
	return means, intervals
}

// Interval returns the 95% interval of the figure at a path of JSON keys, such as
// "wait_s", "p95". ok is false if the figure did not vary.
func (s *Summary) Interval(path ...string) (low, high float64, ok bool) {
	var at any = s.CI95
	for _, key := range path {
		m, _ := at.(map[string]any)
		at = m[key]
	}
	bounds, _ := at.([]any)
	if len(bounds) != 2 {
		return 0, 0, false
	}
	low, _ = bounds[0].(float64)
	high, _ = bounds[1].(float64)
	return low, high, true
}
