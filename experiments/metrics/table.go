package metrics

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/words"
)

type unit uint8

const (
	number unit = iota
	duration
	fraction
	money
	ratio
)

// A row defines a metric for goals, expectations, comparisons and tables.
type row struct {
	name, title string
	unit        unit
	// path is the figure's place in the JSON of a summary or a group.
	path string
	// A figure has one getter: of for jobs, whole for the cluster, or service for the key of a
	// service's figure. lacking says why a getter may find nothing.
	of               func(*Group) *float64
	whole            func(*Summary) *float64
	service, lacking string
}

const noPrice, noGPUs = "no pool has a price; set nodes.NAME.cost", "the run has no GPUs to count; give --gpus, nodes or a quota"

var table = slices.Concat(
	spread("wait", "wait_s", duration, func(g *Group) *Waits { return &g.Wait }),
	spread("queued", "queued_s", duration, func(g *Group) *Waits { return g.Queued }),
	spread("turnaround", "turnaround_s", duration, func(g *Group) *Waits { return g.Turnaround }),
	spread("slowdown", "slowdown", ratio, func(g *Group) *Waits { return g.Slowdown }),
	words.Each(statistics, func(statistic string) row {
		return row{name: "delay." + statistic, title: statistic + " service delay", unit: duration, service: "delay_" + statistic + "_s", lacking: "the run has no services"}
	}),
	[]row{
		{name: "drain", unit: duration, path: "drain_s", of: func(g *Group) *float64 { return cmp.Or(g.Drain, new(math.Inf(1))) }},
		{name: "starved", path: "starved", of: func(g *Group) *float64 { return &g.Starved }},
		{name: "preemptions", title: "evictions", path: "preemptions", of: func(g *Group) *float64 { return &g.Preemptions }},
		{name: "loop_evictions", title: "evictions in loops", path: "loop_evictions", whole: func(s *Summary) *float64 { return &s.LoopEvictions }},
		{name: "failed", path: "jobs.failed", of: func(g *Group) *float64 { return &g.Jobs.Failed }},
		{name: "rejected", path: "jobs.rejected", of: func(g *Group) *float64 { return &g.Jobs.Rejected }},
		{name: "unfinished", of: func(g *Group) *float64 { return new(g.Jobs.Pending + g.Jobs.Running) }},
		{name: "lost_gpu_s", title: "GPU-seconds lost", path: "lost_gpu_s", of: func(g *Group) *float64 { return &g.LostGPU }},
		{name: "gpus", title: "GPUs", path: "gpus", of: func(g *Group) *float64 { return g.GPUs }, lacking: noGPUs},
		{name: "goodput", unit: fraction, path: "goodput", of: func(g *Group) *float64 { return g.Goodput }, lacking: noGPUs},
		{name: "cost_per_month", title: "cost a month", unit: money, path: "cost_per_month", of: func(g *Group) *float64 { return g.CostPerMonth }, lacking: noPrice},
		{name: "cost", unit: money, path: "cost", whole: func(s *Summary) *float64 { return s.Cost }, lacking: noPrice},
		{name: "utilization", unit: fraction, path: "utilization", whole: func(s *Summary) *float64 { return s.Utilization },
			lacking: "the run has no capacity to measure it against; give --gpus, a quota or a lock"},
		{name: "gap.p50", title: "median gap", unit: duration, path: "gap_s.p50", whole: func(s *Summary) *float64 { return &s.Gap.P50 }},
		{name: "api_writes", title: "API writes", path: "api_writes", whole: func(s *Summary) *float64 { return s.APIWrites },
			lacking: "only a quota's controller makes them, and the run has no quota"},
		{name: "stranded_gpu_hours", title: "GPU-hours stranded", path: "models.quota.kueue.stranded_gpu_hours", whole: kueueFigure("stranded_gpu_hours"),
			lacking: "no flavor of the run places pods; set quota.topology"},
		{name: "preferred_met", title: "got the preferred domain", unit: fraction, path: "models.quota.kueue.preferred_met", whole: kueueFigure("preferred_met"),
			lacking: "Kueue placed no job that prefers a domain"},
	},
)

func kueueFigure(key string) func(*Summary) *float64 {
	return func(s *Summary) *float64 {
		if v, known := s.Models["quota"]["kueue"][key]; known {
			return &v
		}
		return nil
	}
}

var statistics = []string{"mean", "p50", "p95", "p99", "max"}

// spread returns a row for each statistic of a figure that every job has.
func spread(name, path string, u unit, of func(*Group) *Waits) (rows []row) {
	for i, statistic := range statistics {
		get := func(g *Group) *float64 {
			w := of(g)
			if w == nil {
				return nil
			}
			return [...]*float64{&w.Mean, &w.P50, &w.P95, &w.P99, &w.Max}[i]
		}
		rows = append(rows, row{
			name: name + "." + statistic, title: statistic + " " + strings.Replace(name, "queued", "time queued", 1), unit: u, path: path + "." + statistic, of: get,
			lacking: "these results were saved by a release that did not measure it; run them again",
		})
	}
	return rows
}

// familyNames lists the metrics for a message, with the statistics of a figure as one.
func familyNames() string {
	var names []string
	for _, r := range table {
		if family, statistic, _ := strings.Cut(r.name, "."); statistic == "" || family == "gap" {
			names = append(names, r.name)
		} else if statistic == statistics[0] {
			names = append(names, family+".STAT")
		}
	}
	return strings.Join(names, ", ") + ", where STAT is " + strings.Join(statistics, ", ")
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
