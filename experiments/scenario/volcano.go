package scenario

import (
	"errors"
	"slices"
	"strings"

	manifests "github.com/gpuqsim/gpuqsim/experiments/scenario/internal/volcano"
	"github.com/gpuqsim/gpuqsim/models/volcano"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// volcanoConf is the kind of a file that holds the scheduler's configuration outside a ConfigMap.
const volcanoConf = "volcano-scheduler.conf"

func isVolcanoQueue(o traces.Object) bool { return o.Kind == "Queue" && manifests.Owns(o) }

func isVolcanoConf(o traces.Object) bool { return o.Kind != "Queue" && manifests.Owns(o) }

// haveVolcano reports whether the files are those of a cluster that runs it. Its jobs
// alone say so too, unless they are to run under another system.
func (f clusterFiles) haveVolcano() bool {
	return slices.ContainsFunc(f.all, manifests.Owns) || f.haveText(volcanoConf) ||
		f.hinted("volcano") && !slices.Contains(f.dropped, "volcano") && !slices.ContainsFunc(f.texts, isSlurms)
}

func volcanoSettings(f clusterFiles) (c conversion, err error) {
	if !f.haveVolcano() {
		return c, nil
	}
	var confs []manifests.File
	for _, file := range f.texts {
		if file.kind == volcanoConf {
			confs = append(confs, manifests.File{Name: file.name, Text: file.text})
		}
	}
	objects := slices.DeleteFunc(slices.Clone(f.all), func(o traces.Object) bool { return !manifests.Owns(o) && o.Kind != "PriorityClass" })
	c.settings, c.warnings, err = manifests.Convert(objects, confs)
	if c.settings.Get("volcano", "tiers") == nil {
		c.warnings = append(c.warnings, "no file of the cluster gives Volcano's actions and plugins, which are the stock ones unless set; "+
			"add the output of: kubectl get configmap volcano-scheduler-configmap -n volcano-system -o yaml")
	}
	return c, err
}

// volcanoStage adds the gate that takes the scheduler's place.
func volcanoStage(b *build) error {
	c := b.cfg
	if c.Volcano == nil {
		return nil
	}
	if !c.hasMachines() {
		return units.BadKey("volcano", "Volcano needs nodes to place pods on; add the output of kubectl get nodes -o json, a nodes section, or --gpus N")
	}
	var gate *volcano.Gate
	setup := volcano.Setup{Configs: []*volcano.Config{c.Volcano}, Cluster: b.machines}
	err := errors.Join(
		b.follow(func(*config) (func(), error) { return func() { gate.Advance() }, nil }, machineSections...),
		b.follow(func(next *config) (func(), error) {
			if next.Volcano == nil {
				return nil, errors.New("volcano cannot be removed during a run; compare two runs")
			}
			setup.Configs = append(setup.Configs, next.Volcano)
			return func() { gate.Update() }, nil
		}, "volcano"))
	if b.scaler != nil {
		setup.Scaler = b.scaler
	}
	gate = volcano.New(setup)
	b.add(gate)
	return err
}

func (r *remarks) ofVolcano(c *config) {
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
