package table

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
)

// A Table is a short table that is not of jobs, such as a list of machines.
type Table struct {
	// Names is the header. It is nil if no line has a known name, and then every line is a row.
	Names []string
	// Saved has Each pass over what spreadsheets and joined files add: totals, repeated headers and empty cells at a row's end.
	Saved bool
	// Free, if not 0, is the column, counted from 1, whose text may hold the separator.
	Free int

	text   []byte
	layout Layout
	width  int
	// records stands in for text where that is JSON, and err is what ended them.
	records []record
	err     error
}

// Find finds a table's header and separator, by the names that its reader knows.
func Find(text []byte, known func(name string) bool) *Table {
	if recordsStart.Match(text) {
		return ofRecords(text)
	}
	score := func(names []string) int {
		return len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !known(name) }))
	}
	layout, names := FindHeader(text[:min(len(text), 64<<10)], score)
	layout.BareQuotes = layout.Separator == "|"
	t := &Table{Names: names, text: text, layout: layout, width: len(names)}
	if score(names) == 0 {
		t.Names, t.layout.Above = nil, 0
	}
	return t
}

// Each visits the rows, whose cells keep their blanks. Errors get the file's name and the line.
func (t *Table) Each(file string, visit func(line int, cells []string) error) error {
	if t.records != nil {
		return t.eachRecord(file, visit)
	}
	rows := NewReader(bytes.NewReader(t.text), t.layout)
	for rows.Next() {
		if extra := len(rows.Cells) - t.width; extra > 0 && t.Free > 0 {
			pieces := rows.Cells[t.Free-1 : t.Free+extra]
			rows.Cells = slices.Replace(rows.Cells, t.Free-1, t.Free+extra, bytes.Join(pieces, rows.separator))
		}
		if t.Saved && t.isAside(rows.Cells) {
			continue
		}
		for t.Saved && len(rows.Cells) > t.width && len(cell.Trim(rows.Cells[len(rows.Cells)-1])) == 0 {
			rows.Cells = rows.Cells[:len(rows.Cells)-1]
		}
		if len(rows.Cells) != t.width {
			return fmt.Errorf("%s:%d: the row has %d columns and the header %d; give each row them all, or export it again", file, rows.Line, len(rows.Cells), t.width)
		}
		cells := make([]string, t.width)
		for i, c := range rows.Cells {
			cells[i] = string(c)
		}
		if err := visit(rows.Line, cells); err != nil {
			return fmt.Errorf("%s:%d: %w", file, rows.Line, err)
		}
	}
	return fault.In(file, rows.Err())
}

func (t *Table) isAside(cells [][]byte) bool {
	first := slices.IndexFunc(cells, func(c []byte) bool { return len(cell.Trim(c)) > 0 })
	if first < 0 {
		return true
	}
	label := string(cell.Trim(cells[first]))
	return cell.IsTotal(label) || first < len(t.Names) && label == t.Names[first]
}

// Amount reads a cell as a job table would. A bare number counts in the given unit, and an empty one is 0.
func (t *Table) Amount(text string, unit units.Quantity) (units.Quantity, error) {
	parser, trimmed := cell.Parser{Decimal: '.'}, cell.Trim([]byte(text))
	if t.layout.Separator == ";" {
		parser.Decimal = ','
	}
	if len(trimmed) == 0 || string(trimmed) == "-" {
		return 0, nil
	}
	return parser.Quantity(trimmed, float64(unit))
}
