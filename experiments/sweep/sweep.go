// Package sweep runs a scenario at every point of a grid of settings. Finished runs
// can be kept, so that a sweep resumes, splits into shards and merges again; the
// result is the same whichever way it was made.
package sweep

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/internal/paired"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// A Sweep is a grid over a scenario, checked at every point and ready to run.
type Sweep struct {
	inputs *scenario.Inputs
	common []scenario.Setting
	grid   Grid
	// replications is the most that any point needs.
	replications int
	// impossible says for each point how its settings contradict each other, or is "".
	impossible []string
	// settings is the scenario of the first possible point, as YAML.
	settings string
}

// A Result holds the runs of a sweep in the order of its grid; for a shard, only its own.
// An impossible point has no run, and is named in Warnings.
type Result struct {
	Version int           `json:"version"`
	Runs    []compare.Run `json:"runs"`

	Grid Grid `json:"-"`
	// Settings is the scenario of the grid's first possible point, as YAML.
	Settings string   `json:"-"`
	Warnings []string `json:"-"`
	// Reused counts the runs that had been kept.
	Reused int `json:"-"`
}

// New checks the scenario at every point, so that a bad value is found before the
// first run. A value that clashes only with some values of other axes is not bad: those
// points are skipped. Each point's settings go on top of the common ones.
func New(inputs *scenario.Inputs, common []scenario.Setting, grid Grid) (*Sweep, error) {
	if err := grid.Check(); err != nil {
		return nil, err
	}
	s := &Sweep{inputs: inputs, common: common, grid: grid, impossible: make([]string, grid.Len())}
	needed := make([]int, grid.Len())
	_ = run.Each(len(needed), false, func(point int) error { // each point keeps its own error
		if at, err := s.resolve(point); err == nil {
			needed[point] = at.Replications
		} else {
			s.impossible[point] = err.Error()
		}
		return nil
	})
	err := s.checkValues()
	if err != nil {
		return nil, err
	}
	s.replications = slices.Max(needed)
	if slices.ContainsFunc(needed, func(n int) bool { return 0 < n && n < s.replications }) {
		s.common = paired.Replicated(common, s.replications)
	}
	s.settings, err = s.describe()
	return s, err
}

// checkValues returns the first error of a value that is possible at no point.
func (s *Sweep) checkValues() error {
	possible := words.Each(s.grid, func(a Axis) []bool { return make([]bool, a.Len()) })
	for point, why := range s.impossible {
		for axis, value := range s.grid.Indexes(point) {
			possible[axis][value] = possible[axis][value] || why == ""
		}
	}
	for point := range s.impossible {
		for axis, value := range s.grid.Indexes(point) {
			if !possible[axis][value] {
				_, err := s.resolve(point)
				return err
			}
		}
	}
	return nil
}

// describe leaves out the folders of the traces, which may differ between shards.
func (s *Sweep) describe() (string, error) {
	first, err := s.resolve(slices.Index(s.impossible, ""))
	if err != nil {
		return "", err
	}
	var names []string
	for _, file := range first.Trace().Files {
		if file.HasJobs {
			names = append(names, filepath.Base(file.Name))
		}
	}
	text, err := first.YAML(names...)
	return string(text), err
}

func (s *Sweep) resolve(point int) (*scenario.Scenario, error) {
	return s.inputs.Resolve(slices.Concat(s.common, s.grid.at(point))...)
}

// Options says which part of a sweep to run, and where to keep it.
type Options struct {
	Shard Shard
	// Store, if not nil, keeps each finished run and gives back those that it has.
	// It must come from this sweep's [Sweep.Open].
	Store *Store
	// Progress, if set, is called after each run, never concurrently.
	Progress func(done int)
	// Context, if set, ends the sweep with its error once it is done.
	Context context.Context
}

// A finished run is all that is kept of a point. An impossible point has a reason, and no summary.
type finished struct {
	Fingerprint string           `json:"fingerprint"`
	Summary     *metrics.Summary `json:"summary"`
	Expect      []metrics.Goal   `json:"expect,omitempty"`
	Warnings    []string         `json:"warnings,omitempty"`
	Impossible  string           `json:"impossible,omitempty"`

	reused bool
}

// Run simulates the points on all cores, and holds each against the scenario's
// expectations and the further ones given.
func (s *Sweep) Run(opts Options, expect ...metrics.Goal) (*Result, error) {
	points := opts.Shard.Points(s.grid)
	var (
		runner paired.Runner
		mu     sync.Mutex
		done   int
	)
	runs := make([]*finished, s.grid.Len())
	err := paired.Each(len(points), s.replications, func(i int, serial bool) (err error) {
		runs[points[i]], err = s.finish(points[i], &runner, opts.Store, run.Options{Context: opts.Context, Serial: serial})
		if err != nil || opts.Progress == nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		done++
		opts.Progress(done)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return assemble(s.grid, s.settings, runs, expect)
}

// finish takes a point from the store, or simulates it and keeps it there.
func (s *Sweep) finish(point int, runner *paired.Runner, store *Store, opts run.Options) (*finished, error) {
	if store == nil {
		return s.simulate(point, runner, opts)
	}
	if kept := store.read(point); kept != nil {
		return kept, nil
	}
	f, err := s.simulate(point, runner, opts)
	if err != nil {
		return nil, err
	}
	return f, store.write(point, f)
}

func (s *Sweep) simulate(point int, runner *paired.Runner, opts run.Options) (*finished, error) {
	if why := s.impossible[point]; why != "" {
		return &finished{Impossible: why}, nil
	}
	at, err := s.resolve(point)
	if err != nil {
		return nil, err
	}
	outcome, err := runner.Run(at, opts)
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", s.grid.at(point), err)
	}
	return &finished{Summary: outcome.Summary, Expect: at.Expect, Warnings: slices.Concat(at.FileWarnings(false), at.Warnings, outcome.Warnings)}, nil
}

func assemble(grid Grid, settings string, runs []*finished, expect []metrics.Goal) (*Result, error) {
	result := &Result{Version: metrics.Version, Runs: []compare.Run{}, Grid: grid, Settings: settings}
	var warnings [][]string
	var skipped []string
	for point, f := range runs {
		if f == nil {
			continue
		}
		set := grid.at(point)
		if f.Summary == nil {
			skipped = append(skipped, fmt.Sprintf("%s is impossible, and was skipped: %s", set, f.Impossible))
			continue
		}
		r := compare.Run{Name: set.String(), Set: set, Summary: f.Summary}
		if err := r.Hold(slices.Concat(f.Expect, expect)); err != nil {
			return nil, err
		}
		result.Runs, warnings = append(result.Runs, r), append(warnings, f.Warnings)
		if f.reused {
			result.Reused++
		}
	}
	result.Warnings = paired.Warnings(words.Each(grid, func(a Axis) string { return a.Path }), warnings...)
	const named = 5
	if len(skipped) > named {
		skipped[named-1] = fmt.Sprintf("%d more points are impossible, and were skipped", len(skipped)-named+1)
		skipped = skipped[:named]
	}
	result.Warnings = append(result.Warnings, skipped...)
	return result, nil
}
