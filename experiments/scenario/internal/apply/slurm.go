package apply

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A slurmSetting is one Key=Value, as a scenario implies it.
type slurmSetting struct {
	// line is how its line of slurm.conf starts, such as "PartitionName=gpu" or
	// "SchedulerParameters". It is empty if the setting has a line to itself. For sacctmgr
	// it selects the record, as in "qos where name=high".
	line, key, value string
}

type slurmSettings []slurmSetting

func (list *slurmSettings) add(line, key, value string) {
	if value != "" {
		*list = append(*list, slurmSetting{line, key, value})
	}
}

// changed returns the settings that are new or different in want. Those that want drops get the value unset.
func changed(have, want slurmSettings, unset string) (list slurmSettings) {
	for _, s := range want {
		if !slices.Contains(have, s) {
			list = append(list, s)
		}
	}
	for _, s := range have {
		if !slices.ContainsFunc(want, func(w slurmSetting) bool { return w.line == s.line && w.key == s.key }) {
			list = append(list, slurmSetting{s.line, s.key, unset})
		}
	}
	return list
}

func (f *Folder) addSlurm(s *Site) {
	if len(s.SlurmConf) == 0 && s.Want.Get("scheduler", "slurm") == nil && s.Want.TextAt("scheduler", "backfill") != "slurm" {
		return
	}
	if diff := confDiff(string(s.SlurmConf), changed(confSettings(s.Have), confSettings(s.Want), "")); diff != "" {
		f.Files = append(f.Files, File{Name: "slurm.conf.diff", Text: []byte(diff)})
		f.note("Change the lines of slurm.conf.diff in slurm.conf, then run scontrol reconfigure. A change of SchedulerType, PriorityType or PreemptType needs a restart of slurmctld.")
	}
	var script strings.Builder
	for _, c := range changed(accountingSettings(s.Have), accountingSettings(s.Want), "-1") {
		// A limit on one resource is set beside the others: GrpTRES=gres/gpu=8.
		fmt.Fprintf(&script, "sacctmgr -i modify %s set %s\n", c.line, shellescape.Quote(c.key+"="+c.value))
	}
	if script.Len() > 0 {
		f.Files = append(f.Files, File{Name: "sacctmgr.sh", Text: []byte("#!/bin/sh\nset -e\n" + script.String())})
		f.note("Run sacctmgr.sh as a Slurm administrator. Its accounts, users and QOS must exist, and limits hold only with AccountingStorageEnforce=limits.")
	}
}

func seconds(text string) float64 {
	t, _ := units.ParseTime(text) // a scenario's times are valid
	return t.Seconds()
}

// inUnits writes a time as a whole number of units, each that many seconds long.
func inUnits(text string, unit float64) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%.0f", math.Ceil(seconds(text)/unit))
}

// slurmTime writes days-hours:minutes:seconds.
func slurmTime(text string) string {
	if text == "" {
		return ""
	}
	s := int64(seconds(text))
	return fmt.Sprintf("%d-%02d:%02d:%02d", s/86400, s/3600%24, s/60%60, s%60)
}

func confSettings(scenario *keys.Node) (list slurmSettings) {
	s := scenario.Get("scheduler")
	list.add("", "SchedulerType", map[string]string{"none": "sched/builtin", "slurm": "sched/backfill"}[s.TextAt("backfill")])
	list.add("", "PriorityType", map[string]string{"fifo": "priority/basic", "multifactor": "priority/multifactor"}[s.TextAt("order")])
	list.add("", "PreemptType", map[string]string{"qos": "preempt/qos", "tier": "preempt/partition_prio"}[scenario.TextAt("preemption", "policy")])
	if slices.Contains([]string{"qos", "tier"}, scenario.TextAt("preemption", "policy")) {
		list.add("", "PreemptMode", map[string]string{"requeue": "REQUEUE", "fail": "CANCEL"}[scenario.TextAt("preemption", "then")])
	}
	m := s.Get("multifactor")
	for _, w := range [][2]string{{"age", "Age"}, {"fair_share", "Fairshare"}, {"qos", "QOS"}, {"queue", "Partition"}, {"size", "JobSize"}} {
		list.add("", "PriorityWeight"+w[1], m.TextAt(w[0]))
	}
	list.add("", "PriorityFavorSmall", map[string]string{"true": "YES"}[m.TextAt("favor_small")])
	list.add("", "PriorityMaxAge", slurmTime(m.TextAt("max_age")))
	list.add("", "PriorityCalcPeriod", inUnits(m.TextAt("period"), 60))
	list.add("", "PriorityDecayHalfLife", slurmTime(s.TextAt("fair_share", "half_life")))
	for _, key := range []string{"sched_interval", "bf_interval", "bf_resolution", "bf_window_linear", "max_switch_wait"} {
		list.add(schedulerParameters, key, inUnits(s.TextAt("slurm", key), 1))
	}
	list.add(schedulerParameters, "bf_window", inUnits(s.TextAt("slurm", "bf_window"), 60))
	for _, key := range []string{"bf_max_job_test", "bf_max_job_user", "bf_max_job_part", "bf_max_job_array_resv"} {
		list.add(schedulerParameters, key, s.TextAt("slurm", key))
	}
	for name, queue := range s.Get("queues").Entries() {
		line := "PartitionName=" + name
		list.add(line, "PriorityTier", queue.TextAt("tier"))
		list.add(line, "PriorityJobFactor", queue.TextAt("priority"))
		list.add(line, "MaxTime", slurmTime(queue.TextAt("max_time")))
		list.add(line, "DefaultTime", slurmTime(queue.TextAt("job_defaults", "limit")))
		list.add(line, "GraceTime", inUnits(queue.TextAt("grace"), 1))
	}
	return list
}

const schedulerParameters = "SchedulerParameters"

// confDiff gives each line of conf that changes after "-", and what replaces it after "+".
func confDiff(conf string, changes slurmSettings) string {
	var starts []string
	was, now := map[string]string{}, map[string]string{}
	for _, c := range changes {
		start := cmp.Or(c.line, c.key)
		if !slices.Contains(starts, start) {
			starts = append(starts, start)
			// The last line counts, with its continuations and without its comment.
			pattern := regexp.MustCompile(`(?mi)^[ \t]*` + regexp.QuoteMeta(start) + `[ \t=](\\\n|[^#\n])*`)
			for _, line := range pattern.FindAllString(conf, -1) {
				was[start] = strings.Join(strings.Fields(strings.ReplaceAll(line, "\\\n", " ")), " ")
			}
			now[start] = strings.Replace(was[start], " = ", "=", 1)
		}
		now[start] = withSetting(now[start], c)
	}
	var diff strings.Builder
	for _, start := range starts {
		if was[start] != "" {
			diff.WriteString("-" + was[start] + "\n")
		}
		if now[start] != "" {
			diff.WriteString("+" + now[start] + "\n")
		}
	}
	return diff.String()
}

// withSetting returns a line with one setting replaced, added or, if it has no value, removed.
func withSetting(line string, c slurmSetting) string {
	head, separator, list := "", " ", cmp.Or(line, c.line)
	switch c.line {
	case "":
		list = ""
	case schedulerParameters:
		_, list, _ = strings.Cut(line, "=")
		head, separator = schedulerParameters+"=", ","
	}
	words := slices.DeleteFunc(strings.Split(list, separator), func(word string) bool { return word == "" })
	at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(strings.ToLower(word), strings.ToLower(c.key)+"=") })
	if at < 0 {
		at, words = len(words), append(words, "")
	}
	words[at] = c.key + "=" + c.value
	if c.value == "" {
		words = slices.Delete(words, at, at+1)
	}
	return head + strings.Join(words, separator)
}

// accountingSettings lists what sacctmgr sets.
func accountingSettings(scenario *keys.Node) (list slurmSettings) {
	where := func(kind, name string) string { return kind + " where name=" + shellescape.Quote(name) }
	for name, qos := range scenario.Get("scheduler", "qos").Entries() {
		line := where("qos", name)
		list.add(line, "Priority", cmp.Or(qos.TextAt("priority"), "0"))
		list.add(line, "MaxWall", slurmTime(qos.TextAt("max_time")))
		list.add(line, "GraceTime", inUnits(cmp.Or(qos.TextAt("grace"), "0s"), 1))
		list.add(line, "UsageFactor", qos.TextAt("usage_factor"))
		if victims := qos.Get("preempts"); victims != nil {
			list.add(line, "Preempt", strings.NewReplacer("[", "", "]", "", " ", "").Replace(victims.String()))
		}
		list.addLimit(line, qos.Get("limit"), "GrpJobs", "GrpTRES")
		list.addLimit(line, qos.Get("per_account"), "MaxJobsPerAccount", "MaxTRESPerAccount")
		list.addLimit(line, qos.Get("per_user"), "MaxJobsPerUser", "MaxTRESPerUser")
		list.addLimit(line, qos.Get("per_job"), "", "MaxTRESPerJob")
	}
	association := func(line string, a *keys.Node) {
		list.add(line, "Fairshare", a.TextAt("shares"))
		list.addLimit(line, a.Get("limit"), "GrpJobs", "GrpTRES")
		list.addLimit(line, a.Get("per_user"), "MaxJobs", "")
		list.addLimit(line, a.Get("per_job"), "", "MaxTRESPerJob")
	}
	for name, account := range scenario.Get("scheduler", "accounts").Entries() {
		association(where("account", name), account)
		for user, own := range account.Get("users").Entries() {
			association(where("user", user)+" account="+shellescape.Quote(name), own)
		}
	}
	return list
}

func (list *slurmSettings) addLimit(line string, limit *keys.Node, jobsKey, tresKey string) {
	for resource, amount := range limit.Entries() {
		tres, value := resource, amount.Text
		switch {
		case resource == "jobs" && jobsKey != "":
			list.add(line, jobsKey, value)
			continue
		case resource == "submitted" && jobsKey != "":
			list.add(line, strings.Replace(jobsKey, "Jobs", "SubmitJobs", 1), value)
			continue
		case resource == units.Memory:
			q, _ := units.ParseQuantity(value) // a scenario's amounts are valid
			tres, value = "mem", fmt.Sprintf("%.0f", math.Ceil(float64(q)/(1<<20)))
		case resource == "pods" || resource == "nodes":
			tres = "node"
		case strings.HasPrefix(resource, "tres/"):
			tres = strings.TrimPrefix(resource, "tres/")
		case strings.HasPrefix(resource, units.GPU):
			tres = "gres/" + resource
		case resource != units.CPU && !strings.Contains(resource, "/"):
			continue
		}
		if tresKey != "" {
			list.add(line, tresKey+"="+tres, value)
		}
	}
}
