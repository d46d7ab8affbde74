package scenario

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/kueue"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

// fromExport stands in place of a file and line for a setting that the jobs' export implies.
const fromExport = "the export"

// clusterFiles is the cluster's own configuration, as it was given.
type clusterFiles struct {
	opener  traces.Opener
	texts   []textFile
	objects []traces.Object
	// all holds every object, where a converter is given only its own.
	all []traces.Object
	// trace holds the jobs that came with it.
	trace *traces.Trace
	// origin is the date of second 0, which a scenario may give where the jobs have none.
	origin time.Time
	// dropped lists the sections of a system that another has replaced.
	dropped []string
}

// A conversion is part of a cluster's configuration as scenario settings.
type conversion struct {
	// settings is a tree from the scenario's root, or nil.
	settings *keys.Node
	warnings []string
	// failures lists when nodes went down, by the cluster's own records.
	failures []sim.Time
}

// A converter turns one system's files into settings.
type converter struct {
	// takes picks the Kubernetes objects that convert is given.
	takes   func(traces.Object) bool
	convert func(clusterFiles) (conversion, error)
	// replaces lists the settings that its files, given as the other side of a
	// comparison, take the place of.
	replaces [][]string
}

var converters = []converter{
	{isConfigMap, lockSettings, [][]string{{"lock", "limit"}}},
	{kueue.Takes, kueueSettings, [][]string{{"quota", "queues"}, {"quota", "cohorts"}, {"quota", "flavors"}}},
	{isVolcanoConf, volcanoSettings, [][]string{{"volcano", "actions"}, {"volcano", "tiers"}, {"volcano", "plugins"}}},
	{isVolcanoQueue, func(clusterFiles) (conversion, error) { return conversion{}, nil }, [][]string{{"volcano", "queues"}}},
	{isNodeObject, schedulerSettings, [][]string{{"nodes"}, {"gpus"}}},
	{func(traces.Object) bool { return false }, outageSettings, nil},
}

func (c converter) pick(objects []traces.Object) []traces.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o traces.Object) bool { return !c.takes(o) })
}

// convert returns the settings that the files amount to.
func (f clusterFiles) convert() (conversion, error) {
	var all conversion
	for _, hint := range f.trace.Hints {
		var err error
		if all.settings, err = (Setting{Path: hint.Path, Value: hint.Value, where: fromExport}).apply(all.settings); err != nil {
			return all, err
		}
	}
	if f.all = f.objects; !f.haveVolcano() {
		all.settings = keys.Without(all.settings, "volcano")
	}
	unread := slices.Clone(f.objects)
	for _, c := range converters {
		own := f
		own.objects = c.pick(f.objects)
		part, err := c.convert(own)
		if err != nil {
			return all, err
		}
		all.settings, all.warnings = keys.Merge(all.settings, part.settings), append(all.warnings, part.warnings...)
		all.failures, unread = append(all.failures, part.failures...), slices.DeleteFunc(unread, c.takes)
	}
	for _, section := range f.dropped {
		all.settings = keys.Without(all.settings, section)
	}
	all.warnings = append(all.warnings, unreadWarnings(unread)...)
	return all, nil
}

func unreadWarnings(objects []traces.Object) []string {
	var files, warnings []string
	kinds, seen := map[string][]string{}, map[[2]string]bool{}
	for _, o := range objects {
		if kinds[o.File] == nil {
			files = append(files, o.File)
		}
		if key := [2]string{o.File, o.Kind}; !seen[key] {
			seen[key], kinds[o.File] = true, append(kinds[o.File], o.Kind)
		}
	}
	if len(files) > 3 {
		var all []string
		for _, file := range files {
			all = append(all, kinds[file]...)
		}
		slices.Sort(all)
		return []string{fmt.Sprintf("%s and %d more files: not modelled, and left out: %s", files[0], len(files)-1, strings.Join(slices.Compact(all), ", "))}
	}
	for _, file := range files {
		warnings = append(warnings, fmt.Sprintf("%s: not modelled, and left out: %s", file, strings.Join(kinds[file], ", ")))
	}
	return warnings
}

// replaceWith swaps in each kind of configuration that other holds, and returns
// the settings that a scenario file may no longer lay over it.
func (f *clusterFiles) replaceWith(other clusterFiles) (replaced [][]string) {
	for _, c := range converters {
		if objects := c.pick(other.objects); len(objects) > 0 {
			f.objects = append(slices.DeleteFunc(slices.Clone(f.objects), c.takes), objects...)
			replaced = append(replaced, c.replaces...)
		}
	}
	f.texts = append(slices.DeleteFunc(slices.Clone(f.texts), func(old textFile) bool {
		return slices.ContainsFunc(other.texts, func(t textFile) bool { return t.kind == old.kind })
	}), other.texts...)
	return replaced
}

// lay puts the settings that came from a file over those so far.
func (c *conversion) lay(settings any, file string, warnings []string) error {
	tree, err := keys.Encode(settings, file)
	c.settings, c.warnings = keys.Merge(c.settings, tree), append(c.warnings, warnings...)
	return err
}
