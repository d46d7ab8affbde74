package machines

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

const (
	// virtualNodeGPUs is the size of a node in the lists that give only virtual clusters.
	virtualNodeGPUs = 8
	// leastMemory is less than any machine has.
	leastMemory = 32 << 20
)

// totalLabel matches the name in a row that sums up the rows above.
var totalLabel = regexp.MustCompile(`(?i)^$|\b(total|sum|all)\b`)

// A list is a table of machines that is being read.
type list struct {
	*Cluster
	table   *traces.Table
	columns []column
	// repeats counts the nodes that are listed twice.
	repeats int
	// tiny is set if some memory is so small that its unit must be missing.
	tiny bool
	// gpus sums up the rows so far.
	gpus units.Quantity
}

// AddList adds a file that IsList accepted. Of a table by day it takes the last
// day up to origin, or the last of all if origin is zero.
func (c *Cluster) AddList(file string, text []byte, origin time.Time) error {
	t := tableOf(text)
	header, rows, dayLine := t.Names, 0, 0
	l := &list{Cluster: c, table: t}
	l.columns, _ = columnsOf(header)
	t.Saved = true
	c.prepare()
	var day []string
	err := t.Each(file, func(line int, row []string) error {
		rows++
		if !isDaily(header) {
			return l.addRow(row)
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
		l.warn(file)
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
		c.Split = true
		node := nodes.Config{Name: header[i], Resources: map[string]units.Quantity{units.GPU: virtualNodeGPUs}}
		if err := c.addTo(header[i], node, gpus/virtualNodeGPUs, nil); err != nil {
			return err
		}
	}
	return nil
}

// warn names what may have been misread.
func (l *list) warn(file string) {
	var unread []string
	for i, name := range l.table.Names {
		if l.columns[i].meaning == "" && name != "" {
			unread = append(unread, fmt.Sprintf("%.40q", name))
		}
	}
	if len(unread) > 0 {
		l.Warnings = append(l.Warnings, fmt.Sprintf("%s: a list of nodes, of which these columns are not read: %s", file, strings.Join(unread[:min(len(unread), 12)], ", ")))
	}
	if l.repeats > 0 {
		l.Warnings = append(l.Warnings, fmt.Sprintf("%s: %d of the nodes are listed again, and are counted once", file, l.repeats))
	}
	if l.tiny {
		l.Warnings = append(l.Warnings, file+": the memory was read as bytes; write it as 512Gi, or name the column memory_gib")
	}
}

func (l *list) addRow(row []string) error {
	m, cells := nodes.Config{Resources: map[string]units.Quantity{}}, map[string]string{}
	for i, col := range l.columns {
		cells[col.meaning] = traces.CellText(row[i])
		if col.unit == 0 {
			continue
		}
		amount, err := l.table.Amount(row[i], col.unit)
		if err != nil {
			return fmt.Errorf("%s: %w", l.table.Names[i], err)
		}
		if amount > 0 || col.meaning == units.GPU || strings.HasPrefix(cells[col.meaning], "0") {
			m.Resources[col.meaning] = amount
		}
		l.tiny = l.tiny || col.meaning == units.Memory && amount > 0 && amount < leastMemory
	}
	hosts, machines, err := l.hostsOf(cells)
	if err != nil {
		return err
	}
	label, named := cells[machineName]
	if named && l.gpus > 0 && m.Resources[units.GPU] == l.gpus && totalLabel.MatchString(label) {
		return nil
	}
	l.gpus += m.Resources[units.GPU] * units.Quantity(max(machines, len(hosts)))
	if _, given := m.Resources[units.GPU]; !given {
		m.Resources[units.GPU] = virtualNodeGPUs
	}
	if m.Resources[units.GPU] > 0 {
		m.GPUType = cells[gpuType]
	}
	vc := cells[virtualCluster]
	m.Name = cmp.Or(vc, poolName(cmp.Or(m.GPUType, cells[gpuMemory]), m.Resources[units.GPU]))
	l.Split = l.Split || vc != "" || cells[gpuMemory] != ""
	if hosts == nil {
		return l.addTo(vc, m, machines, nil)
	}
	var alike []string
	for _, host := range hosts {
		switch {
		case l.hosts[host]:
			l.repeats++
		case l.pinned[host]:
			own := m
			own.Labels = map[string]string{hostLabel: host}
			err = cmp.Or(err, l.addTo(vc, own, 1, []string{host}))
		default:
			alike = append(alike, host)
		}
		l.hosts[host] = true
	}
	if len(l.hosts) > nodes.MaxNodes {
		return fmt.Errorf("there are more than %d nodes", nodes.MaxNodes)
	}
	if len(alike) == 0 || err != nil {
		return err
	}
	return l.addTo(vc, m, len(alike), alike)
}

// hostsOf returns a row's host names, if it gives any, and its number of machines.
func (l *list) hostsOf(cells map[string]string) (hosts []string, machines int, err error) {
	name, number := cells[machineName], cells[count]
	if either := cells[namesOrCount]; strings.ContainsFunc(either, unicode.IsLetter) {
		name = either
	} else {
		number = cmp.Or(number, either)
	}
	if strings.ContainsAny(name, "[],") {
		if hosts, err = nodes.ExpandHosts(name); err != nil {
			return nil, 0, fmt.Errorf("%.60q is not a list of nodes: %w", name, err)
		}
	} else if name != "" && number == "" && len(name) < 250 {
		hosts = []string{strings.Join(strings.Fields(name), "-")}
	}
	if number == "" {
		return hosts, 1, nil
	}
	n, err := l.table.Amount(number, 1)
	switch {
	case err != nil || n > nodes.MaxNodes || n != units.Quantity(int(n)):
		err = fmt.Errorf("%.40q is not a number of nodes from 0 to %d", number, nodes.MaxNodes)
	case hosts != nil && len(hosts) != int(n):
		err = fmt.Errorf("%.60q names %d nodes, but their count is %s; correct one of them", name, len(hosts), number)
	}
	return hosts, int(n), err
}

// addTo adds machines to their pool, and the pool to the queue of their virtual cluster, if any.
func (c *Cluster) addTo(queue string, machine nodes.Config, count int, hosts []string) error {
	pool, err := c.add(machine, count, 0)
	if err != nil {
		return err
	}
	pool.Names = append(pool.Names, hosts...)
	if queue == "" {
		return nil
	}
	at, known := c.queues[queue]
	if !known {
		at = len(c.Queues)
		c.queues[queue], c.Queues = at, append(c.Queues, batch.Queue{Name: queue})
	}
	if q := &c.Queues[at]; !slices.Contains(q.Nodes, pool.Name) {
		q.Nodes = append(q.Nodes, pool.Name)
	}
	return nil
}
