package replay

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Comparison holds recorded and predicted figures for the jobs with a recorded
// end. On both sides a wait runs from submit to the last attempt's start, since
// most exports keep no more than that.
type Comparison struct {
	Version int `json:"version"`
	// Trust is nil after [Compare].
	Trust     *metrics.Trust   `json:"trust,omitempty"`
	Recorded  *metrics.Summary `json:"recorded"`
	Predicted *metrics.Summary `json:"predicted"`
	Error     Error            `json:"error"`
	// Weeks has the mean waits of each week in which 20 jobs or more were submitted.
	Weeks []Week `json:"weeks,omitempty"`
	// PeakRunning is the most last attempts that overlapped.
	PeakRunning struct {
		Recorded  int `json:"recorded"`
		Predicted int `json:"predicted"`
	} `json:"peak_running"`
	// Gaps names the parts of Recorded.Gap that the export tells apart.
	Gaps []string `json:"recorded_gap_parts"`

	// Inferred holds the settings that were taken from the recorded jobs.
	Inferred map[string]string `json:"inferred,omitempty"`
	// Fit is set if overheads were fitted; all figures are then of the second half.
	Fit   *Fit     `json:"fit,omitempty"`
	Notes []string `json:"notes,omitempty"`

	// Jobs is the first replication, job by job.
	Jobs    []Pair       `json:"-"`
	Outcome *run.Outcome `json:"-"`
}

// A Week is the mean waits, on both sides, of the jobs submitted in it.
type Week = history.Week

// A Pair is one job as it was recorded and as it was predicted.
type Pair struct {
	Job                 *sim.Job
	Recorded, Predicted Life
}

// A Life is when a job ran. Start and End are [units.Never] if they never came.
type Life struct {
	Start, End, Wait sim.Time
	Outcome          sim.Outcome
}

// Compare sets an earlier prediction beside what then happened. recorded holds
// the first replication's jobs again, in order, with their Details.Recorded.
func Compare(predicted *run.Outcome, recorded []sim.Job) (*Comparison, error) {
	if len(recorded) != len(predicted.First.Jobs) {
		return nil, fmt.Errorf("%d jobs were recorded, but %d were predicted", len(recorded), len(predicted.First.Jobs))
	}
	first := *predicted.First
	first.Jobs = recorded
	summary := *predicted.Summary
	return assemble(predicted, &first, &summary, everyJob)
}

// A selection unmarks some of the counted jobs, going by one side's records.
type selection func(jobs []sim.Job, records []sim.Record, counted []bool)

func everyJob([]sim.Job, []sim.Record, []bool) {}

// compare runs every replication of s, and compares it with the jobs' own history.
func compare(s *scenario.Scenario, opts run.Options, narrow selection) (*Comparison, error) {
	rules := metrics.Rules{Warmup: s.Warmup, StarvedAfter: s.StarvedAfter}
	summaries := make([]*metrics.Summary, s.Replications)
	opts.Each = func(replication int, r *sim.Result) {
		keepRecordedEndings(r)
		records := predictedRecords(r)
		summaries[replication] = metrics.Summarize(subset(r, records, countedJobs(r, records, rules, narrow)), rules)
	}
	outcome, err := run.Scenario(s, opts)
	if err != nil {
		return nil, err
	}
	predicted, err := metrics.Mean(summaries)
	if err != nil {
		return nil, err
	}
	predicted.Findings = outcome.Summary.Findings
	return assemble(outcome, outcome.First, predicted, narrow)
}

func assemble(outcome *run.Outcome, first *sim.Result, predicted *metrics.Summary, narrow selection) (*Comparison, error) {
	records := recordedRecords(first.Jobs)
	counted := countedJobs(first, records, outcome.Rules(), narrow)
	if !slices.Contains(counted, true) {
		if slices.ContainsFunc(first.Jobs, func(j sim.Job) bool { return hasRecord(&j) }) {
			return nil, errors.New("every recorded job was submitted during the warmup or after until; shorten the one, or raise the other")
		}
		return nil, errNothingRecorded
	}
	c := &Comparison{Version: metrics.Version, Predicted: predicted, Outcome: outcome, Jobs: make([]Pair, 0, len(records))}
	c.Recorded, c.Gaps = summarizeRecorded(first, records, counted, outcome.Rules())
	for _, side := range []*metrics.Summary{c.Recorded, c.Predicted} {
		side.Name, side.Seed = outcome.Scenario.Name, outcome.Scenario.Seed
	}
	for i, record := range predictedRecords(first) {
		if counted[i] {
			c.Jobs = append(c.Jobs, Pair{&first.Jobs[i], lifeOf(&records[i]), lifeOf(&record)})
		}
	}
	c.PeakRunning.Recorded = peakRunning(c.Jobs, func(p *Pair) Life { return p.Recorded })
	c.PeakRunning.Predicted = peakRunning(c.Jobs, func(p *Pair) Life { return p.Predicted })
	c.Error, c.Weeks = errorOf(c), weeksOf(c.Jobs)
	return c, nil
}

func peakRunning(pairs []Pair, side func(*Pair) Life) int {
	steps := make([]history.Step, 0, 2*len(pairs))
	for i := range pairs {
		if life := side(&pairs[i]); life.Start < life.End {
			steps = append(steps, history.Step{At: life.Start, By: 1}, history.Step{At: life.End, By: -1})
		}
	}
	return int(history.NewCurve(steps).Max())
}

func lifeOf(r *sim.Record) Life { return Life{r.Start, r.End, r.Wait, r.Outcome} }

func countedJobs(r *sim.Result, records []sim.Record, rules metrics.Rules, narrow selection) []bool {
	counted := make([]bool, len(r.Jobs))
	for i := range r.Jobs {
		counted[i] = hasRecord(&r.Jobs[i]) && rules.Counts(r, i)
	}
	narrow(r.Jobs, records, counted)
	return counted
}

// subset returns r with other records, and with only the counted jobs.
func subset(r *sim.Result, records []sim.Record, counted []bool) *sim.Result {
	part := *r
	part.Records = records
	if slices.Contains(counted, false) {
		part.Jobs, part.Records = nil, nil
		for i := range records {
			if counted[i] {
				part.Jobs, part.Records = append(part.Jobs, r.Jobs[i]), append(part.Records, records[i])
			}
		}
	}
	return &part
}

// predictedRecords restates a run's records in the terms of the export.
func predictedRecords(r *sim.Result) []sim.Record {
	records := slices.Clone(r.Records)
	for i := range records {
		record := &records[i]
		if record.Start == units.Never {
			continue
		}
		if from, hides := hiddenStartup(&r.Jobs[i]); hides {
			var startup sim.Time
			for _, share := range r.Waits(i) {
				if from <= share.Cause && share.Cause <= sim.CauseProcess {
					startup += share.Time / sim.Time(max(record.Attempts, 1))
				}
			}
			submit := r.Jobs[i].Submit
			record.FirstStart, record.Start = max(submit, record.FirstStart-startup), max(submit, record.Start-startup)
			record.Ran += startup
		}
		record.Wait = record.Start - r.Jobs[i].Submit
	}
	return records
}

// keepRecordedEndings gives a job that succeeded in the model its recorded outcome. The
// model takes the time until a real job failed or was stopped as all of its work.
func keepRecordedEndings(r *sim.Result) {
	for i := range r.Records {
		h, record := &r.Jobs[i].More().Recorded, &r.Records[i]
		if record.Outcome == sim.Succeeded && h.Start.Known && (h.Outcome == sim.Failed || h.Outcome == sim.Cancelled) {
			record.Outcome = h.Outcome
		}
	}
}
