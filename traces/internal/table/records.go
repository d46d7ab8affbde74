package table

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

var recordsStart = regexp.MustCompile(`\A\s*(\[\s*)?\{\s*"`)

// A record is one flat JSON object.
type record struct {
	line  int
	cells map[string]stream.Text
}

// ofRecords reads JSON objects as rows, whose header is all their keys. An error is kept for Each.
func ofRecords(text []byte) *Table {
	t, seen := &Table{records: []record{}}, map[string]bool{}
	t.err = stream.JSON(bytes.NewReader(text), func(it *stream.Item) error {
		r := record{line: it.Line}
		if err := it.Decode(&r.cells); err != nil || it.Wraps {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(r.cells)) {
			if !seen[name] {
				seen[name], t.Names = true, append(t.Names, name)
			}
		}
		if len(t.Names) > maxKeys {
			return fault.At(it.Line, "the objects have too many different keys; give each the same")
		}
		t.records = append(t.records, r)
		return nil
	})
	return t
}

// maxKeys bounds the columns of a table of records.
const maxKeys = 1000

func (t *Table) eachRecord(file string, visit func(line int, cells []string) error) error {
	for _, r := range t.records {
		cells := make([]string, len(t.Names))
		for i, name := range t.Names {
			cells[i] = string(r.cells[name])
		}
		if err := visit(r.line, cells); err != nil {
			return fmt.Errorf("%s:%d: %w", file, r.line, err)
		}
	}
	return fault.In(file, t.err)
}
