package replay

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Tolerances bound the errors of a comparison. They can be the value of a flag.
type Tolerances []tolerance

// A tolerance allows an error of a fraction of the recorded figure, or of some seconds.
type tolerance struct {
	metric            metrics.Metric
	fraction, seconds float64
	text              string
}

func (t *Tolerances) String() string { return "" }

// Type names the flag's value.
func (t *Tolerances) Type() string { return "bound" }

// Set adds a list such as "5%, wait.p95=30s". A bound that names no figure is on the drain.
func (t *Tolerances) Set(list string) error {
	for _, item := range scenario.SplitList(list) {
		name, bound := "drain", item
		if i := strings.LastIndexByte(item, '='); i >= 0 {
			name, bound = strings.TrimRight(item[:i], "< "), strings.TrimSpace(item[i+1:])
		}
		metric, err := metrics.ParseMetric(name)
		if err != nil {
			return err
		}
		if !metric.IsTime() {
			return fmt.Errorf("%s is not compared; use drain or a wait, as in wait.p95=10%%", name)
		}
		one, err := parseBound(bound)
		if err != nil {
			return err
		}
		one.metric = metric
		*t = append(*t, one)
	}
	return nil
}

// parseBound takes a bare number below 1 as a fraction, and any other as a percentage.
func parseBound(text string) (tolerance, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	v, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err == nil && v >= 0 && !math.IsInf(v, 0) {
		if !isPercent && v < 1 {
			v *= 100
		}
		return tolerance{fraction: v / 100, text: units.HumanNumber(v) + "%"}, nil
	}
	length, err := units.ParseTime(text)
	if err != nil {
		return tolerance{}, fmt.Errorf("%q is not a tolerance; write a percentage or a duration, as in 5%% or wait.p95=30s", text)
	}
	return tolerance{seconds: length.Seconds(), text: length.String()}, nil
}

// Missed describes each tolerance that the comparison is outside of.
func (t *Tolerances) Missed(c *Comparison) ([]string, error) {
	var misses []string
	for _, one := range *t {
		recorded, err := one.metric.Value(c.Recorded)
		if err != nil {
			return nil, err
		}
		predicted, err := one.metric.Value(c.Predicted)
		if err != nil {
			return nil, err
		}
		if !(rounding.Figure(math.Abs(predicted-recorded)) <= rounding.Figure(one.seconds+float64(one.fraction*recorded))) {
			misses = append(misses, fmt.Sprintf("%s is predicted as %s against %s, which is not within %s",
				one.metric, one.metric.Human(predicted), one.metric.Human(recorded), one.text))
		}
	}
	return misses, nil
}
