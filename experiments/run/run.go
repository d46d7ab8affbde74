// Package run simulates the replications of a scenario and sums them up. It is
// where runs go in parallel; results never depend on the number of cores.
package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/experiments/internal/findings"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Options says how much of a scenario's runs is wanted. The zero value gives
// figures and findings, on all cores.
type Options struct {
	// Context, if set, ends the runs with its error once it is done.
	Context context.Context
	// Log keeps the first replication's events.
	Log bool
	// NoFindings saves the further runs that findings may need.
	NoFindings bool
	// Serial uses one core, for a caller that runs many scenarios at once.
	Serial bool
	// Jobs, if set, replaces the scenario's own jobs for each replication.
	Jobs func(replication int) ([]sim.Job, error)
	// Each, if set, sees every replication's result. It is called concurrently.
	Each func(replication int, r *sim.Result)
	// Ended, if set, is called as each job ends, also concurrently.
	Ended func(*sim.Job, *sim.Record)
}

// An Outcome is what a scenario's replications gave.
type Outcome struct {
	Scenario *scenario.Scenario
	// Summary holds the means of Replications, and the first one's findings.
	Summary      *metrics.Summary
	Replications []*metrics.Summary
	// First is the first replication, job by job.
	First *sim.Result
	// Warnings holds what the runs had to say, beyond the scenario's own warnings.
	Warnings []string
}

// Scenario runs every replication of s.
func Scenario(s *scenario.Scenario, opts Options) (*Outcome, error) {
	opts.Context = cmp.Or(opts.Context, context.Background())
	if opts.Jobs == nil {
		opts.Jobs = s.Jobs
	}
	o := &Outcome{Scenario: s, Replications: make([]*metrics.Summary, s.Replications)}
	warnings := make([][]string, s.Replications)
	err := Each(s.Replications, opts.Serial, func(i int) (err error) {
		warnings[i], err = o.replicate(i, opts)
		return err
	})
	if err != nil {
		return nil, err
	}
	o.Warnings = words.Distinct(warnings...)
	o.Summary, err = metrics.Mean(o.Replications)
	if err != nil {
		return nil, err
	}
	o.Summary.Trust, o.Summary.Answer = s.Trust, o.Summary.Headline()
	if opts.NoFindings {
		return o, nil
	}
	o.Summary.Findings, err = findings.Find(o.First, o.Replications[0], o.Rules(), o.rerunner(opts.Context))
	if err == nil && opts.Each == nil {
		err = o.AddWithoutHolds(opts)
	}
	return o, err
}

func (o *Outcome) replicate(i int, opts Options) (warnings []string, err error) {
	jobs, err := opts.Jobs(i)
	if err != nil {
		return nil, err
	}
	gates := 0
	r, err := o.simulate(opts.Context, jobs, i, func(cfg *sim.Config) {
		cfg.Log, cfg.Ended, gates = opts.Log && i == 0, opts.Ended, len(cfg.Gates)
	})
	if err == nil && heldUpByMisfits(r) {
		whole := r
		r, err = o.simulate(opts.Context, jobs, i, func(cfg *sim.Config) { cfg.Log, cfg.Until = opts.Log && i == 0, lastActivity(whole, cfg) })
		if err == nil {
			r.Stop, r.Misfits = sim.StopStuck, whole.Misfits
		}
	}
	if err != nil {
		return nil, err
	}
	if opts.Each != nil {
		opts.Each(i, r)
	}
	summary := metrics.Summarize(r, o.Rules())
	summary.Name, summary.Seed, summary.Currency = o.Scenario.Name, o.Scenario.Seed, o.Scenario.Currency
	o.Replications[i] = summary
	if i > 0 {
		return r.Warnings, nil
	}
	o.First = r
	return slices.Concat(r.Warnings, o.Scenario.Mismatches(jobs), o.coverageWarnings(r, summary, gates)), nil
}

// coverageWarnings warns if nothing queues, or if jobs are missing from the figures.
func (o *Outcome) coverageWarnings(r *sim.Result, summary *metrics.Summary, gates int) (warnings []string) {
	if gates == 0 {
		warnings = append(warnings, "nothing limits these jobs, so none of them queues; give --gpus N, a lock, a quota or nodes")
	}
	if first := sort.Search(len(r.Records), func(i int) bool { return r.Records[i].Outcome == sim.Unsubmitted }); first < len(r.Records) {
		warnings = append(warnings, fmt.Sprintf("the run ended at %s, before %d of the jobs were submitted; they are left out", r.End.Human(), len(r.Jobs)-first))
	}
	if summary.Jobs.Total == 0 && o.Scenario.Warmup > 0 {
		warnings = append(warnings, "every job was submitted during the warmup, so the figures are empty; shorten it")
	}
	return warnings
}

// Rules returns which jobs the scenario counts, and which it calls starved.
func (o *Outcome) Rules() metrics.Rules {
	return metrics.Rules{Warmup: o.Scenario.Warmup, StarvedAfter: o.Scenario.StarvedAfter}
}

// Watch runs the first replication again and tells the stories of some of its jobs.
func (o *Outcome) Watch(jobs ...int) ([]sim.Story, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	last := sim.Time(1)
	for _, index := range jobs {
		if index >= 0 && index < len(o.First.Records) {
			last = max(last, min(o.First.Records[index].End, o.First.End))
		}
	}
	r, err := o.rerunner(context.Background())(o.First.Jobs, last, jobs)
	if err != nil {
		return nil, err
	}
	return r.Stories, nil
}

func (o *Outcome) rerunner(ctx context.Context) findings.Rerun {
	return func(jobs []sim.Job, until sim.Time, watch []int) (*sim.Result, error) {
		return o.simulate(ctx, jobs, 0, func(cfg *sim.Config) { cfg.Until, cfg.Watch = until, watch })
	}
}

func (o *Outcome) simulate(ctx context.Context, jobs []sim.Job, replication int, adjust func(*sim.Config)) (*sim.Result, error) {
	cfg, err := o.Scenario.Config(jobs, replication)
	if err != nil {
		return nil, err
	}
	adjust(&cfg)
	return sim.RunContext(ctx, cfg)
}
