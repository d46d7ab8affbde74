// Package forecast predicts, from an export of running and pending jobs, when
// each will start and when the backlog drains.
//
// A simulation starts empty, so [Run] rebuilds the queue. It sorts the jobs by their
// state at the snapshot, lets the running ones through the gates first and holds the
// pending ones back until those have their places. Each replication draws the unknown
// run times from like jobs that have finished.
//
// The model misses much that delays real jobs. Where the export has a history, the same
// forecast is made at past submits, and its errors then give the range of each start.
package forecast

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

const (
	// usualReplications puts five draws beyond each end of a range. A long queue gets
	// fewer, down to leastReplications, to keep replications times jobs at usualDraws.
	usualReplications, leastReplications = 50, 10
	usualDraws                           = 1_000_000
	// maxDraws bounds replications times jobs, each of which keeps a start and an end.
	maxDraws = 100_000_000
)

// Options says what to forecast.
type Options struct {
	// Settings override the files.
	Settings []scenario.Setting
	// Now is the snapshot's time, as a date or since second 0; if empty, its latest stamp.
	Now string
	// Add lists further jobs, each as "gpu=8,duration=2h,queue=q".
	Add []string
	// Arrivals is the period before the snapshot whose jobs come once more after it. 0 means
	// a day if there is a history, and a negative value means none.
	Arrivals sim.Time
	// Log keeps the first replication's events.
	Log bool
}

// Run forecasts the queue that the inputs hold.
func Run(in *scenario.Inputs, opts Options) (*Result, error) {
	p, notes, err := prepare(in, opts)
	if err != nil {
		return nil, err
	}
	first, err := p.jobs(0)
	if err != nil {
		return nil, err
	}
	s := p.scenario.WithJobs(&traces.Trace{Jobs: first, Origin: p.origin}, traces.Workload{})
	if !s.Given("replications") && p.random() {
		s.Replications = defaultReplications(len(first))
	}
	if s.Replications*len(first) > maxDraws {
		return nil, fmt.Errorf("%d replications of %d jobs are more than the limit of %s draws; lower --replications",
			s.Replications, len(first), units.HumanNumber(maxDraws))
	}
	draws := newDraws(p, first, s.Replications)
	outcome, err := run.Scenario(s, run.Options{Log: opts.Log, Jobs: p.jobs, Each: func(replication int, r *sim.Result) {
		draws.record(replication, r)
		p.namePastWaits(r)
	}})
	if err != nil {
		return nil, err
	}
	// The other findings would blame the model for time that passed before the snapshot.
	outcome.Summary.Findings = slices.DeleteFunc(outcome.Summary.Findings, func(f metrics.Finding) bool {
		return f.Kind == "starved" || f.Kind == "idle_while_waiting"
	})
	r := &Result{Summary: outcome.Summary, Outcome: outcome}
	if r.Forecast, err = draws.forecast(); err != nil {
		return nil, err
	}
	r.Forecast.Notes = slices.Concat(p.notes(), notes)
	if r.Stop == sim.StopUntil.String() {
		r.Forecast.Notes = append(r.Forecast.Notes, fmt.Sprintf(
			"The scenario's until ends the forecast %s after the snapshot, so \"never\" may only mean later.", (s.Until-p.now).Human()))
	}
	return r, nil
}

func defaultReplications(jobs int) int {
	return max(leastReplications, min(usualDraws/max(jobs, 1), usualReplications))
}

func prepare(in *scenario.Inputs, opts Options) (*plan, []string, error) {
	additions, err := parseAdditions(opts.Add)
	if err != nil {
		return nil, nil, err
	}
	settings := slices.Clone(opts.Settings)
	for _, a := range additions {
		settings = append(settings, a.setting)
	}
	s, err := in.Resolve(settings...)
	if err != nil {
		return nil, nil, inTermsOfFlag(err, additions)
	}
	q, err := takeSnapshot(s, opts)
	if err != nil {
		return nil, nil, err
	}
	if len(q.running)+len(q.pending)+len(q.held)+len(additions) == 0 {
		return nil, nil, errors.New("no job is running or pending at the time of the snapshot; " +
			"export the queue with its unfinished jobs, go back with --now, or ask about a job with --add")
	}
	s, notes, err := completeCluster(in, settings, q)
	if err != nil {
		return nil, nil, err
	}
	w, err := s.WorkloadFrom(history.Date(q.origin, q.now))
	if err != nil {
		return nil, nil, fmt.Errorf("%w; in a forecast, new jobs count from the snapshot", inTermsOfFlag(err, additions))
	}
	cluster := s.WithJobs(&traces.Trace{Origin: q.origin}, w)
	if cluster.Until > 0 && cluster.Until <= q.now {
		return nil, nil, fmt.Errorf("until (%s) is not after the snapshot (%s); raise it or leave it out", cluster.Until, q.now)
	}
	times := newRunTimes(q.finished, w.Assume.Duration)
	p, err := newPlan(cluster, q, additions, times)
	if err == nil && len(q.finished) >= fewestHistory {
		p.past, err = pastForecasts(s, q, times, 1)
	}
	return p, slices.Concat(leftOut(s.Trace()), notes), err
}

// leftOut warns in the answer itself of waiting jobs that could not be read.
func leftOut(t *traces.Trace) (notes []string) {
	for _, f := range t.Files {
		if f.LacksWaiting() {
			notes = append(notes, f.Name+": its waiting jobs show no GPUs and are left out, so the forecast is too early. Add ReqTRES to the export.")
		}
	}
	return notes
}

func (p *plan) notes() (notes []string) {
	if ids := p.placed.unplaced; len(ids) > 0 {
		named := strings.Join(ids[:min(len(ids), 3)], ", ")
		if len(ids) > 3 {
			named += fmt.Sprintf(" and %d more", len(ids)-3)
		}
		notes = append(notes, fmt.Sprintf("The configuration has no room for %d of the running jobs (%s), so they wait again and the forecast is too late. "+
			"Check that it is the cluster's own.", len(ids), named))
	}
	if p.placed.release > p.now+units.Second {
		notes = append(notes, fmt.Sprintf("The model needs until %s after the snapshot to place the running jobs, and starts no other before.", (p.placed.release-p.now).Human()))
	}
	if p.rewound > 0 {
		notes = append(notes, "The export goes on past the snapshot. Later arrivals and run times were set aside.")
	}
	if len(p.expected) > 0 {
		notes = append(notes, fmt.Sprintf("The %s of the last %s are expected to come once more. See --arrivals.", words.Counted(float64(len(p.expected)), "job"), p.period.Human()))
	} else if len(p.scenario.Workload().Generate) == len(p.additions) {
		notes = append(notes, "No further job is taken to arrive; one that does may go first. See --arrivals.")
	}
	return notes
}
