package traces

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
)

// An input is a file that is being read.
type input struct {
	FileReport
	index  int
	parser cell.Parser
	dated  bool
	latest sim.Time
	// origin is the wall clock at second 0 of a file that is not dated, if it says so.
	origin time.Time
	// ownIDs is set where the user chose the ids, so that one given twice is a mistake.
	ownIDs bool
	// hidesRequests is set where only the jobs that have started show their GPUs.
	hidesRequests bool
}

func (f *input) at(line int) place { return place{int32(f.index), int32(line)} }

func (f *input) errorf(line int, format string, args ...any) error {
	if len(args) == 1 {
		if err, _ := args[0].(error); errors.Is(err, errTooMany) {
			return err // it names its place already
		}
	}
	return fmt.Errorf("%s:%d: %w", f.Name, line, fmt.Errorf(format, args...))
}

// locate gives the file's name to an error of a tokenizer.
func (f *input) locate(err error) error {
	if e, ok := errors.AsType[*fault.Error](err); ok {
		return f.errorf(e.Line, "%s", e.Message)
	}
	return err
}

func (f *input) skip(reason string, rows int) {
	at := slices.IndexFunc(f.Skipped, func(s Skip) bool { return s.Reason == reason })
	if at >= 0 {
		f.Skipped[at].Rows += rows
	} else if rows > 0 {
		f.Skipped = append(f.Skipped, Skip{reason, rows})
	}
}

// leftOpen marks skipped rows as those of jobs that are running or waiting.
func (f *input) leftOpen(reason string, rows int) {
	if f.open == nil {
		f.open = map[string]int{}
	}
	f.open[reason] += rows
}

func (f *input) note(text string) {
	if !slices.Contains(f.Notes, text) {
		f.Notes = append(f.Notes, text)
	}
}

// holds records a format of jobs that the file has.
func (f *input) holds(format string) {
	switch {
	case !f.HasJobs:
		f.Format, f.HasJobs = format, true
	case !strings.Contains(f.Format, format):
		f.Format += " and " + format
	}
}

// saw notes the times that the file mentions.
func (f *input) saw(stamps ...sim.Stamp) {
	for _, s := range stamps {
		f.latest = max(f.latest, s.At)
	}
}

func (f *input) report() FileReport {
	f.Rows = f.Usable
	for _, s := range f.Skipped {
		f.Rows += s.Rows
	}
	joined := slices.ContainsFunc(f.Skipped, func(s Skip) bool { return strings.HasPrefix(s.Reason, joinedTo) || s.Reason == repeated })
	if command := exportCommands[f.Format]; command != "" && f.Usable == 0 && !joined {
		f.note(exportAdvice + command)
		if strings.HasPrefix(f.Format, "sacct") && slices.ContainsFunc(f.Skipped, func(s Skip) bool { return s.Reason == noGPU }) {
			f.note("Slurm records GPUs only with AccountingStorageTRES=gres/gpu")
		}
	}
	slices.SortStableFunc(f.Skipped, func(a, b Skip) int { return cmp.Compare(b.Rows, a.Rows) })
	return f.FileReport
}
