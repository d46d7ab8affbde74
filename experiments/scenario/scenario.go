// Package scenario turns a user's files (scenario YAML, Kueue manifests, Slurm's
// configuration, traces) into runs of the simulator, in three steps:
//
//  1. [Read] recognises the files, and gives [Inputs].
//  2. [Inputs.Resolve] converts the cluster's own files to settings, lays scenario
//     files and overrides over them, and checks the result: a [Scenario]. A sweep
//     resolves the same Inputs many times.
//  3. [Scenario.Jobs] and [Scenario.Config] give one replication's jobs and gates.
//
// [Load] takes the first two steps at once, and [Scenario.Run] the third and the run.
// Settings travel as a tree that remembers each one's file and line; see internal/keys.
package scenario

import (
	"io"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

// A Scenario is a checked description of a cluster and its jobs. Its fields are
// for reading; to change one, resolve the inputs again with a Setting. It is safe
// for concurrent use.
type Scenario struct {
	Name         string
	Seed         uint64
	Replications int
	// Random reports whether replications can differ.
	Random bool

	Until, Warmup, StarvedAfter sim.Time
	// Origin is the wall clock at second 0, or zero.
	Origin time.Time

	// Currency names the money in which prices are given.
	Currency string

	Variants []Variant
	Expect   []metrics.Goal
	Warnings []string
	// Trust is the verdict that infer or replay saved with the scenario, or nil.
	Trust *metrics.Trust
	// Files lists every file that was read.
	Files []string

	// given is the tree that the files and overrides make, and config is that tree decoded.
	given  *keys.Node
	config config
	events []event
	trace  *traces.Trace
	// cluster is the part of the files that is the cluster's own.
	cluster clusterFiles
	// traceIsPlain is worked out once, by the first run.
	traceIsPlain func() bool
	// traceQueues holds the queues that the trace names, if Resolve has needed them.
	traceQueues map[string]bool
	// holds are the rows of workload.holds.
	holds []Hold
	// held returns the trace's jobs, routed and with the holds applied. It works once, on first use.
	held func() []sim.Job
}

// Load reads files and resolves them as they are.
func Load(files ...string) (*Scenario, error) {
	in, err := Read(files...)
	if err != nil {
		return nil, err
	}
	return in.Resolve()
}

// Trace returns what the files held, before any shaping. It is read-only.
func (s *Scenario) Trace() *traces.Trace { return s.trace }

// Run simulates one replication.
func (s *Scenario) Run(replication int) (*sim.Result, error) {
	jobs, err := s.Jobs(replication)
	if err != nil {
		return nil, err
	}
	cfg, err := s.Config(jobs, replication)
	if err != nil {
		return nil, err
	}
	return sim.Run(cfg)
}

// Given reports whether a file or an override set the key at path.
func (s *Scenario) Given(path string) bool {
	split, err := keys.SplitPath(path)
	return err == nil && s.given.Get(split...) != nil
}

// Configured is like Given, but false for what was only guessed from the jobs' export.
func (s *Scenario) Configured(path string) bool {
	split, err := keys.SplitPath(path)
	return err == nil && s.Given(path) && s.given.Get(split...).Where != fromExport
}

// Value returns the setting at path, defaults included, or "" if there is none.
func (s *Scenario) Value(path string) string {
	split, err := keys.SplitPath(path)
	if err != nil {
		return ""
	}
	if value := treeOf(&s.config).Get(split...); value != nil {
		return value.String()
	}
	return ""
}

// YAML returns every setting as one scenario file that needs no other but the
// given traces, which are to be read as this scenario's were.
func (s *Scenario) YAML(traceFiles ...string) ([]byte, error) {
	c := s.config
	c.Workload.Trace = traceFiles
	return treeOf(&c).YAML()
}

// Save writes files that rerun to the same result wherever they are moved:
// scenario.yaml and, if any jobs came from a trace, workload.csv.
func (s *Scenario) Save(create func(name string, write func(io.Writer) error) error) error {
	const workloadFile = "workload.csv"
	c := s.config
	c.Workload.Trace, c.Workload.Holds, c.Workload.Options = nil, nil, traces.Options{}
	if len(s.trace.Jobs) > 0 {
		c.Workload.Trace = []string{workloadFile}
		if err := create(workloadFile, func(w io.Writer) error { return traces.Write(w, s.held()) }); err != nil {
			return err
		}
	}
	text, err := treeOf(&c).YAML()
	if err != nil {
		return err
	}
	return create("scenario.yaml", writing(text))
}

func writing(text []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	}
}
