package scenario

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/traces"
)

// outageList is the kind of a CSV file with one outage in each row.
const outageList = "outage list"

var outageColumns = []string{"at", "duration", "kind", "every", "pool", "gpus", "nodes", "hosts"}

func columnName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func outageTable(text []byte) (table *traces.Table, columns []string) {
	table = traces.FindTable(text, func(name string) bool { return slices.Contains(outageColumns, columnName(name)) })
	for _, name := range table.Names {
		columns = append(columns, columnName(name))
	}
	return table, columns
}

func isOutageList(head []byte) bool {
	_, columns := outageTable(head)
	return slices.Contains(columns, "at") && slices.Contains(columns, "duration") && slices.Contains(columns, "kind")
}

// outageSettings converts the lists of outages. An announced one becomes a reservation for nobody.
func outageSettings(f clusterFiles) (c conversion, err error) {
	stems := map[string]bool{}
	for _, file := range f.texts {
		if file.kind != outageList {
			continue
		}
		stem, _, _ := strings.Cut(filepath.Base(file.name), ".")
		for stems[stem] {
			stem += "+"
		}
		stems[stem] = true
		tree, err := readOutages(file, stem)
		if err != nil {
			return c, err
		}
		c.settings = keys.Merge(c.settings, tree)
	}
	return c, nil
}

// readOutages names each row after a stem and its number.
func readOutages(file textFile, stem string) (*keys.Node, error) {
	table, columns := outageTable(file.text)
	for i, name := range columns {
		if name != "" && (!slices.Contains(outageColumns, name) || slices.Index(columns, name) < i) {
			return nil, fmt.Errorf("%s: the column %q is unknown or repeated; a list of outages has %s", file.name, name, strings.Join(outageColumns, ", "))
		}
	}
	newMap := func(where string) *keys.Node { return &keys.Node{Kind: keys.Map, Where: where} }
	outages, reservations, rows := newMap(file.name), newMap(file.name), 0
	err := table.Each(file.name, func(line int, cells []string) error {
		row := map[string]string{}
		for i, cell := range cells {
			if cell = traces.CellText(cell); cell != "" && columns[i] != "" {
				row[columns[i]] = cell
			}
		}
		if len(row) == 0 {
			return nil
		}
		section := outages
		if row["kind"] = strings.ToLower(row["kind"]); row["kind"] == "announced" {
			section, row["kind"] = reservations, ""
		}
		span, err := spanOf(row, fmt.Sprintf("%s:%d", file.name, line))
		rows++
		section.Keys, section.Items = append(section.Keys, fmt.Sprintf("%s-%d", stem, rows)), append(section.Items, span)
		return err
	})
	return &keys.Node{Kind: keys.Map, Keys: []string{"outages", "reservations"}, Items: []*keys.Node{outages, reservations}, Where: file.name}, err
}

func spanOf(row map[string]string, where string) (*keys.Node, error) {
	span := &keys.Node{Kind: keys.Map, Where: where}
	add := func(key string, value *keys.Node) {
		span.Keys, span.Items = append(span.Keys, key), append(span.Items, value)
	}
	for _, key := range []string{"at", "duration", "kind", "every", "gpus", "hosts"} {
		if row[key] != "" {
			add(key, keys.Text(row[key], where))
		}
	}
	pools := strings.FieldsFunc(row["pool"], func(r rune) bool { return r == '+' })
	switch {
	case row["at"] == "":
		return nil, errors.New("the outage needs a time under at")
	case !slices.Contains([]string{"", "drain", "down"}, row["kind"]):
		return nil, fmt.Errorf("%q is not a kind of outage; write drain, down or announced", row["kind"])
	case row["nodes"] != "" && len(pools) != 1:
		return nil, errors.New("a number of nodes needs one pool beside it")
	case row["nodes"] != "":
		add("nodes", keys.Nest(pools, keys.Text(row["nodes"], where)))
	case row["hosts"] == "":
		list, err := keys.Encode(pools, where)
		add("pools", list)
		return span, err
	}
	return span, nil
}
