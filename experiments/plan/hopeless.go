package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/sim"
)

var errHopeless = errors.New("a goal is missed for good")

// waitPercents has the percentile of each wait metric.
var waitPercents = map[string]int{"wait.p50": 50, "wait.p95": 95, "wait.p99": 99, "wait.max": 100}

// An allowance is how much slack a goal has left before it is certain to be missed:
// jobs over the bound for a percentile, or seconds of waiting for the mean.
type allowance struct {
	goal metrics.Goal
	left float64
}

// newAllowance returns nil for a goal that cannot be known to be missed early.
// jobs may hold more than will count, which only makes the allowance larger.
func newAllowance(goal metrics.Goal, jobs []sim.Job) *allowance {
	percent := waitPercents[goal.Metric.Name]
	if goal.Operator[0] != '<' || percent == 0 && goal.Metric.Name != "wait.mean" {
		return nil
	}
	n := 0
	for i := range jobs {
		if concerns(goal, &jobs[i]) {
			n++
		}
	}
	if percent == 0 {
		return &allowance{goal, goal.Bound * float64(n)}
	}
	return &allowance{goal, float64(n - 1 - rank.Index(n, percent))}
}

// spend charges a job that has ended, and reports whether the goal is now missed.
func (a *allowance) spend(job *sim.Job, wait float64) bool {
	switch {
	case a.goal.Metric.Name == "wait.mean" && concerns(a.goal, job):
		a.left -= wait
	case wait > a.goal.Bound && concerns(a.goal, job):
		a.left--
	}
	return a.left < 0
}

// probeUntilMissed is like probe, but stops the run once a goal is missed for good.
// One replication of several proves nothing, so those run to the end.
func (p *planner) probeUntilMissed(at []int, opts run.Options) (*Probe, error) {
	probe, s := p.newProbe(at)
	if s == nil {
		return probe, nil
	}
	if s.Replications > 1 {
		return probe, p.measure(probe, s, opts)
	}
	jobs, err := p.runner.Jobs(s, 0)
	if err != nil {
		return nil, err
	}
	var allowances []*allowance
	for _, goal := range p.Goals {
		allowances = append(allowances, newAllowance(goal, jobs))
	}
	ctx, stop := context.WithCancelCause(p.Context)
	defer stop(nil)
	opts.Context = ctx
	opts.Ended = func(job *sim.Job, r *sim.Record) {
		if r.Wait == 0 || job.Submit < s.Warmup || r.Outcome == sim.Rejected || slices.Contains(probe.missed, true) {
			return
		}
		for g, a := range allowances {
			if a != nil && a.spend(job, r.Wait.Seconds()) {
				probe.missed[g] = true
				stop(errHopeless)
			}
		}
	}
	err = p.measure(probe, s, opts)
	if errors.Is(context.Cause(ctx), errHopeless) && errors.Is(err, context.Canceled) {
		err = nil
	}
	return probe, err
}
