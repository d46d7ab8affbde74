package metrics

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Metric picks one figure out of a summary: "wait.p95", "drain[queue=general]".
type Metric struct {
	Name string
	// Dimension and Group are empty for a figure of all jobs.
	Dimension, Group string
}

var metricNames = []string{
	"drain", "wait.mean", "wait.p50", "wait.p95", "wait.p99", "wait.max", "starved", "preemptions", "rejected", "unfinished", "utilization", "cost",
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
	case !slices.Contains(metricNames, m.Name):
		return m, fmt.Errorf("unknown metric %q; use one of %s", m.Name, strings.Join(metricNames, ", "))
	case m.Dimension == "":
	case !slices.Contains(Dimensions(), m.Dimension):
		return m, fmt.Errorf("jobs are not grouped by %q; use one of %s", m.Dimension, strings.Join(Dimensions(), ", "))
	case m.Name == "utilization" || m.Name == "cost":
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

// IsTime reports whether the metric is in seconds.
func (m Metric) IsTime() bool { return m.Name == "drain" || strings.HasPrefix(m.Name, "wait.") }

// Value returns the figure; the drain of a queue that does not drain is infinite.
// It is an error if the summary has no such group, no cost or no utilization.
func (m Metric) Value(s *Summary) (float64, error) {
	g := &Group{Jobs: s.Jobs, Drain: s.Drain, Wait: s.Wait, Starved: s.Starved, Preemptions: s.Preemptions}
	if groups := s.Groups(m.Dimension); m.Dimension != "" {
		if len(groups) == 0 {
			return 0, fmt.Errorf("%s: the run has no figures by %s, since no job names one or there are more than %d; leave out the brackets", m, m.Dimension, maxGroups)
		}
		if g = groups[m.Group]; g == nil {
			return 0, fmt.Errorf("%s: no job has %s %q; the run has [%s]", m, m.Dimension, m.Group, strings.Join(Labels(groups), ", "))
		}
	}
	value := map[string]*float64{
		"drain": g.Drain, "wait.mean": &g.Wait.Mean, "wait.p50": &g.Wait.P50, "wait.p95": &g.Wait.P95,
		"wait.p99": &g.Wait.P99, "wait.max": &g.Wait.Max, "starved": &g.Starved, "preemptions": &g.Preemptions,
		"rejected": &g.Jobs.Rejected, "unfinished": new(g.Jobs.Pending + g.Jobs.Running), "utilization": s.Utilization, "cost": s.Cost,
	}[m.Name]
	switch {
	case value != nil:
		return *value, nil
	case m.Name == "drain":
		return math.Inf(1), nil
	case m.Name == "cost":
		return 0, fmt.Errorf("%s: no pool has a price; set nodes.NAME.cost", m)
	}
	return 0, fmt.Errorf("%s: the run has no capacity to measure it against; give --gpus, a quota or a lock", m)
}

// Human writes a value of the metric for reading.
func (m Metric) Human(v float64) string {
	switch {
	case math.IsInf(v, 0):
		return "never"
	case m.IsTime():
		return units.HumanSeconds(v)
	case m.Name == "utilization":
		return strconv.FormatFloat(v*100, 'f', 1, 64) + "%"
	case m.Name == "cost":
		return units.HumanNumber(math.Round(v*100) / 100)
	}
	return units.HumanNumber(math.Round(v*10) / 10)
}
