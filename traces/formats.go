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
	"github.com/gpuqsim/gpuqsim/traces/internal/public"
	"github.com/gpuqsim/gpuqsim/traces/internal/slurm"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
	"github.com/gpuqsim/gpuqsim/traces/internal/volcano"
)

// A format is told by its file's head, or by each object's keys in JSON or YAML.
type format struct {
	starts func(*trace.File) bool
	read   func(*trace.File) error
	// keys lists sets of keys; an object that has all of one set is of this format.
	keys       []string
	readObject func(*trace.File, *stream.Item) error
	// finish runs after the last file, for a format whose jobs may be spread over several.
	finish func() error
}

type formats []format

// newFormats lists the formats for one reading. The first that fits is taken.
func newFormats(b *trace.Builder) (all formats) {
	runs, objects := slurm.NewReader(b), kube.NewReader(b, append([]kube.Kind{argo.Kind}, volcano.Kinds...)...)
	tables := jobtable.NewReader(b, runs.Dialect(), public.Dialects)
	all = formats{
		{starts: matches(jsonStart), read: func(f *trace.File) error { return all.readObjects(f, stream.JSON) }},
		{starts: slurm.IsJobComp, read: runs.ReadJobComp, finish: runs.Finish},
		{starts: slurm.IsScontrol, read: runs.ReadScontrol},
		{starts: jobtable.StartsWithHeader, read: tables.Read}, // whatever its cells hold
		{starts: matches(buriedObjects), read: refuseBuried},
		{starts: matches(yamlKey), read: func(f *trace.File) error { return all.readObjects(f, stream.YAML) }},
		{starts: public.IsSWF, read: public.ReadSWF},
		{starts: func(*trace.File) bool { return true }, read: tables.Read},

		{keys: []string{"metadata", "kind apiVersion"}, readObject: objects.Read, finish: objects.Finish},
		{keys: []string{"job_id time tres"}, readObject: runs.ReadSacctJSON},
		{keys: []string{"job_id job_state submit_time"}, readObject: runs.ReadSqueueJSON},
		{keys: []string{"run_id started_at"}, readObject: public.ReadGitHub},
		{keys: []string{"attempts submitted_time"}, readObject: public.ReadPhilly},
		{keys: []string{"workflow_runs", "databaseId"}, readObject: public.RefuseGitHubRuns},
		{keys: []string{""}, readObject: tables.ReadRecord, finish: tables.Finish},
	}
	return all
}

var (
	jsonStart = regexp.MustCompile(`^\s*(\{\s*(["}]|$)|\[\s*([\[{\]]|$))`)
	// buriedObjects finds an export below a comment, a code fence or a tool's warning.
	buriedObjects = regexp.MustCompile(`\A(?:[^\n]*\n){1,5}[\[{]\s*["\[{]|\A\s*` + "```(?:ya?ml|json)")
	yamlKey       = regexp.MustCompile(`(?m)^(- +)?["']?(apiVersion|kind|items|metadata|spec)["']? *:(\s|$)`)
)

func matches(pattern *regexp.Regexp) func(*trace.File) bool {
	return func(f *trace.File) bool { return pattern.Match(f.Head) }
}

func refuseBuried(*trace.File) error {
	return fault.At(1, "this line stands before the JSON or YAML; remove it, and any such line after the end")
}

func (all formats) readFile(f *trace.File) error {
	if _, err := f.Source.Read(nil); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if len(bytes.TrimSpace(f.Head)) == 0 {
		return fmt.Errorf("%s: the file is empty; export it again, and check that the command printed no error", f.Name)
	}
	first := slices.IndexFunc(all, func(one format) bool { return one.starts != nil && one.starts(f) })
	return fault.In(f.Name, all[first].read(f))
}

func (all formats) readObjects(f *trace.File, split func(io.Reader, func(*stream.Item) error) error) error {
	err := split(f.Source, func(it *stream.Item) error {
		first := slices.IndexFunc(all, func(one format) bool { return slices.ContainsFunc(one.keys, it.Has) })
		return f.Fail(it.Line, all[first].readObject(f, it))
	})
	f.Format = cmp.Or(f.Format, "an empty list")
	return err
}
