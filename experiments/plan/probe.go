package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/internal/paired"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// probe runs one setting. One that contradicts itself gives an impossible probe.
func (p *planner) probe(at []int, opts run.Options) (*Probe, error) {
	probe, s := p.newProbe(at)
	if s == nil {
		return probe, nil
	}
	return probe, p.measure(probe, s, opts)
}

// probeAll runs some settings on all cores.
func (p *planner) probeAll(settings [][]int, probe func([]int, run.Options) (*Probe, error)) ([]*Probe, error) {
	probes := make([]*Probe, len(settings))
	return probes, paired.Each(len(settings), p.replications, func(i int, serial bool) (err error) {
		probes[i], err = probe(settings[i], run.Options{NoFindings: true, Serial: serial})
		return err
	})
}

// newProbe also returns the setting's scenario, unless it is impossible.
func (p *planner) newProbe(at []int) (*Probe, *scenario.Scenario) {
	set := p.Grid.Settings(at)
	probe := &Probe{Run: compare.Run{Name: set.String(), Set: set}, At: at, missed: make([]bool, len(p.Goals))}
	s, err := p.resolve(at)
	probe.impossible = err
	return probe, s
}

func (p *planner) measure(probe *Probe, s *scenario.Scenario, opts run.Options) error {
	defer p.countRun()
	unserved, owners := make([]int, s.Replications), make([][]bool, s.Replications)
	each := opts.Each
	opts.Context = cmp.Or(opts.Context, p.Context)
	opts.Each = func(replication int, r *sim.Result) {
		unserved[replication], owners[replication] = p.unserved(r, s.Warmup)
		if each != nil {
			each(replication, r)
		}
	}
	outcome, err := p.runner.Run(s, opts)
	if err != nil {
		return fmt.Errorf("at %s: %w", probe.Name, err)
	}
	if !opts.NoFindings {
		if err := outcome.AddWithoutHolds(opts); err != nil {
			return err
		}
	}
	probe.Summary, probe.warnings = outcome.Summary, slices.Concat(s.Warnings, outcome.Warnings)
	probe.Unserved = slices.Max(unserved)
	probe.TooManyUnserved = probe.Unserved > p.Tolerate
	probe.Met = !probe.TooManyUnserved
	for g, goal := range p.Goals {
		check, err := atBadEnd(goal, outcome.Replications)
		if p.lacksJobs(goal, outcome.Summary) {
			check = compare.Check{Goal: goal, Value: new(0.0), Met: true}
		} else if err != nil {
			return fmt.Errorf("at %s: %w", probe.Name, err)
		}
		probe.Goals, probe.Met = append(probe.Goals, check), probe.Met && check.Met
		probe.missed[g] = !check.Met || probe.TooManyUnserved && owners[slices.Index(unserved, probe.Unserved)][g]
	}
	if p.Minimize != nil {
		probe.objective, err = p.Minimize.Value(probe.Summary)
	}
	// A setting with no GPUs, say, may lack the figure; it then meets no goal either.
	if err != nil && probe.Met {
		return fmt.Errorf("--minimize %w", err)
	}
	return nil
}

// lacksJobs reports whether a goal came from a *, and its group has no jobs under this setting.
func (p *planner) lacksJobs(goal metrics.Goal, s *metrics.Summary) bool {
	groups := s.Groups(goal.Metric.Dimension)
	return len(groups) > 0 && groups[goal.Metric.Group] == nil && !slices.Contains(p.asked, goal)
}

func (p *planner) countRun() {
	p.progress.Lock()
	defer p.progress.Unlock()
	p.done++
	if p.Progress != nil {
		p.Progress(p.done)
	}
}

// unserved counts the jobs that make the waits look too short: those that are rejected,
// and those that would wait for ever if some goal is about them. owners marks those goals.
func (p *planner) unserved(r *sim.Result, warmup sim.Time) (n int, owners []bool) {
	neverFits := map[int]bool{}
	for _, misfit := range r.Misfits {
		for _, index := range misfit.Jobs {
			neverFits[index] = true
		}
	}
	owners = make([]bool, len(p.Goals))
	for i := range r.Records {
		job, outcome := &r.Jobs[i], r.Records[i].Outcome
		stuck := outcome == sim.Pending && r.Stop != sim.StopUntil || r.Records[i].FirstStart == units.Never && neverFits[i]
		if job.Submit < warmup || outcome != sim.Rejected && !stuck {
			continue
		}
		counts := outcome == sim.Rejected || len(p.Goals) == 0
		for g, goal := range p.Goals {
			if concerns(goal, job) {
				counts, owners[g] = true, true
			}
		}
		if counts {
			n++
		}
	}
	return n, owners
}

func concerns(g metrics.Goal, job *sim.Job) bool {
	return g.Metric.Dimension == "" || metrics.Label(g.Metric.Dimension, job) == g.Metric.Group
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
