package forecast

import (
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
)

// A Forecast says when jobs start and end. Times are seconds after the snapshot.
type Forecast struct {
	// NowSeconds is the snapshot on the clock of the run's files.
	NowSeconds float64 `json:"now_s"`
	// Now is zero if the export has no dates.
	Now time.Time `json:"now,omitzero"`
	// Drain is the last end of the Jobs that do end.
	Drain Range `json:"drain"`
	// Jobs has those that wait, by their start, then the running ones, by their end.
	Jobs []Job `json:"jobs"`
	// Calibration is nil if the export has too little history for one.
	Calibration *Calibration `json:"calibration,omitempty"`
	Notes       []string     `json:"notes,omitempty"`
}

// A Calibration says what the ranges of the starts rest on.
type Calibration struct {
	// Forecasts is the number that were made for past jobs, and checked.
	Forecasts int `json:"past_forecasts"`
}

// A Range is the median, and the 10th and 90th percentiles of a time. A nil one
// never comes.
type Range struct {
	Median *float64 `json:"in_s"`
	Low    *float64 `json:"p10_s"`
	High   *float64 `json:"p90_s"`
	// At is the median on the wall clock.
	At time.Time `json:"at,omitzero"`
}

// A State is what a job was doing at the snapshot.
type State string

// The states. A held job waits for a person.
const (
	Running State = "running"
	Pending State = "pending"
	Held    State = "held"
	Added   State = "added"
)

// A Job is the forecast for one job.
type Job struct {
	ID    string  `json:"id"`
	State State   `json:"state"`
	Queue string  `json:"queue"`
	GPUs  float64 `json:"gpus"`
	// Start is the first one after the snapshot, or a running job's recorded one.
	Start Range `json:"start"`
	End   Range `json:"end"`
	// ModelStart is the start before it was calibrated, or nil if it was not.
	ModelStart *Range `json:"model_start,omitempty"`
	// Cause is what it waits for longest after the snapshot, over all replications.
	Cause string `json:"cause,omitempty"`
	Basis Basis  `json:"run_time_from,omitempty"`
}

// A Result is a forecast, beside the figures that a run of the same jobs gives.
type Result struct {
	*metrics.Summary
	Forecast Forecast `json:"forecast"`
	// Outcome's scenario has the jobs of the first replication.
	Outcome *run.Outcome `json:"-"`
}

// Outlook returns the summary with the forecast's own drain, for checking expectations.
func (r *Result) Outlook() *metrics.Summary {
	s := *r.Summary
	s.Drain = r.Forecast.Drain.Median
	if slices.ContainsFunc(r.Forecast.Jobs, func(j Job) bool { return j.End.Median == nil }) {
		s.Drain = nil
	}
	return &s
}
