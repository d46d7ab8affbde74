// Package slurmconf turns Slurm's configuration into the equivalent scenario
// settings: slurm.conf, gres.conf, the topology, and what scontrol, sinfo, sacctmgr
// and sshare list. Each file becomes records of settings, which are then converted.
package slurmconf

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

const (
	// maxIncludes bounds the files that slurm.conf brings in.
	maxIncludes = 256
	// maxHosts bounds the nodes of a cluster.
	maxHosts = 200_000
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
		Policy    string `key:"policy"`
		Then      string `key:"then"`
		OnFailure string `key:"on_failure"`
	} `key:"preemption"`
	Topology     *nodes.Topology     `key:"topology"`
	Reservations []nodes.Reservation `key:"reservations"`
	Outages      []nodes.Outage      `key:"outages"`

	Warnings []string
}

type converter struct {
	Settings
	err error

	// open reads an included file, and seen holds those that have been read.
	open func(path string) ([]byte, error)
	seen map[string]bool
	// names counts the node names that have been expanded, up to maxNames.
	names int

	// jobs gives the date of second 0, and the owners who use each reservation.
	jobs                *traces.Trace
	ownersByReservation map[string][]*sim.Owner
	// version is the release, such as 2311, or 0 if no file gives it.
	version int

	records
	hosts      []*host
	hostByName map[string]*host
	// downNow lists the nodes that are out of service today, if node events were given.
	downNow   []string
	assocByID map[string]record
	// skipped lists, for each file, the settings that are not modelled.
	skipped map[string][]string
}

// records holds the parsed files.
type records struct {
	controller                    record
	nodeDefault, partitionDefault record
	// nodeRecords are from slurm.conf, and listedNodes from a running controller.
	nodeRecords, listedNodes, downNodes, nodeSets, gres []record
	partitions, topology, licenses                      []record
	impliedPartitions                                   []impliedPartition
	// topologyName is that of the topology that was taken from topology.yaml.
	topologyName                           string
	qosRows, assocRows, shareRows          []record
	reservations, pastReservations, events []record
	hasEvents                              bool
}

// Convert reads the files of one cluster. open reads those that they include.
func Convert(files []File, jobs *traces.Trace, open func(path string) ([]byte, error)) (*Settings, error) {
	c := &converter{
		open: open, seen: map[string]bool{}, jobs: jobs, hostByName: map[string]*host{}, assocByID: map[string]record{}, skipped: map[string][]string{},
		records: records{controller: record{}, nodeDefault: record{}, partitionDefault: record{}},
	}
	for _, f := range files {
		c.read(f)
	}
	for _, step := range []func(){
		c.convertController, c.convertQOS, c.convertAccounts, c.convertNodes, c.convertPreemption, c.convertTopology, c.convertCalendar, c.rewindUsage,
	} {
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
	tables := map[string]*[]record{
		kindQOS: &c.qosRows, kindAssoc: &c.assocRows, kindShares: &c.shareRows, kindHistory: &c.pastReservations, kindEvents: &c.events,
	}
	switch at := formOf(f.Text); {
	case at >= 0:
		forms[at].read(c, f)
	case tables[kind] != nil:
		*tables[kind] = append(*tables[kind], c.table(f, kind)...)
		c.hasEvents = c.hasEvents || kind == kindEvents
	case kind == kindNodes && !isSettings(f.Text):
		c.readSinfo(f)
	default:
		all, err := statements(f.Name, f.Text)
		c.fail(err)
		for _, s := range all {
			c.addStatement(s, kind)
		}
	}
}

// addStatement adds a statement to the records of its kind.
func (c *converter) addStatement(s statement, kind string) {
	c.checkSpelling(s)
	r, first := s.over(nil), strings.ToLower(s[0].key)
	lists := map[string]*[]record{
		"nodeset": &c.nodeSets, "downnodes": &c.downNodes, "reservationname": &c.reservations, "licensename": &c.licenses,
		"switchname": &c.topology, "blockname": &c.topology, "blocksizes": &c.topology, "aggregatedblock": &c.topology,
	}
	switch {
	case first == "include":
		c.include(s[0])
	case kind == kindGres:
		c.gres = append(c.gres, r)
	case first == "nodename" && r["cputot"].value != "":
		c.listedNodes = append(c.listedNodes, r)
	case first == "nodename":
		c.nodeRecords = s.declare(c.nodeRecords, &c.nodeDefault)
	case first == "partitionname":
		c.partitions = s.declare(c.partitions, &c.partitionDefault)
	case lists[first] == &c.topology && c.topologyName != "": // topology.yaml overrides topology.conf
	case lists[first] != nil:
		*lists[first] = append(*lists[first], r)
	case first == "frontendname":
		c.skip(s[0])
	default:
		maps.Copy(c.controller, r)
	}
}

// include first looks beside the including file, since the user usually has a copy of Slurm's folder.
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

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
