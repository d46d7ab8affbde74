// Package traces turns files into jobs: one reader per format, generated
// arrivals, ways to shape a trace, and the job CSV writer.
package traces

import (
	"fmt"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A Trace is what a set of files held.
type Trace struct {
	// Jobs are in submit order, with unique ids. A Duration is negative where the
	// files do not give it.
	Jobs []sim.Job
	// Unfinished holds the jobs that were still waiting or running when they were
	// exported. Recorded.Outcome tells which; they are not among Jobs, and may
	// date from before second 0. One that is held has an Eligible of units.Never.
	Unfinished []sim.Job
	// Origin is the wall clock at second 0. It is zero if the files have no dates.
	Origin time.Time
	// Latest is the latest time that any file mentions.
	Latest sim.Time

	Files []FileReport
	// Objects holds the Kubernetes objects that are not jobs, for others to read.
	Objects []Object
	// Locks lists the Argo locks that the jobs take.
	Locks []Lock
	// Hints are the scenario settings that the export itself implies.
	Hints    []Hint
	Warnings []string
}

// A FileReport accounts for every row of one file.
type FileReport struct {
	Name, Format string
	// HasJobs is false for a file of nothing but Objects.
	HasJobs bool
	// Rows is Usable plus all that were Skipped. Several usable rows may be
	// attempts at one of the Jobs.
	Rows, Usable, Jobs int
	Skipped            []Skip
	// Notes tells what was assumed or left unread.
	Notes []string

	// unfinished counts the file's running and waiting jobs, and open their skipped rows by reason.
	unfinished int
	open       map[string]int
}

const exportAdvice = "finished jobs are exported by "

// AsSnapshot is String for a reader who wants the running and waiting jobs too.
func (f FileReport) AsSnapshot() string {
	if len(f.open) == 0 {
		return f.String()
	}
	parts := []string{fmt.Sprintf("%s: %s, %s", f.Name, f.Format, plural(f.Jobs+f.unfinished, "job"))}
	var skipped []string
	for _, s := range f.Skipped {
		if rows := s.Rows - f.open[s.Reason]; rows > 0 {
			skipped = append(skipped, fmt.Sprintf("%d %s", rows, s.Reason))
		}
	}
	if len(skipped) > 0 {
		parts = append(parts, "skipped "+strings.Join(skipped, ", "))
	}
	for _, note := range f.Notes {
		if !strings.HasPrefix(note, exportAdvice) {
			parts = append(parts, note)
		}
	}
	return strings.Join(parts, "; ")
}

// String tells in one line what was read, and what was skipped and why.
func (f FileReport) String() string {
	line := f.Name + ": " + f.Format + ", "
	switch {
	case !f.HasJobs:
		line += "no jobs"
	case f.Jobs == 0 && len(f.Skipped) == 1 && strings.HasPrefix(f.Skipped[0].Reason, joinedTo):
		return fmt.Sprintf("%s%d %s", line, f.Rows, f.Skipped[0].Reason)
	case f.Rows == f.Jobs:
		line += plural(f.Jobs, "job")
	default:
		line += plural(f.Jobs, "job") + " from " + plural(f.Rows, "row")
	}
	if f.Usable > f.Jobs {
		line += fmt.Sprintf(" (%d usable, %d of them further attempts or parts)", f.Usable, f.Usable-f.Jobs)
	}
	var skipped []string
	for _, s := range f.Skipped {
		skipped = append(skipped, fmt.Sprintf("%d %s", s.Rows, s.Reason))
	}
	if len(skipped) > 0 {
		line += "; skipped " + strings.Join(skipped, ", ")
	}
	return strings.Join(append([]string{line}, f.Notes...), "; ")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// A Skip counts the rows that were left out for one reason.
type Skip struct {
	Reason string
	Rows   int
}

// An Object is one Kubernetes object, from YAML or JSON, alone or in a list.
type Object struct {
	File             string
	Line             int
	APIVersion, Kind string
	JSON             []byte
}

// A Lock is an Argo semaphore or mutex.
type Lock struct {
	Name string
	// ConfigMap and Key say where a semaphore's limit is. A mutex has neither.
	ConfigMap, Key string
	// Main marks the one lock that every job takes, if there is one. Jobs list
	// only the others, by Name, in Details.Locks.
	Main bool
}

// A Hint is a scenario setting, as for --set: "lock.level", "workflow".
type Hint struct {
	Path, Value string
}
