package table

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
)

// A Table is a short table that is not of jobs, such as a list of machines.
type Table struct {
	// Names is the header. It is nil if no line has a known name, and then every line is a row.
	Names []string
	// Free, if not 0, is the column, counted from 1, whose text may hold the separator.
	Free int

	text   []byte
	layout Layout
	width  int
}

// Find finds a table's header and separator, by the names that its reader knows.
func Find(text []byte, known func(name string) bool) *Table {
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
	rows := NewReader(bytes.NewReader(t.text), t.layout)
	for rows.Next() {
		if extra := len(rows.Cells) - t.width; extra > 0 && t.Free > 0 {
			pieces := rows.Cells[t.Free-1 : t.Free+extra]
			rows.Cells = slices.Replace(rows.Cells, t.Free-1, t.Free+extra, bytes.Join(pieces, rows.separator))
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
