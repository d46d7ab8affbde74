package directory

import (
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Limit caps the jobs that hold nodes, and their total of each resource.
type Limit struct {
	Jobs *int `key:"jobs"`
	// Submitted caps the jobs that wait or run. One more is refused.
	Submitted *int                      `key:"submitted"`
	Resources map[string]units.Quantity `key:",resources"`
}

// Check refuses an amount that cannot be counted.
func (l *Limit) Check() error {
	for _, name := range slices.Sorted(maps.Keys(l.Resources)) {
		if _, err := l.Resources[name].Amount(name); err != nil {
			return units.BadKey(name, "%v", err)
		}
	}
	return nil
}

// Limits are the caps of a queue or a QOS.
type Limits struct {
	Limit      *Limit `key:"limit"`
	PerAccount *Limit `key:"per_account"`
	PerUser    *Limit `key:"per_user"`
	PerJob     *Limit `key:"per_job"`
	// MaxTime refuses a job with a longer time limit.
	MaxTime units.Time `key:"max_time,omitzero"`
	// PerNode refuses a job that asks for more on one node, and MinPerJob one that asks for less in all.
	PerNode   *Limit `key:"per_node"`
	MinPerJob *Limit `key:"min_per_job"`
}

// JobDefaults are what a job gets where it asks for nothing.
type JobDefaults struct {
	Limit     units.Time `key:"limit,omitzero"`
	CPUPerGPU int        `key:"cpu_per_gpu,omitzero" max:"1000000"`
	// Of these, a job with GPUs gets the first that is set, and any other job one of the last two.
	MemoryPerGPU  units.Quantity `key:"memory_per_gpu,omitzero"`
	MemoryPerCPU  units.Quantity `key:"memory_per_cpu,omitzero"`
	MemoryPerNode units.Quantity `key:"memory_per_node,omitzero"`
}

// A Queue is a Slurm partition, or the like.
type Queue struct {
	Name string `key:",name"`
	// Tier goes before any order: all jobs of a higher tier come first.
	Tier int `key:"tier,omitzero" min:"-1000000000" max:"1000000000"`
	// Priority is the queue's part in a multifactor priority.
	Priority int `key:"priority,omitzero"`
	// Nodes names its pools; none is all.
	Nodes []string `key:"nodes"`
	Limits
	// Protected keeps its jobs from being preempted.
	Protected bool `key:"protected,omitzero"`
	// Grace is added to the grace period of its victims.
	Grace units.Time `key:"grace,omitzero"`
	// Billing replaces that of the fair share.
	Billing map[string]float64 `key:"billing" max:"1000000000"`

	// PreemptMode is the fate of its victims, in place of preemption.then.
	PreemptMode string `key:"preempt_mode" enum:"requeue,cancel"`
	// QOS names one whose limits hold for all its jobs too.
	QOS string `key:"qos"`
	// Exclusive gives each job whole nodes.
	Exclusive bool `key:"exclusive,omitzero"`
	MinNodes  int  `key:"min_nodes,omitzero"`
	MaxNodes  int  `key:"max_nodes,omitzero"`
	// MaxCPUsPerNode caps what all its jobs together hold of one node.
	MaxCPUsPerNode int          `key:"max_cpus_per_node,omitzero"`
	JobDefaults    *JobDefaults `key:"job_defaults"`
	// These refuse the jobs that name another account or QOS, or one of those denied.
	AllowAccounts []string `key:"allow_accounts"`
	DenyAccounts  []string `key:"deny_accounts"`
	AllowQOS      []string `key:"allow_qos"`
	DenyQOS       []string `key:"deny_qos"`
}

// CPUResource names the resource by which nodes count MaxCPUsPerNode.
func (q *Queue) CPUResource() string { return "queue/" + q.Name + "-cpu" }

// An Account is a group of users, and may be part of another.
type Account struct {
	Name   string   `key:",name"`
	Parent string   `key:"parent"`
	Shares *float64 `key:"shares" max:"10000000000"`
	Limit  *Limit   `key:"limit"`
	// PerUser and PerJob hold in this account and those below it.
	PerUser *Limit `key:"per_user"`
	PerJob  *Limit `key:"per_job"`
	Users   []User `key:"users"`

	// PerNode and MaxTime also hold in those below it.
	PerNode    *Limit     `key:"per_node"`
	MaxTime    units.Time `key:"max_time,omitzero"`
	DefaultQOS string     `key:"default_qos"`
	// Usage is its use at second 0, with that of all below it, in billing-seconds.
	Usage  float64        `key:"usage,omitzero" max:"1e18"`
	Queues []AccountQueue `key:"queues"`
}

// An AccountQueue lists the users of an account whose limits in one queue replace their usual ones.
type AccountQueue struct {
	Name  string `key:",name"`
	Users []User `key:"users"`
}

// A User is one user's part in an account.
type User struct {
	Name   string   `key:",name"`
	Shares *float64 `key:"shares" max:"10000000000"`
	Limit  *Limit   `key:"limit"`
	PerJob *Limit   `key:"per_job"`

	// PerUser is like Limit, but gives way to a QOS's per_user and not to its limit.
	PerUser    *Limit     `key:"per_user"`
	PerNode    *Limit     `key:"per_node"`
	MaxTime    units.Time `key:"max_time,omitzero"`
	DefaultQOS string     `key:"default_qos"`
	// Usage is the use at second 0, in billing-seconds.
	Usage float64 `key:"usage,omitzero" max:"1e18"`
}

// A QOS is a Slurm quality of service. Each of its limits replaces the like one of accounts and users.
type QOS struct {
	Name     string   `key:",name"`
	Priority int      `key:"priority,omitzero"`
	Preempts []string `key:"preempts"`
	Limits
	// Where the queue sets the same limit, the queue's holds, unless OverQueue is set.
	OverQueue   bool       `key:"over_queue,omitzero"`
	Grace       units.Time `key:"grace,omitzero"`
	UsageFactor *float64   `key:"usage_factor" max:"1000000"`

	// PreemptMode is the fate of its victims, in place of preemption.then.
	PreemptMode string `key:"preempt_mode" enum:"requeue,cancel"`
	// These lift the queue's MaxTime, MaxNodes and MinNodes.
	OverMaxTime  bool `key:"over_max_time,omitzero"`
	OverMaxNodes bool `key:"over_max_nodes,omitzero"`
	OverMinNodes bool `key:"over_min_nodes,omitzero"`
}
