package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
)

// result picks the best of the probes that were tried.
func (p *planner) result(method Method, tried []*Probe) (*Result, error) {
	r := &Result{Version: metrics.Version, Prefer: p.Prefer, Grid: p.Grid, Along: p.along, Search: Effort{Method: method, Tried: len(tried)}}
	if p.Minimize != nil {
		r.Minimize = p.Minimize.String()
	}
	slices.SortFunc(tried, func(a, b *Probe) int { return slices.Compare(a.At, b.At) })
	var why error
	for _, probe := range tried {
		switch {
		case probe.impossible != nil:
			why = cmp.Or(why, probe.impossible)
			r.Search.Impossible++
		case unfinished(probe):
			r.Search.StoppedEarly++
		default:
			r.Runs = append(r.Runs, probe)
		}
	}
	if len(r.Runs) == 0 {
		return nil, why
	}
	if why != nil {
		r.Warnings = []string{fmt.Sprintf("%d of the settings tried are impossible, and were skipped; the first: %v", r.Search.Impossible, why)}
	}
	met := slices.DeleteFunc(slices.Clone(r.Runs), func(probe *Probe) bool { return !probe.Met })
	slices.SortFunc(met, p.prefer)
	for _, probe := range met {
		if !slices.ContainsFunc(r.Choices, func(c *Probe) bool { return sameLine(c, probe, p.along) }) {
			r.Choices = append(r.Choices, probe)
		}
	}
	if len(met) > 0 {
		r.Best = met[0]
	} else {
		r.Closest = p.closest(r.Runs)
		r.Binds = p.bindings(r.Closest, r.Runs)
	}
	return r, nil
}

// conclude runs the chosen setting again, for its findings and its weeks.
func (p *planner) conclude(r *Result) error {
	chosen := cmp.Or(r.Best, r.Closest)
	full, s := p.newProbe(chosen.At)
	err := p.measure(full, s, run.Options{Each: func(replication int, result *sim.Result) {
		if replication == 0 && r.Best != nil {
			r.Weeks = weeksOf(result, s, p.Goals)
		}
	}})
	*chosen, r.Scenario, r.Warnings = *full, s, words.Distinct(full.warnings, r.Warnings)
	r.Goals, r.Today = p.asked, make([]string, len(p.Grid))
	// Inputs that resolve only with the varied settings have no values for today.
	if today, incomplete := p.inputs.Resolve(p.common...); incomplete == nil {
		r.Today = words.Each(p.Grid, func(axis sweep.Axis) string { return today.Value(axis.Path) })
	}
	if err != nil || r.Best == nil || s.Given("starvation.after") {
		return err
	}
	// The goals define too long a wait, so findings by the default bound of starvation would mislead.
	chosen.Summary.Findings = slices.DeleteFunc(chosen.Summary.Findings, func(f metrics.Finding) bool { return f.Kind == "starved" })
	return nil
}
