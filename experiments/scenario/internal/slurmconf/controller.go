package slurmconf

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// newDefaults is the release, 23.11, from which the defaults are priority/multifactor and select/cons_tres.
const newDefaults = 2311

var release = lazyRegexp(`^(\d\d)\.(\d\d)`)

// findVersion takes the release from the controller's listing, or else from a node's.
func (c *converter) findVersion() {
	text := c.controller["slurm_version"].value
	for _, r := range c.listedNodes {
		text = cmp.Or(text, r["version"].value)
	}
	if parts := release().FindStringSubmatch(text); parts != nil {
		c.version, _ = strconv.Atoi(parts[1] + parts[2]) // digits
	}
}

func (c *converter) hasOldDefaults() bool {
	return c.version > 0 && c.version < newDefaults && len(c.controller) > 0
}

// isLinear reports whether each job has its nodes to itself.
func (c *converter) isLinear() bool {
	plugin := c.controller.lower("selecttype")
	return plugin == "select/linear" || plugin == "" && c.hasOldDefaults()
}

// choice returns the plugin that a key selects. The first of plugins is the default.
func (c *converter) choice(key string, plugins ...string) string {
	value := cmp.Or(c.controller.lower(key), plugins[0])
	if !slices.Contains(plugins, value) {
		c.fail(c.controller[key].errorf("%.40q is not known; write one of %s", value, strings.Join(plugins, ", ")))
	}
	return value
}

func (c *converter) convertController() {
	c.findVersion()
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
	c.skipWords(c.controller["selecttypeparameters"], `CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_LLN CR_CORE_DEFAULT_DIST_BLOCK
		CR_Pack_Nodes CR_ONE_TASK_PER_CORE OTHER_CONS_RES OTHER_CONS_TRES`)
	s.Slurm.CredExpire = c.seconds(pairs(c.controller["authinfo"])["cred_expire"], s.Slurm.CredExpire)
	if overRun := c.controller["resvoverrun"]; overRun.value != "" {
		s.Slurm.ResvOverRun = c.duration(overRun, units.Year)
	}
	if c.controller["jobrequeue"].value == "0" {
		c.Preemption.OnFailure = "fail"
	}
	// Under ALL a job is refused unless it suits every partition that it names.
	if c.controller.lower("enforcepartlimits") == "all" {
		c.skip(c.controller["enforcepartlimits"])
	}
	s.JobDefaults = c.jobDefaults(c.controller)
	c.convertLicenses()
	c.convertParameters()
	c.convertPriority()
	c.skipRest(c.controller, controllerKeys)
}

// jobDefaults reads the cluster's or a partition's. scontrol lists those for each GPU under JobDefaults.
func (c *converter) jobDefaults(r record) *batch.JobDefaults {
	all := pairs(r["jobdefaults"])
	maps.Copy(all, r)
	d := batch.JobDefaults{
		Limit: c.duration(all["defaulttime"], 0), CPUPerGPU: c.count(all["defcpupergpu"], 0), MemoryPerGPU: c.mebibytes(all["defmempergpu"]),
		MemoryPerCPU: c.mebibytes(all["defmempercpu"]), MemoryPerNode: c.mebibytes(all["defmempernode"]),
	}
	if d == (batch.JobDefaults{}) {
		return nil
	}
	return &d
}

func (c *converter) convertLicenses() {
	counts := map[string]int{}
	for _, entry := range words(c.controller["licenses"]) {
		name, count, _ := strings.Cut(strings.Replace(entry, "*", ":", 1), ":")
		counts[name] += c.count(c.controller["licenses"].as("Licenses", count), 1)
	}
	for _, r := range c.licenses {
		counts[r["licensename"].value] = c.count(r["total"], 0)
	}
	c.Scheduler.Licenses = counts
}

// parameters gathers the scheduler's options, under the names that they had in SchedulerParameters up to Slurm 22.05.
func (c *converter) parameters() record {
	given := pairs(c.controller["schedulerparameters"])
	for key, p := range pairs(c.controller["preemptparameters"]) {
		if key != "send_user_signal" {
			given["preempt_"+key] = p.as("PreemptParameters="+p.key, p.value)
		}
	}
	for key, p := range pairs(c.controller["dependencyparameters"]) {
		if key == "kill_invalid_depend" {
			given[key] = p
		}
	}
	return given
}

func (c *converter) convertParameters() {
	s, given := c.Scheduler.Slurm, c.parameters()
	c.skipRest(given, parameterKeys)
	for _, key := range sortedKeys(given) {
		switch p := given[key]; key {
		case "sched_interval":
			// 0 is as often as the controller wakes, and -1 is never.
			s.SchedInterval = max(units.Second, c.seconds(p, units.Year))
		case "bf_interval":
			s.Interval = c.secondsOrDefault(p, s.Interval)
			if p.value == "-1" {
				c.Scheduler.Backfill = "none"
			}
		case "bf_resolution":
			s.Resolution = c.secondsOrDefault(p, s.Resolution)
		case "bf_window":
			s.Window = c.secondsOrDefault(p, s.Window/60).Scale(60)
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
		case "bf_max_job_array_resv":
			s.MaxArrayResv = c.count(p, s.MaxArrayResv)
		case "bf_licenses":
			s.Licenses = true
		case "bf_one_resv_per_job":
			s.OneResvPerJob = true
		case "max_switch_wait":
			s.MaxSwitchWait = c.seconds(p, s.MaxSwitchWait)
		case "requeue_delay":
			s.CredExpire = c.seconds(p, s.CredExpire)
		case "kill_invalid_depend":
			c.Scheduler.KillInvalid = true
		}
	}
}

// secondsOrDefault takes 0 to mean the default, as Slurm does.
func (c *converter) secondsOrDefault(s setting, fallback units.Time) units.Time {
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
	// Without a PriorityType the release decides. If that is unknown, weights imply multifactor.
	weighted := r["prioritytype"].value == "" && (c.version >= newDefaults || c.version == 0 && m.Age+m.FairShare+m.QOS+m.Queue+m.Size > 0)
	if c.choice("prioritytype", "priority/basic", "priority/multifactor") == "priority/basic" && !weighted {
		return
	}
	share := &batch.FairShare{
		HalfLife: c.duration(r["prioritydecayhalflife"], 7*units.Day), Algorithm: "tree", Billing: map[string]float64{units.CPU: 1},
	}
	if r.lists("priorityflags", "no_fair_tree") {
		share.Algorithm = "classic"
	}
	c.skipRest(pairs(r["priorityflags"]), priorityFlags)
	if damping := r["fairsharedampeningfactor"]; share.Algorithm == "classic" && c.number(damping, 1) != 1 {
		c.skip(damping)
	}
	c.Scheduler.Order, c.Scheduler.Multifactor, c.Scheduler.FairShare = "multifactor", m, share
}
