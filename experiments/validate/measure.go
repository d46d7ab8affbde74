package validate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/validate/internal/launch"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A Measurement is what the real jobs did.
type Measurement struct {
	// Jobs are those of the prediction, with what was recorded. A stopped run
	// lacks the ones that it did not get to.
	Jobs []sim.Job
	// Complete is false for a stopped run.
	Complete bool
	// Export is the cluster's own record of the jobs, if it keeps one.
	Export   []byte
	Warnings []string
}

// Run runs the jobs for real. If it is stopped, it cancels them. It returns what was
// measured even with an error, such as that a job failed.
func (p *Plan) Run(ctx context.Context, prediction *Prediction) (*Measurement, error) {
	ctx, cancel := withPatience(ctx, launch.Duration(prediction.First.End), "the run")
	defer cancel()
	batch, err := launch.Run(ctx, p.launcher, prediction.jobs)
	result := &Measurement{Complete: err == nil, Export: batch.Export}
	var failure error
	var early time.Duration
	unstamped := 0
	for i, seen := range batch.Seen {
		job, m := *prediction.jobs[i].Job, measure(seen, p.options.JobCommand == "")
		if m.Outcome == sim.Unsubmitted {
			if result.Complete {
				result.Complete, err = false, fmt.Errorf("job %q has vanished from the queue", job.ID)
			}
			continue
		}
		if m.reported {
			early = max(early, m.Submitted.Sub(m.start))
		} else if m.Outcome == sim.Succeeded && prediction.Calibration.Reports {
			unstamped++
		}
		timedOut := job.Limit > 0 && m.Exited.Sub(m.Granted) >= launch.Duration(job.Limit)-time.Second
		if m.Outcome == sim.Failed && !timedOut && failure == nil {
			failure = m.failure(fmt.Sprintf("job %q", job.ID))
		}
		result.Jobs = append(result.Jobs, m.record(job, batch.Origin, prediction.Scenario.Given("lock")))
	}
	if batch.Late > 2*time.Second {
		result.Warnings = append(result.Warnings, fmt.Sprintf("submits or cancels took effect up to %s after their time, which the prediction does not allow for", batch.Late.Round(time.Second)))
	}
	if early > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("a job started %s before its submit: the nodes' clocks differ from this machine's", early.Round(time.Millisecond)))
	}
	if unstamped > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the stamps of %d of the jobs could not be read; the queue's own times stand in", unstamped))
	}
	return result, errors.Join(err, failure)
}
