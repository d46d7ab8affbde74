package public

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// ReadPhilly reads one entry of cluster_job_log. A job runs from its first start to its last end.
func ReadPhilly(f *trace.File, it *stream.Item) error {
	var from struct {
		JobID, ID, VC, User, Status string
		GPUs                        uint16      `json:"num_gpus"`
		Submitted                   stream.Text `json:"submitted_time"`
		Attempts                    []struct {
			Start  stream.Text `json:"start_time"`
			End    stream.Text `json:"end_time"`
			Detail []struct{ GPUs []string }
		}
	}
	if err := it.Decode(&from); err != nil {
		return err
	}
	f.Holds("Philly", "")
	f.Dated = true
	var fault error
	stamp := func(text stream.Text) sim.Stamp {
		if cell.Absent([]byte(text)) {
			return sim.Stamp{}
		}
		at, _, err := f.Parser.Instant([]byte(text), units.Second)
		fault = cmp.Or(fault, err)
		return sim.At(at)
	}
	submit := stamp(from.Submitted)
	f.Trace.Numbered++
	if !submit.Known {
		f.Skip(trace.NoSubmit, 1)
		return nil
	}
	history := sim.Recorded{Outcome: trace.Outcomes[cell.Normal(from.Status)]}
	d, gpus := request.NewDemand(), int64(from.GPUs)
	for _, a := range from.Attempts {
		history.Start, history.End = trace.Earlier(history.Start, stamp(a.Start)), stamp(a.End)
		if len(a.Detail) > 0 {
			d.Pods, gpus = int64(len(a.Detail)), 0
		}
		for _, machine := range a.Detail {
			gpus += int64(len(machine.GPUs))
		}
	}
	d.Total[units.GPU] = gpus * units.OneGPU
	shape, err := f.Trace.ShapeFor(d)
	if err := cmp.Or(fault, err); err != nil {
		return err
	}
	return f.At(it.Line).AddRecorded(&sim.Job{
		ID: cmp.Or(from.JobID, from.ID, f.Trace.RowNumber()), Submit: submit.At, Duration: trace.Unknown, Shape: shape,
		Owner: f.Trace.Owner(sim.Owner{Queue: from.VC, User: from.User}), Details: f.Trace.Keep(&sim.Details{Recorded: history}),
	}, false)
}
