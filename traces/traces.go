// Package traces makes the jobs of a run: it reads them from files, shapes and
// generates them, and writes them as a job CSV.
//
// [Open] undoes a file's compression and encoding. [Read] recognises each [Source]
// by its content, from the table in formats.go, and joins them all into one [Trace].
// Every row becomes part of a job, or is counted in a [FileReport] with the reason
// why it did not. [Workload.Jobs] gives the jobs of one replication, and [Write]
// writes jobs so that Read gets them back.
package traces

import (
	"io"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/jobtable"
	"github.com/gpuqsim/gpuqsim/traces/internal/source"
	"github.com/gpuqsim/gpuqsim/traces/internal/synth"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

type (
	// A Source is one input as plain UTF-8 text.
	Source = source.Source
	// An Opener says how files are opened: from which file system, in which character set.
	Opener = source.Opener
	// Options settle what a file's content leaves open.
	Options = trace.Options
	// A Trace is what a set of files held.
	Trace = trace.Trace
	// A FileReport accounts for every row of one file.
	FileReport = trace.FileReport
	// A Skip counts the rows that were left out for one reason.
	Skip = trace.Skip
	// An Object is a Kubernetes object that is no job.
	Object = trace.Object
	// A Lock is an Argo semaphore or mutex.
	Lock = trace.Lock
	// A Hint is a scenario setting that an export implies.
	Hint = trace.Hint
	// A Table is a short table that is not of jobs.
	Table = table.Table
	// Columns writes the job CSV columns that follow id and submit.
	Columns = jobtable.Columns
	// A Workload says how the jobs of a run come from a trace and from generators.
	Workload = synth.Workload
	// Assumptions stand in for what a trace leaves out.
	Assumptions = synth.Assumptions
	// A Resampling replaces a trace with new weeks that are made of its own days.
	Resampling = synth.Resampling
	// A Repetition plays a trace several times.
	Repetition = synth.Repetition
	// A Generator describes a stream of like jobs.
	Generator = synth.Generator
)

// Open returns the source for a file, or for standard input if path is "-".
func Open(path string) (*Source, error) { return Opener{}.Open(path) }

// Expand returns the files in a folder and below it, or else the path itself.
func Expand(path string) ([]string, error) { return Opener{}.Expand(path) }

// NewSource returns a source that reads from r. Close leaves r open.
func NewSource(name string, r io.Reader) (*Source, error) { return source.New(name, r) }

// Read recognises each source by its content, and joins them into one trace. It
// closes the sources.
func Read(sources []*Source, opts Options) (*Trace, error) {
	defer func() {
		for _, s := range sources {
			_ = s.Close() // nothing was written
		}
	}()
	b, err := trace.NewBuilder(opts)
	if err != nil {
		return nil, err
	}
	all := newFormats(b)
	for _, s := range sources {
		f := b.Open(s)
		if err := all.readFile(f); err != nil {
			return nil, err
		}
		for _, warning := range s.Warnings() {
			f.Warnf("%s", warning)
		}
		f.Head = nil
		_ = s.Close() // at once, since a folder may hold thousands
	}
	for _, one := range all {
		if one.finish == nil {
			continue
		}
		if err := one.finish(); err != nil {
			return nil, err
		}
	}
	return b.Finish()
}

// FindTable finds the header and the separator of a table, by the names that its reader knows.
func FindTable(text []byte, known func(name string) bool) *Table { return table.Find(text, known) }

// ColumnName makes "GPU Type", "gpu_type" and "GPUType" one name.
func ColumnName(name string) string { return cell.Normal(name) }

// Recognises reports whether a source starts like jobs or Kubernetes objects, with no options to help. It closes the source.
func Recognises(s *Source) bool {
	defer func() { _ = s.Close() }()    // nothing was written
	b, _ := trace.NewBuilder(Options{}) // these are valid
	return newFormats(b).recognise(b.Open(s))
}

// Write writes jobs as a job CSV, which reads back to the same jobs.
func Write(w io.Writer, jobs []sim.Job) error { return jobtable.Write(w, jobs) }

// NewColumns returns the columns for jobs. Those of recorded history get the prefix.
func NewColumns(jobs []sim.Job, recordedPrefix string) *Columns {
	return jobtable.NewColumns(jobs, recordedPrefix)
}

// CellText returns the text of a cell that [AppendText] may have written, without its blanks.
func CellText(text string) string { return string(cell.Text(cell.Trim([]byte(text)))) }

// AppendText appends text as one CSV cell that no spreadsheet runs as a formula.
func AppendText(out []byte, text string) []byte { return jobtable.AppendText(out, text) }
