package validate

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/matmul"
	"github.com/gpuqsim/gpuqsim/experiments/validate/internal/launch"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A measurement joins what the queue saw of a job with what the job said itself.
type measurement struct {
	launch.Observation
	report matmul.Report
	// reported is set if the times come from the job's own stamps.
	reported bool
	// The process began at launched, and worked from start to end. start is zero
	// for a job that never got so far, and end for one that has not ended.
	launched, start, end time.Time
}

// measure reads an observation. announces says that the job prints a line once it works.
func measure(seen launch.Observation, announces bool) measurement {
	m := measurement{Observation: seen, launched: seen.Started, start: seen.Started, end: seen.Exited}
	m.report, m.reported = matmul.FindReport(seen.Output)
	if !m.reported {
		if announces && seen.Outcome != sim.Succeeded {
			m.start = time.Time{}
		}
	} else {
		m.takeStamps()
	}
	if m.Outcome.Ended() && m.end.Before(m.start) {
		m.end = m.start // the queue's times are cut to whole seconds
	}
	return m
}

func (m *measurement) takeStamps() {
	at := func(seconds float64) time.Time { return time.UnixMicro(int64(math.Round(seconds * 1e6))) }
	r := m.report
	m.start = at(r.Start)
	if r.Launched > 0 {
		m.launched = at(r.Launched)
	} else if m.launched.IsZero() || m.launched.After(m.start) {
		m.launched = m.start
	}
	if r.End > 0 {
		m.end = at(r.End)
	}
	// A wrapper or a forgetful queue may lose the job's exit status.
	switch {
	case m.Outcome != sim.Succeeded:
	case r.Outcome == matmul.Cancelled:
		m.Outcome = sim.Cancelled
	case r.Outcome == matmul.Failed || r.Outcome == matmul.Running:
		m.Outcome = sim.Failed
	}
}

func (m *measurement) seconds() float64 { return m.end.Sub(m.start).Seconds() }

// failure describes a job that did not succeed, with the last lines of its output.
func (m *measurement) failure(name string) error {
	const lastLines = 5
	var said []string
	for line := range strings.Lines(m.Output) {
		if _, report := matmul.FindReport(line); !report && strings.TrimSpace(line) != "" {
			said = append(said, strings.TrimSpace(line))
		}
	}
	if len(said) == 0 {
		return fmt.Errorf("%s ended as %s, and printed no reason", name, m.Outcome)
	}
	return fmt.Errorf("%s ended as %s: %s", name, m.Outcome, strings.Join(said[max(0, len(said)-lastLines):], "; "))
}

// record returns the job with its measured times, counted from origin. locked means that
// the job waited for a lock, not for admission.
func (m *measurement) record(job sim.Job, origin time.Time, locked bool) sim.Job {
	at := func(t time.Time) sim.Stamp {
		if t.IsZero() {
			return sim.Stamp{}
		}
		return sim.At(max(job.Submit, sim.Time(t.Sub(origin).Microseconds())))
	}
	details := *job.More()
	r := &details.Recorded
	*r = sim.Recorded{Start: at(m.start), Outcome: m.Outcome, Preemptions: m.Preemptions, Flavor: m.Flavor}
	if m.Preemptions == 0 {
		r.FirstStart = r.Start
	}
	if r.FirstStart.Known {
		granted := &r.Admitted
		if locked {
			granted = &r.Created
		}
		*granted, r.ContainerStarted = at(m.Granted), at(m.launched)
	}
	if m.Outcome.Ended() {
		r.End = cmp.Or(at(m.end), r.Start, details.Cancel)
	}
	if m.Outcome == sim.Succeeded && r.Start.Known {
		job.Duration = r.End.At - r.Start.At
		details.Hold = min(details.Hold, job.Duration)
	}
	job.Details = &details
	return job
}
