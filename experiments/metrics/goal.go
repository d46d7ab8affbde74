package metrics

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Goal compares a metric with a bound: "wait.p95 <= 10m". Expectations are goals.
type Goal struct {
	Metric Metric
	// Operator is <, <=, ==, !=, >= or >.
	Operator string
	Bound    float64

	boundText string
}

var goalSyntax = regexp.MustCompile(`^([^<>=!\[]*(?:\[[^\]]*\])?)\s*(<=|>=|==|!=|<|>|=)\s*(.*?)\s*$`)

// ParseGoal reads a goal. A bound is a duration, a number or a percentage.
func ParseGoal(text string) (Goal, error) {
	parts := goalSyntax.FindStringSubmatch(text)
	if parts == nil {
		return Goal{}, fmt.Errorf("%q is not a comparison; write one such as 'drain<=3m', in quotes", text)
	}
	g := Goal{Operator: parts[2], boundText: parts[3]}
	if g.Operator == "=" {
		g.Operator = "=="
	}
	var err error
	if g.Metric, err = ParseMetric(parts[1]); err == nil {
		g.Bound, err = g.Metric.parseBound(parts[3])
	}
	if err != nil {
		return Goal{}, fmt.Errorf("%q: %w", text, err)
	}
	return g, nil
}

func (m Metric) parseBound(text string) (float64, error) {
	if m.IsTime() {
		t, err := units.ParseTime(text)
		return t.Seconds(), err
	}
	number, isPercent := strings.CutSuffix(text, "%")
	v, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || math.IsNaN(v) || math.IsInf(v, 0) || isPercent && !m.IsFraction():
		return 0, fmt.Errorf("%q is not a number", text)
	case isPercent:
		return v / 100, nil
	case m.IsFraction() && v > 1:
		return 0, fmt.Errorf("%s is a fraction; write %s%% or %v", m.Name, text, v/100)
	}
	return v, nil
}

func (g Goal) String() string { return fmt.Sprintf("%s %s %s", g.Metric, g.Operator, g.boundText) }

// MarshalText implements encoding.TextMarshaler.
func (g Goal) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Goal) UnmarshalText(text []byte) (err error) {
	*g, err = ParseGoal(string(text))
	return err
}

// Holds reports whether a value of the metric meets the goal.
func (g Goal) Holds(v float64) bool {
	switch g.Operator {
	case "<":
		return v < g.Bound
	case "<=":
		return v <= g.Bound
	case ">":
		return v > g.Bound
	case ">=":
		return v >= g.Bound
	case "!=":
		return v != g.Bound
	}
	return v == g.Bound
}

// A Verdict is a goal, checked.
type Verdict struct {
	Goal  Goal
	Value float64
	Met   bool
}

// Expand replaces each goal for the group * with one for every group of the summary.
func Expand(goals []Goal, s *Summary) (each []Goal, err error) {
	for _, g := range goals {
		metrics, err := g.Metric.expand(s)
		if err != nil {
			return nil, err
		}
		for _, g.Metric = range metrics {
			each = append(each, g)
		}
	}
	return each, nil
}

// Check compares each goal, after [Expand], with the summary's figure; with replications, its mean.
func Check(goals []Goal, s *Summary) ([]Verdict, error) {
	goals, err := Expand(goals, s)
	if err != nil {
		return nil, err
	}
	verdicts := make([]Verdict, len(goals))
	for i, g := range goals {
		v, err := g.Metric.Value(s)
		if err != nil {
			return nil, err
		}
		verdicts[i] = Verdict{Goal: g, Value: v, Met: g.Holds(v)}
	}
	return verdicts, nil
}
