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
	// all keeps every object, since objects is narrowed down for each converter.
	all []traces.Object
	// trace holds the jobs.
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
	// replaces lists the baseline's settings that are dropped when the other side of a
	// comparison has such objects.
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

// filter returns a new list of the items that pass a test.
func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

// convert returns the settings that the files amount to.
func (f clusterFiles) convert() (conversion, error) {
	var all conversion
	for _, hint := range f.trace.Hints {
		var err error
		all.settings, err = Setting{Path: hint.Path, Value: hint.Value, where: fromExport}.apply(all.settings)
		if err != nil {
			return all, err
		}
	}
	f.all = f.objects
	if !f.haveVolcano() {
		all.settings = keys.Without(all.settings, "volcano")
	}
	unread := slices.Clone(f.objects)
	for _, c := range converters {
		own := f
		own.objects = filter(f.objects, c.takes)
		part, err := c.convert(own)
		if err != nil {
			return all, err
		}
		all.settings = keys.Merge(all.settings, part.settings)
		all.warnings = append(all.warnings, part.warnings...)
		all.failures = append(all.failures, part.failures...)
		unread = slices.DeleteFunc(unread, c.takes)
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
			seen[key] = true
			kinds[o.File] = append(kinds[o.File], o.Kind)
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

// merge adds the settings that came from one file.
func (c *conversion) merge(settings any, file string, warnings []string) error {
	tree, err := keys.Encode(settings, file)
	c.settings, c.warnings = keys.Merge(c.settings, tree), append(c.warnings, warnings...)
	return err
}
