package slurmconf

import (
	"cmp"
	"slices"
)

// convertPreemption applies the cluster's PreemptMode. A partition, or under preempt/qos
// a QOS, may have its own (slurm.conf(5), PreemptMode).
func (c *converter) convertPreemption() {
	s := &c.Scheduler
	plugin := c.choice("preempttype", "preempt/none", "preempt/partition_prio", "preempt/qos")
	if plugin == "preempt/none" {
		return
	}
	cluster := c.preemptMode(c.controller)
	// preemptible reports whether a record's jobs can be preempted. The first mode that
	// it meets becomes the default, and any other is stored in own.
	preemptible := func(r record, own *string) bool {
		mode := cmp.Or(c.preemptMode(r), cluster)
		if mode != "requeue" && mode != "cancel" {
			return false
		}
		then := map[string]string{"requeue": "requeue", "cancel": "fail"}[mode]
		c.Preemption.Then = cmp.Or(c.Preemption.Then, then)
		if then != c.Preemption.Then {
			*own = mode
		}
		return true
	}
	preemptible(c.controller, new(string))
	if plugin == "preempt/partition_prio" {
		c.Preemption.Policy = "tier"
		for i, r := range c.partitions {
			s.Queues[i].Protected = !preemptible(r, &s.Queues[i].PreemptMode)
		}
	} else {
		c.Preemption.Policy = "qos"
		spared := map[string]bool{}
		for i, q := range s.QOS {
			at := slices.IndexFunc(c.qosRows, func(r record) bool { return r["name"].value == q.Name })
			spared[q.Name] = !preemptible(c.qosRows[at], &s.QOS[i].PreemptMode)
		}
		for i := range s.QOS {
			s.QOS[i].Preempts = slices.DeleteFunc(s.QOS[i].Preempts, func(name string) bool { return spared[name] })
		}
	}
	if c.Preemption.Then == "" {
		c.Preemption.Policy = ""
	}
}

// preemptMode returns requeue, cancel or off, or "" if the record leaves it to the cluster.
// SUSPEND frees neither GPUs nor memory, so it counts as off, with a warning.
func (c *converter) preemptMode(r record) string {
	c.skipWords(r["preemptmode"], "OFF cluster CANCEL REQUEUE")
	_, isQOS := r["name"]
	switch {
	case r.lists("preemptmode", "cancel"), r.lists("preemptmode", "requeue") && c.controller["jobrequeue"].value == "0":
		return "cancel"
	case r.lists("preemptmode", "requeue"):
		return "requeue"
	case r.lists("preemptmode", "suspend"), r.lists("preemptmode", "off") && !isQOS: // for a QOS, OFF is the same as cluster
		return "off"
	}
	return ""
}
