package sim

import "github.com/gpuqsim/gpuqsim/sim/units"

// Config describes one run. Only Jobs is needed.
type Config struct {
	// Jobs must be in submit order; see [SortJobs].
	Jobs []Job
	// Gates are met in this order. They must be new: a gate serves one run.
	Gates []Gate

	Startup    Startup
	Retry      Retry
	Preemption Preemption
	Changes    []Change

	// Until ends the run at that time; 0 lets it drain.
	Until Time
	// Warmup keeps the time before it out of the result's Usage, Idle and Gaps.
	Warmup Time
	Random Stream

	// Log fills the result's Events.
	Log bool
	// Watch lists, by index, the jobs whose stories the result tells.
	Watch []int
	// Ended, if set, hears of each job as it ends.
	Ended func(*Job, *Record)
}

// Startup gives the time from the last gate's grant to the start of the work.
type Startup struct {
	// Container, if nil, is each job's own measured time, or else none.
	Container *units.Delay `key:"container"`
	Process   units.Delay  `key:"process"`
	// Delay passes before a job first meets the gates, so the job holds nothing meanwhile.
	Delay units.Delay `key:"delay,omitzero"`
}

// Retry says what follows a failed attempt.
type Retry struct {
	// Limit is the number of attempts after the first.
	Limit   int         `key:"limit" max:"10000"`
	Backoff units.Delay `key:"backoff"`
}

// Preemption says what an eviction costs its victim.
type Preemption struct {
	// Grace is how long the victim holds on.
	Grace units.Delay
	// Checkpoint is the work between two saves, unless the job has its own; with 0 all work is lost.
	Checkpoint Time
	// Fail makes the attempt fail, where it would otherwise be requeued.
	Fail bool
	// CheckpointCost is how long each save takes. It counts only once it is complete.
	CheckpointCost Time
	// OnFailure, if "requeue" or "fail", takes the place of Fail when a node has failed.
	OnFailure string
}

// A Change alters the configuration of gates during the run.
type Change struct {
	At    Time
	Apply func()
}
