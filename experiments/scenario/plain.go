package scenario

import (
	"sync"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

func (s *Scenario) setTrace(trace *traces.Trace) {
	s.trace, s.traceIsPlain = trace, sync.OnceValue(func() bool { return plain(trace.Jobs) })
	s.held = sync.OnceValue(func() []sim.Job { return withHolds(routed(trace.Jobs, s.config.Workload.QueueBySize), s.holds) })
}

// plain reports whether jobs all have a duration, one priority and no details.
func plain(jobs []sim.Job) bool {
	for i := range jobs {
		if j := &jobs[i]; j.Duration < 0 || j.Priority != jobs[0].Priority || j.Details != nil {
			return false
		}
	}
	return true
}

// notable returns the jobs that a search for missing durations, mixed priorities or
// details has to look at: none of a plain trace, which may hold millions.
func (s *Scenario) notable(jobs []sim.Job) []sim.Job {
	if own := s.trace.Jobs; len(jobs) > 0 && len(jobs) == len(own) && &jobs[0] == &own[0] && s.traceIsPlain() {
		return nil
	}
	return jobs
}
