// Package compare runs variants of a scenario on the same jobs and the same random
// draws, and measures how each differs from the first: [New] checks them, and
// [Comparison.Run] simulates. Sweeps and plans report their points as a [Run] too.
package compare

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/paired"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// A Variant is one side of a comparison: files, and settings on top of them.
type Variant struct {
	Name   string
	Inputs *scenario.Inputs
	Set    Settings
}

// A Run is the result of one variant, or of one point of a sweep or a plan.
type Run struct {
	Name    string           `json:"name"`
	Set     Settings         `json:"set"`
	Summary *metrics.Summary `json:"summary"`
	// Change holds the differences from the baseline, by the names that [Value] takes.
	Change map[string]Change `json:"change,omitempty"`
	Expect []Check           `json:"expect,omitempty"`
	// Effect is what a variant means to users, [Better] and so on, and Reason says why in a clause.
	Effect string `json:"effect,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Uncertain reports a large change in turnaround that noise hides. The effect is then [Mixed].
	Uncertain bool `json:"uncertain,omitempty"`
	// Wins and Pays list the groups that a variant helps and harms: by dimension, those that move most first.
	Wins []Move `json:"wins,omitempty"`
	Pays []Move `json:"pays,omitempty"`
}

// A Check is a goal or an expectation, held against one run.
type Check struct {
	Goal metrics.Goal `json:"goal"`
	// Value is nil for the drain of a queue that does not drain.
	Value *float64 `json:"value"`
	Met   bool     `json:"met"`
}

// Human writes the value for reading.
func (c Check) Human() string {
	if c.Value == nil {
		return c.Goal.Metric.Human(math.Inf(1))
	}
	return c.Goal.Metric.Human(*c.Value)
}

// Hold checks the run's means against expectations, and keeps the verdicts in Expect.
func (r *Run) Hold(goals []metrics.Goal) error {
	verdicts, err := metrics.Check(goals, r.Summary)
	if err != nil {
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	r.Expect = nil
	for _, v := range verdicts {
		check := Check{Goal: v.Goal, Met: v.Met}
		if !math.IsInf(v.Value, 0) {
			check.Value = &v.Value
		}
		r.Expect = append(r.Expect, check)
	}
	return nil
}

// A Result is a comparison. The first of Runs is the baseline.
type Result struct {
	Version int `json:"version"`
	// Verdict answers in one sentence.
	Verdict string `json:"verdict"`
	Runs    []Run  `json:"runs"`

	// Random reports whether any run depends on the seed.
	Random bool `json:"-"`
	// Scenarios has one entry for each of Runs.
	Scenarios []*scenario.Scenario `json:"-"`
	Warnings  []string             `json:"-"`
}

// A Comparison is a list of variants, checked and ready to run.
type Comparison struct {
	variants  []Variant
	scenarios []*scenario.Scenario
}

// New resolves each variant, with its own settings on top of the common ones, and
// with as many replications as any of them needs. The first is the baseline.
func New(variants []Variant, common []scenario.Setting) (*Comparison, error) {
	if len(variants) < 2 {
		return nil, errors.New("a comparison needs a baseline and at least one variant")
	}
	scenarios := make([]*scenario.Scenario, len(variants))
	settings := make([][]scenario.Setting, len(variants))
	most, named := 1, map[string]bool{}
	for i, v := range variants {
		if named[v.Name] {
			return nil, fmt.Errorf("two runs are named %q; rename one", v.Name)
		}
		named[v.Name] = true
		settings[i] = slices.Concat(sharedWith(v, variants[0], common), v.Set)
		s, err := v.Inputs.Resolve(settings[i]...)
		if err != nil {
			return nil, fmt.Errorf("variant %s: %w", v.Name, err)
		}
		scenarios[i], most = s, max(most, s.Replications)
	}
	for i, v := range variants {
		if scenarios[i].Replications == most {
			continue
		}
		s, err := v.Inputs.Resolve(paired.Replicated(settings[i], most)...)
		if err != nil {
			return nil, err
		}
		scenarios[i] = s
	}
	return &Comparison{variants: variants, scenarios: scenarios}, nil
}

// sharedWith returns the common settings that apply to v. The setting gpus describes the
// baseline's cluster, so it is dropped for a variant whose files bring their own machines.
func sharedWith(v, baseline Variant, common []scenario.Setting) []scenario.Setting {
	rest := slices.DeleteFunc(slices.Clone(common), func(s scenario.Setting) bool { return s.Path == "gpus" })
	if v.Inputs == baseline.Inputs || len(rest) == len(common) {
		return common
	}
	own, err := v.Inputs.Resolve(rest...)
	base, baseErr := baseline.Inputs.Resolve(rest...)
	if err == nil && baseErr == nil && (own.Value("gpus") != base.Value("gpus") || own.Given("nodes") && !base.Given("nodes")) {
		return rest
	}
	return common
}

// Files lists every file that any variant read.
func (c *Comparison) Files() (files []string) {
	for _, s := range c.scenarios {
		files = words.Distinct(files, s.Files)
	}
	return files
}

// Run simulates every variant, on all cores.
func (c *Comparison) Run() (*Result, error) { return c.RunContext(context.Background()) }

// RunContext is like [Comparison.Run], but gives up once the context is done.
func (c *Comparison) RunContext(ctx context.Context) (*Result, error) {
	variants, scenarios := c.variants, c.scenarios
	result := &Result{Version: metrics.Version, Runs: make([]Run, len(variants)), Scenarios: scenarios}
	replications, warnings := make([][]*metrics.Summary, len(variants)), make([][]string, len(variants))
	var runner paired.Runner
	err := paired.Each(len(variants), scenarios[0].Replications, func(i int, serial bool) error {
		outcome, err := runner.Run(scenarios[i], run.Options{Context: ctx, Serial: serial})
		if err != nil {
			return fmt.Errorf("%s: %w", variants[i].Name, err)
		}
		result.Runs[i] = Run{Name: variants[i].Name, Set: variants[i].Set, Summary: outcome.Summary}
		replications[i], warnings[i] = outcome.Replications, slices.Concat(scenarios[i].Warnings, outcome.Warnings)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(variants); i++ {
		result.Runs[i].Change = changes(figures(result.Runs[0].Summary), replications[0], replications[i])
		result.Runs[i].findMoves(&result.Runs[0])
		result.Runs[i].judge(&result.Runs[0])
	}
	result.judge()
	result.Random = slices.ContainsFunc(scenarios, func(s *scenario.Scenario) bool { return s.Random })
	result.Warnings = paired.Warnings(c.variedPaths(), warnings...)
	return result, nil
}

// variedPaths lists the paths that variants set. A variant with other files may differ
// anywhere, so each of its unused settings counts too.
func (c *Comparison) variedPaths() (paths []string) {
	for i, v := range c.variants {
		paths = append(paths, words.Each(v.Set, func(s scenario.Setting) string { return s.Path })...)
		for _, warning := range c.scenarios[i].Warnings {
			if key, unused := scenario.Unused(warning); unused && v.Inputs != c.variants[0].Inputs {
				paths = append(paths, key)
			}
		}
	}
	return paths
}
