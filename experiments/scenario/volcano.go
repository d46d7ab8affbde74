package scenario

import (
	"errors"
	"slices"

	manifests "github.com/gpuqsim/gpuqsim/experiments/scenario/internal/volcano"
	"github.com/gpuqsim/gpuqsim/models/volcano"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

func isVolcanoQueue(o traces.Object) bool { return o.Kind == "Queue" && manifests.Owns(o) }

func isVolcanoConf(o traces.Object) bool { return o.Kind != "Queue" && manifests.Owns(o) }

// haveVolcano reports whether the cluster runs Volcano. An export of its jobs is enough
// to say so, unless they are to run under another system.
func (f clusterFiles) haveVolcano() bool {
	return slices.ContainsFunc(f.all, manifests.Owns) || slices.ContainsFunc(f.texts, isVolcanoText) ||
		f.hinted("volcano") && !slices.Contains(f.dropped, "volcano") && !slices.ContainsFunc(f.texts, isSlurmText)
}

func volcanoSettings(f clusterFiles) (c conversion, err error) {
	if !f.haveVolcano() {
		return c, nil
	}
	var confs []manifests.File
	for _, file := range filter(f.texts, isVolcanoText) {
		confs = append(confs, manifests.File{Name: file.name, Text: file.text})
	}
	objects := filter(f.all, func(o traces.Object) bool { return manifests.Owns(o) || o.Kind == "PriorityClass" })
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
