package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func (p *planner) probe(at []int, opts run.Options) (*Probe, error) {
	s, err := p.resolve(at)
	if err != nil {
		return nil, err
	}
	set := p.Grid.Settings(at)
	unserved := make([]int, s.Replications)
	opts.Each = func(replication int, r *sim.Result) { unserved[replication] = p.unserved(r, s.Warmup) }
	outcome, err := p.runner.Run(s, opts)
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", set, err)
	}
	probe := &Probe{
		Run: compare.Run{Name: set.String(), Set: set, Summary: outcome.Summary},
		At:  at, Unserved: slices.Max(unserved), warnings: slices.Concat(s.Warnings, outcome.Warnings),
	}
	probe.Met = probe.Unserved <= p.Tolerate
	for _, goal := range p.Goals {
		check, err := atBadEnd(goal, outcome.Replications)
		if err != nil {
			return nil, fmt.Errorf("at %s: %w", set, err)
		}
		probe.Goals, probe.Met = append(probe.Goals, check), probe.Met && check.Met
	}
	if p.Progress != nil {
		p.progress.Lock()
		defer p.progress.Unlock()
		p.done++
		p.Progress(p.done)
	}
	return probe, nil
}

// unserved counts the jobs whose waits flatter the figures: rejected ones, which
// have none and leave more room for the rest, and those that would wait for ever.
// The last count only if some goal is about them.
func (p *planner) unserved(r *sim.Result, warmup sim.Time) int {
	neverFits := map[int]bool{}
	for _, misfit := range r.Misfits {
		for _, index := range misfit.Jobs {
			neverFits[index] = true
		}
	}
	n := 0
	for i := range r.Records {
		job, outcome := &r.Jobs[i], r.Records[i].Outcome
		stuck := outcome == sim.Pending && r.Stop != sim.StopUntil || neverFits[i] && r.Records[i].FirstStart == units.Never
		if job.Submit >= warmup && (outcome == sim.Rejected || stuck && p.concerns(job)) {
			n++
		}
	}
	return n
}

func (p *planner) concerns(job *sim.Job) bool {
	return slices.ContainsFunc(p.Goals, func(g metrics.Goal) bool {
		return g.Metric.Dimension == "" || metrics.Label(g.Metric.Dimension, job) == g.Metric.Group
	})
}

// atBadEnd holds a goal against the end of the 95% interval that is worse for it.
func atBadEnd(goal metrics.Goal, replications []*metrics.Summary) (compare.Check, error) {
	var (
		values []float64
		absent error
	)
	for _, s := range replications {
		if v, err := goal.Metric.Value(s); err == nil {
			values = append(values, v)
		} else {
			absent = err
		}
	}
	if len(values) == 0 {
		return compare.Check{}, absent
	}
	if worst := slices.Max(values); math.IsInf(worst, 1) {
		return compare.Check{Goal: goal, Met: goal.Holds(worst)}, nil
	}
	mean, margin := metrics.Interval(values)
	low, high := max(0, rounding.Figure(mean-margin)), rounding.Figure(mean+margin)
	check := compare.Check{Goal: goal, Value: &high, Met: goal.Holds(low) && goal.Holds(high)}
	if goal.Operator == "!=" {
		check.Met = goal.Bound < low || goal.Bound > high
	}
	if goal.Operator[0] == '>' || goal.Holds(high) && !goal.Holds(low) {
		check.Value = &low
	}
	return check, nil
}

// cost is infinite for a setting with no price, which can then never be cheapest.
func (probe *Probe) cost() float64 {
	if probe.Summary.Cost == nil {
		return math.Inf(1)
	}
	return *probe.Summary.Cost
}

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
		if i := slices.IndexFunc(nearest, func(o *Probe) bool { return o.Goals[g].Met && o.Unserved <= p.Tolerate }); i >= 0 {
			b.MetBy = nearest[i].Name
		}
		if i := slices.IndexFunc(nearest[1:], func(o *Probe) bool { return p.sameLine(o, closest) }); i >= 0 && atEnd && check.Value != nil {
			before := nearest[1+i].Goals[g].Value
			b.Improving = before == nil || math.Abs(*before-check.Goal.Bound) > math.Abs(*check.Value-check.Goal.Bound)*1.001
		}
		list = append(list, b)
	}
	return list
}

func (p *planner) sameLine(a, b *Probe) bool {
	return slices.Equal(a.At[:p.along], b.At[:p.along]) && slices.Equal(a.At[p.along+1:], b.At[p.along+1:])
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
	total := 0.0
	for _, cause := range sim.Causes() {
		if total += byCause[cause.String()]; byCause[cause.String()] > byCause[b.Cause] {
			b.Cause = cause.String()
		}
	}
	if total > 0 {
		b.Share, b.Seconds = rounding.Figure(byCause[b.Cause]/total), rounding.Figure(mean*byCause[b.Cause]/total)
	}
}
