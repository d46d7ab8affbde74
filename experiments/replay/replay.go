// Package replay simulates recorded jobs and sets what the model predicts beside
// what really happened.
//
// [Run] infers the capacity where no file gives it, fits overheads if asked, and
// simulates. Both sides are then restated as a run's records, in the terms of the
// export, so that one function sums up each of them. [Compare] does only that last
// step, for a prediction that was made before the jobs ran.
package replay

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Options says how to replay.
type Options struct {
	// Context, if set, ends the replay with its error once it is done.
	Context context.Context
	// Settings override the files.
	Settings []scenario.Setting
	// Fit estimates the overheads that were not given.
	Fit bool
	// Log keeps the first replication's events.
	Log bool
}

// Run replays the recorded jobs of the inputs. It also returns the scenario with
// all that was inferred and fitted.
func Run(in *scenario.Inputs, opts Options) (*Comparison, *scenario.Scenario, error) {
	s, err := in.Resolve(opts.Settings...)
	if err != nil {
		return nil, nil, err
	}
	if err := checkRecorded(s); err != nil {
		return nil, nil, err
	}
	inferred, notes := inferCluster(s)
	p := &resolver{cmp.Or(opts.Context, context.Background()), in, slices.Concat(opts.Settings, inferred)}
	var fit *Fit
	narrow := everyJob
	if opts.Fit {
		if fit, err = p.fit(); err != nil {
			return nil, nil, err
		}
		narrow = secondHalf
	}
	if s, err = p.resolve(); err != nil {
		return nil, nil, err
	}
	c, err := compare(asRecorded(s), run.Options{Context: opts.Context, Log: opts.Log}, narrow)
	if err != nil {
		return nil, nil, err
	}
	c.Inferred, c.Fit, c.Notes = settingsMap(inferred), fit, slices.Concat(notes, caveats(s, c))
	c.Trust = judge(c, earlierInference(s))
	return c, s.WithTrust(c.Trust), nil
}

// earlierInference returns the saved verdict if s still has inferred holds or lost capacity,
// which make its replay a reconstruction too.
func earlierInference(s *scenario.Scenario) *metrics.Trust {
	t := cmp.Or(s.Trust, &metrics.Trust{})
	if onlyLosses := t.HeldShare == 0 && t.FittedShare > 0; onlyLosses || len(s.Holds()) > 0 {
		return t
	}
	return nil
}

func checkRecorded(s *scenario.Scenario) error {
	if w := s.Workload(); w.Reshapes() {
		return errors.New("workload.load, demand, repeat and resample make jobs that were never recorded; leave them out, or use gpuqsim run")
	}
	if !slices.ContainsFunc(s.Trace().Jobs, func(j sim.Job) bool { return hasRecord(&j) }) {
		return errNothingRecorded
	}
	return nil
}

// Jobs returns the jobs that a replay of s simulates.
func Jobs(s *scenario.Scenario) ([]sim.Job, error) {
	if err := checkRecorded(s); err != nil {
		return nil, err
	}
	return asRecorded(s).Jobs(0)
}

// Reconstruction replays a scenario that was inferred from its own jobs, and that puts
// heldShare of their waiting down to holds. The verdict keeps the FittedShare of s.Trust.
// log keeps the first replication's events.
func Reconstruction(s *scenario.Scenario, heldShare float64, log bool) (*Comparison, error) {
	c, err := compare(asRecorded(s), run.Options{Log: log}, everyJob)
	if err != nil {
		return nil, err
	}
	shares := &metrics.Trust{HeldShare: heldShare, FittedShare: cmp.Or(s.Trust, &metrics.Trust{}).FittedShare}
	c.Notes, c.Trust = caveats(s, c), judge(c, shares)
	return c, nil
}

// A resolver resolves the inputs under the settings that have been gathered so far.
type resolver struct {
	ctx      context.Context
	inputs   *scenario.Inputs
	settings []scenario.Setting
}

func (p *resolver) resolve(more ...scenario.Setting) (*scenario.Scenario, error) {
	return p.inputs.Resolve(slices.Concat(p.settings, more)...)
}

func settingsMap(settings []scenario.Setting) map[string]string {
	m := map[string]string{}
	for _, s := range settings {
		m[s.Path] = s.Value
	}
	return m
}

// asRecorded gives s the load that the cluster really had. It adds the jobs that were still
// running, and takes start-up out of run times that include it.
func asRecorded(s *scenario.Scenario) *scenario.Scenario {
	trace := *s.Trace()
	running := stillRunning(s)
	container, process := meanDelay(s, "startup.container"), meanDelay(s, "startup.process")
	if len(running) == 0 && container+process == 0 {
		return s
	}
	trace.Jobs = slices.Concat(running, trace.Jobs)
	sim.SortJobs(trace.Jobs)
	for i := range trace.Jobs {
		j := &trace.Jobs[i]
		if from, hides := hiddenStartup(j); hides && j.Duration > 0 {
			j.Duration -= process
			if from == sim.CauseContainer {
				j.Duration -= container
			}
			j.Duration = max(j.Duration, 0)
		}
	}
	return s.WithJobs(&trace, s.Workload())
}

func meanDelay(s *scenario.Scenario, path string) sim.Time {
	d, _ := units.ParseDelay(s.Value(path)) // an absent one is no delay
	return d.Mean()
}

// stillRunning returns the jobs that were running at the export, as if they ended then.
func stillRunning(s *scenario.Scenario) []sim.Job {
	var jobs []sim.Job
	for _, j := range s.Trace().Unfinished {
		if h := j.More().Recorded; h.Outcome == sim.Running && h.Start.Known {
			details := *j.Details
			details.After = nil
			j.Submit, j.Duration, j.Details = max(j.Submit, 0), max(0, s.Trace().Latest-max(h.Start.At, 0)), &details
			jobs = append(jobs, j)
		}
	}
	return jobs
}
