package scenario

import (
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

// workloadKeys is the scenario's workload section.
type workloadKeys struct {
	Trace []string `key:"trace"`
	traces.Options
	traces.Workload
}

// Jobs returns the jobs of one replication in submit order. They are read-only:
// replications and variants may share them.
func (s *Scenario) Jobs(replication int) ([]sim.Job, error) {
	trace := *s.trace
	trace.Origin = s.Origin
	jobs, err := s.config.Workload.Jobs(&trace, s.Until, s.stream(replication))
	if err != nil {
		return nil, keys.Place(err, s.given.Closest([]string{"workload"}), "workload")
	}
	return jobs, nil
}
