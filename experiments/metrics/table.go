package metrics

import (
	"cmp"
	"math"

	"github.com/gpuqsim/gpuqsim/experiments/words"
)

type unit uint8

const (
	number unit = iota
	duration
	fraction
	money
)

// A row defines a metric for goals, expectations, comparisons and tables.
type row struct {
	name, title string
	unit        unit
	// path is the figure's place in the JSON of a summary or a group.
	path string
	// A figure of jobs has of. One of the cluster has whole, and lacking says why that may be nil.
	of      func(*Group) float64
	whole   func(*Summary) *float64
	lacking string
}

var table = []row{
	{name: "drain", unit: duration, path: "drain_s", of: func(g *Group) float64 { return *cmp.Or(g.Drain, new(math.Inf(1))) }},
	{name: "wait.mean", title: "mean wait", unit: duration, path: "wait_s.mean", of: func(g *Group) float64 { return g.Wait.Mean }},
	{name: "wait.p50", title: "p50 wait", unit: duration, path: "wait_s.p50", of: func(g *Group) float64 { return g.Wait.P50 }},
	{name: "wait.p95", title: "p95 wait", unit: duration, path: "wait_s.p95", of: func(g *Group) float64 { return g.Wait.P95 }},
	{name: "wait.p99", title: "p99 wait", unit: duration, path: "wait_s.p99", of: func(g *Group) float64 { return g.Wait.P99 }},
	{name: "wait.max", title: "max wait", unit: duration, path: "wait_s.max", of: func(g *Group) float64 { return g.Wait.Max }},
	{name: "starved", path: "starved", of: func(g *Group) float64 { return g.Starved }},
	{name: "preemptions", title: "evictions", path: "preemptions", of: func(g *Group) float64 { return g.Preemptions }},
	{name: "rejected", path: "jobs.rejected", of: func(g *Group) float64 { return g.Jobs.Rejected }},
	{name: "unfinished", of: func(g *Group) float64 { return g.Jobs.Pending + g.Jobs.Running }},
	{name: "lost_gpu_s", title: "GPU-seconds lost", path: "lost_gpu_s", of: func(g *Group) float64 { return g.LostGPU }},
	{name: "gap.p50", title: "median gap", unit: duration, path: "gap_s.p50", whole: func(s *Summary) *float64 { return &s.Gap.P50 }},
	{name: "utilization", unit: fraction, path: "utilization", whole: func(s *Summary) *float64 { return s.Utilization },
		lacking: "the run has no capacity to measure it against; give --gpus, a quota or a lock"},
	{name: "cost", unit: money, path: "cost", whole: func(s *Summary) *float64 { return s.Cost }, lacking: "no pool has a price; set nodes.NAME.cost"},
	{name: "api_writes", title: "API writes", path: "api_writes", whole: func(s *Summary) *float64 { return s.APIWrites },
		lacking: "only a quota's controller makes them, and the run has no quota"},
}

// All lists every metric, for all jobs.
func All() []Metric { return words.Each(table, func(r row) Metric { return Metric{Name: r.name} }) }

// row returns the metric's definition, or an empty one.
func (m Metric) row() *row {
	for i := range table {
		if table[i].name == m.Name {
			return &table[i]
		}
	}
	return &row{}
}
