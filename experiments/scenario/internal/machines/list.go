package machines

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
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
	// virtualNodeGPUs is the size of a node in the lists that give only virtual clusters.
	virtualNodeGPUs = 8
)

var columns = map[string]column{
	"sn": {meaning: machineName}, "machineid": {meaning: machineName}, "machine": {meaning: machineName},
	"node": {meaning: machineName}, "hostname": {meaning: machineName}, "vc": {meaning: virtualCluster},
	"gpu": {units.GPU, 1}, "gpus": {units.GPU, 1}, "number of gpus": {units.GPU, 1}, "cap_gpu": {units.GPU, 1},
	"cpu": {units.CPU, 1}, "cpus": {units.CPU, 1}, "cpu_milli": {units.CPU, 0.001}, "cap_cpu": {units.CPU, 1},
	"memory": {units.Memory, 1}, "memory_mib": {units.Memory, 1 << 20}, "cap_mem": {units.Memory, 1 << 30},
	"model": {meaning: gpuType}, "gpu_type": {meaning: gpuType}, "single gpu mem": {meaning: gpuMemory},
	"count": {meaning: count}, "node num": {meaning: count},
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
		return columns[strings.ToLower(name)].meaning != "" || name == "date" || name == "total"
	})
}

// isDaily tells Helios's table of GPUs by day and virtual cluster.
func isDaily(header []string) bool {
	return len(header) > 2 && header[0] == "date" && header[len(header)-1] == "total"
}

// IsList reports whether a file starts like a list of machines. Every column must
// be one of theirs, so that no list of jobs is taken for one.
func IsList(head []byte) bool {
	header, has := tableOf(head).Names, map[string]bool{}
	for _, name := range header {
		has[columns[strings.ToLower(name)].meaning] = true
	}
	return isDaily(header) || !has[""] && (has[machineName] && has[units.GPU] || has[virtualCluster] && has[count])
}

// AddList adds a file that IsList accepted. Of a table by day it takes the last
// day up to origin, or the last of all if origin is zero.
func (c *Cluster) AddList(file string, text []byte, origin time.Time) error {
	t := tableOf(text)
	header, rows, dayLine := t.Names, 0, 0
	var day []string
	err := t.Each(file, func(line int, row []string) error {
		rows++
		if !isDaily(header) {
			return c.addRow(header, row)
		}
		if day == nil || origin.IsZero() || row[0] <= origin.Format(time.DateOnly) {
			day, dayLine = row, line
		}
		return nil
	})
	if err != nil {
		return err
	}
	if rows == 0 {
		return fmt.Errorf("%s lists no machines", file)
	}
	if day == nil {
		return nil
	}
	c.Warnings = append(c.Warnings, fmt.Sprintf("%s: the virtual clusters keep the sizes of %s, in nodes of %d GPUs", file, day[0], virtualNodeGPUs))
	if err := c.addDay(header, day); err != nil {
		return fmt.Errorf("%s:%d: %w", file, dayLine, err)
	}
	return nil
}

func (c *Cluster) addDay(header, row []string) error {
	for i := 1; i < len(row)-1; i++ {
		gpus, err := strconv.Atoi(strings.TrimSpace(row[i]))
		if err != nil || gpus < 0 || gpus%virtualNodeGPUs != 0 {
			return fmt.Errorf("%s: %q is not a number of GPUs in whole nodes of %d", header[i], row[i], virtualNodeGPUs)
		}
		if err := c.addRow([]string{"vc", "count"}, []string{header[i], strconv.Itoa(gpus / virtualNodeGPUs)}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) addRow(header, row []string) error {
	m, cells := nodes.Config{Resources: map[string]units.Quantity{}}, map[string]string{}
	for i, name := range header {
		col, cell := columns[strings.ToLower(name)], strings.TrimSpace(row[i])
		if cells[col.meaning] = cell; col.unit == 0 {
			continue
		}
		quantity, err := units.ParseQuantity(cell)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		m.Resources[col.meaning] = quantity * col.unit
	}
	machines, err := strconv.Atoi(cmp.Or(cells[count], "1"))
	if err != nil || machines < 0 || machines > nodes.MaxNodes {
		return fmt.Errorf("%q is not a number of nodes from 0 to %d", cells[count], nodes.MaxNodes)
	}
	if _, given := m.Resources[units.GPU]; !given {
		m.Resources[units.GPU] = virtualNodeGPUs
	}
	if m.Resources[units.GPU] > 0 {
		m.GPUType = cells[gpuType]
	}
	vc := cells[virtualCluster]
	m.Name = cmp.Or(vc, poolName(cmp.Or(m.GPUType, cells[gpuMemory]), m.Resources[units.GPU]))
	c.Split = c.Split || vc != "" || cells[gpuMemory] != ""
	pool, err := c.add(m, machines, 0)
	if vc != "" && err == nil {
		c.assign(vc, pool)
	}
	return err
}

func (c *Cluster) assign(queue, pool string) {
	at := slices.IndexFunc(c.Queues, func(q batch.Queue) bool { return q.Name == queue })
	if at < 0 {
		at, c.Queues = len(c.Queues), append(c.Queues, batch.Queue{Name: queue})
	}
	if q := &c.Queues[at]; !slices.Contains(q.Nodes, pool) {
		q.Nodes = append(q.Nodes, pool)
	}
}
