package workbench

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/plots"
)

// An answer is the result of one command.
type answer struct {
	document *plots.Document
	report   func() (*plots.Report, error)
	command  string
	// chosen lists the configurations that can be downloaded.
	chosen []choice
	// outcome is set for a single run.
	outcome *run.Outcome
}

type choice struct {
	name     string
	scenario *scenario.Scenario
	// set has the settings that a plan chose.
	set compare.Settings
}

// A task is a question with its files found and its settings read.
type task struct {
	*whatIf
	inputs   *scenario.Inputs
	settings []scenario.Setting
	progress func(done, total int)
}

func (s *Server) newTask(w *whatIf) (task, *Source, error) {
	source, err := s.library.find(w.Source)
	if err != nil {
		return task{}, nil, err
	}
	set, err := parseSettings(w.Set)
	return task{whatIf: w, inputs: source.Inputs, settings: slices.Concat(source.Settings, set)}, source, err
}

// find returns a cached answer, or computes it.
func (s *Server) find(ctx context.Context, w *whatIf, progress func(done, total int)) (*answer, error) {
	if a, kept := s.answers.Get(w.key()); kept {
		return a, nil
	}
	command := commands[w.Command]
	if command == nil {
		return nil, fmt.Errorf("the workbench has no command %q", w.Command)
	}
	t, source, err := s.newTask(w)
	if err != nil {
		return nil, err
	}
	t.progress = progress
	a, err := command(ctx, t)
	if err != nil {
		return nil, err
	}
	a.command, a.report = w.commandLine(source, t.settings), sync.OnceValues(a.report)
	s.answers.Add(w.key(), a)
	return a, nil
}

func (s *Server) answer(ctx context.Context, q *question, progress func(done, total int)) (any, error) {
	a, err := s.find(ctx, &q.whatIf, progress)
	if err != nil {
		return nil, err
	}
	shown := struct {
		Sections *plots.Document `json:"sections"`
		Command  string          `json:"command"`
		// Applies reports whether there is a configuration to download. Best has a plan's settings.
		Applies bool      `json:"applies"`
		Best    []setting `json:"best"`
	}{Sections: a.document, Command: a.command, Applies: len(a.chosen) > 0}
	for _, c := range a.chosen {
		for _, s := range c.set {
			shown.Best = append(shown.Best, setting{s.Path, s.Value})
		}
	}
	return shown, nil
}

func (s *Server) charts(ctx context.Context, q *question, progress func(done, total int)) (any, error) {
	a, err := s.find(ctx, &q.whatIf, progress)
	if err != nil {
		return nil, err
	}
	report, err := a.report()
	if err != nil {
		return nil, err
	}
	return report.Figures()
}

// quietly is the progress function for a reply that cannot report any.
func quietly(int, int) {}
