package quota

import "github.com/gpuqsim/gpuqsim/sim/units"

// Config is the scenario's quota section. Kueue manifests convert into it too.
type Config struct {
	// Version is the Kueue release whose behaviour and defaults apply.
	Version string `key:"version"`
	Controller

	Flavors     []Flavor         `key:"flavors"`
	Cohorts     []Cohort         `key:"cohorts"`
	Queues      []Queue          `key:"queues"`
	LocalQueues []LocalQueue     `key:"local_queues"`
	Checks      []AdmissionCheck `key:"checks"`
	// Topology is that of every flavor that has none of its own.
	Topology []string `key:"topology"`
	// Namespaces gives the labels of each namespace.
	Namespaces      map[string]map[string]string `key:"namespaces"`
	PriorityClasses map[string]int32             `key:"priority_classes" min:"-2147483648"`
	// DefaultPriority goes to jobs with neither a class nor a priority.
	DefaultPriority int32 `key:"default_priority,omitzero" min:"-2147483648"`

	FairSharing          *FairSharing          `key:"fair_sharing"`
	AdmissionFairSharing *AdmissionFairSharing `key:"admission_fair_sharing"`
	PodsReady            PodsReady             `key:"pods_ready,omitzero"`

	// Ignore lists the prefixes of resources that need no quota.
	Ignore []string `key:"ignore"`
	// IgnoreTaints lets every job tolerate every flavor.
	IgnoreTaints bool `key:"ignore_taints,omitzero"`
	// TotalLimit reads a job's limit as its maximumExecutionTimeSeconds.
	TotalLimit bool `key:"total_limit,omitzero"`
	// Shuffle breaks ties within one second at random, as Kubernetes' UIDs do.
	Shuffle bool `key:"shuffle,omitzero"`
	// ReplaceNodes moves the pods of a failed node and lets their job run on. It is on by default,
	// but for pools with an mtbf, where that would hide the work that failures cost.
	ReplaceNodes *bool `key:"replace_nodes"`
	// EvictBeforeRetry frees a workload's quota as soon as a check asks for a retry.
	EvictBeforeRetry bool `key:"evict_before_retry,omitzero"`
	// Shrunk says how a job runs that was admitted in part: for the same time, or slower in proportion.
	Shrunk string `key:"shrunk" enum:"same,slower"`
}

// Defaults sets what a scenario leaves out.
func (c *Config) Defaults() { c.Version = latestVersion }

// Random reports whether runs differ by their seed.
func (c *Config) Random() bool { return c.Shuffle }

// A Flavor is a ResourceFlavor. One that has only a name need not be listed.
type Flavor struct {
	Name        string            `key:",name"`
	Labels      map[string]string `key:"labels"`
	Taints      []Taint           `key:"taints"`
	Tolerations []Toleration      `key:"tolerations"`
	// Topology lists the node label of each level, widest first. With any, the flavor places pods on nodes.
	Topology []string `key:"topology"`
	// Missing marks a flavor that manifests use but do not define. MissingTopology names a Topology that they do not.
	Missing         bool   `key:"missing,omitzero"`
	MissingTopology string `key:"missing_topology"`
}

// A Taint is a Kubernetes node taint.
type Taint struct {
	Key    string `key:"key"`
	Value  string `key:"value"`
	Effect string `key:"effect" enum:"NoSchedule,PreferNoSchedule,NoExecute"`
}

// A Toleration is a Kubernetes toleration.
type Toleration struct {
	Key      string `key:"key"`
	Operator string `key:"operator" enum:"Equal,Exists"`
	Value    string `key:"value"`
	Effect   string `key:"effect" enum:"NoSchedule,PreferNoSchedule,NoExecute"`
}

// Quotas are what ClusterQueues and cohorts have in common.
type Quotas struct {
	Nominal        Amounts `key:"nominal,omitzero"`
	BorrowingLimit Amounts `key:"borrowing_limit,omitzero"`
	LendingLimit   Amounts `key:"lending_limit,omitzero"`
	// Weight, for fair sharing, is 1 if nil.
	Weight *float64 `key:"weight"`
}

// Amounts gives a quantity for each resource, by flavor or without one.
type Amounts struct {
	// Plain is moved into Flavors by [Config.Check], unless there are no flavors at all.
	Plain map[string]units.Quantity `key:",resources"`
	// Flavors are tried in this order. Those that share a resource form a resource group.
	Flavors []FlavorAmounts `key:",rest"`
}

// FlavorAmounts gives a quantity for each resource of one flavor.
type FlavorAmounts struct {
	Name      string                    `key:",name"`
	Resources map[string]units.Quantity `key:",rest"`
	// Bare is set if Name turns out to be a resource with an unusual name.
	// [Config.Check] moves it to its flavor.
	Bare *units.Quantity `key:"=,short"`
}

// A Cohort shares quota among queues. One that has only a name need not be listed.
type Cohort struct {
	Name   string `key:",name"`
	Parent string `key:"parent"`
	Quotas
}

// A Queue is a ClusterQueue. Its words may be ours or Kueue's.
type Queue struct {
	Name     string `key:",name"`
	Cohort   string `key:"cohort"`
	Strategy string `key:"strategy"`
	Quotas
	Preemption  Preemption  `key:"preemption,omitzero"`
	Fungibility Fungibility `key:"fungibility,omitzero"`
	Namespaces  Selector    `key:"namespaces,omitzero"`
	Stop        string      `key:"stop"`
	// UsageBased orders the queue by its LocalQueues' past usage.
	UsageBased bool         `key:"usage_based,omitzero"`
	Checks     []QueueCheck `key:"checks"`
}

// Preemption says whom a queue's workloads may evict.
type Preemption struct {
	Within    string `key:"within"`
	Reclaim   string `key:"reclaim"`
	Borrow    string `key:"borrow"`
	Threshold *int32 `key:"threshold" min:"-2147483648"`
}

// Fungibility says when the search through a queue's flavors stops.
type Fungibility struct {
	Borrow  string `key:"borrow"`
	Preempt string `key:"preempt"`
	Prefer  string `key:"prefer"`
}

// A Selector chooses namespaces. The zero value takes them all.
type Selector struct {
	// Match "none" is what Kueue makes of an absent namespaceSelector; "all" overrides Rules.
	Match string      `key:"match,short" enum:"all,none"`
	Rules []LabelRule `key:"rules"`
}

// A LabelRule is a Kubernetes match expression.
type LabelRule struct {
	Key      string   `key:"key"`
	Operator string   `key:"operator" enum:"In,NotIn,Exists,DoesNotExist"`
	Values   []string `key:"values"`
}

// A LocalQueue leads to a ClusterQueue. Its name is NAME or NAMESPACE/NAME.
type LocalQueue struct {
	Name   string   `key:",name"`
	Queue  string   `key:"queue,short"`
	Stop   string   `key:"stop"`
	Weight *float64 `key:"weight"`
}

// FairSharing orders admissions and evictions by how much each queue borrows.
type FairSharing struct {
	Enable bool `key:"enable,short"`
	// Strategies holds both if empty.
	Strategies []string `key:"strategies"`
}

// Defaults sets what a scenario leaves out.
func (f *FairSharing) Defaults() { f.Enable = true }

// AdmissionFairSharing says how a LocalQueue's past usage is counted.
type AdmissionFairSharing struct {
	HalfLife units.Time `key:"half_life"`
	Interval units.Time `key:"interval"`
	// Weights are 1 for resources that are not listed.
	Weights map[string]float64 `key:"weights"`
}

// Defaults sets what a scenario leaves out.
func (a *AdmissionFairSharing) Defaults() { a.Interval = 5 * units.Minute }

// PodsReady is Kueue's waitForPodsReady. A nil field takes the release's default.
type PodsReady struct {
	// Timeout 0 switches it off.
	Timeout      *units.Time `key:"timeout,short"`
	Backoff      *units.Time `key:"backoff"`
	BackoffMax   *units.Time `key:"backoff_max"`
	BackoffLimit *int        `key:"backoff_limit"`
	// KeepPlace requeues by creation time rather than by eviction time.
	KeepPlace bool `key:"keep_place,omitzero"`
	Block     bool `key:"block,omitzero"`
}
