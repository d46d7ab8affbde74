package batch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/backfill"
	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/models/internal/fairshare"
	"github.com/gpuqsim/gpuqsim/models/internal/slurm"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Config is the scenario's scheduler section.
type Config struct {
	Order string `key:"order"`
	// Backfill, when absent, is greedy under a quota or a scaler and otherwise none.
	Backfill  string `key:"backfill"`
	Placement string `key:"placement"`
	// Uptime is how long the controller had run at second 0, which places its timers.
	Uptime units.Time `key:"uptime,omitzero"`
	// Ageing is the wait that is worth one point of priority.
	Ageing units.Time `key:"ageing,omitzero"`
	// Depth is how many blocked jobs conservative and slurm backfill plan for.
	Depth int `key:"depth,omitzero" min:"1" max:"10000"`
	// PodPerNode, when absent, holds for Slurm only.
	PodPerNode *bool `key:"pod_per_node"`
	// Split spreads a pod with more GPUs than any node over several.
	Split bool `key:"split,omitzero"`

	DefaultQueue string    `key:"default_queue"`
	Queues       []Queue   `key:"queues"`
	Accounts     []Account `key:"accounts"`
	QOS          []QOS     `key:"qos"`
	// JobDefaults serve where a queue has none of its own.
	JobDefaults *JobDefaults   `key:"job_defaults"`
	Licenses    map[string]int `key:"licenses" max:"1000000000"`
	// KillInvalid cancels a job whose dependency can never be met.
	KillInvalid bool `key:"kill_invalid_depend,omitzero"`

	FairShare   *FairShare   `key:"fair_share"`
	Multifactor *Multifactor `key:"multifactor"`
	// Slurm brings Slurm's timers and order of events, as backfill slurm does.
	Slurm *Slurm `key:"slurm"`
}

type (
	// A Queue is a Slurm partition, or the like.
	Queue = directory.Queue
	// An Account is a group of users, which may be part of another.
	Account = directory.Account
	// A User is one user's part in an account.
	User = directory.User
	// An AccountQueue is an account's users in one queue.
	AccountQueue = directory.AccountQueue
	// JobDefaults are what a job gets where it asks for nothing.
	JobDefaults = directory.JobDefaults
	// A QOS is a Slurm quality of service.
	QOS = directory.QOS
	// Limits are the caps of a queue or a QOS.
	Limits = directory.Limits
	// A Limit caps the jobs that hold nodes, and their total of each resource.
	Limit = directory.Limit
	// FairShare says how past use is counted.
	FairShare = fairshare.Config
	// Multifactor holds the weights of Slurm's priority/multifactor.
	Multifactor = slurm.Weights
	// Slurm holds Slurm's SchedulerParameters, under their own names.
	Slurm = slurm.Parameters
)

// Check refuses names that lead nowhere.
func (c *Config) Check() error {
	problems := []error{checkChoice("order", c.Order, namesOf(orders)), checkChoice("backfill", c.Backfill, namesOf(backfill.Rules))}
	if c.DefaultQueue != "" && !slices.ContainsFunc(c.Queues, func(q Queue) bool { return q.Name == c.DefaultQueue }) {
		problems = append(problems, units.BadKey("default_queue", "there is no queue %q under scheduler.queues", c.DefaultQueue))
	}
	problems = append(problems, fairshare.CheckBilling(orDefaults(c.FairShare).Billing, "fair_share"))
	for i := range c.Queues {
		problems = append(problems, fairshare.CheckBilling(c.Queues[i].Billing, "queues", c.Queues[i].Name))
	}
	return cmp.Or(append(problems, newSettings(c).Check())...)
}

// named returns the policy of that name in a registry, or else the first.
func named[T fmt.Stringer](name string, registry []T) T {
	return registry[max(0, slices.IndexFunc(registry, func(policy T) bool { return policy.String() == name }))]
}

func namesOf[T fmt.Stringer](registry []T) (names []string) {
	for _, policy := range registry {
		names = append(names, policy.String())
	}
	return names
}

func checkChoice(key, name string, names []string) error {
	if name == "" || slices.Contains(names, name) {
		return nil
	}
	hint := units.Nearest(name, names)
	if hint != "" {
		hint = fmt.Sprintf("; did you mean %q?", hint)
	}
	return units.BadKey(key, "%q is not one of %s%s", name, strings.Join(names, ", "), hint)
}

// settings are a Config with its names indexed.
type settings struct {
	config *Config
	*directory.Directory
}

func newSettings(c *Config) settings {
	d := directory.New(c.Queues, c.Accounts, c.QOS, c.DefaultQueue)
	d.Defaults, d.Licenses, d.Slurm = c.JobDefaults, c.Licenses, c.slurm() != nil
	return settings{c, d}
}

// withQueueCPUs gives the nodes a resource for each queue that may use only some of their CPUs.
func (s settings) withQueueCPUs(pools []nodes.Config) []nodes.Config {
	for _, q := range s.Queues {
		if q.MaxCPUsPerNode == 0 {
			continue
		}
		pools = slices.Clone(pools)
		for i := range pools {
			if p := &pools[i]; p.GPUs == nil {
				resources := map[string]units.Quantity{q.CPUResource(): units.Quantity(q.MaxCPUsPerNode)}
				maps.Copy(resources, p.Resources)
				p.Resources = resources
			}
		}
	}
	return pools
}

// slurm returns the parameters of Slurm's controller, or nil if there is none.
func (c *Config) slurm() *Slurm {
	if c.Slurm == nil && c.Backfill != "slurm" {
		return nil
	}
	p := *orDefaults(c.Slurm)
	if c.Slurm == nil {
		p.MaxJobTest = backfill.DefaultDepth
	}
	p.MaxJobTest = cmp.Or(c.Depth, p.MaxJobTest)
	return &p
}

// orDefaults returns settings, or their defaults if they are absent.
func orDefaults[T any, P interface {
	*T
	Defaults()
}](settings P) P {
	if settings == nil {
		settings = new(T)
		settings.Defaults()
	}
	return settings
}
