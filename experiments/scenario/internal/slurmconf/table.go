package slurmconf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces"
)

// headerWords are enough of the listings' columns to find a header by.
var headerWords = strings.Fields(`name account user cluster priority share fairshare parentname rawshares rawusage grptres grpjobs
	maxtres maxtrespu maxjobspu maxwall timestart timeend nodename hostnames nodelist partition cpus memory gres state`)

// columnNames maps the spellings in sacctmgr's options, listings and dumps to one name.
var columnNames = map[string]string{
	"parname": "parentname", "fairshare": "share", "defaultqos": "defqos", "grpsubmitjobs": "grpsubmit", "maxsubmitjobs": "maxsubmit",
	"maxtresperjob": "maxtres", "maxwalldurationperjob": "maxwall", "mintresperjob": "mintres", "nodenames": "nodename",
	"maxcpusperuser": "maxcpuspu", "maxnodesperuser": "maxnodespu",
	"maxtresperuser": "maxtrespu", "maxjobsperuser": "maxjobspu", "maxsubmitjobspu": "maxsubmitpu", "maxsubmitjobsperuser": "maxsubmitpu",
	"maxtresperaccount": "maxtrespa", "maxjobsperaccount": "maxjobspa", "maxsubmitjobspa": "maxsubmitpa", "maxsubmitjobsperaccount": "maxsubmitpa",
}

func columnKey(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), "")) }

func findTable(text []byte) *traces.Table {
	t := traces.FindTable(text, func(name string) bool { return slices.Contains(headerWords, columnKey(name)) })
	t.Free = slices.IndexFunc(t.Names, func(name string) bool { return columnKey(name) == "reason" }) + 1
	return t
}

// ownKey returns our name for a column. Messages keep the file's.
func ownKey(name string) string { return cmp.Or(columnNames[columnKey(name)], columnKey(name)) }

// cutColumns may be cut short by sacctmgr, with a "+", without harm.
var cutColumns = strings.Fields("cluster reason tresrunmins tres assocs qos")

// table reads what sacctmgr, sshare or sinfo lists. Only accounts keep their leading blanks, which show their depth.
func (c *converter) table(f File, kind string) (rows []record) {
	t := findTable(f.Text)
	isRuled := ruledHeader().Match(f.Text)
	keys, labels := make([]string, len(t.Names)), make([]string, len(t.Names))
	for i, name := range t.Names {
		keys[i], labels[i] = ownKey(name), strings.Join(strings.Fields(name), "")
	}
	c.fail(t.Each(f.Name, func(line int, cells []string) error {
		if totalLabel().MatchString(cells[0]) {
			return nil
		}
		row := record{}
		for i, name := range t.Names {
			key, cell := keys[i], strings.TrimRight(cells[i], " ")
			if key != "account" || isRuled && kind == kindAssoc && strings.HasSuffix(cells[i], cell+" ") {
				cell = strings.TrimSpace(cell)
			}
			if isRuled && strings.HasSuffix(cell, "+") && !slices.Contains(cutColumns, key) && (kind != kindEvents || key != "user") {
				return fmt.Errorf("%s is cut short at %.40q; export it again with the option -P", name, cell)
			}
			// For these columns it matters that they were listed, even if empty.
			if cell != "" || key == "gres" || key == "nodename" || key == "state" {
				row[key] = setting{labels[i], cell, f.Name, line}.withoutNull()
			}
		}
		rows = append(rows, row)
		return nil
	}))
	if len(rows) == 0 && kind != kindEvents && kind != kindHistory {
		c.warn("%s has a header and no rows; export it again", f.Name)
	}
	return rows
}

var (
	ruledHeader = lazyRegexp(`(?m)^-+ -`)
	// totalLabel starts a spreadsheet's row of sums. Slurm's own names are in lower case.
	totalLabel = lazyRegexp(`^\s*(Grand )?(Total|TOTAL|Sum):?\s*$`)
	dumpLine   = lazyRegexp(`^(?i)(Cluster|Parent|Account|User|QOS) - ('[^']*'|"[^"]*"|[^:]*)(.*)$`)
	// A value with a colon, such as a time or a GPU type, is not always quoted.
	dumpOption = lazyRegexp(`:([A-Z]\w+)=('[^']*'|"[^"]*")?`)
)

// readDump reads what sacctmgr dump writes (sacctmgr(1), FLAT FILE DUMP AND LOAD).
func (c *converter) readDump(f File) {
	cluster, parent, number := "", "root", 0
	for line := range strings.Lines(string(f.Text)) {
		number++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		parts := dumpLine().FindStringSubmatch(line)
		if parts == nil {
			c.fail(fmt.Errorf("%s:%d: %.40q is no line of sacctmgr dump; export it again", f.Name, number, line))
			return
		}
		row, name := record{}, strings.Trim(parts[2], `'"`)
		put := func(key, value string) {
			row[ownKey(key)] = setting{key, strings.Trim(value, `'"`), f.Name, number}.withoutNull()
		}
		options := dumpOption().FindAllStringSubmatchIndex(parts[3], -1)
		for i, at := range options {
			end := len(parts[3])
			if i+1 < len(options) {
				end = options[i+1][0]
			}
			put(parts[3][at[2]:at[3]], parts[3][at[3]+1:end])
		}
		switch strings.ToLower(parts[1]) {
		case "parent":
			parent = name
			continue
		case "qos":
			put("Name", name)
			c.qosRows = append(c.qosRows, row)
			continue
		case "cluster":
			cluster = name
			put("Account", "root")
		case "account":
			put("Account", name)
			put("ParentName", parent)
		default:
			put("Account", parent)
			put("User", name)
		}
		put("Cluster", cluster)
		c.assocRows = append(c.assocRows, row)
	}
}
