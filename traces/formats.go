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

// A format is told by its file's head, or by each object in JSON or YAML.
type format struct {
	starts func(*trace.File) bool
	read   func(*trace.File) error
	// split stands in for read where the file is a list of objects.
	split      func(io.Reader, func(*stream.Item) error) error
	fits       func(*stream.Item) bool
	readObject func(*trace.File, *stream.Item) error
	// finish runs after the last file, for a format whose jobs may be spread over several.
	finish func() error
	// sure, if set, tells a real match from what the format takes for want of a better one.
	sure func(*trace.File, *stream.Item) bool
}

type formats []format

// newFormats lists the formats for one reading. The first that fits is taken.
func newFormats(b *trace.Builder) (all formats) {
	runs, objects := slurm.NewReader(b), kube.NewReader(b, append([]kube.Kind{argo.Kind}, volcano.Kinds...)...)
	tables, logs, lists := jobtable.NewReader(b, runs.Dialect(), public.Dialects), pbs.NewReader(), &pages{byKey: map[string]*pagedList{}}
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

		{fits: func(it *stream.Item) bool { return it.Wraps }, readObject: lists.note, finish: lists.warn, sure: func(_ *trace.File, it *stream.Item) bool { return it.Has("kind") }},
		{fits: kube.IsEvent, readObject: objects.ReadEvent},
		{fits: has("metadata", "kind apiVersion"), readObject: objects.Read, finish: objects.Finish, sure: kube.IsObject},
		{fits: has("job_id time tres"), readObject: runs.ReadSacctJSON},
		{fits: has("job_id job_state submit_time"), readObject: runs.ReadSqueueJSON},
		{fits: has("run_id started_at"), readObject: public.ReadGitHub},
		{fits: has("attempts submitted_time"), readObject: public.ReadPhilly},
		{fits: has("workflow_runs", "databaseId"), readObject: public.RefuseGitHubRuns},
		{fits: func(it *stream.Item) bool { return it.Envelope() >= 0 && !tables.NamesSubmit(it) }, readObject: func(f *trace.File, it *stream.Item) error {
			return it.Open(it.Envelope(), func(inner *stream.Item) error { return all.readObject(f, inner) })
		}, sure: func(_ *trace.File, it *stream.Item) bool { return it.Has("data") }},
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

// isFlowYAML tells YAML with documents that are written like JSON, as kubectl -o kyaml does.
func isFlowYAML(f *trace.File) bool {
	return flowStart.Match(f.Head) || !bytes.HasPrefix(f.Head, []byte("```")) && bytes.Contains(f.Head, []byte("\n---")) && (jsonStart.Match(f.Head) || flowLater.Match(f.Head))
}

func matches(pattern *regexp.Regexp) func(*trace.File) bool {
	return func(f *trace.File) bool { return pattern.Match(f.Head) }
}

// has fits an object that has all the keys of one of the sets.
func has(sets ...string) func(*stream.Item) bool {
	return func(it *stream.Item) bool { return slices.ContainsFunc(sets, it.Has) }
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

func (all formats) readFile(f *trace.File) error {
	if _, err := f.Source.Read(nil); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if len(bytes.TrimSpace(f.Head)) == 0 {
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

// recognise goes by the first object that it is sure of. A broken list counts, so that its fault is told.
func (all formats) recognise(f *trace.File) bool {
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
