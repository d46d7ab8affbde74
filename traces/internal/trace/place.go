package trace

import (
	"fmt"

	"github.com/gpuqsim/gpuqsim/sim"
)

// The reasons for skipping a row that several formats share.
const (
	NoSubmit = "no submit"
	NoStart  = "no start"
	NoEnd    = "no end"
	NoGPU    = "no GPU"
	Repeated = "repeat"
	JoinedTo = "joined to a "
	// OtherRecord is for the entries of a log beside the one that stands for the job.
	OtherRecord = "other record"
)

// Unknown is the Duration of a job whose file does not give it.
const Unknown sim.Time = -1

// The limits on the jobs of all files, on one job's failed attempts, and on the
// dependencies that an export's few words may stand for, as between two arrays.
const (
	MaxJobs  = 20_000_000
	MaxFails = 10_000
	MaxLinks = 20_000_000
)

// The errors for those limits.
var (
	ErrTooMany      = fmt.Errorf("there are more than %d million jobs; export a shorter period", MaxJobs/1_000_000)
	ErrTooManyLinks = fmt.Errorf("the jobs wait for each other in more than %d million pairs", MaxLinks/1_000_000)
)

// A Place is the line of a file where a row or an object starts. Its methods turn that into a job.
type Place struct {
	File *File
	Line int
}

func (at Place) String() string { return fmt.Sprintf("%s:%d", at.File.Name, at.Line) }

// TooMany is the error for the row that passes MaxJobs.
func (at Place) TooMany() error { return fmt.Errorf("%s: %w", at, ErrTooMany) }

// Add takes a job from a usable row.
func (at Place) Add(job *sim.Job) error {
	b := at.File.Trace
	if job.Duration < 0 || job.Details != nil && len(job.Details.After) > 0 {
		if job.Details == nil {
			job.Details = b.NewDetails()
		}
		job.Details.Source = at.String()
	}
	if job.Limit == 0 && job.More().Recorded.End.Known {
		job.Details.RanInFull = true
	}
	if b.list.count() >= MaxJobs {
		return at.TooMany()
	}
	at.File.Usable++
	at.File.Jobs++
	b.list.add(job, at)
	return nil
}

// AddUnfinished takes a job that is still waiting or running. It counts no row.
func (at Place) AddUnfinished(job *sim.Job) error {
	l, history := &at.File.Trace.list, &job.Details.Recorded
	if l.count() >= MaxJobs {
		return at.TooMany()
	}
	history.Outcome = sim.Pending
	if history.Start.Known {
		history.Outcome = sim.Running
	}
	l.unfinished, l.unfinishedPlaces = append(l.unfinished, *job), append(l.unfinishedPlaces, at)
	return nil
}

// AddRecorded takes a job from an export, if it ran to an end on a GPU or still may.
// Its Details must be set. A negative Duration is taken from the recorded times.
func (at Place) AddRecorded(job *sim.Job, keepCPU bool) error {
	f, history := at.File, &job.Details.Recorded
	if !history.Start.Known || !history.End.Known {
		if f.SkipUnended(job, keepCPU) {
			return at.AddUnfinished(job)
		}
		return nil
	}
	f.Saw(sim.At(job.Submit), history.Created, history.Admitted, history.Start, history.End)
	wanted := f.Wants(job, keepCPU)
	f.sawQueue(job, wanted)
	switch {
	case !wanted:
		f.Skip(NoGPU, 1)
		return nil
	case job.Duration >= 0:
	case history.End.At < history.Start.At:
		f.Skip("end before start", 1)
		return nil
	default:
		job.Duration = history.End.At - history.Start.At
	}
	if !history.Outcome.Ended() {
		history.Outcome = sim.Unsubmitted
	}
	// A job that was let run past its limit must not be cut short.
	if job.Limit > 0 && history.Outcome == sim.Succeeded {
		job.Limit = max(job.Limit, job.Duration)
	}
	return at.Add(job)
}
