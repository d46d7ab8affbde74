package jobtable

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A recordTable reads flat objects as the rows of a table, whose header is their keys.
type recordTable struct {
	parsers map[string]*Parser
	file    *trace.File
	clock   string
	key     []byte
	cells   [][]byte
	// requests is set once some record has given one.
	requests bool
}

const noRequests = "no column gives a request, so each job gets one GPU per pod"

// maxKeySets bounds the different sets of keys in one file of records.
const maxKeySets = 1000

// ReadRecord reads a flat object as a row.
func (r *Reader) ReadRecord(f *trace.File, it *stream.Item) error {
	t := &r.records
	if t.file != f {
		*t = recordTable{file: f, parsers: map[string]*Parser{}}
	}
	if !json.Valid(it.JSON) {
		return it.Decode(&struct{}{})
	}
	t.key, t.cells = t.key[:0], t.cells[:0]
	for i := range it.Len() {
		key, value := it.Member(i)
		t.key, t.cells = append(append(t.key, key...), '\n'), append(t.cells, recordCell(value))
	}
	p := t.parsers[string(t.key)]
	if p == nil {
		var err error
		if p, err = t.newParser(r, f); err != nil {
			return err
		}
	}
	p.clock = t.clock
	err := p.addRow(t.cells, f.At(it.Line))
	t.clock = p.clock
	return err
}

func (t *recordTable) newParser(r *Reader, f *trace.File) (*Parser, error) {
	if len(t.parsers) == maxKeySets {
		return nil, errors.New("the objects have more than 1000 different sets of keys; give each job the same keys")
	}
	names := strings.Split(strings.TrimSuffix(string(t.key), "\n"), "\n")
	if len(t.key) == 0 || len(names) > maxKeySets {
		return nil, errors.New("this is no job: it has no keys, or over 1000; give a list with one object for each job")
	}
	h, err := NewHeader(r.trace, names, jobCSV)
	if err == nil {
		err = r.checkHeader(f, h, nil)
	}
	if err != nil {
		return nil, err
	}
	f.Format, f.Parser.Decimal = "job records", cmp.Or(f.Parser.Decimal, '.')
	t.requests = t.requests || h.statesResources()
	if t.requests && slices.Contains(f.Notes, noRequests) {
		f.Notes = slices.DeleteFunc(f.Notes, func(note string) bool { return note == noRequests })
		f.Note("a record that gives no request gets one GPU per pod")
	}
	t.parsers[string(t.key)] = NewParser(f, h)
	return t.parsers[string(t.key)], nil
}

// recordCell returns a JSON value as a table would hold it.
func recordCell(value []byte) []byte {
	var text string
	var list []json.Number
	var names []string
	switch {
	case value[0] == 'n':
		return nil
	case value[0] == '"' && json.Unmarshal(value, &text) == nil:
		return []byte(text)
	case value[0] == '[' && json.Unmarshal(value, &names) == nil:
		return []byte(strings.Join(names, " "))
	case value[0] == '[' && json.Unmarshal(value, &list) == nil:
		for _, n := range list {
			text += " " + n.String()
		}
		return []byte(text)
	}
	return value
}
