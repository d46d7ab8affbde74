package jobtable

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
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
		if value[0] == '{' && bytes.Contains(bytes.ToLower(value), []byte("gpu")) && jobCSV.lookUp(string(key)).Field == noField {
			t.addNestedGPUs(string(key), value)
		}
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

// addNestedGPUs makes a column of each member that is named for GPUs, as resources.limits.gpu is.
func (t *recordTable) addNestedGPUs(path string, object []byte) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // the record is valid
	for _, key := range slices.Sorted(maps.Keys(members)) {
		switch value := members[key]; {
		case len(path)+len(key) > 100 || strings.Contains(key, "\n"):
		case value[0] == '{':
			t.addNestedGPUs(path+"."+key, value)
		case strings.Contains(strings.ToLower(key), "gpu"):
			// A slash would make it the name of a resource.
			t.key, t.cells = append(t.key, strings.ReplaceAll(path+"."+key, "/", ".")+"\n"...), append(t.cells, recordCell(value))
		}
	}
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
	first := sample{slices.Clone(t.cells)}
	if err == nil {
		h.adoptColumns(f, first)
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
	p := NewParser(f, h)
	p.settleForms(first)
	t.parsers[string(t.key)], r.ofRecords = p, append(r.ofRecords, p)
	return p, nil
}

// Finish makes the checks that need all files.
func (r *Reader) Finish() error {
	for _, p := range r.ofRecords {
		p.warnOfUnits()
	}
	return r.checkMap()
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

// Recognises reports whether an object has a submit time or, without one, the file has a header of jobs.
func (r *Reader) Recognises(f *trace.File, it *stream.Item) bool {
	if it != nil {
		return r.NamesSubmit(it)
	}
	_, names := table.FindHeader(f.Head, r.score)
	h, err := NewHeader(r.trace, names, r.dialectOf(names))
	return err == nil && (h.Slurm || h.Of[Submit] != nil && r.score(names) > 1)
}

// NamesSubmit reports whether an object's keys give a submit time, as a job's do.
func (r *Reader) NamesSubmit(it *stream.Item) bool {
	names := make([]string, min(it.Len(), maxKeySets))
	for i := range names {
		key, _ := it.Member(i)
		names[i] = string(key)
	}
	h, err := NewHeader(r.trace, names, jobCSV)
	return err != nil || h.Of[Submit] != nil
}
