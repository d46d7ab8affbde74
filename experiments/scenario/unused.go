package scenario

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/lock"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/models/service"
)

// unusedWarnings names the settings that have no effect at any time of the run. A
// setting at its default is never named, since a saved scenario lists them all.
func (s *Scenario) unusedWarnings() []string {
	warnings := s.config.unused()
	for _, e := range s.events {
		still := e.config.unused()
		warnings = slices.DeleteFunc(warnings, func(w string) bool { return !slices.Contains(still, w) })
	}
	return warnings
}

// An unusedList collects the warnings of settings that have no effect.
type unusedList []string

func (r *unusedList) add(unused bool, key, why string) {
	if unused {
		*r = append(*r, key+" has no effect: "+why)
	}
}

func (c *config) unused() []string {
	var r unusedList
	r.add(c.Retry.Limit == 0 && c.Retry.Backoff.Mean() > 0, "retry.backoff", "nothing is retried; set retry.limit")
	r.add(c.GPUs != nil && len(c.Nodes) > 0, "nodes", "gpus replaces the pools")
	for _, w := range c.Windows {
		r.add(c.Until > 0 && w.At >= c.Until, "windows."+w.Name, "the run ends before it opens")
	}
	r.add(len(c.Services) == 0 && slices.ContainsFunc(c.Windows, func(w service.Window) bool { return w.Queue == "" }),
		"windows", "there are no services to stop; give a window a queue to keep other jobs out")
	if c.Lock != nil {
		r.ofLock(c.Lock)
	}
	r.ofVolcano(c)
	if c.Volcano == nil {
		r.ofPreemption(c)
	}
	r.ofFleet(c)
	r.add(c.Scheduler != nil && !c.hasMachines(), "scheduler", "there is nothing to schedule on; add nodes or --gpus N")
	if c.Scheduler != nil && c.hasMachines() {
		r.ofScheduler(c.Scheduler)
	}
	return r
}

func (r *unusedList) ofLock(c *lock.Config) {
	var usual lock.Config
	usual.Defaults()
	if c.Handoff != nil {
		const why = "lock.handoff replaces Argo's controller"
		r.add(c.Requeue != usual.Requeue, "lock.requeue", why)
		r.add(c.Notify != usual.Notify, "lock.notify", why)
		r.add(c.Cancel != usual.Cancel, "lock.cancel", why)
	}
	r.add(c.Limit == 1 && len(c.Named) > 0, "lock.named", "every job also takes the main lock, whose limit is 1; set lock.limit to none to leave only the named ones")
}

func (r *unusedList) ofPreemption(c *config) {
	p, scheduler := &c.Preemption, c.Scheduler
	if scheduler == nil {
		scheduler = &batch.Config{}
	}
	why := ""
	switch p.Policy {
	case "priority":
		if c.Quota == nil && !c.hasMachines() {
			why = "only a quota or a scheduler evicts; add quota, nodes or --gpus N"
		}
	case "classic", "fair-sharing":
		if c.Quota == nil {
			why = p.Policy + " is one of Kueue's rules, and there is no quota; the scheduler has priority, tier and qos"
		}
	case "tier":
		if !c.hasMachines() || !slices.ContainsFunc(scheduler.Queues, func(q batch.Queue) bool { return q.Tier != 0 }) {
			why = "it needs nodes, and scheduler.queues with tiers"
		}
	case "qos":
		if !c.hasMachines() || !slices.ContainsFunc(scheduler.QOS, func(q batch.QOS) bool { return len(q.Preempts) > 0 }) {
			why = "it needs nodes, and a QOS under scheduler.qos that preempts another"
		}
	}
	r.add(why != "", "preemption.policy", why)
	if why == "" && p.Policy != "none" && c.Quota == nil && preempt.NodeRule(p.Policy) == nil && !c.nodesFail() {
		why = "nothing evicts a job; set preemption.policy"
		r.add(p.Grace.Mean() > 0, "preemption.grace", why)
		r.add(p.Checkpoint > 0 && p.CheckpointCost == 0, "preemption.checkpoint", why)
		r.add(p.Then == "fail", "preemption.then", why)
	}
}

func (r *unusedList) ofScheduler(c *batch.Config) {
	is := func(value string, options ...string) bool { return slices.Contains(options, value) }
	r.add(c.Ageing > 0 && !is(c.Order, "", "priority", "fair-share"), "scheduler.ageing", "it is for the orders priority and fair-share")
	r.add(c.Multifactor != nil && c.Order != "multifactor", "scheduler.multifactor", "it is for the order multifactor")
	r.add(c.FairShare != nil && !is(c.Order, "fair-share", "multifactor"), "scheduler.fair_share", "it is for the orders fair-share and multifactor")
	r.add(c.Depth > 0 && !is(c.Backfill, "conservative", "slurm"), "scheduler.depth", "it is for conservative and slurm backfill")
	r.add(c.Uptime > 0 && c.Slurm == nil && c.Backfill != "slurm" && c.Order != "multifactor", "scheduler.uptime", "this scheduler has no timers")
}

func (r *unusedList) ofVolcano(c *config) {
	if c.Volcano == nil {
		return
	}
	*r = append(*r, c.Volcano.Warnings()...)
	r.add(c.Topology != nil, "topology", "it is Slurm's, and volcano takes its place")
	if s := c.Scheduler; s != nil {
		r.add(s.Order+s.Backfill+s.Placement != "" || len(s.Queues)+len(s.Accounts)+len(s.QOS) > 0, "scheduler", "volcano takes its place")
	}
	if policy := c.Preemption.Policy; c.Quota == nil {
		r.add(policy != "", "preemption.policy", "Volcano evicts if volcano.actions has preempt or reclaim; now it has "+strings.Join(c.Volcano.Actions, ", "))
	} else {
		*r = append(*r, "jobs pass Kueue's quota and then Volcano; to run one of them alone, set quota or volcano to null")
	}
}

// ofFleet names the settings of the machines that have no effect.
func (r *unusedList) ofFleet(c *config) {
	const noMachines = "there are no machines; add nodes or --gpus N"
	r.add(!c.hasMachines() && c.Capacity != nil && *c.Capacity != 1, "capacity", noMachines)
	r.add(!c.hasMachines() && len(c.Reservations) > 0, "reservations", noMachines)
	r.add(!c.hasMachines() && len(c.Outages) > 0, "outages", noMachines)
	divided := c.GPUs == nil && slices.ContainsFunc(c.Nodes, func(p pool) bool { return p.GPUs == nil })
	r.add(c.Topology != nil && !divided, "topology", "there are no nodes")
	r.add(c.GPUs != nil && (slices.ContainsFunc(c.Outages, func(o nodes.Outage) bool { return o.NamesMachines() }) ||
		slices.ContainsFunc(c.Reservations, func(r nodes.Reservation) bool { return r.NamesMachines() })),
		"an outage or a reservation of certain pools or nodes", "gpus replaces the pools")
	for i := range c.Nodes {
		p := &c.Nodes[i]
		r.add(p.Autoscale != nil && slices.ContainsFunc(c.Outages, func(o nodes.Outage) bool { return !o.NamesMachines() }),
			"an outage of the autoscaled pool "+p.Name, "limit its machines with autoscale.cloud")
		r.add(p.Repair != nil && p.MTBF == 0, "nodes."+p.Name+".repair", "no node fails; set mtbf")
	}
}

// nodesFail reports whether a node may evict its jobs.
func (c *config) nodesFail() bool {
	return slices.ContainsFunc(c.Nodes, func(p pool) bool { return p.Failed > 0 || p.MTBF > 0 }) ||
		slices.ContainsFunc(c.Outages, func(o nodes.Outage) bool { return o.Kind == "down" })
}

// Unused reports whether a warning says that a setting has no effect, and returns its key.
func Unused(warning string) (key string, ok bool) {
	key, _, ok = strings.Cut(warning, " has no effect: ")
	return key, ok
}
