package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
	"github.com/gpuqsim/gpuqsim/traces/internal/source"
)

// A File is one that is being read, and the account of its rows.
type File struct {
	FileReport
	Trace  *Builder
	Source *source.Source
	// Head is the start of the text, by which its format is told.
	Head   []byte
	Parser cell.Parser
	// Dated says that the times count from 1970. If not, Origin may give the wall clock at second 0.
	Dated  bool
	Origin time.Time
	Latest sim.Time
	// OwnIDs is set where the user chose the ids, so that one given twice is a mistake.
	OwnIDs bool
	// HidesRequests is set where only the jobs that have started show their GPUs.
	HidesRequests bool
	// Grows is set for a file that another program may be adding to.
	Grows bool

	// export is the command that gives finished jobs in this format.
	export string
	queues map[string]queueUse
}

// At returns the place of a line.
func (f *File) At(line int) Place { return Place{f, line} }

// Fail gives an error its file and line, unless it has them.
func (f *File) Fail(line int, err error) error {
	if _, located := errors.AsType[*fault.Error](err); located || err == nil || errors.Is(err, ErrTooMany) {
		return fault.In(f.Name, err)
	}
	return fmt.Errorf("%s: %w", f.At(line), err)
}

// Skip counts rows that are left out.
func (f *File) Skip(reason string, rows int) {
	at := slices.IndexFunc(f.Skipped, func(s Skip) bool { return s.Reason == reason })
	if at >= 0 {
		f.Skipped[at].Rows += rows
	} else if rows > 0 {
		f.Skipped = append(f.Skipped, Skip{reason, rows})
	}
}

// LeftOpen marks skipped rows as those of jobs that are running or waiting.
func (f *File) LeftOpen(reason string, rows int) {
	if f.open == nil {
		f.open = map[string]int{}
	}
	f.open[reason] += rows
}

// SkipUnended counts the row of a job that lacks a start or an end, and reports whether it belongs among the unfinished.
func (f *File) SkipUnended(job *sim.Job, keepCPU bool) bool {
	history, reason := &job.Details.Recorded, NoStart
	if history.Start.Known {
		reason = NoEnd
	}
	f.Saw(sim.At(job.Submit), history.Created, history.Admitted, history.Start, history.End)
	f.Skip(reason, 1)
	switch {
	case history.End.Known || history.Outcome.Ended():
	case f.Wants(job, keepCPU):
		f.LeftOpen(reason, 1)
		return true
	case f.HidesRequests && !history.Start.Known:
		f.lostWaiting = true
	}
	return false
}

// Wants reports whether a job of an export is kept: one that uses a GPU, or a shard of one.
func (f *File) Wants(job *sim.Job, keepCPU bool) bool {
	return keepCPU || f.Trace.Options.KeepCPU || job.Shape.GPUs() > 0 || job.Shape.Amount("gres/shard") > 0
}

// Note tells, once, what was assumed or left unread.
func (f *File) Note(text string) {
	if !slices.Contains(f.Notes, text) {
		f.Notes = append(f.Notes, text)
	}
}

// Warnf adds a warning about the file to the trace, once. Files that draw the same one share it.
func (f *File) Warnf(format string, args ...any) {
	b, text := f.Trace, fmt.Sprintf(format, args...)
	w := b.warned[text]
	switch {
	case w == nil:
		b.warned[text] = &sharedWarning{at: len(b.Warnings), first: f, files: map[*File]bool{f: true}}
		b.Warnings = append(b.Warnings, f.Name+": "+text)
	case !w.files[f]:
		b.Warnings[w.at] = fmt.Sprintf("%s and %s: %s", w.first.Name, Plural(len(w.files), "more file"), text)
		w.files[f] = true
	}
}

type sharedWarning struct {
	// at is its index among the warnings.
	at    int
	first *File
	files map[*File]bool
}

// Holds records a format of jobs that the file has, and the command that exports it, if any.
func (f *File) Holds(format, export string) {
	switch {
	case !f.HasJobs:
		f.Format, f.HasJobs, f.export = format, true, export
	case !strings.Contains(f.Format, format):
		f.Format, f.export = f.Format+" and "+format, ""
	}
}

// Saw notes the times that the file mentions.
func (f *File) Saw(stamps ...sim.Stamp) {
	for _, s := range stamps {
		f.Latest = max(f.Latest, s.At)
	}
}

// LikelyRows returns a little more than the rows that a large file promises.
func (f *File) LikelyRows() int { return source.Lines(f.Source, f.Head, MaxJobs, false) }

func (f *File) report() FileReport {
	f.Rows = f.Usable
	for _, s := range f.Skipped {
		f.Rows += s.Rows
	}
	joined := slices.ContainsFunc(f.Skipped, func(s Skip) bool { return strings.HasPrefix(s.Reason, JoinedTo) || s.Reason == Repeated })
	if f.export != "" && f.Usable == 0 && !joined {
		f.Note(exportAdvice + f.export)
		if strings.HasPrefix(f.Format, "sacct") && slices.ContainsFunc(f.Skipped, func(s Skip) bool { return s.Reason == NoGPU }) {
			f.Note("Slurm records GPUs only with AccountingStorageTRES=gres/gpu")
		}
	}
	f.noteSharedQueues()
	slices.SortStableFunc(f.Skipped, func(a, b Skip) int { return cmp.Compare(b.Rows, a.Rows) })
	return f.FileReport
}
