package metrics

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Metric picks one figure out of a summary: "wait.p95", "drain[queue=general]".
type Metric struct {
	Name string
	// Dimension and Group are empty for a figure of all jobs.
	Dimension, Group string
}

var metricSyntax = regexp.MustCompile(`^\s*([\w.]+)\s*(?:\[\s*(\w+)\s*=\s*([^\]]*[^\]\s])\s*\])?\s*$`)

// ParseMetric reads a metric's name, with its group if it has one.
func ParseMetric(text string) (Metric, error) {
	parts := metricSyntax.FindStringSubmatch(text)
	if parts == nil {
		return Metric{}, fmt.Errorf("%q is not a metric; write one such as drain or wait.p95[queue=general]", text)
	}
	m := Metric{Name: parts[1], Dimension: parts[2], Group: parts[3]}
	if m.Dimension == units.GPU {
		m.Dimension = "size"
	}
	switch {
	case m.row().name == "":
		return m, fmt.Errorf("unknown metric %q; use one of %s", m.Name, strings.Join(words.Each(All(), Metric.String), ", "))
	case m.Dimension == "":
	case !slices.Contains(Dimensions(), m.Dimension):
		return m, fmt.Errorf("jobs are not grouped by %q; use one of %s", m.Dimension, strings.Join(Dimensions(), ", "))
	case m.row().whole != nil:
		return m, fmt.Errorf("%s belongs to the whole cluster; leave out [%s=%s]", m.Name, m.Dimension, m.Group)
	}
	return m, nil
}

func (m Metric) String() string {
	if m.Dimension == "" {
		return m.Name
	}
	return fmt.Sprintf("%s[%s=%s]", m.Name, m.Dimension, m.Group)
}

// Title returns the metric's name in words, without its group.
func (m Metric) Title() string { return cmp.Or(m.row().title, m.Name) }

// IsTime reports whether the metric is in seconds.
func (m Metric) IsTime() bool { return m.row().unit == duration }

// IsFraction reports whether the metric is a share, from 0 to 1.
func (m Metric) IsFraction() bool { return m.row().unit == fraction }

// Value returns the figure; the drain of a queue that does not drain is infinite.
// It is an error if the summary has no such group, or lacks the figure.
func (m Metric) Value(s *Summary) (float64, error) {
	g := &Group{Jobs: s.Jobs, Drain: s.Drain, Wait: s.Wait, Starved: s.Starved, Preemptions: s.Preemptions, LostGPU: s.LostGPU}
	if m.Dimension != "" {
		groups := s.Groups(m.Dimension)
		if len(groups) == 0 {
			return 0, fmt.Errorf("%s: the run has no figures by %s, since no job names one or there are more than %d; leave out the brackets", m, m.Dimension, maxGroups)
		}
		g = groups[m.Group]
		if g == nil {
			return 0, fmt.Errorf("%s: no job has %s %q; the run has [%s]", m, m.Dimension, m.Group, strings.Join(Labels(groups), ", "))
		}
	}
	switch row := m.row(); {
	case row.of != nil:
		return row.of(g), nil
	case row.whole != nil && row.whole(s) != nil:
		return *row.whole(s), nil
	}
	return 0, fmt.Errorf("%s: %s", m, cmp.Or(m.row().lacking, "unknown metric"))
}

// Interval returns the 95% interval of the figure. ok is false if it did not vary.
func (m Metric) Interval(s *Summary) (low, high float64, ok bool) {
	path := strings.Split(m.row().path, ".")
	if m.Dimension != "" {
		path = append([]string{"by_" + m.Dimension, m.Group}, path...)
	}
	return s.Interval(path...)
}

// Human writes a value of the metric for reading.
func (m Metric) Human(v float64) string {
	if math.IsInf(v, 0) {
		return "never"
	}
	switch m.row().unit {
	case duration:
		return units.HumanSeconds(v)
	case fraction:
		return strconv.FormatFloat(v*100, 'f', 1, 64) + "%"
	case money:
		return units.HumanNumber(math.Round(v*100) / 100)
	}
	return units.HumanNumber(math.Round(v*10) / 10)
}
