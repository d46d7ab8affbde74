package traces

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/gpuqsim/gpuqsim/traces/internal/argo"
	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
	"github.com/gpuqsim/gpuqsim/traces/internal/jobtable"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/pbs"
	"github.com/gpuqsim/gpuqsim/traces/internal/public"
	"github.com/gpuqsim/gpuqsim/traces/internal/slurm"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
	"github.com/gpuqsim/gpuqsim/traces/internal/volcano"
)

// A format is recognised either by the head of a file, or by each object in JSON or YAML.
type format struct {
	// starts recognises a file. read reads it, or else split cuts it into objects.
	starts func(*trace.File) bool
	read   func(*trace.File) error
	split  func(io.Reader, func(*stream.Item) error) error
	// fits recognises an object, and readObject reads it.
	fits       func(*stream.Item) bool
	readObject func(*trace.File, *stream.Item) error
	// finish runs after the last file, for a format whose jobs may be spread over several.
	finish func() error
	// sure is set for a format that is a fallback. It reports whether the match is a real one.
	sure func(*trace.File, *stream.Item) bool
}

type formats []format

// newFormats lists the formats for one reading. The first that fits is taken.
func newFormats(b *trace.Builder) (all formats) {
	runs, logs, lists := slurm.NewReader(b), pbs.NewReader(), &pages{byKey: map[string]*pagedList{}}
	tables := jobtable.NewReader(b, runs.Dialect(), public.Dialects)
	objects := kube.NewReader(b, append([]kube.Kind{argo.Kind}, volcano.Kinds...)...)
	isEnvelope := func(it *stream.Item) bool { return it.Envelope() >= 0 && !tables.NamesSubmit(it) }
	openEnvelope := func(f *trace.File, it *stream.Item) error {
		return it.Open(it.Envelope(), func(inner *stream.Item) error { return all.readObject(f, inner) })
	}
	all = formats{
		{starts: isFlowYAML, split: stream.YAML},
		{starts: matches(jsonStart), split: stream.JSON},
		{starts: slurm.IsJobComp, read: runs.ReadJobComp, finish: runs.Finish},
		{starts: slurm.IsScontrol, read: runs.ReadScontrol},
		{starts: pbs.IsLog, read: logs.Read, finish: logs.Finish},
		{starts: jobtable.StartsWithHeader, read: tables.Read}, // whatever its cells hold
		{starts: matches(buriedObjects), read: refuse("this line stands before the JSON or YAML; remove it, and any such line after the end")},
		{starts: matches(yamlKey), split: stream.YAML},
		{starts: public.IsSWF, read: public.ReadSWF},
		foreign("LSF's accounting file", `"[A-Z]+_[A-Z_2]+" "[\d.]+" \d`),
		foreign("Grid Engine's accounting file", `([^:\s]*:){5}\d+:[^:\s]*:-?\d+(:\d+){3}:`),
		foreign("HTCondor's history", `(\w+ = .*\n)*(ClusterId|QDate) = \d`),
		{starts: matches(regexp.MustCompile(`\A\s*Job Id: \d`)), read: refuse("this is the output of qstat, which is not read; give the files in PBS's server_priv/accounting")},
		{starts: func(*trace.File) bool { return true }, read: tables.Read, sure: tables.Recognises},

		{fits: func(it *stream.Item) bool { return it.Wraps }, readObject: lists.note, finish: lists.warn, sure: sureIf("kind")},
		{fits: kube.IsEvent, readObject: objects.ReadEvent},
		{fits: has("metadata", "kind apiVersion"), readObject: objects.Read, finish: objects.Finish, sure: kube.IsObject},
		{fits: has("job_id time tres"), readObject: runs.ReadSacctJSON},
		{fits: has("job_id job_state submit_time"), readObject: runs.ReadSqueueJSON},
		{fits: has("run_id started_at"), readObject: public.ReadGitHub},
		{fits: has("attempts submitted_time"), readObject: public.ReadPhilly},
		{fits: has("workflow_runs", "databaseId"), readObject: public.RefuseGitHubRuns},
		{fits: isEnvelope, readObject: openEnvelope, sure: sureIf("data")},
		{fits: has(""), readObject: tables.ReadRecord, finish: tables.Finish, sure: tables.Recognises},
	}
	return all
}

var (
	jsonStart = regexp.MustCompile(`^\s*(\{\s*(["}]|$)|\[\s*([\[{\]]|$))`)
	flowStart = regexp.MustCompile(`\A(?:(\s*(#.*\n|---))+\s*(\[\s*)?\{\s*["\w]|\s*\{\s*(apiVersion|kind|metadata) *:)`)
	flowLater = regexp.MustCompile(`\n---\s*(#.*\n\s*)*\{\s*["\w]`)
	// buriedObjects finds an export below a code fence, a tool's warning or the headers of a reply.
	buriedObjects = regexp.MustCompile(`\A(?:(?:[^\n]*\n){1,5}[\[{]\s*["\[{]|HTTP/\d|\s*` + "```(?:ya?ml|json))")
	yamlKey       = regexp.MustCompile(`(?m)(^|\r)(- +)?["']?(apiVersion|kind|items|metadata|spec)["']? *:(\s|$)|^object:\s*\n +apiVersion:`)
)

// isFlowYAML recognises YAML whose documents are written like JSON, as kubectl -o kyaml does.
func isFlowYAML(f *trace.File) bool {
	hasDocuments := !bytes.HasPrefix(f.Head, []byte("```")) && bytes.Contains(f.Head, []byte("\n---"))
	return flowStart.Match(f.Head) || hasDocuments && (jsonStart.Match(f.Head) || flowLater.Match(f.Head))
}

func matches(pattern *regexp.Regexp) func(*trace.File) bool {
	return func(f *trace.File) bool { return pattern.Match(f.Head) }
}

// has fits an object that has all the keys of one of the sets.
func has(sets ...string) func(*stream.Item) bool {
	return func(it *stream.Item) bool { return slices.ContainsFunc(sets, it.Has) }
}

func sureIf(key string) func(*trace.File, *stream.Item) bool {
	return func(_ *trace.File, it *stream.Item) bool { return it.Has(key) }
}

func refuse(message string) func(*trace.File) error {
	return func(*trace.File) error { return fault.At(1, message) }
}

// foreign names a scheduler's log that is not read.
func foreign(name, pattern string) format {
	return format{
		starts: matches(regexp.MustCompile(`\A(\s*#.*\n)*\s*` + pattern)),
		read:   refuse("this is " + name + ", which is not read; export the jobs as a table with the columns submit, start, end and gpu"),
	}
}

func (all formats) ofFile(f *trace.File) *format {
	return &all[slices.IndexFunc(all, func(one format) bool { return one.starts != nil && one.starts(f) })]
}

func (all formats) ofObject(it *stream.Item) *format {
	return &all[slices.IndexFunc(all, func(one format) bool { return one.fits != nil && one.fits(it) })]
}

func isBlank(f *trace.File) bool { return len(bytes.TrimSpace(f.Head)) == 0 }

func (all formats) readFile(f *trace.File) error {
	if _, err := f.Source.Read(nil); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if isBlank(f) {
		return fmt.Errorf("%s: the file is empty; export it again, and check that the command printed no error", f.Name)
	}
	one := all.ofFile(f)
	if one.split == nil {
		return fault.In(f.Name, one.read(f))
	}
	err := one.split(f.Source, func(it *stream.Item) error { return all.readObject(f, it) })
	if cut, ok := errors.AsType[*fault.Error](err); ok && cut.Message == stream.CutShort && f.Grows {
		f.Warnf("the last event is cut short, as while it is being written, and is left out")
		err = nil
	}
	f.Format = cmp.Or(f.Format, "an empty list")
	return fault.In(f.Name, err)
}

func (all formats) readObject(f *trace.File, it *stream.Item) error {
	return f.Fail(it.Line, all.ofObject(it).readObject(f, it))
}

// recognise stops at the first object that it is sure of. A broken list counts too, so that its fault is reported.
func (all formats) recognise(f *trace.File) bool {
	if isBlank(f) {
		return false
	}
	one := all.ofFile(f)
	if one.split == nil {
		return one.sure == nil || one.sure(f, nil)
	}
	return one.split(f.Source, func(it *stream.Item) error {
		if one := all.ofObject(it); one.sure == nil || one.sure(f, it) {
			return io.EOF
		}
		return nil
	}) != nil
}
