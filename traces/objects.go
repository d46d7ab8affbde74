package traces

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// maxObjects bounds the Kubernetes objects that are not jobs.
const maxObjects = 1_000_000

// readObjects reads a JSON or YAML file. Each object is recognised on its own.
func (r *reader) readObjects(f *input, s *Source, split splitFunc) error {
	var records recordTable
	err := split(s, func(it *stream.Item) error {
		var err error
		switch {
		case it.Has("metadata") || it.Has("kind", "apiVersion"):
			err = r.readKubernetes(f, it)
		case it.Has("job_id", "time", "tres"):
			err = r.readSacctJSON(f, it)
		case it.Has("job_id", "job_state", "submit_time"):
			err = r.readSqueueJSON(f, it)
		case it.Has("run_id", "started_at"):
			err = r.readGitHub(f, it)
		case it.Has("attempts", "submitted_time"):
			err = r.readPhilly(f, it)
		case it.Has("workflow_runs") || it.Has("databaseId"):
			err = errors.New("this does not say when each job was queued; export the jobs with " + githubCommand)
		default:
			err = records.read(r, f, it)
		}
		if _, located := errors.AsType[*fault.Error](err); err != nil && !located {
			return f.errorf(it.Line, "%w", err)
		}
		return err
	})
	if f.Format == "" {
		f.Format = "an empty list"
	}
	return err
}

func (r *reader) readKubernetes(f *input, it *stream.Item) error {
	kind, version := it.Text("kind"), it.Text("apiVersion")
	if listed, ok := strings.CutSuffix(it.List.Text("kind"), "List"); ok && kind == "" {
		kind, version = listed, it.List.Text("apiVersion")
	}
	kind = cmp.Or(kind, guessKind(it))
	group, _, _ := strings.Cut(version, "/")
	in := func(own string) bool { return group == own || group == "" }
	switch {
	case kind == "Pod" && in("v1"):
		return r.readPod(f, it)
	case kind == "Job" && in("batch"):
		return r.readJob(f, it)
	case kind == "Workload" && in("kueue.x-k8s.io"):
		return r.readWorkload(f, it)
	case kind == "Workflow" && in("argoproj.io"):
		return r.readWorkflow(f, it)
	case kind == "":
		return errors.New("this object has no kind; add it, or export with kubectl get -o json")
	case kind == "Status" && it.Text("status") == "Failure":
		return errors.New("this is an error of the API server, not an export: " + listed([]string{it.Text("reason")}) + "; export it again")
	case len(r.Objects) == maxObjects:
		return errors.New("there are more than a million objects that are not jobs; export only the kinds that are needed")
	}
	if err := it.Decode(&struct{}{}); err != nil {
		return err
	}
	f.Format = cmp.Or(f.Format, "Kubernetes objects")
	r.Objects = append(r.Objects, Object{File: f.Name, Line: it.Line, APIVersion: version, Kind: kind, JSON: bytes.Clone(it.JSON)})
	return nil
}

// guessKind tells the kind of an object that an API's reply gave without one.
func guessKind(it *stream.Item) string {
	if it.Has("kind") {
		return ""
	}
	var keys struct{ Spec, Status map[string]json.RawMessage }
	_ = json.Unmarshal(it.JSON, &keys) // what does not decode has no kind
	for _, sign := range [...]struct{ kind, spec, status string }{
		{"Workflow", "entrypoint", "nodes"},
		{"Workflow", "workflowTemplateRef", "progress"},
		{"Workflow", "arguments", "finishedAt"},
		{"Workload", "podSets", "admission"},
		{"Pod", "containers", "qosClass"},
		{"Job", "backoffLimit", "completionTime"},
		{"Node", "podCIDR", "allocatable"},
	} {
		if keys.Spec[sign.spec] != nil || keys.Status[sign.status] != nil {
			return sign.kind
		}
	}
	return ""
}

// A recordTable reads flat objects as the rows of a table, whose header is their keys.
type recordTable struct {
	parsers map[string]*rowParser
	clock   string
	key     []byte
	cells   [][]byte
}

// maxKeySets bounds the different sets of keys in one file of records.
const maxKeySets = 1000

func (t *recordTable) read(r *reader, f *input, it *stream.Item) error {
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
	err := p.addRow(t.cells, f.at(it.Line))
	t.clock = p.clock
	return err
}

func (t *recordTable) newParser(r *reader, f *input) (*rowParser, error) {
	if len(t.parsers) == maxKeySets {
		return nil, errors.New("the objects have more than 1000 different sets of keys; give each job the same keys")
	}
	names := strings.Split(strings.TrimSuffix(string(t.key), "\n"), "\n")
	if len(t.key) == 0 || len(names) > maxKeySets {
		return nil, errors.New("this is no job: it has no keys, or over 1000; give a list with one object for each job")
	}
	h, err := r.newHeader(names, jobCSV)
	if err == nil {
		err = r.checkHeader(f, h, nil)
	}
	if err != nil {
		return nil, err
	}
	if t.parsers == nil {
		t.parsers = map[string]*rowParser{}
	}
	f.Format, f.parser.Decimal = "job records", cmp.Or(f.parser.Decimal, '.')
	t.parsers[string(t.key)] = r.newRowParser(f, h)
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

// A splitFunc calls each for every object in a JSON or YAML text.
type splitFunc func(text io.Reader, each func(*stream.Item) error) error
