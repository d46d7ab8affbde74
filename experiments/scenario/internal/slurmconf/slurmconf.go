// Package slurmconf turns Slurm's configuration into the equivalent scenario
// settings: slurm.conf, gres.conf, what scontrol shows of the configuration, the
// nodes and the partitions, and what sacctmgr -P shows of QOS and associations.
package slurmconf

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
)

const (
	// maxIncludes bounds the files that slurm.conf brings in.
	maxIncludes = 256
	// maxNames bounds the node names in all lists together.
	maxNames = 20 * maxHosts
)

// A File is one that Kind has recognised.
type File struct {
	Name string
	Text []byte
}

// Settings is the scenario that a Slurm configuration amounts to.
type Settings struct {
	Scheduler  batch.Config   `key:"scheduler"`
	Nodes      []nodes.Config `key:"nodes"`
	Preemption struct {
		Policy string `key:"policy"`
		Then   string `key:"then"`
	} `key:"preemption"`

	Warnings []string
}

type converter struct {
	Settings
	err error

	// open reads an included file, and seen holds those that have been read.
	open func(path string) ([]byte, error)
	seen map[string]bool
	// names counts towards maxNames.
	names int

	controller                    record
	nodeDefault, partitionDefault record
	nodeRecords, partitions, gres []record
	nodeSets, qosRows, assocRows  []record
	hosts                         []*host
	hostByName                    map[string]*host
	// skipped lists, for each file, the settings that are not modelled.
	skipped map[string][]string
}

// Convert reads the files of one cluster. open reads those that they include.
func Convert(files []File, open func(path string) ([]byte, error)) (*Settings, error) {
	c := &converter{
		open: open, seen: map[string]bool{}, controller: record{}, nodeDefault: record{}, partitionDefault: record{},
		hostByName: map[string]*host{}, skipped: map[string][]string{},
	}
	for _, f := range files {
		c.read(f)
	}
	for _, step := range []func(){c.convertController, c.convertQOS, c.convertAccounts, c.convertNodes, c.convertPreemption} {
		if c.err == nil {
			step()
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	for _, file := range sortedKeys(c.skipped) {
		c.warn("%s: these settings can change the schedule but are not modelled: %s", file, strings.Join(c.skipped[file], ", "))
	}
	return &c.Settings, nil
}

func (c *converter) read(f File) {
	if c.seen[filepath.Clean(f.Name)] {
		return
	}
	c.seen[filepath.Clean(f.Name)] = true
	kind := Kind(f.Text)
	if kind == kindQOS || kind == kindAssoc {
		rows, err := table(f.Name, f.Text)
		if c.fail(err); len(rows) == 0 {
			c.warn("%s has a header and no rows; export it again with sacctmgr -P", f.Name)
		}
		if kind == kindQOS {
			c.qosRows = append(c.qosRows, rows...)
		} else {
			c.assocRows = append(c.assocRows, rows...)
		}
		return
	}
	all, err := statements(f.Name, f.Text)
	c.fail(err)
	for _, s := range all {
		c.checkSpelling(s)
		switch first := strings.ToLower(s[0].key); {
		case first == "include":
			c.include(s[0])
		case kind == kindGres:
			c.gres = append(c.gres, s.over(nil))
		case first == "nodename":
			c.nodeRecords = s.declare(c.nodeRecords, &c.nodeDefault)
		case first == "partitionname":
			c.partitions = s.declare(c.partitions, &c.partitionDefault)
		case first == "nodeset":
			c.nodeSets = append(c.nodeSets, s.over(nil))
		case first == "downnodes" || first == "frontendname":
			c.skip(s[0])
		default:
			for _, one := range s {
				c.controller.put(one)
			}
		}
	}
}

// over returns the statement's settings on top of defaults.
func (s statement) over(defaults record) record {
	r := record{}
	maps.Copy(r, defaults)
	for _, one := range s {
		r.put(one)
	}
	return r
}

// declare adds a node or a partition to list, or changes the defaults for the next ones.
func (s statement) declare(list []record, defaults *record) []record {
	if strings.EqualFold(s[0].value, "DEFAULT") {
		*defaults = s.over(*defaults)
		return list
	}
	return append(list, s.over(*defaults))
}

// include looks for a file beside the one that names it, as that is usually a copy.
func (c *converter) include(s setting) {
	if len(c.seen) > maxIncludes {
		c.fail(s.errorf("more than %d files are included", maxIncludes))
		return
	}
	name, dir := strings.ReplaceAll(s.value, "%c", c.controller.lower("clustername")), filepath.Dir(s.file)
	paths := []string{filepath.Join(dir, name), filepath.Join(dir, filepath.Base(name))}
	if filepath.IsAbs(name) {
		paths = []string{paths[1], name}
	}
	for _, path := range paths {
		if text, err := c.open(path); err == nil {
			c.read(File{Name: path, Text: text})
			return
		}
	}
	c.warn("%s:%d: the included file %s cannot be read and is left out; put it beside this one", s.file, s.line, s.value)
}

func (c *converter) warn(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(c.Warnings, message) {
		c.Warnings = append(c.Warnings, message)
	}
}

// maxSkipped bounds the names in one warning.
const maxSkipped = 100

// skip notes a setting that affects scheduling and is not modelled.
func (c *converter) skip(s setting) {
	if known := c.skipped[s.file]; len(known) < maxSkipped && !slices.Contains(known, s.key) {
		c.skipped[s.file] = append(known, s.key)
	}
}

// skipSet does so for each of some keys, unless its value has no effect.
func (c *converter) skipSet(r record, keys string) {
	for key := range strings.FieldsSeq(strings.ToLower(keys)) {
		value := r.lower(key)
		idle := slices.Contains([]string{"0", "no", "all", "0 min", "0 sec", "00:00:00"}, value) || strings.HasSuffix(value, "/none")
		if !isUnset(value) && !idle {
			c.skip(r[key])
		}
	}
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
