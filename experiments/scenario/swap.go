package scenario

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/kueue"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/volcano"
	"github.com/gpuqsim/gpuqsim/traces"
)

func isKueueObject(o traces.Object) bool {
	return kueue.Takes(o) && o.Kind != "PriorityClass" && o.Kind != "Namespace"
}

// hinted reports whether the jobs' export implies a setting in a section.
func (f clusterFiles) hinted(section string) bool {
	return f.trace != nil && slices.ContainsFunc(f.trace.Hints, func(h traces.Hint) bool { return strings.HasPrefix(h.Path+".", section+".") })
}

// systems says which of the queueing systems one side of a comparison runs.
type systems struct{ kueue, slurm, volcano bool }

func (f clusterFiles) systems(written *keys.Node) systems {
	f.all = f.objects
	return systems{
		kueue:   slices.ContainsFunc(f.objects, isKueueObject) || written.Get("quota") != nil,
		slurm:   slices.ContainsFunc(f.texts, isSlurmText) || f.hinted("scheduler"),
		volcano: f.haveVolcano() || written.Get("volcano") != nil,
	}
}

// swapSystem removes the baseline's queueing system if the other side of a comparison
// brings a different one. It returns what is left of the baseline's scenario settings.
// The machines stay unless the other side has its own.
func (f *clusterFiles) swapSystem(written *keys.Node, other clusterFiles, otherWritten *keys.Node) *keys.Node {
	was, now := f.systems(written), other.systems(otherWritten)
	hasQuota := now.kueue
	switch {
	case was.volcano:
		now.slurm = now.slurm || otherWritten.Get("scheduler") != nil
	case !slices.ContainsFunc(other.objects, isKueueObject):
		now.kueue = false // a quota section alone goes in front of the scheduler that is there
	}
	addsSystem := now.kueue && !was.kueue || now.slurm && !was.slurm || now.volcano && !was.volcano
	if !addsSystem {
		return written
	}
	drop := func(section string, objects func(traces.Object) bool, texts func(textFile) bool) {
		f.dropped = append(f.dropped, section)
		written = keys.Without(written, section)
		f.objects = slices.DeleteFunc(slices.Clone(f.objects), func(o traces.Object) bool { return objects != nil && objects(o) })
		f.texts = slices.DeleteFunc(slices.Clone(f.texts), func(t textFile) bool { return texts != nil && texts(t) })
	}
	if was.kueue && !hasQuota {
		drop("quota", isKueueObject, nil)
	}
	if was.volcano && !now.volcano {
		drop("volcano", volcano.Owns, isVolcanoText)
	}
	if (was.slurm || now.volcano) && !now.slurm {
		hasNodes := slices.ContainsFunc(other.objects, isNodeObject) || slices.ContainsFunc(other.texts, isMachineText)
		drop("scheduler", nil, func(t textFile) bool { return hasNodes && isSlurmText(t) })
		f.dropped = append(f.dropped, "preemption")
	}
	if len(f.dropped) == 0 {
		return written
	}
	if now.slurm && !now.kueue && !now.volcano {
		f.objects = slices.DeleteFunc(f.objects, kueue.Takes) // Slurm has no PriorityClasses
	}
	if slices.ContainsFunc(other.texts, func(t textFile) bool {
		return isSlurmText(t) && bytes.Contains(bytes.ToLower(t.text), []byte("nodename="))
	}) {
		drop("gpus", isNodeObject, isMachineText)
		written = keys.Without(written, "nodes")
	}
	return keys.Without(written, "preemption", "policy")
}

// replaceWith replaces each kind of configuration that other has. It returns the
// settings to drop from the baseline's scenario files.
func (f *clusterFiles) replaceWith(other clusterFiles) (replaced [][]string) {
	for _, c := range converters {
		if objects := filter(other.objects, c.takes); len(objects) > 0 {
			f.objects = append(slices.DeleteFunc(slices.Clone(f.objects), c.takes), objects...)
			replaced = append(replaced, c.replaces...)
		}
	}
	f.texts = append(slices.DeleteFunc(slices.Clone(f.texts), func(old textFile) bool {
		return slices.ContainsFunc(other.texts, func(t textFile) bool { return t.kind == old.kind })
	}), other.texts...)
	return replaced
}
