package machines

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// A column is what a cell of a machine list means, and for an amount its unit.
type column struct {
	meaning string
	unit    units.Quantity
}

const (
	machineName, virtualCluster = "machine", "vc"
	gpuType, gpuMemory, count   = "type", "gpu-memory", "count"
	// namesOrCount is the column "nodes", which may hold host names or a count.
	namesOrCount = "nodes"
)

// columns is keyed by [traces.ColumnName].
var columns = func() map[string]column {
	all := map[string]column{}
	for c, names := range map[column]string{
		{meaning: machineName}:    "sn machineid machine machinename node nodename nodeid nodelist host hosts hostname hostnames server name",
		{meaning: namesOrCount}:   "nodes",
		{meaning: virtualCluster}: "vc",
		{meaning: gpuType}:        "model gputype gpumodel",
		{meaning: gpuMemory}:      "singlegpumem",
		{meaning: count}:          "count nodenum nodecount numnodes quantity",
		{units.GPU, 1}:            "gpu gpus numberofgpus capgpu gpucount numgpu numgpus ngpus gpunum gpuspernode nvidiacomgpu",
		{units.CPU, 1}:            "cpu cpus capcpu cores cpucores vcpus ncpus numcpus",
		{units.CPU, 0.001}:        "cpumilli",
		{units.Memory, 1 << 30}:   "capmem",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = c
		}
	}
	for suffix, unit := range map[string]units.Quantity{
		"": 1, "bytes": 1, "mb": 1e6, "gb": 1e9, "tb": 1e12, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	} {
		for _, name := range []string{"memory", "mem", "ram"} {
			all[name+suffix] = column{units.Memory, unit}
		}
	}
	return all
}()

// columnsOf reads a header. If two columns mean the same, the first counts. The vague
// names "name" and "model" count only if no other column has their meaning.
func columnsOf(header []string) (all []column, has map[string]bool) {
	all, has = make([]column, len(header)), map[string]bool{}
	for _, vague := range []bool{false, true} {
		for i, name := range header {
			name = traces.ColumnName(name)
			if c := columns[name]; (name == "name" || name == "model") == vague && !has[c.meaning] && c.meaning != "" {
				all[i], has[c.meaning] = c, true
			}
		}
	}
	return all, has
}

// Alibaba's list of 2020 has no header.
var (
	paiRow    = regexp.MustCompile(`^[0-9a-f]{24},\w+,\d+,\d+,\d+[ \t]*(\r|\n|$)`)
	paiHeader = []string{"machine", "gpu_type", "cap_cpu", "cap_mem", "cap_gpu"}
)

func tableOf(text []byte) *traces.Table {
	if paiRow.Match(text) {
		t := traces.FindTable(text, func(string) bool { return false })
		t.Names = paiHeader
		return t
	}
	return traces.FindTable(text, func(name string) bool {
		return columns[traces.ColumnName(name)].meaning != "" || name == "date" || name == "total"
	})
}

// isDaily recognises the Helios trace's table of GPUs by day and virtual cluster.
func isDaily(header []string) bool {
	return len(header) > 2 && header[0] == "date" && header[len(header)-1] == "total"
}

// jobColumn matches columns that only a list of jobs has.
var jobColumn = regexp.MustCompile(`job|submi|arriv|queued|enqueue|creat|durat|elapsed|wall|took|^(start|end|finish|run|wait|time|ts$|t$|user$)`)

// IsList reports whether a file starts like a list of machines, and not like one of jobs.
func IsList(head []byte) bool {
	t := tableOf(head)
	all, has := columnsOf(t.Names)
	if isDaily(t.Names) {
		return true
	}
	if slices.ContainsFunc(t.Names, func(name string) bool { return jobColumn.MatchString(traces.ColumnName(name)) }) {
		return false
	}
	// A job table may have "name" and "nodes" too, beside columns that only --map explains.
	// So unknown columns are allowed only beside one that clearly names or counts machines.
	unambiguous := !slices.Contains(all, column{}) || slices.ContainsFunc(t.Names, func(name string) bool {
		name = traces.ColumnName(name)
		return name != "name" && (columns[name].meaning == machineName || columns[name].meaning == count)
	})
	counted := has[count] || has[namesOrCount]
	return unambiguous && (has[units.GPU] && (has[machineName] || counted) || has[virtualCluster] && counted)
}
