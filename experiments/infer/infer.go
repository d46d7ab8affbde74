// Package infer works out what cluster would have produced a job log.
//
// Each mechanism has a file, and is read from the log in this order: pools, capacity
// over time, outages, limits, holds, short losses of capacity and the start delay. The
// evidence is mostly holes: times in which a job waited although it had room.
//
// The order and the backfill cannot be read, so search.go simulates candidates. It also
// drops each mechanism that does not bring the simulation closer to the record.
//
// The thresholds come from a study of eight production logs. They are checked on
// simulated clusters, where the true answer to a what-if is known.
package infer

import (
	"errors"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

// Options says how to infer.
type Options struct {
	// Settings override the files. Inference changes neither.
	Settings []scenario.Setting
	// Log keeps the events of the final replay.
	Log bool
	// Progress, if set, is told how many of the Steps are done, never concurrently.
	Progress func(done int)
}

// Steps is the number of steps that Options.Progress counts up to.
const Steps = 2*searchSteps + 3

// A Result is a replay on the inferred cluster, with what was inferred.
type Result struct {
	*replay.Comparison
	// HeldShare is the part of the recorded waiting that is put down to inferred holds.
	HeldShare float64 `json:"held_share"`
	Cluster   Cluster `json:"cluster"`
	Past      Past    `json:"past"`
	// Backtest is nil for a log that is too short to split.
	Backtest []Period `json:"backtest"`

	// Scenario has all that was given and inferred, except the inferred outages.
	Scenario *scenario.Scenario `json:"-"`
	model    *model
}

// Run infers the cluster behind the recorded jobs of the inputs.
func Run(in *scenario.Inputs, opts Options) (*Result, error) {
	g, err := newGiven(in, opts)
	if err != nil {
		return nil, err
	}
	if len(g.runs) == 0 {
		return nil, errors.New("no job that asks for GPUs has a recorded start; give an export of finished GPU jobs")
	}
	m, err := g.search(g.runs)
	if err != nil {
		return nil, err
	}
	r := &Result{model: m, Cluster: m.describe(), Past: m.explain()}
	r.HeldShare = rounding.Figure(r.Past.Waiting[Held])
	if earlier := g.scenario.Trust; earlier != nil && len(g.scenario.Holds()) > 0 {
		r.HeldShare = min(1, r.HeldShare+earlier.HeldShare)
	}
	g.step()
	if r.Backtest, err = g.backtest(); err != nil {
		return nil, err
	}
	g.reach(Steps - 1)
	if err := r.replay(g, opts.Log); err != nil {
		return nil, err
	}
	g.step()
	return r, nil
}

// replay simulates the whole log on the inferred cluster, and stores the verdict with it.
func (r *Result) replay(g *given, log bool) error {
	m := r.model
	whole, err := m.scenarioOf(m.settings(), m.outageSettings(always))
	if err != nil {
		return err
	}
	fitted, err := m.fittedShare()
	if err != nil {
		return err
	}
	if earlier := g.scenario.Trust; earlier != nil {
		fitted = max(fitted, earlier.FittedShare) // what was inferred then counts as given now
	}
	whole = whole.WithTrust(&metrics.Trust{FittedShare: fitted})
	if r.Comparison, err = replay.Reconstruction(whole, r.HeldShare, log); err != nil {
		return err
	}
	r.Inferred, r.Notes = m.inferred(), slices.Concat(g.notes, m.notes(), r.Notes)
	r.Outcome.Scenario = r.Outcome.Scenario.WithTrust(r.Trust)
	if r.Scenario, err = m.scenarioOf(m.settings()); err != nil {
		return err
	}
	r.Scenario = r.Scenario.WithTrust(r.Trust)
	return nil
}
