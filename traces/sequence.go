package traces

import "github.com/gpuqsim/gpuqsim/sim"

// A sequence finds out whether jobs come in order. It looks at them soon after they
// are read: to fetch a million from memory again takes longer than to compare them.
type sequence struct {
	seen int
	// While ids only count upwards they are unique.
	idsFall, submitsFall bool
}

// sequenceLag is a number of jobs that the processor's cache holds with ease.
const sequenceLag = 128

// catchUp looks at the jobs that are new since the last call.
func (s *sequence) catchUp(jobs []sim.Job) {
	for i := max(s.seen, 1); i < len(jobs); i++ {
		a, b := &jobs[i-1], &jobs[i]
		s.idsFall = s.idsFall || len(a.ID) > len(b.ID) || len(a.ID) == len(b.ID) && a.ID >= b.ID
		s.submitsFall = s.submitsFall || a.Submit > b.Submit
	}
	s.seen = len(jobs)
}
