package scenario

import "github.com/gpuqsim/gpuqsim/sim"

// plain reports whether jobs all have a duration, one priority and no details.
func plain(jobs []sim.Job) bool {
	for i := range jobs {
		if j := &jobs[i]; j.Duration < 0 || j.Priority != jobs[0].Priority || j.Details != nil {
			return false
		}
	}
	return true
}

// notable returns the jobs to search for missing durations, mixed priorities or details.
// For a plain trace that is none, which saves passes over millions of jobs in every run.
func (s *Scenario) notable(jobs []sim.Job) []sim.Job {
	if own := s.trace.Jobs; len(jobs) > 0 && len(jobs) == len(own) && &jobs[0] == &own[0] && s.traceIsPlain() {
		return nil
	}
	return jobs
}
