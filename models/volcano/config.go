package volcano

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Config is the scenario's volcano section. Volcano's manifests convert into it too.
type Config struct {
	Actions []string `key:"actions" enum:"enqueue,allocate,backfill,preempt,reclaim"`
	// Tiers names the plugins. Without it, they are those that Volcano is installed with.
	Tiers [][]string `key:"tiers"`
	// Plugins holds the settings of those that have any.
	Plugins []Plugin `key:"plugins"`
	// Queues has the oldest first.
	Queues          []Queue         `key:"queues"`
	PriorityClasses []PriorityClass `key:"priority_classes"`

	// A cycle reads the cluster at Offset and every Period after it. What it decides takes effect Latency later.
	Period  units.Time `key:"period"`
	Offset  units.Time `key:"offset"`
	Latency units.Time `key:"latency"`
	// Shuffle makes at random the choices that Volcano leaves to chance.
	Shuffle bool `key:"shuffle,omitzero"`
	// ScaleForPending shows an autoscaler the jobs that have no pods yet.
	ScaleForPending bool `key:"scale_for_pending"`
}

// Defaults sets what a scenario leaves out.
func (c *Config) Defaults() {
	c.Actions = []string{"enqueue", "allocate", "backfill"}
	c.Period, c.Offset, c.Latency = units.Second, 450*units.Millisecond, 100*units.Millisecond
	c.ScaleForPending = true
}

// Random reports whether runs differ by their seed.
func (c *Config) Random() bool { return c.Shuffle }

// A Plugin holds one plugin's settings. A switch that is nil is on.
type Plugin struct {
	Name   string `key:",name"`
	Enable *bool  `key:"enable,short"`
	// Tier moves the plugin to the end of that tier, counted from 1.
	Tier int `key:"tier,omitzero" min:"1" max:"100"`

	JobOrder    *bool `key:"job_order"`
	QueueOrder  *bool `key:"queue_order"`
	Enqueue     *bool `key:"job_enqueued"`
	Pipelined   *bool `key:"job_pipelined"`
	Overused    *bool `key:"overused"`
	Allocatable *bool `key:"allocatable"`
	Preemptive  *bool `key:"preemptive"`
	Preemptable *bool `key:"preemptable"`
	Reclaimable *bool `key:"reclaimable"`
	NodeOrder   *bool `key:"node_order"`

	// Hierarchy is capacity's, Factor overcommit's and WaitingTime sla's.
	Hierarchy   bool       `key:"hierarchy,omitzero"`
	Factor      *float64   `key:"factor"`
	WaitingTime units.Time `key:"waiting_time,omitzero"`
	// These weights are nodeorder's.
	LeastRequested *int `key:"least_requested"`
	MostRequested  *int `key:"most_requested"`
	Balanced       *int `key:"balanced"`
	// Weight is binpack's own, and Resources those of the resources that it packs.
	Weight    *int           `key:"weight"`
	Resources map[string]int `key:"resources"`
}

// Amounts gives a quantity for each resource.
type Amounts = map[string]units.Quantity

// A Queue is one of Volcano's.
type Queue struct {
	Name       string  `key:",name"`
	Weight     int     `key:"weight" min:"1"`
	Capability Amounts `key:"capability"`
	Deserved   Amounts `key:"deserved"`
	Guarantee  Amounts `key:"guarantee"`
	// Reclaimable lets other queues evict its jobs.
	Reclaimable bool   `key:"reclaimable"`
	Priority    int32  `key:"priority,omitzero"`
	Parent      string `key:"parent"`
	// Closed queues start no job.
	Closed bool `key:"closed,omitzero"`
}

// Defaults sets what a scenario leaves out.
func (q *Queue) Defaults() { q.Weight, q.Reclaimable = 1, true }

// A PriorityClass is one of Kubernetes'.
type PriorityClass struct {
	Name    string `key:",name"`
	Value   int32  `key:"value,short" min:"-2147483648"`
	Default bool   `key:"default,omitzero"`
	// NeverPreempts is the preemptionPolicy Never.
	NeverPreempts bool `key:"never_preempts,omitzero"`
}

func (c *Config) plugin(name string) *Plugin {
	i := slices.IndexFunc(c.Plugins, func(p Plugin) bool { return p.Name == name })
	if i < 0 {
		return nil
	}
	return &c.Plugins[i]
}

// InForce returns the plugins of each tier, after those that were moved or switched off.
func (c *Config) InForce() (tiers [][]*Plugin) {
	add := func(tier int, p *Plugin) {
		for len(tiers) <= tier {
			tiers = append(tiers, nil)
		}
		if container.ValueOr(p.Enable, true) {
			tiers[tier] = append(tiers[tier], p)
		}
	}
	for tier, names := range c.Tiers {
		for _, name := range names {
			switch p := c.plugin(name); {
			case p == nil:
				add(tier, &Plugin{Name: name})
			case p.Tier == 0:
				add(tier, p)
			}
		}
	}
	for i := range c.Plugins {
		if p := &c.Plugins[i]; p.Tier > 0 {
			add(p.Tier-1, p)
		}
	}
	return tiers
}

// inForce returns the settings of a plugin, or nil if no tier has it.
func (c *Config) inForce(name string) *Plugin {
	for _, p := range slices.Concat(c.InForce()...) {
		if p.Name == name {
			return p
		}
	}
	return nil
}

func (c *Config) hierarchical() bool {
	p := c.inForce("capacity")
	return p != nil && p.Hierarchy
}

// evicts reports whether an action takes room from running jobs.
func (c *Config) evicts() bool { return c.has("preempt") || c.has("reclaim") }

func (c *Config) has(action string) bool { return slices.Contains(c.Actions, action) }
