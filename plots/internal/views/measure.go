package views

import (
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
)

// A measure is one figure in a table of several runs.
type measure struct {
	metrics.Metric
	title string
}

func measureOf(name string) measure {
	m := metrics.Metric{Name: name}
	return measure{m, m.Title()}
}

var (
	drainMeasure       = measureOf("drain")
	meanWaitMeasure    = measureOf("wait.mean")
	p95WaitMeasure     = measureOf("wait.p95")
	utilizationMeasure = measureOf("utilization")
	costMeasure        = measureOf("cost")
	turnaroundMeasure  = measureOf("turnaround.mean")
	slowdownMeasure    = measureOf("slowdown.mean")
	gpusMeasure        = measureOf("gpus")
	monthlyMeasure     = measureOf("cost_per_month")
)

// jobMeasures picks the figures about jobs.
func jobMeasures(runs []compare.Run) (measures []measure) {
	if slices.ContainsFunc(runs, func(r compare.Run) bool { return r.Summary.Drain != nil && !isLongTrace(r.Summary) }) {
		measures = append(measures, drainMeasure)
	}
	measures = append(measures, meanWaitMeasure, p95WaitMeasure)
	if slices.ContainsFunc(runs, func(r compare.Run) bool { return hasDependencies(r.Summary) }) {
		measures = append(measures, occurring(runs, "queued.mean")...)
	}
	return append(measures, occurring(runs, "turnaround.mean", "slowdown.mean", "delay.mean", "starved", "unfinished", "rejected")...)
}

// clusterMeasures picks the figures about the cluster. Goodput is left out if it equals the utilization.
func clusterMeasures(runs []compare.Run) []measure {
	measures := occurring(runs, "preemptions", "loop_evictions", "api_writes", "utilization", "stranded_gpu_hours", "preferred_met")
	if goodput := measureOf("goodput"); slices.ContainsFunc(runs, func(r compare.Run) bool {
		return r.Summary.Goodput != nil && goodput.cell(r.Summary) != utilizationMeasure.cell(r.Summary)
	}) {
		measures = append(measures, goodput)
	}
	if slices.ContainsFunc(runs, func(r compare.Run) bool { return gpusMeasure.cell(r.Summary) != gpusMeasure.cell(runs[0].Summary) }) {
		measures = append(measures, gpusMeasure)
	}
	return append(measures, occurring(runs, "cost", "cost_per_month")...)
}

// occurring returns those of the named figures that are above zero in some run.
func occurring(runs []compare.Run, names ...string) []measure {
	return slices.DeleteFunc(words.Each(names, measureOf), func(m measure) bool { return !m.occursIn(runs) })
}

func (m measure) occursIn(runs []compare.Run) bool {
	return slices.ContainsFunc(runs, func(r compare.Run) bool {
		v, _ := compare.Value(r.Summary, m.Metric)
		return v > 0
	})
}

func (m measure) of(dimension, group string) measure {
	m.Dimension, m.Group = dimension, group
	return m
}

func (m measure) human(v float64) string {
	if m.IsTime() || m.IsFraction() || v < 100 {
		return m.Human(v)
	}
	return words.Count(v)
}

func (m measure) cell(s *metrics.Summary) string {
	v, err := m.Value(s)
	if err != nil {
		return "-"
	}
	if m.Name == costMeasure.Name || m.Name == monthlyMeasure.Name {
		return money(s, v)
	}
	return m.human(v)
}

func cellsOf(measures []measure, s *metrics.Summary) []string {
	return words.Each(measures, func(m measure) string { return m.cell(s) })
}

// cellWithMargin adds the half-width of the interval to a time.
func (m measure) cellWithMargin(s *metrics.Summary) string {
	if low, high, ok := m.Interval(s); ok && m.IsTime() {
		return withMargin(m.cell(s), m.human((high-low)/2))
	}
	return m.cell(s)
}

// withMargin writes the unit once if both have the same: "81 ± 2.1 s".
func withMargin(value, margin string) string {
	if number, unit, ok := strings.Cut(value, " "); ok && strings.HasSuffix(margin, " "+unit) {
		value = number
	}
	return value + " ± " + margin
}

// change writes a difference with its margin, and marks one that is within noise.
func (m measure) change(r compare.Run) string {
	c, ok := r.Change[m.String()]
	if !ok {
		return ""
	}
	size := func(v float64) string { return strings.Replace(m.human(v), "%", " pt", 1) }
	text := size(math.Abs(c.Difference))
	switch {
	case c.Difference == 0 && c.Margin() == 0:
		return "same"
	case c.Difference < 0:
		text = "-" + text
	default:
		text = "+" + text
	}
	if c.Margin() > 0 {
		text = withMargin(text, size(c.Margin()))
	}
	if c.Noise {
		text = "(" + text + ")"
	}
	return text
}

func (m measure) unit() chart.Unit {
	switch {
	case m.IsTime():
		return chart.Seconds
	case m.IsFraction():
		return chart.Percent
	}
	return chart.Number
}

// valueOrNaN returns a figure as a chart takes it.
func (m measure) valueOrNaN(r compare.Run) float64 {
	if r.Summary == nil {
		return math.NaN()
	}
	if v, ok := compare.Value(r.Summary, m.Metric); ok {
		return v
	}
	return math.NaN()
}

// band returns the 95% interval of a figure, or the figure twice if it did not vary.
func (m measure) band(r compare.Run) (low, high float64) {
	if r.Summary != nil {
		if low, high, varied := m.Interval(r.Summary); varied {
			return low, high
		}
	}
	return m.valueOrNaN(r), m.valueOrNaN(r)
}

func (m measure) axis(runs []compare.Run) chart.Axis {
	values := words.Each(runs, m.valueOrNaN)
	axis := chart.Axis{Title: m.title, Unit: m.unit(), Log: m.IsTime() && spansDecades(values)}
	if axis.Log && slices.Contains(values, 0) {
		axis.Title += " (0 is drawn at the scale's low end)"
	}
	return axis
}

// spansDecades reports whether values are too far apart for a linear scale.
func spansDecades(values []float64) bool {
	least, most := math.Inf(1), 0.0
	for _, v := range values {
		if v > 0 {
			least, most = min(least, v), max(most, v)
		}
	}
	return most > 200*least
}

func (m measure) heading() string {
	if m == costMeasure {
		return "cost of the run"
	}
	return m.title
}
