package batch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Config is the scenario's scheduler section.
type Config struct {
	Order string `key:"order" enum:"priority,fifo,sjf,fair-share,multifactor"`
	// Backfill, when absent, is greedy under a quota or a scaler and otherwise none.
	Backfill  string `key:"backfill" enum:"none,greedy,easy,conservative,slurm"`
	Placement string `key:"placement" enum:"first-fit,best-fit,spread,slurm"`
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

	FairShare   *FairShare   `key:"fair_share"`
	Multifactor *Multifactor `key:"multifactor"`
	// Slurm brings Slurm's timers and order of events, as backfill slurm does.
	Slurm *Slurm `key:"slurm"`
}

// A Limit caps the jobs that hold nodes, and their total of each resource.
type Limit struct {
	Jobs      *int                      `key:"jobs"`
	Resources map[string]units.Quantity `key:",resources"`
}

// Limits are the caps of a queue or a QOS.
type Limits struct {
	Limit      *Limit `key:"limit"`
	PerAccount *Limit `key:"per_account"`
	PerUser    *Limit `key:"per_user"`
	PerJob     *Limit `key:"per_job"`
	// MaxTime refuses a job with a longer time limit.
	MaxTime units.Time `key:"max_time,omitzero"`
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
}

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
}

// A User is one user's part in an account.
type User struct {
	Name   string   `key:",name"`
	Shares *float64 `key:"shares" max:"10000000000"`
	Limit  *Limit   `key:"limit"`
	PerJob *Limit   `key:"per_job"`
}

// A QOS is a Slurm quality of service.
type QOS struct {
	Name     string   `key:",name"`
	Priority int      `key:"priority,omitzero"`
	Preempts []string `key:"preempts"`
	Limits
	// Where the queue sets the same limit, the queue's holds, unless OverQueue is set.
	OverQueue   bool       `key:"over_queue,omitzero"`
	Grace       units.Time `key:"grace,omitzero"`
	UsageFactor *float64   `key:"usage_factor" max:"1000000"`
}

// FairShare says how past use is counted.
type FairShare struct {
	// HalfLife of 0 never forgets.
	HalfLife units.Time `key:"half_life"`
	// Algorithm turns use into a multifactor priority.
	Algorithm string `key:"algorithm" enum:"tree,classic"`
	// Billing is the charge per second for one unit of each resource; GPUs when absent.
	Billing map[string]float64 `key:"billing" max:"1000000000"`
}

// Defaults are Slurm's.
func (f *FairShare) Defaults() { f.HalfLife, f.Algorithm = 7*units.Day, "tree" }

// Multifactor holds the weights of Slurm's priority/multifactor.
type Multifactor struct {
	Age       float64 `key:"age" max:"4294967295"`
	FairShare float64 `key:"fair_share" max:"4294967295"`
	QOS       float64 `key:"qos" max:"4294967295"`
	Queue     float64 `key:"queue" max:"4294967295"`
	Size      float64 `key:"size" max:"4294967295"`

	FavorSmall bool       `key:"favor_small,omitzero"`
	MaxAge     units.Time `key:"max_age"`
	// Period passes between two refreshes of the priorities.
	Period units.Time `key:"period"`
}

// Defaults gives age, fair share, QOS and queue equal weight.
func (m *Multifactor) Defaults() {
	*m = Multifactor{Age: 1000, FairShare: 1000, QOS: 1000, Queue: 1000, MaxAge: 7 * units.Day, Period: 5 * units.Minute}
}

// Check refuses a period that would stop the clock.
func (m *Multifactor) Check() error { return atLeastASecond("period", m.Period) }

// Slurm holds the SchedulerParameters that are modelled, under their own names.
type Slurm struct {
	SchedInterval units.Time `key:"sched_interval"`
	Interval      units.Time `key:"bf_interval"`
	Resolution    units.Time `key:"bf_resolution"`
	Window        units.Time `key:"bf_window"`
	WindowLinear  units.Time `key:"bf_window_linear,omitzero"`
	MaxJobTest    int        `key:"bf_max_job_test" min:"1" max:"1000000"`
	MaxJobUser    int        `key:"bf_max_job_user,omitzero"`
	MaxJobPart    int        `key:"bf_max_job_part,omitzero"`
	ReorderCount  int        `key:"preempt_reorder_count" max:"100"`
	YoungestFirst bool       `key:"preempt_youngest_first,omitzero"`
	// CredExpire and one second more pass before a requeued job may start again.
	CredExpire units.Time `key:"cred_expire"`
}

// Defaults are Slurm's.
func (s *Slurm) Defaults() {
	*s = Slurm{
		SchedInterval: units.Minute, Interval: 30 * units.Second, Resolution: units.Minute, Window: units.Day,
		MaxJobTest: 500, ReorderCount: 1, CredExpire: 2 * units.Minute,
	}
}

// Check refuses timers that would stop the clock.
func (s *Slurm) Check() error {
	for _, err := range []error{
		atLeastASecond("sched_interval", s.SchedInterval), atLeastASecond("bf_interval", s.Interval),
		atLeastASecond("bf_resolution", s.Resolution), atLeastASecond("bf_window", s.Window),
	} {
		if err != nil {
			return err
		}
	}
	if s.WindowLinear > 0 {
		return atLeastASecond("bf_window_linear", s.WindowLinear)
	}
	return nil
}

func atLeastASecond(key string, t units.Time) error {
	if t < units.Second {
		return units.BadKey(key, "%s is too short; write 1s or more", t)
	}
	return nil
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

// maxAccountDepth bounds how deep accounts nest.
const maxAccountDepth = 64

// Check refuses names that lead nowhere.
func (c *Config) Check() error {
	d := newDirectory(c)
	if c.DefaultQueue != "" && d.queues[c.DefaultQueue] == nil {
		return units.BadKey("default_queue", "there is no queue %q under scheduler.queues", c.DefaultQueue)
	}
	if c.FairShare != nil {
		if err := checkBilling(c.FairShare.Billing, "fair_share"); err != nil {
			return err
		}
	}
	for i := range c.Queues {
		if err := checkBilling(c.Queues[i].Billing, "queues", c.Queues[i].Name); err != nil {
			return err
		}
	}
	for i := range c.Accounts {
		a, depth := &c.Accounts[i], 0
		bad := func(format string, args ...any) error {
			return &units.KeyError{Path: []string{"accounts", a.Name, "parent"}, Message: fmt.Sprintf(format, args...)}
		}
		if a.Parent != "" && a.Parent != rootAccount && d.accounts[a.Parent] == nil {
			return bad("there is no account %q; add it under scheduler.accounts", a.Parent)
		}
		for up := a; up != nil; up = d.parent(up) {
			if depth++; depth > maxAccountDepth {
				return bad("the parents go round in a circle, or more than %d deep", maxAccountDepth)
			}
		}
	}
	return nil
}

// checkBilling refuses a price for what no job can ask for, which would charge nothing.
func checkBilling(prices map[string]float64, path ...string) error {
	plain := []string{units.GPU, units.CPU, units.Memory, "pods", jobCount}
	for _, name := range slices.Sorted(maps.Keys(prices)) {
		if !slices.Contains(plain, name) && !strings.ContainsAny(name, "/-") {
			message := fmt.Sprintf("%q is not a resource; write %s or a name with a /", name, strings.Join(plain, ", "))
			return &units.KeyError{Path: append(path, "billing", name), Message: message}
		}
	}
	return nil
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
