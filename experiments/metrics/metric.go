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
	// Dimension and Group are empty for a figure of all jobs. The group * stands for each one.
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
		if near := units.Nearest(m.Name, words.Each(table, func(r row) string { return r.name })); near != "" {
			return m, fmt.Errorf("unknown metric %q; did you mean %q?", m.Name, near)
		}
		return m, fmt.Errorf("unknown metric %q; use one of %s", m.Name, familyNames())
	case m.Dimension == "":
	case m.row().service != "":
		if m.Dimension != services {
			return m, fmt.Errorf("%s belongs to a service; write %s[service=NAME]", m.Name, m.Name)
		}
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

// Value returns the figure; the drain of a queue that does not drain is infinite. For
// the group *, and for a service's figure that names none, it is the largest of any.
// It is an error if the summary has no such group, or lacks the figure.
func (m Metric) Value(s *Summary) (float64, error) {
	row := m.row()
	if row.service != "" && m.Dimension == "" {
		m.Dimension, m.Group = services, everyGroup
	}
	if m.Group == everyGroup {
		return m.largest(s)
	}
	g := s.Groups(m.Dimension)[m.Group]
	figure, known := s.Models["services"][m.Group][row.service]
	var v *float64
	switch {
	case row.service != "" && known:
		v = &figure
	case row.whole != nil:
		v = row.whole(s)
	case row.of != nil && m.Dimension == "":
		v = row.of(s.all())
	case row.of != nil && g != nil:
		v = row.of(g)
	case m.Dimension != "":
		return 0, m.noSuchGroup(s)
	}
	if v == nil {
		return 0, fmt.Errorf("%s: %s", m, cmp.Or(row.lacking, "unknown metric"))
	}
	return *v, nil
}

// services is the dimension of a service's figures, and everyGroup the group that stands for each.
const services, everyGroup = "service", "*"

func (m Metric) labels(s *Summary) []string {
	if m.Dimension == services {
		return Labels(s.Models["services"])
	}
	return Labels(s.Groups(m.Dimension))
}

func (m Metric) noSuchGroup(s *Summary) error {
	labels := m.labels(s)
	switch {
	case m.Dimension == services:
		return fmt.Errorf("%s: the run has no such figure; its services are [%s]", m, strings.Join(labels, ", "))
	case len(labels) == 0:
		return fmt.Errorf("%s: the run has no figures by %s, since no job names one or there are more than %d; leave out the brackets", m, m.Dimension, maxGroups)
	}
	return fmt.Errorf("%s: no job has %s %q; the run has [%s]", m, m.Dimension, m.Group, strings.Join(labels, ", "))
}

// expand returns the metric itself, or for the group * one for each of the summary's groups.
func (m Metric) expand(s *Summary) ([]Metric, error) {
	if m.Group != everyGroup {
		return []Metric{m}, nil
	}
	labels := slices.DeleteFunc(m.labels(s), func(label string) bool { return label == everyGroup })
	if len(labels) == 0 {
		return nil, m.noSuchGroup(s)
	}
	return words.Each(labels, func(label string) Metric { return Metric{m.Name, m.Dimension, label} }), nil
}

func (m Metric) largest(s *Summary) (largest float64, err error) {
	each, err := m.expand(s)
	for _, one := range each {
		v, err := one.Value(s)
		if err != nil {
			return 0, err
		}
		largest = max(largest, v)
	}
	return largest, err
}

// Interval returns the 95% interval of the figure. ok is false if it did not vary.
func (m Metric) Interval(s *Summary) (low, high float64, ok bool) {
	path := strings.Split(m.row().path, ".")
	if m.Dimension == services {
		path = []string{"models", "services", m.Group, m.row().service}
	} else if m.Dimension != "" {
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
	case money, ratio:
		if v >= 1000 {
			v = math.Round(v)
		}
		return units.HumanNumber(math.Round(v*100) / 100)
	}
	return units.HumanNumber(math.Round(v*10) / 10)
}
