package scenario

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/lock"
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

// remarks collects the warnings of settings that have no effect.
type remarks []string

func (r *remarks) add(unused bool, key, why string) {
	if unused {
		*r = append(*r, key+" has no effect: "+why)
	}
}

func (c *config) unused() []string {
	var r remarks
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

func (r *remarks) ofLock(c *lock.Config) {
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

func (r *remarks) ofPreemption(c *config) {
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

func (r *remarks) ofScheduler(c *batch.Config) {
	is := func(value string, options ...string) bool { return slices.Contains(options, value) }
	r.add(c.Ageing > 0 && !is(c.Order, "", "priority", "fair-share"), "scheduler.ageing", "it is for the orders priority and fair-share")
	r.add(c.Multifactor != nil && c.Order != "multifactor", "scheduler.multifactor", "it is for the order multifactor")
	r.add(c.FairShare != nil && !is(c.Order, "fair-share", "multifactor"), "scheduler.fair_share", "it is for the orders fair-share and multifactor")
	r.add(c.Depth > 0 && !is(c.Backfill, "conservative", "slurm"), "scheduler.depth", "it is for conservative and slurm backfill")
	r.add(c.Uptime > 0 && c.Slurm == nil && c.Backfill != "slurm" && c.Order != "multifactor", "scheduler.uptime", "this scheduler has no timers")
}
