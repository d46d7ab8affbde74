package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/traces"
)

// randomReplications is the number of runs of a scenario with anything random in it.
const randomReplications = 10

// Resolve interprets the inputs. From weakest to strongest, settings come from
// the cluster's own files, the scenario files in order, and overrides.
func (in *Inputs) Resolve(overrides ...Setting) (*Scenario, error) {
	files, written, err := in.gather(overrides)
	if err != nil {
		return nil, err
	}
	converted, err := files.convert()
	if err != nil {
		return nil, err
	}
	s := &Scenario{cluster: files, Warnings: slices.Concat(files.trace.Warnings, converted.warnings)}
	s.setTrace(withoutLostRuns(files.trace, converted.failures))
	s.given = keys.Merge(keys.Merge(keys.NewMap(""), converted.settings), written)
	for _, o := range overrides {
		s.Warnings = append(s.Warnings, o.additions(s.withEveryQueue(s.given))...)
		if s.given, err = o.apply(s.given); err != nil {
			return nil, err
		}
	}
	if err := s.decode(s.given, &s.config); err != nil {
		return nil, err
	}
	if len(s.config.Nodes) == 0 {
		s.given = keys.Without(s.given, "nodes") // callers take Given("nodes") to mean that there are machines
	}
	if s.events, err = s.resolveEvents(); err != nil {
		return nil, err
	}
	if err := s.checkCalendar(); err != nil {
		return nil, keys.Place(err, s.given)
	}
	if s.Variants, err = variantsOf(s.config.Variants); err != nil {
		return nil, err
	}
	s.describe(in)
	if err := s.readHolds(in.cache.files); err != nil {
		return nil, err
	}
	s.Warnings = append(s.Warnings, s.unusedWarnings()...)
	s.Warnings = append(s.Warnings, s.reshapingWarnings()...)
	return s, nil
}

// gather reads the traces and the cluster's files, and returns them with the
// settings of the scenario files.
func (in *Inputs) gather(overrides []Setting) (clusterFiles, *keys.Node, error) {
	if in.baseline != nil {
		return in.gatherAgainst(overrides)
	}
	tree, err := applyAll(in.settings, overrides)
	if err != nil {
		return clusterFiles{}, nil, err
	}
	trace, err := in.readTrace(tree)
	if err != nil {
		return clusterFiles{}, nil, err
	}
	return clusterFiles{opener: in.cache.files, texts: in.texts, objects: trace.Objects, trace: trace, origin: originOf(tree, trace)}, in.settings, nil
}

func (in *Inputs) gatherAgainst(overrides []Setting) (clusterFiles, *keys.Node, error) {
	files, written, err := in.baseline.gather(overrides)
	if err != nil {
		return files, nil, err
	}
	other, err := in.readTrace(nil)
	if err != nil {
		return files, nil, err
	}
	for _, f := range other.Files {
		if f.HasJobs {
			return files, nil, fmt.Errorf("%s holds jobs, but both sides of a comparison run the same ones; give only configuration here", f.Name)
		}
	}
	others := clusterFiles{texts: in.texts, objects: other.Objects}
	written = files.swapSystem(written, others, in.settings)
	for _, path := range files.replaceWith(others) {
		written = keys.Without(written, path...)
	}
	return files, keys.Merge(written, keys.Without(in.settings, "workload", "trace")), nil
}

// readTrace reads the files of jobs and objects, as the tree's workload says.
func (in *Inputs) readTrace(tree *keys.Node) (*traces.Trace, error) {
	var w workloadKeys
	if section := tree.Get("workload"); section != nil {
		// Generators may have dates, which can be read only once the trace gives second 0.
		if err := keys.Decode(keys.Without(section, "generate"), &w, "workload"); err != nil {
			return nil, err
		}
	}
	named, err := in.cache.expandAll(w.Trace, in.taken)
	if err != nil {
		return nil, keys.Place(err, tree.Get("workload", "trace"), "workload", "trace")
	}
	return in.cache.read(slices.Concat(named, in.data), w.Options, treeOf(&w.Options).String())
}

// describe fills in the exported fields, and the defaults that depend on the inputs.
func (s *Scenario) describe(in *Inputs) {
	c := &s.config
	c.Name = cmp.Or(c.Name, in.name)
	if origin := s.trace.Origin; !origin.IsZero() {
		if c.Origin != nil && !c.Origin.at.Equal(origin) {
			s.Warnings = append(s.Warnings, "origin is not used: the trace has dates, and its second 0 is "+origin.Format(time.RFC3339))
		}
		c.Origin = &instant{origin}
	}
	s.Random = keys.Random(c) || slices.ContainsFunc(s.events, func(e event) bool { return keys.Random(e.config) })
	s.Replications = cmp.Or(c.Replications, 1)
	if c.Replications == 0 && s.Random {
		s.Replications = randomReplications
	}
	s.Name, s.Seed, s.Expect, s.Trust, s.Currency = c.Name, c.Seed, c.Expect, c.Trust, c.Currency
	s.Until, s.Warmup, s.StarvedAfter = c.Until, c.Warmup, c.Starvation.After
	if c.Origin != nil {
		s.Origin = c.Origin.at
	}
	s.Files, s.Warnings = slices.Clone(in.all), append(s.Warnings, in.warnings...)
	for _, f := range s.trace.Files {
		s.Files = append(s.Files, f.Name)
	}
	slices.Sort(s.Files)
	s.Files = slices.Compact(s.Files)
}

// decode reads a whole scenario from its tree, with dates and the wildcard queue resolved.
func (s *Scenario) decode(tree *keys.Node, c *config) error {
	tree, err := withoutDates(tree, originOf(tree, s.trace))
	if err != nil {
		return err
	}
	tree = keys.Without(s.withEveryQueue(tree), "quota", "queues", anyQueue)
	return keys.Decode(keys.Without(tree, "volcano", "queues", anyQueue), c)
}
