package traces

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
)

// The reasons for skipping a row that several formats share.
const (
	noSubmit = "no submit"
	noStart  = "no start"
	noEnd    = "no end"
	noGPU    = "no GPU"
	repeated = "repeat"
	reversed = "end before start"
	joinedTo = "joined to a "
)

// unknown is the Duration of a job whose file does not give it.
const unknown sim.Time = -1

// Read recognises each source by its content, and joins them into one trace. It
// closes the sources.
func Read(sources []*Source, opts Options) (*Trace, error) {
	defer func() {
		for _, s := range sources {
			_ = s.Close() // nothing was written
		}
	}()
	parser, err := opts.parser()
	if err != nil {
		return nil, err
	}
	r := &reader{opts: opts, mapped: map[string]bool{}}
	for _, s := range sources {
		f := &input{FileReport: FileReport{Name: s.Name}, index: len(r.files), parser: parser}
		r.files = append(r.files, f)
		if err := r.readSource(f, s); err != nil {
			return nil, f.locate(err)
		}
		_ = s.Close() // at once, for a folder of thousands
	}
	for _, step := range []func() error{r.joinSlurm, r.joinKubernetes, r.checkMap, r.settleIDs, r.checkDependencies} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.setClock()
	for _, at := range r.unfinishedPlaces {
		r.files[at.file].unfinished++
	}
	sim.SortJobs(r.Jobs)
	sim.SortJobs(r.Unfinished)
	for _, f := range r.files {
		r.Files = append(r.Files, f.report())
	}
	trace := r.Trace // a copy, so that the reader's tables can be freed
	return &trace, nil
}

// A reader gathers a trace. Until setClock, the times of dated files count from 1970.
type reader struct {
	Trace
	catalog
	opts  Options
	files []*input
	// places and unfinishedPlaces run beside Jobs and Unfinished.
	places           placeList
	unfinishedPlaces []place
	// mapped holds the keys of Options.Map that some file had a use for.
	mapped map[string]bool
	// numbered counts the rows of all files that have no id column.
	numbered int
	// anyDetails says that one of Jobs has Details.
	anyDetails bool

	slurmRuns slurmRuns
	kube      kubeObjects

	arena   strings.Builder
	details []sim.Details
}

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
	if e, ok := errors.AsType[*stream.Error](err); ok {
		return f.errorf(e.Line, "%s", e.Message)
	}
	if e, ok := errors.AsType[*table.Error](err); ok {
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

var (
	jsonStart = regexp.MustCompile(`^\s*(\{\s*(["}]|$)|\[\s*([\[{\]]|$))`)
	// buriedObjects finds an export below a comment, a code fence or a tool's warning.
	buriedObjects = regexp.MustCompile(`\A(?:[^\n]*\n){1,5}[\[{]\s*["\[{]|\A\s*` + "```(?:ya?ml|json)")
	yamlKey       = regexp.MustCompile(`(?m)^(- +)?["']?(apiVersion|kind|items|metadata|spec)["']? *:(\s|$)`)
)

func (r *reader) readSource(f *input, s *Source) error {
	head := s.Head()
	switch {
	case s.err != nil:
		return s.err
	case len(bytes.TrimSpace(head)) == 0:
		return fmt.Errorf("%s: the file is empty; export it again, and check that the command printed no error", f.Name)
	case jsonStart.Match(head):
		return r.readObjects(f, s, stream.JSON)
	case startsWithHeader(head):
		// Whatever its cells hold, it is a table.
	case buriedObjects.Match(head):
		return f.errorf(1, "this line stands before the JSON or YAML; remove it, and any such line after the end")
	case yamlKey.Match(head):
		return r.readObjects(f, s, stream.YAML)
	case isSWF(head) && len(r.opts.Columns) == 0:
		return r.readSWF(f, s, head)
	}
	return r.readTable(f, s, head)
}

// add takes a job from a usable row.
func (r *reader) add(at place, job *sim.Job) error {
	if job.Duration < 0 || job.Details != nil && len(job.Details.After) > 0 {
		if job.Details == nil {
			job.Details = r.keep(&sim.Details{})
		}
		job.Details.Source = r.where(at)
	}
	r.anyDetails = r.anyDetails || job.Details != nil
	_, err := r.push(at, job)
	return err
}

// push counts a usable row, and returns the trace's copy of its job.
func (r *reader) push(at place, job *sim.Job) (*sim.Job, error) {
	f, n := r.files[at.file], len(r.Jobs)
	if n+len(r.Unfinished) >= maxJobs {
		return nil, r.tooMany(at)
	}
	f.Usable++
	f.Jobs++
	if n == cap(r.Jobs) {
		r.expect(max(1, min(n, maxJobs-n))) // append alone would copy a large slice many more times
	}
	r.places.add(at)
	r.Jobs = r.Jobs[:n+1]
	r.Jobs[n] = *job
	return &r.Jobs[n], nil
}

// addUnfinished takes a job that is still waiting or running. It counts no row.
func (r *reader) addUnfinished(at place, job *sim.Job) error {
	if len(r.Jobs)+len(r.Unfinished) >= maxJobs {
		return r.tooMany(at)
	}
	history := &job.Details.Recorded
	if history.Outcome = sim.Pending; history.Start.Known {
		history.Outcome = sim.Running
	}
	r.Unfinished, r.unfinishedPlaces = append(r.Unfinished, *job), append(r.unfinishedPlaces, at)
	return nil
}

// addRecorded takes a job from an export, if it ran to an end on a GPU. Its
// Details must be set. A negative Duration is taken from the recorded times.
func (r *reader) addRecorded(at place, job *sim.Job, keepCPU bool) error {
	f, history := r.files[at.file], &job.Details.Recorded
	wanted := keepCPU || r.opts.KeepCPU || job.Shape.GPUs() > 0
	f.saw(sim.At(job.Submit), history.Created, history.Admitted, history.Start, history.End)
	switch {
	case !history.Start.Known:
		f.skip(noStart, 1)
	case !history.End.Known:
		f.skip(noEnd, 1)
	case !wanted:
		f.skip(noGPU, 1)
	case job.Duration < 0 && history.End.At < history.Start.At:
		f.skip(reversed, 1)
	default:
		if job.Duration < 0 {
			job.Duration = history.End.At - history.Start.At
		}
		if !history.Outcome.Ended() {
			history.Outcome = sim.Unsubmitted
		}
		// A job that was let run past its limit must not be cut short.
		if job.Limit > 0 && history.Outcome == sim.Succeeded {
			job.Limit = max(job.Limit, job.Duration)
		}
		return r.add(at, job)
	}
	if wanted && !history.End.Known && !history.Outcome.Ended() {
		if history.Start.Known {
			f.leftOpen(noEnd, 1)
		} else {
			f.leftOpen(noStart, 1)
		}
		return r.addUnfinished(at, job)
	}
	return nil
}

func (r *reader) warnf(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}

// rowNumber returns the id of the present row of a file that gives none.
func (r *reader) rowNumber() string {
	var digits [20]byte
	return r.text(strconv.AppendInt(digits[:0], int64(r.numbered), 10))
}

// text returns b as a string that shares its allocation with many others.
func (r *reader) text(b []byte) string {
	if r.arena.Cap()-r.arena.Len() < len(b) {
		size := min(2*r.arena.Cap()+256, 256<<10)
		r.arena = strings.Builder{}
		r.arena.Grow(max(size, len(b)))
	}
	start := r.arena.Len()
	r.arena.Write(b)
	return r.arena.String()[start:]
}

// keep returns a copy of d that shares its allocation with many others.
func (r *reader) keep(d *sim.Details) *sim.Details {
	if len(r.details) == cap(r.details) {
		r.details = make([]sim.Details, 0, min(2*cap(r.details)+8, 1024))
	}
	r.details = append(r.details, *d)
	return &r.details[len(r.details)-1]
}

// A splitFunc calls each for every object in a JSON or YAML text.
type splitFunc func(text io.Reader, each func(*stream.Item) error) error
