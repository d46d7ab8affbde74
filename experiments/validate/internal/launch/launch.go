// Package launch runs real jobs on a real queue, at their planned times, and
// reports what the queue did with them.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
)

const (
	// maxFailedPolls in a row end a batch: the queue cannot be reached.
	maxFailedPolls = 10
	// stopWait is how long cancelled jobs get to end before they are read as they stand.
	stopWait = 30 * time.Second
)

// A Job is a command with a place in a batch. Its Submit and its Cancel count
// from the start of the batch.
type Job struct {
	*sim.Job
	// Name is unique among all the jobs of one launcher, and fit for any queue.
	Name    string
	Command []string
}

// An Observation is what became of one job. A time is zero if it is not known.
type Observation struct {
	// Submitted is when the submit began, Granted when the job got its slot, quota or
	// node, Started when its process or container began, and Exited when that ended.
	Submitted, Granted, Started, Exited time.Time
	// Outcome is Unsubmitted if the batch was stopped before the job's turn.
	Outcome     sim.Outcome
	Preemptions int32
	Flavor      string
	// Output is the end of what the job printed.
	Output string
}

// A Site is where a launcher would run its jobs.
type Site struct {
	Name string
	// Others is the number of jobs that are in the queue already.
	Others   int
	Warnings []string
}

// A Launcher drives one kind of queue, one batch at a time. Its calls cannot be
// interrupted, so that it never loses track of a job.
type Launcher interface {
	// Survey looks at the queue, changes nothing, and reports why it could not run the jobs.
	Survey(jobs []Job) (Site, error)
	// Script returns what Submit would send, and touches nothing.
	Script(jobs []Job) (string, error)

	Submit(jobs []Job) error
	// Cancel leaves alone the jobs that have ended.
	Cancel(jobs []Job) error
	// Open returns the number of submitted jobs that have not ended.
	Open() (int, error)
	// Collect returns the jobs' observations, and the queue's own export if it has one.
	Collect(jobs []Job) (seen []Observation, export []byte, err error)
	// Clean removes all that is left of the batch.
	Clean() error
	// PollEvery is the pause between two calls of Open.
	PollEvery() time.Duration
}

// A Batch is what became of some jobs.
type Batch struct {
	// Origin is the wall clock at second 0.
	Origin time.Time
	// Seen has an entry for each job.
	Seen   []Observation
	Export []byte
	// Late is the longest that a submit or a cancel was done after its time.
	Late time.Duration
}

// A step is the submits and the cancels of one instant.
type step struct {
	at               sim.Time
	submits, cancels []Job
}

// Run plays jobs, which are in submit order, until all have ended. If ctx ends
// or the queue fails first, it cancels the rest, and returns what it saw beside the error.
func Run(ctx context.Context, l Launcher, jobs []Job) (*Batch, error) {
	p := player{Launcher: l, origin: time.Now(), total: len(jobs)}
	err := p.play(ctx, schedule(jobs))
	sent := jobs[:len(p.submitted)]
	if err != nil && len(sent) > 0 {
		err = errors.Join(err, p.stop(sent))
	}
	batch := &Batch{Origin: p.origin, Late: p.late, Seen: make([]Observation, len(jobs))}
	if len(sent) == 0 {
		return batch, err
	}
	seen, export, collectErr := l.Collect(sent)
	for i := range seen {
		seen[i].Submitted = p.submitted[i]
	}
	copy(batch.Seen, seen)
	batch.Export = export
	return batch, errors.Join(err, collectErr, l.Clean())
}

func schedule(jobs []Job) []step {
	var steps []step
	at := func(t sim.Time) *step {
		i, found := slices.BinarySearchFunc(steps, t, func(s step, t sim.Time) int { return cmp.Compare(s.at, t) })
		if !found {
			steps = slices.Insert(steps, i, step{at: t})
		}
		return &steps[i]
	}
	for _, job := range jobs {
		s := at(job.Submit)
		s.submits = append(s.submits, job)
		if cancel := job.More().Cancel; cancel.Known {
			s = at(max(cancel.At, job.Submit))
			s.cancels = append(s.cancels, job)
		}
	}
	return steps
}

type player struct {
	Launcher
	origin      time.Time
	total       int
	submitted   []time.Time
	late        time.Duration
	failedPolls int
}

func (p *player) play(ctx context.Context, steps []step) error {
	for _, s := range steps {
		due := p.origin.Add(Duration(s.at))
		if drained, err := p.wait(ctx, due); drained || err != nil {
			return err
		}
		if len(s.submits) > 0 {
			// They count as sent even if this fails, since some may have got through.
			p.submitted = append(p.submitted, slices.Repeat([]time.Time{time.Now()}, len(s.submits))...)
			if err := p.Submit(s.submits); err != nil {
				return err
			}
		}
		if len(s.cancels) > 0 {
			if err := p.Cancel(s.cancels); err != nil {
				return err
			}
		}
		p.late = max(p.late, time.Since(due))
	}
	_, err := p.wait(ctx, time.Time{})
	return err
}

// wait returns at the time given, if it is not zero, or when the whole batch has ended.
func (p *player) wait(ctx context.Context, until time.Time) (drained bool, err error) {
	for ctx.Err() == nil {
		pause, left := p.PollEvery(), time.Until(until)
		switch {
		case !until.IsZero() && left <= 0:
			return false, nil
		case !until.IsZero() && (left < 2*pause || len(p.submitted) == 0):
			// A slow poll must not make the next step late.
			pause = left
		default:
			open, err := p.Open()
			if err == nil && open == 0 && len(p.submitted) == p.total {
				return true, nil
			}
			p.failedPolls++
			if err == nil {
				p.failedPolls = 0
			} else if p.failedPolls >= maxFailedPolls {
				return false, err
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return false, context.Cause(ctx)
}

func (p *player) stop(sent []Job) error {
	p.total = len(sent)
	if err := p.Cancel(sent); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), stopWait, errors.New("some cancelled jobs have not ended yet"))
	defer cancel()
	_, err := p.wait(ctx, time.Time{})
	return err
}

// Duration converts a simulated time, capped at 200 years.
func Duration(t sim.Time) time.Duration {
	const longest = 200 * 365 * 24 * time.Hour
	return time.Duration(min(t, sim.Time(longest/time.Microsecond))) * time.Microsecond
}

// heading is a comment that says when a job is submitted and cancelled.
func heading(job Job) string {
	text := fmt.Sprintf("# job %q at %s", job.ID, job.Submit)
	if cancel := job.More().Cancel; cancel.Known {
		text += ", cancelled at " + cancel.At.String()
	}
	return text + "\n"
}
