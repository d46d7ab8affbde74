// Package preempt chooses the jobs that must make room for another. The quota
// and scheduler gates ask it; the kernel carries the evictions out.
package preempt

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Config is the scenario's preemption section.
type Config struct {
	// Policy names the rule that picks victims. Empty leaves that to each gate's
	// own settings: a ClusterQueue's preemption block, or Slurm's PreemptType.
	Policy     string      `key:"policy" enum:"none,priority,classic,fair-sharing,qos,tier"`
	Grace      units.Delay `key:"grace"`
	Checkpoint units.Time  `key:"checkpoint"`
	Then       string      `key:"then" enum:"requeue,fail"`
	// CheckpointCost is how long a job pauses for each checkpoint.
	CheckpointCost units.Time `key:"checkpoint_cost,omitzero"`
	// OnFailure takes the place of Then for the jobs of a node that fails.
	OnFailure string `key:"on_failure" enum:"requeue,fail"`
}

// Defaults sets what a scenario leaves out.
func (c *Config) Defaults() { c.Then = "requeue" }

// Cost returns what the kernel needs to know of an eviction.
func (c *Config) Cost() sim.Preemption {
	return sim.Preemption{Grace: c.Grace, Checkpoint: c.Checkpoint, Fail: c.Then == "fail", CheckpointCost: c.CheckpointCost, OnFailure: c.OnFailure}
}
