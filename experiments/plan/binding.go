package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
)

// shortfall adds up how far the goals are missed, each as a share of its figure.
func (probe *Probe) shortfall() (sum float64) {
	for _, c := range probe.Goals {
		switch {
		case c.Met:
		case c.Value == nil:
			sum += 2
		default:
			sum += math.Abs(*c.Value-c.Goal.Bound) / (math.Abs(*c.Value) + math.Abs(c.Goal.Bound) + 1)
		}
	}
	return sum
}

// closest returns the probe that misses by least; of equals, the most generous.
func (p *planner) closest(probes []*Probe) *Probe {
	return slices.MinFunc(probes, func(a, b *Probe) int {
		return cmp.Or(max(a.Unserved, p.Tolerate)-max(b.Unserved, p.Tolerate), cmp.Compare(a.shortfall(), b.shortfall()), p.prefer(b, a))
	})
}

// A Binding says what keeps the closest setting from one goal.
type Binding struct {
	compare.Check
	// Cause accounts for most of the wait of the goal's jobs: Share of it, and
	// Seconds of the mean. It is empty where the goal is not about waiting.
	Cause   string  `json:"cause,omitempty"`
	Share   float64 `json:"share,omitempty"`
	Seconds float64 `json:"cause_s,omitempty"`
	// MetBy names the nearest setting that meets this goal and misses another.
	MetBy string `json:"met_by,omitempty"`
	// Improving reports that the figure still got better at the end of the range.
	Improving bool `json:"improving"`
}

func (p *planner) bindings(closest *Probe, probes []*Probe) (list []Binding) {
	distance := func(probe *Probe) (d int) {
		for axis, index := range probe.At {
			d += max(index-closest.At[axis], closest.At[axis]-index)
		}
		return d
	}
	nearest := slices.Clone(probes)
	slices.SortStableFunc(nearest, func(a, b *Probe) int { return distance(a) - distance(b) })
	atEnd := p.ordered[p.along] && p.rank(p.along, closest.At[p.along]) == p.Grid[p.along].Len()-1
	for g, check := range closest.Goals {
		if check.Met {
			continue
		}
		b := Binding{Check: check}
		b.blame(closest.Summary)
		if i := slices.IndexFunc(nearest, func(o *Probe) bool { return o.Goals[g].Met && !o.TooManyUnserved }); i >= 0 {
			b.MetBy = nearest[i].Name
		}
		if i := slices.IndexFunc(nearest[1:], func(o *Probe) bool { return sameLine(o, closest, p.along) }); i >= 0 && atEnd && check.Value != nil {
			before := nearest[1+i].Goals[g].Value
			b.Improving = before == nil || math.Abs(*before-check.Goal.Bound) > math.Abs(*check.Value-check.Goal.Bound)*1.001
		}
		list = append(list, b)
	}
	return list
}

// sameLine reports whether two settings agree on every axis but one.
func sameLine(a, b *Probe, along int) bool {
	return slices.Equal(a.At[:along], b.At[:along]) && slices.Equal(a.At[along+1:], b.At[along+1:])
}

func (b *Binding) blame(s *metrics.Summary) {
	metric := b.Goal.Metric
	if !metric.IsTime() && metric.Name != "starved" {
		return
	}
	byCause, mean := s.WaitByCause, s.Wait.Mean
	if g := s.Groups(metric.Dimension)[metric.Group]; g != nil {
		byCause, mean = g.WaitByCause, g.Wait.Mean
	}
	if causes, total := metrics.RankCauses(byCause); total > 0 {
		b.Cause = causes[0].String()
		b.Share, b.Seconds = rounding.Figure(byCause[b.Cause]/total), rounding.Figure(mean*byCause[b.Cause]/total)
	}
}
