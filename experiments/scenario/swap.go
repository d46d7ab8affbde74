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

func isKueues(o traces.Object) bool {
	return kueue.Takes(o) && o.Kind != "PriorityClass" && o.Kind != "Namespace"
}

func isSlurms(t textFile) bool {
	return t.kind != machineList && t.kind != outageList && t.kind != volcanoConf
}

func (f clusterFiles) haveText(kind string) bool {
	return slices.ContainsFunc(f.texts, func(t textFile) bool { return t.kind == kind })
}

// hinted reports whether the jobs' export implies a setting in a section.
func (f clusterFiles) hinted(section string) bool {
	for i := 0; f.trace != nil && i < len(f.trace.Hints); i++ {
		if strings.HasPrefix(f.trace.Hints[i].Path+".", section+".") {
			return true
		}
	}
	return false
}

// systems says which of the queueing systems one side of a comparison runs.
type systems struct{ kueue, slurm, volcano bool }

func (f clusterFiles) systems(written *keys.Node) systems {
	f.all = f.objects
	return systems{
		kueue:   slices.ContainsFunc(f.objects, isKueues) || written.Get("quota") != nil,
		slurm:   slices.ContainsFunc(f.texts, isSlurms) || f.hinted("scheduler"),
		volcano: f.haveVolcano() || written.Get("volcano") != nil,
	}
}

// swapSystem takes the baseline's queueing system out if the other side brings another,
// and returns what is left of the baseline's scenario files. The machines stay unless
// the other side has its own.
func (f *clusterFiles) swapSystem(written *keys.Node, other clusterFiles, otherWritten *keys.Node) *keys.Node {
	was, now := f.systems(written), other.systems(otherWritten)
	switch {
	case was.volcano:
		now.slurm = now.slurm || otherWritten.Get("scheduler") != nil
	case !slices.ContainsFunc(other.objects, isKueues):
		now.kueue = false // a quota section alone goes in front of the scheduler that is there
	}
	if anotherSystem := now.kueue && !was.kueue || now.slurm && !was.slurm || now.volcano && !was.volcano; !anotherSystem {
		return written
	}
	drop := func(section string, objects func(traces.Object) bool, texts func(textFile) bool) {
		f.dropped, written = append(f.dropped, section), keys.Without(written, section)
		f.objects = slices.DeleteFunc(slices.Clone(f.objects), func(o traces.Object) bool { return objects != nil && objects(o) })
		f.texts = slices.DeleteFunc(slices.Clone(f.texts), func(t textFile) bool { return texts != nil && texts(t) })
	}
	if was.kueue && !other.systems(otherWritten).kueue {
		drop("quota", isKueues, nil)
	}
	if was.volcano && !now.volcano {
		drop("volcano", volcano.Owns, func(t textFile) bool { return t.kind == volcanoConf })
	}
	if (was.slurm || now.volcano) && !now.slurm {
		hasNodes := slices.ContainsFunc(other.objects, isNodeObject) || other.haveText(machineList)
		drop("scheduler", nil, func(t textFile) bool { return hasNodes && isSlurms(t) })
		f.dropped = append(f.dropped, "preemption")
	}
	if len(f.dropped) == 0 {
		return written
	}
	if now.slurm && !now.kueue && !now.volcano {
		f.objects = slices.DeleteFunc(f.objects, kueue.Takes) // Slurm has no PriorityClasses
	}
	if slices.ContainsFunc(other.texts, func(t textFile) bool {
		return isSlurms(t) && bytes.Contains(bytes.ToLower(t.text), []byte("nodename="))
	}) {
		drop("gpus", isNodeObject, func(t textFile) bool { return t.kind == machineList })
		written = keys.Without(written, "nodes")
	}
	return keys.Without(written, "preemption", "policy")
}
