package scenario

import (
	"encoding/json"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
)

// NewSetting returns a setting whose value is any that JSON can hold. Messages say that it came from where.
func NewSetting(path string, value any, where string) Setting {
	text, _ := json.Marshal(value) // JSON is YAML
	return Setting{Path: path, Value: string(text), where: where}
}

// WithTrust returns the same scenario with a verdict, which is saved with it.
func (s *Scenario) WithTrust(t *metrics.Trust) *Scenario {
	other := *s
	other.Trust, other.config.Trust = t, t
	return &other
}

// WithLists returns a scenario whose YAML names the files that hold its long lists:
// those of workload.holds, and those to include.
func (s *Scenario) WithLists(holds, include []string) *Scenario {
	other := *s
	other.config.Workload.Holds, other.config.Include = holds, include
	return &other
}

// PoolsOfQueue returns the pools that a queue's jobs are kept to, or nil if they may use any.
func (s *Scenario) PoolsOfQueue(name string) []string {
	c := s.config.Scheduler
	if c == nil {
		return nil
	}
	var pools []string
	for i := range c.Queues {
		switch c.Queues[i].Name {
		case name:
			return c.Queues[i].Nodes
		case c.DefaultQueue:
			pools = c.Queues[i].Nodes
		}
	}
	return pools
}
