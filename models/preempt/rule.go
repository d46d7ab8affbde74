package preempt

import "slices"

// A Standing is what the scheduler's rules know of a job.
type Standing struct {
	Priority int32
	// Tier is that of the job's queue.
	Tier int
	// QOS, its priority, and the QOS that it may preempt.
	QOS         string
	QOSPriority int
	Preempts    []string
}

// A Rule says which running jobs a waiting one may evict from their nodes.
type Rule struct {
	// Level orders victims, lowest first.
	Level func(job *Standing) int64
	// Listed, if set, says who may evict whom. Otherwise a job may evict any of a lower level.
	Listed func(by, victim *Standing) bool
	// Slurm takes victims of one level smallest and oldest first, with [Reordered].
	// Otherwise the latest to start goes first, with [Minimal].
	Slurm bool
}

var rules = map[string]*Rule{
	"priority": {Level: func(job *Standing) int64 { return int64(job.Priority) }},
	"tier":     {Level: func(job *Standing) int64 { return int64(job.Tier) }, Slurm: true},
	"qos": {
		Level:  func(job *Standing) int64 { return int64(job.QOSPriority) },
		Listed: func(by, victim *Standing) bool { return slices.Contains(by.Preempts, victim.QOS) },
		Slurm:  true,
	},
}

// NodeRule returns the scheduler's rule for a policy, or nil if it evicts nobody.
func NodeRule(policy string) *Rule { return rules[policy] }
