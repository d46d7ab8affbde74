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

var outageColumns = []string{"at", "duration", "kind", "every", "pool", "gpus", "nodes", "hosts"}

func isOutageList(head []byte) bool {
	_, columns := findTable(head, outageColumns)
	return slices.Contains(columns, "at") && slices.Contains(columns, "duration") && slices.Contains(columns, "kind")
}

// outageSettings converts the lists of outages. An announced one becomes a reservation for nobody.
func outageSettings(f clusterFiles) (c conversion, err error) {
	stems := map[string]bool{}
	for _, file := range filter(f.texts, isOutageText) {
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

// readOutages names the rows stem-1, stem-2 and so on.
func readOutages(file textFile, stem string) (*keys.Node, error) {
	table, columns := findTable(file.text, outageColumns)
	for i, name := range columns {
		if name != "" && (!slices.Contains(outageColumns, name) || slices.Index(columns, name) < i) {
			return nil, fmt.Errorf("%s: the column %q is unknown or repeated; a list of outages has %s", file.name, name, strings.Join(outageColumns, ", "))
		}
	}
	outages, reservations, rows := keys.NewMap(file.name), keys.NewMap(file.name), 0
	err := table.Each(file.name, func(line int, cells []string) error {
		row := map[string]string{}
		for i, cell := range cells {
			cell = traces.CellText(cell)
			if cell != "" && columns[i] != "" {
				row[columns[i]] = cell
			}
		}
		if len(row) == 0 {
			return nil
		}
		section := outages
		row["kind"] = strings.ToLower(row["kind"])
		if row["kind"] == "announced" {
			section, row["kind"] = reservations, ""
		}
		span, err := spanOf(row, fmt.Sprintf("%s:%d", file.name, line))
		rows++
		section.Add(fmt.Sprintf("%s-%d", stem, rows), span)
		return err
	})
	return &keys.Node{Kind: keys.Map, Keys: []string{"outages", "reservations"}, Items: []*keys.Node{outages, reservations}, Where: file.name}, err
}

func spanOf(row map[string]string, where string) (*keys.Node, error) {
	span := keys.NewMap(where)
	for _, key := range []string{"at", "duration", "kind", "every", "gpus", "hosts"} {
		if row[key] != "" {
			span.Add(key, keys.Text(row[key], where))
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
		span.Add("nodes", keys.Nest(pools, keys.Text(row["nodes"], where)))
	case row["hosts"] == "":
		list, err := keys.Encode(pools, where)
		span.Add("pools", list)
		return span, err
	}
	return span, nil
}
