package traces

import (
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"github.com/gpuqsim/gpuqsim/sim"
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
	if r.sequence.submitsFall || len(r.files) > 1 { // setClock may have moved one file's jobs past another's
		sim.SortJobs(r.Jobs)
	}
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
	sequence   sequence

	slurmRuns slurmRuns
	kube      kubeObjects

	arena   []byte
	details []sim.Details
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
	if n%sequenceLag == 0 {
		r.sequence.catchUp(r.Jobs)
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
	if !wanted && f.hidesRequests && !history.Start.Known && !history.End.Known && !history.Outcome.Ended() {
		f.lostWaiting = true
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
	if cap(r.arena)-len(r.arena) < len(b) {
		r.arena = make([]byte, 0, max(min(2*cap(r.arena)+256, 256<<10), len(b)))
	}
	start := len(r.arena)
	r.arena = r.arena[:start+len(b)]
	copy(r.arena[start:], b)
	return unsafe.String(unsafe.SliceData(r.arena[start:]), len(b)) // these bytes are never written again
}

// keep returns a copy of d that shares its allocation with many others.
func (r *reader) keep(d *sim.Details) *sim.Details {
	if len(r.details) == cap(r.details) {
		r.details = make([]sim.Details, 0, min(2*cap(r.details)+8, 1024))
	}
	r.details = append(r.details, *d)
	return &r.details[len(r.details)-1]
}
