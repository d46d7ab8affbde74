package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// A census sums up what a run's jobs name and ask for.
type census struct {
	requested, queues map[string]bool
	// noUser and noAccount count the jobs that name none.
	total, noUser, noAccount int
	// choosePools is set if some job names a GPU type or nodes of its own, and nameQOS if one names a QOS.
	choosePools, nameQOS bool
	// options holds the job columns in use that only some systems heed.
	options map[string]bool
}

func takeCensus(jobs []sim.Job) census {
	c := census{total: len(jobs), requested: map[string]bool{}, queues: map[string]bool{}, options: map[string]bool{}}
	shapes := map[*sim.Shape]bool{}
	for i := range jobs {
		job := &jobs[i]
		if i == 0 || job.Shape != jobs[i-1].Shape {
			shapes[job.Shape] = true
		}
		if i == 0 || job.Owner != jobs[i-1].Owner {
			c.queues[job.Owner.Queue] = true
			c.nameQOS = c.nameQOS || job.Owner.QOS != ""
		}
		c.note("array", job.Details != nil && job.Details.Array != nil && job.Details.Array.Limit > 0)
		if job.Owner.User == "" {
			c.noUser++
		}
		if job.Owner.Account == "" {
			c.noAccount++
		}
	}
	for shape := range shapes {
		c.note("licenses", len(shape.Licenses) > 0)
		c.note("switches", shape.Switches > 0)
		for _, set := range shape.Sets() {
			c.note("exclusive", set.Exclusive)
			c.note("topology", set.Topology != nil && set.Topology.Mode != sim.Unconstrained)
			c.note("min_pods", set.MinPods > 0)
			c.choosePools = c.choosePools || set.GPUType != "" || set.Constraints != nil
			for _, request := range set.Requests {
				c.requested[request.Resource] = true
			}
		}
	}
	return c
}

func (c *census) note(option string, used bool) {
	if used {
		c.options[option] = true
	}
}

// Mismatches warns of settings that probably do not act on these jobs as intended.
func (s *Scenario) Mismatches(jobs []sim.Job) []string {
	if len(jobs) == 0 {
		return nil
	}
	c := takeCensus(jobs)
	return slices.Concat(s.config.noGPUAsked(c), s.config.noGPUListed(c), s.config.unnamedOwners(c), s.config.idleLimits(c), s.unboundPools(c), s.config.foreignOptions(c))
}

// foreignOptions finds job options that the simulated system ignores, which makes it look better than it is.
func (c *config) foreignOptions(jobs census) (warnings []string) {
	warn := func(ignored bool, why string, options ...string) {
		options = filter(options, func(o string) bool { return jobs.options[o] })
		if ignored && len(options) > 0 {
			warnings = append(warnings, fmt.Sprintf("some jobs set %s, which %s", words.Listed(options), why))
		}
	}
	warn(c.Quota == nil, "only Kueue heeds, and there is no quota", "topology", "min_pods")
	switch {
	case c.Volcano != nil:
		warn(true, "Volcano does not heed", "array", "licenses", "switches", "exclusive")
	case !c.hasMachines():
		warn(true, "only the scheduler heeds; add nodes or --gpus N", "array", "licenses", "switches", "exclusive")
	case c.Quota != nil:
		places := len(c.Quota.Topology) > 0 || slices.ContainsFunc(c.Quota.Flavors, func(f quota.Flavor) bool { return len(f.Topology) > 0 })
		warn(places && c.GPUs == nil, "Kueue does not heed in a flavor with a topology", "array", "licenses", "switches")
	}
	return warnings
}

func (c *config) noGPUAsked(jobs census) []string {
	if jobs.requested[units.GPU] || !c.hasMachines() {
		return nil
	}
	for i := 0; c.GPUs == nil && i < len(c.Nodes); i++ {
		for resource := range c.Nodes[i].Resources {
			if jobs.requested[resource] {
				return nil
			}
		}
	}
	return []string{"no job asks for a GPU, so the GPUs limit nothing; name the column of GPUs with --map gpu=NAME, or give the nodes what the jobs do ask for"}
}

// noGPUListed finds pools that list only resources for which no job asks.
func (c *config) noGPUListed(jobs census) []string {
	limits := func(p pool) bool {
		return p.GPUs != nil || p.Autoscale != nil || slices.ContainsFunc(metrics.Labels(p.Resources), func(name string) bool { return jobs.requested[name] || name == "pods" })
	}
	if !jobs.requested[units.GPU] || c.GPUs != nil || len(c.Nodes) == 0 || slices.ContainsFunc(c.Nodes, limits) {
		return nil
	}
	return []string{fmt.Sprintf("jobs ask for GPUs, but no pool lists any, so they are not limited; add them, as in nodes.%s.gpu=8", c.Nodes[0].Name)}
}

// idleLimits finds limits on queues or QOS that no job belongs to.
func (c *config) idleLimits(jobs census) (warnings []string) {
	s := c.Scheduler
	if s == nil || !c.hasMachines() {
		return nil
	}
	idle := func(key, column string) {
		warnings = append(warnings, fmt.Sprintf("no job names a %s, so the limits under scheduler.%s hold none of them; add a column %[1]s, or name it with --map %[1]s=NAME", column, key))
	}
	var none batch.Limits
	inQueue := len(jobs.queues) > 1 || !jobs.queues[""] || s.DefaultQueue != ""
	if !inQueue && slices.ContainsFunc(s.Queues, func(q batch.Queue) bool { return q.Limits != none }) {
		idle("queues", "queue")
	}
	// Accounts and queues may bring a QOS, and a job that gets none has normal.
	inQOS := jobs.nameQOS || len(s.Accounts) > 0 || slices.ContainsFunc(s.Queues, func(q batch.Queue) bool { return q.QOS != "" }) ||
		slices.ContainsFunc(s.QOS, func(q batch.QOS) bool { return q.Name == "normal" && q.Limits != none })
	if !inQOS && slices.ContainsFunc(s.QOS, func(q batch.QOS) bool { return q.Limits != none }) {
		idle("qos", "qos")
	}
	return warnings
}

// unnamedOwners finds limits and shares by user or account, where the jobs name none.
func (c *config) unnamedOwners(jobs census) (warnings []string) {
	if c.Scheduler == nil || !c.hasMachines() {
		return nil
	}
	var perUser, perAccount bool
	limits := slices.Concat(
		words.Each(c.Scheduler.Queues, func(q batch.Queue) batch.Limits { return q.Limits }),
		words.Each(c.Scheduler.QOS, func(q batch.QOS) batch.Limits { return q.Limits }),
		words.Each(c.Scheduler.Accounts, func(a batch.Account) batch.Limits { return batch.Limits{PerUser: a.PerUser} }))
	for _, l := range limits {
		perUser, perAccount = perUser || l.PerUser != nil, perAccount || l.PerAccount != nil
	}
	asOne := func(limited bool, unnamed int, owner string) {
		if limited && unnamed > 1 {
			warnings = append(warnings, fmt.Sprintf("%s name no %s, so a per_%[2]s limit counts them as one %[2]s's; add a column %[2]s, or name it with --map %[2]s=NAME",
				words.Counted(float64(unnamed), "job"), owner))
		}
	}
	asOne(perUser, jobs.noUser, "user")
	asOne(perAccount, jobs.noAccount, "account")
	limitsAccounts := slices.ContainsFunc(c.Scheduler.Accounts, func(a batch.Account) bool { return a.Limit != nil && a.Name != "root" })
	weights := c.Scheduler.Multifactor
	shares := c.Scheduler.Order == "fair-share" || c.Scheduler.Order == "multifactor" && weights != nil && weights.FairShare > 0
	switch {
	case jobs.noAccount < jobs.total:
	case limitsAccounts:
		warnings = append(warnings, "no job names an account, so the limits under scheduler.accounts hold none of them; add a column account, or name it with --map account=NAME")
	case shares && jobs.noUser == jobs.total:
		warnings = append(warnings, "no job names a user or an account, so fair share has nobody to share between; add such a column, or name it with --map user=NAME")
	}
	return warnings
}

// unboundPools finds queues that seem meant for one pool, as the labels of CI runners are, but may use any.
func (s *Scenario) unboundPools(jobs census) []string {
	c := &s.config
	if c.GPUs != nil || len(c.Nodes) == 0 || c.Quota != nil || c.Scheduler != nil && len(c.Scheduler.Queues) > 0 {
		return nil
	}
	labels := slices.ContainsFunc(s.trace.Files, func(f traces.FileReport) bool { return strings.Contains(f.Format, "GitHub") })
	named := slices.IndexFunc(c.Nodes, func(p pool) bool { return jobs.queues[p.Name] })
	suspect := labels && len(c.Nodes)+len(jobs.queues) > 2 || named >= 0 && len(c.Nodes) > 1 && !jobs.choosePools
	if !suspect {
		return nil
	}
	queue, example := metrics.Labels(jobs.queues)[0], c.Nodes[max(0, named)].Name
	if named >= 0 {
		queue = example
	}
	return []string{fmt.Sprintf("jobs may run on any pool, whatever their queue or runner label; bind each to its pools, as in scheduler.queues.%s.nodes=[%s]", queue, example)}
}
