package slurmconf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const unmodelledController = `Licenses TopologyPlugin JobSubmitPlugins CompleteWait OverTimeLimit PreemptExemptTime PreemptParameters
	Prolog Epilog PrologSlurmctld EpilogSlurmctld SuspendTime ResumeProgram DefCpuPerGPU DefMemPerGPU MaxMemPerCPU MaxMemPerNode
	BurstBufferType FederationParameters MCSPlugin`

const unmodelledPriority = `PriorityWeightAssoc PriorityWeightTRES PrioritySiteFactorPlugin PriorityUsageResetPeriod`

// harmlessParameters concern the controller's own load, or restate what the model does.
var harmlessParameters = strings.Fields(`bf_continue bf_yield_interval bf_yield_sleep bf_yield_rpc_cnt max_rpc_cnt enable_user_top
	nohold_on_prolog_fail kill_invalid_depend max_array_tasks max_script_size max_submit_line_size no_env_cache no_backup_scheduling
	salloc_wait_nodes sbatch_wait_nodes`)

func (c *converter) enforcesLimits() bool {
	return len(c.controller) == 0 || c.controller.lists("accountingstorageenforce", "limits", "safe", "all")
}

// choice returns a setting's value, which must be one of some plugins; the first is the default.
func (c *converter) choice(key string, plugins ...string) string {
	value := cmp.Or(c.controller.lower(key), plugins[0])
	if !slices.Contains(plugins, value) {
		c.fail(c.controller[key].errorf("%.40q is not known; write one of %s", value, strings.Join(plugins, ", ")))
	}
	return value
}

func (c *converter) convertController() {
	s := &c.Scheduler
	s.Order, s.Backfill, s.Placement, s.Slurm = "fifo", "slurm", "slurm", &batch.Slurm{}
	s.Slurm.Defaults()
	if c.choice("schedulertype", "sched/backfill", "sched/builtin") == "sched/builtin" {
		s.Backfill = "none"
	}
	c.choice("selecttype", "select/cons_tres", "select/cons_res", "select/linear", "select/cray_aries")
	if c.controller.lists("selecttypeparameters", "cr_lln") {
		s.Placement = "spread"
	}
	if c.controller.lists("selecttypeparameters", "cr_socket", "cr_socket_memory", "cr_memory") {
		c.skip(c.controller["selecttypeparameters"])
	}
	c.convertParameters()
	c.convertPriority()
	s.Slurm.CredExpire = c.seconds(pairs(c.controller["authinfo"])["cred_expire"], s.Slurm.CredExpire)
	c.skipSet(c.controller, unmodelledController)
}

func (c *converter) convertParameters() {
	s, given := c.Scheduler.Slurm, pairs(c.controller["schedulerparameters"])
	for _, key := range sortedKeys(given) {
		switch p := given[key]; key {
		case "sched_interval":
			// 0 is as often as the controller wakes, and -1 is never.
			s.SchedInterval = max(units.Second, c.seconds(p, units.Year))
		case "bf_interval":
			if s.Interval = c.positive(p, s.Interval); p.value == "-1" {
				c.Scheduler.Backfill = "none"
			}
		case "bf_resolution":
			s.Resolution = c.positive(p, s.Resolution)
		case "bf_window":
			s.Window = c.positive(p, s.Window/60).Scale(60)
		case "bf_window_linear":
			s.WindowLinear = units.Time(c.count(p, 0)) * units.Second
		case "bf_max_job_test":
			s.MaxJobTest = min(1_000_000, cmp.Or(c.count(p, 0), s.MaxJobTest))
		case "bf_max_job_user":
			s.MaxJobUser = c.count(p, 0)
		case "bf_max_job_part":
			s.MaxJobPart = c.count(p, 0)
		case "preempt_reorder_count":
			s.ReorderCount = min(100, c.count(p, s.ReorderCount))
		case "preempt_youngest_first":
			s.YoungestFirst = true
		default:
			if p.value != "0" && !slices.Contains(harmlessParameters, key) {
				c.skip(p)
			}
		}
	}
}

// positive reads seconds. Slurm takes 0 to mean the default.
func (c *converter) positive(s setting, fallback units.Time) units.Time {
	return cmp.Or(units.Time(c.count(s, 0))*units.Second, fallback)
}

func (c *converter) convertPriority() {
	r := c.controller
	weight := func(name string) float64 { return c.number(r["priorityweight"+name], 0) }
	m := &batch.Multifactor{
		Age: weight("age"), FairShare: weight("fairshare"), QOS: weight("qos"), Queue: weight("partition"), Size: weight("jobsize"),
		FavorSmall: r.lower("priorityfavorsmall") == "yes",
		MaxAge:     c.duration(r["prioritymaxage"], 7*units.Day),
		Period:     cmp.Or(c.duration(r["prioritycalcperiod"], 0), 5*units.Minute),
	}
	// The default changed to multifactor in Slurm 23.11; weights are there to be used.
	weighted := r["prioritytype"].value == "" && m.Age+m.FairShare+m.QOS+m.Queue+m.Size > 0
	if c.choice("prioritytype", "priority/basic", "priority/multifactor") == "priority/basic" && !weighted {
		return
	}
	share := &batch.FairShare{
		HalfLife: c.duration(r["prioritydecayhalflife"], 7*units.Day), Algorithm: "tree", Billing: map[string]float64{units.CPU: 1},
	}
	flags := pairs(r["priorityflags"])
	for _, flag := range sortedKeys(flags) {
		switch flag {
		case "no_fair_tree":
			share.Algorithm = "classic"
		case "fair_tree", "calculate_running":
		default:
			c.skip(flags[flag])
		}
	}
	if damping := r["fairsharedampeningfactor"]; share.Algorithm == "classic" && c.number(damping, 1) != 1 {
		c.skip(damping)
	}
	c.skipSet(r, unmodelledPriority)
	c.Scheduler.Order, c.Scheduler.Multifactor, c.Scheduler.FairShare = "multifactor", m, share
}

// convertPreemption gives all victims one fate: that of the cluster's PreemptMode,
// or else of the first partition or QOS that has one.
func (c *converter) convertPreemption() {
	var own []record
	switch c.choice("preempttype", "preempt/none", "preempt/partition_prio", "preempt/qos") {
	case "preempt/partition_prio":
		c.Preemption.Policy, own = "tier", c.partitions
	case "preempt/qos":
		c.Preemption.Policy, own = "qos", c.qosRows
	default:
		return
	}
	for _, r := range append([]record{c.controller}, own...) {
		then := "requeue"
		switch {
		case r.lists("preemptmode", "", "off", "cluster"):
			continue
		case r.lists("preemptmode", "cancel") || c.controller["jobrequeue"].value == "0":
			then = "fail"
		}
		c.Preemption.Then = cmp.Or(c.Preemption.Then, then)
		if then != c.Preemption.Then || r.lists("preemptmode", "suspend", "gang", "within") {
			c.skip(r["preemptmode"])
		}
	}
	if c.Preemption.Then == "" {
		c.Preemption.Policy = ""
	}
}
