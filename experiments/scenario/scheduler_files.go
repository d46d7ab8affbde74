package scenario

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/machines"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/slurmconf"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

func isNodeObject(o traces.Object) bool { return o.Kind == "Node" }

// schedulerSettings converts Slurm's configuration and lists of machines.
func schedulerSettings(f clusterFiles) (conversion, error) {
	var c conversion
	var listed machines.Cluster
	source := ""
	if len(f.objects) > 0 || slices.ContainsFunc(f.texts, isMachineText) {
		listed.Pin(f.trace.Jobs)
		listed.Pin(f.trace.Unfinished)
	}
	for _, file := range filter(f.texts, isMachineText) {
		if err := listed.AddList(file.name, file.text, f.trace.Origin); err != nil {
			return c, err
		}
		source = file.name
	}
	if len(f.objects) > 0 {
		if err := listed.AddNodes(f.objects); err != nil {
			return c, err
		}
		source = f.objects[0].File
	}
	slurm := words.Each(filter(f.texts, isSlurmText), func(t textFile) slurmconf.File { return slurmconf.File{Name: t.name, Text: t.text} })
	if len(slurm) > 0 {
		dated := *f.trace
		dated.Origin = f.origin
		settings, err := slurmconf.Convert(slurm, &dated, f.readIncluded)
		if err != nil {
			return c, err
		}
		if len(settings.Nodes) > 0 && source != "" {
			return c, fmt.Errorf("both %s and %s describe the nodes; give one of them", slurm[0].Name, source)
		}
		if err := c.merge(settings, slurm[0].Name, settings.Warnings); err != nil {
			return c, err
		}
		for _, o := range settings.Outages {
			if o.Kind == "down" {
				c.failures = append(c.failures, sim.Time(o.At))
			}
		}
	}
	if source == "" {
		return c, nil
	}
	settings := struct {
		Nodes     []nodes.Config `key:"nodes"`
		Scheduler batch.Config   `key:"scheduler"`
	}{listed.Pools, batch.Config{Queues: listed.Queues, Split: listed.Split}}
	err := c.merge(&settings, source, listed.Warnings)
	return c, err
}

// withoutLostRuns shortens a job that was requeued by a node failure to its last run.
// The simulated failure loses work too, which would otherwise count twice.
func withoutLostRuns(trace *traces.Trace, failures []sim.Time) *traces.Trace {
	if len(failures) == 0 {
		return trace
	}
	slices.Sort(failures)
	mended := trace
	for i := range trace.Jobs {
		h := &trace.Jobs[i].More().Recorded
		if !h.FirstStart.Known || !h.End.Known || trace.Jobs[i].Duration <= h.End.At-h.Start.At {
			continue
		}
		if next, _ := slices.BinarySearch(failures, h.FirstStart.At); next == len(failures) || failures[next] > h.Start.At {
			continue
		}
		if mended == trace {
			mended = new(*trace)
			mended.Jobs = slices.Clone(trace.Jobs)
		}
		mended.Jobs[i].Duration = h.End.At - h.Start.At
	}
	return mended
}

// readIncluded reads a file that slurm.conf includes.
func (f clusterFiles) readIncluded(path string) ([]byte, error) {
	text, err := readRegular(f.opener, path)
	return tidy(text, false), err
}
