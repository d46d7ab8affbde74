package trace

import (
	"fmt"
	"slices"
	"strings"
)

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
	// lostWaiting is set if waiting jobs were left out because their requests are not shown.
	lostWaiting bool
}

const exportAdvice = "finished jobs are exported by "

// LacksWaiting reports whether waiting jobs were left out because their requests are not shown.
func (f FileReport) LacksWaiting() bool { return f.lostWaiting }

// AsSnapshot is String for a reader who wants the running and waiting jobs too.
func (f FileReport) AsSnapshot() string {
	if f.lostWaiting {
		f.Notes = append(slices.Clip(f.Notes), "waiting jobs show no GPUs and are left out; add ReqTRES to the export")
	}
	if len(f.open) == 0 {
		return f.String()
	}
	f.Notes = slices.DeleteFunc(slices.Clone(f.Notes), func(note string) bool { return strings.HasPrefix(note, exportAdvice) })
	return f.withSkips(fmt.Sprintf("%s: %s, %s", f.Name, f.Format, Plural(f.Jobs+f.unfinished, "job")), f.open)
}

// String tells in one line what was read, and what was skipped and why.
func (f FileReport) String() string {
	line := f.Name + ": " + f.Format + ", "
	switch {
	case !f.HasJobs:
		line += "no jobs"
	case f.Jobs == 0 && len(f.Skipped) == 1 && strings.HasPrefix(f.Skipped[0].Reason, JoinedTo):
		return fmt.Sprintf("%s%d %s", line, f.Rows, f.Skipped[0].Reason)
	case f.Rows == f.Jobs:
		line += Plural(f.Jobs, "job")
	default:
		line += Plural(f.Jobs, "job") + " from " + Plural(f.Rows, "row")
	}
	if f.Usable > f.Jobs {
		line += fmt.Sprintf(" (%d usable, %d of them further attempts or parts)", f.Usable, f.Usable-f.Jobs)
	}
	return f.withSkips(line, nil)
}

// withSkips adds the skipped rows, less those that are used after all, and the notes.
func (f FileReport) withSkips(line string, used map[string]int) string {
	var skipped []string
	for _, s := range f.Skipped {
		if rows := s.Rows - used[s.Reason]; rows > 0 {
			skipped = append(skipped, fmt.Sprintf("%d %s", rows, s.Reason))
		}
	}
	if len(skipped) > 0 {
		line += "; skipped " + strings.Join(skipped, ", ")
	}
	return strings.Join(append([]string{line}, f.Notes...), "; ")
}

// Plural counts a noun: "1 job", "2 jobs".
func Plural(n int, noun string) string {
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
