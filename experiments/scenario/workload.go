package scenario

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

// workloadKeys is the scenario's workload section.
type workloadKeys struct {
	Trace []string `key:"trace"`
	Holds []string `key:"holds"`
	// QueueBySize gives the most GPUs for each queue; see routed.
	QueueBySize map[string]int `key:"queue_by_size" min:"1" max:"1000000000"`
	traces.Options
	traces.Workload
}

// Jobs returns the jobs of one replication in submit order. They are read-only:
// replications and variants may share them.
func (s *Scenario) Jobs(replication int) ([]sim.Job, error) {
	trace := *s.trace
	trace.Origin, trace.Jobs = s.Origin, s.held()
	jobs, err := s.config.Workload.Jobs(&trace, s.Until, s.stream(replication))
	if err != nil {
		return nil, keys.Place(err, s.given.Closest([]string{"workload"}), "workload")
	}
	if len(s.trace.Jobs)+len(s.config.Workload.Generate) == 0 && (s.Until == 0 || !s.Given("services") && !s.Given("windows")) {
		return nil, s.whyNoJobs()
	}
	return jobs, checkDurations(s.notable(jobs))
}

func (s *Scenario) whyNoJobs() error {
	var read []string
	for _, f := range s.trace.Files {
		if f.HasJobs {
			read = append(read, f.String())
		}
	}
	switch {
	case len(s.trace.Unfinished) > 0:
		return fmt.Errorf("no job has finished, so none has a run time to simulate (%s); gpuqsim forecast takes running and pending jobs", strings.Join(read, "; "))
	case len(read) > 0:
		return fmt.Errorf("there are no jobs to simulate (%s); give a trace with finished GPU jobs", strings.Join(read, "; "))
	}
	return errors.New("there are no jobs to simulate; add a trace, or workload.generate to a scenario (gpuqsim examples shows how)")
}

func checkDurations(jobs []sim.Job) error {
	first, count := 0, 0
	for i := len(jobs) - 1; i >= 0; i-- {
		if jobs[i].Duration < 0 {
			first, count = i, count+1
		}
	}
	if count == 0 {
		return nil
	}
	message := fmt.Sprintf("job %q has no duration", jobs[first].ID)
	if source := jobs[first].More().Source; source != "" {
		message = source + ": " + message
	}
	if count > 1 {
		message += fmt.Sprintf(", like %d more", count-1)
	}
	return errors.New(message + "; give a duration, or start and end, name its column with --map duration=NAME, or assume one with --set workload.assume.duration=40m")
}

// reshapingWarnings names the side effects of settings that seem only to add jobs.
func (s *Scenario) reshapingWarnings() (warnings []string) {
	w := &s.config.Workload
	if w.Load != nil && *w.Load != 1 && len(s.trace.Jobs) > 0 {
		warnings = append(warnings, "workload.load squeezes or stretches time, so the run's length and cost change with it; workload.demand adds jobs over the same period")
	}
	if w.Resample != nil {
		warnings = append(warnings, "workload.resample draws each user's days apart, which breaks up the rushes that users share and can shorten waits greatly; workload.demand keeps them")
	}
	return warnings
}

// Workload returns how the trace is shaped and which jobs are generated. Its
// lists and pointers are read-only.
func (s *Scenario) Workload() traces.Workload { return s.config.Workload.Workload }

// WorkloadFrom is like Workload, but the generators' dates count from origin, not from second 0.
func (s *Scenario) WorkloadFrom(origin time.Time) (traces.Workload, error) {
	w := s.Workload()
	generators := s.given.Get("workload", "generate")
	if generators == nil {
		return w, nil
	}
	tree, err := withoutDates(keys.Nest([]string{"workload", "generate"}, generators), origin)
	if err != nil {
		return w, err
	}
	err = keys.Decode(tree.Get("workload"), &w, "workload")
	return w, err
}

// WithJobs returns the same cluster with other jobs. If the trace has an origin,
// that becomes the scenario's.
func (s *Scenario) WithJobs(trace *traces.Trace, w traces.Workload) *Scenario {
	other := *s
	other.setTrace(trace)
	other.config.Workload.Workload = w
	if !trace.Origin.IsZero() {
		other.moveOrigin()
	}
	return &other
}

// FileWarnings has a line for each file of which jobs were left out or something was assumed.
// In a snapshot, running and waiting jobs are not left out.
func (s *Scenario) FileWarnings(snapshot bool) (warnings []string) {
	for _, file := range s.trace.Files {
		file.Name = filepath.Base(file.Name)
		if line := file.Caveat(snapshot); line != "" {
			warnings = append(warnings, line)
		}
	}
	return warnings
}

func (s *Scenario) setTrace(trace *traces.Trace) {
	s.trace, s.traceIsPlain = trace, sync.OnceValue(func() bool { return plain(trace.Jobs) })
	s.held = sync.OnceValue(func() []sim.Job { return withHolds(routed(trace.Jobs, s.config.Workload.QueueBySize), s.holds) })
}
