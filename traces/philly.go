package traces

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// readPhilly reads one entry of cluster_job_log. A job runs from its first start to its last end.
func (r *reader) readPhilly(f *input, it *stream.Item) error {
	var from struct {
		JobID, ID, VC, User, Status string
		GPUs                        uint16    `json:"num_gpus"`
		Submitted                   kube.Text `json:"submitted_time"`
		Attempts                    []struct {
			Start  kube.Text `json:"start_time"`
			End    kube.Text `json:"end_time"`
			Detail []struct{ GPUs []string }
		}
	}
	if err := it.Decode(&from); err != nil {
		return err
	}
	f.holds("Philly")
	f.dated = true
	var fault error
	stamp := func(text kube.Text) sim.Stamp {
		if cell.Absent([]byte(text)) {
			return sim.Stamp{}
		}
		at, _, err := f.parser.Instant([]byte(text), units.Second)
		fault = cmp.Or(fault, err)
		return sim.At(at)
	}
	submit := stamp(from.Submitted)
	if r.numbered++; !submit.Known {
		f.skip(noSubmit, 1)
		return nil
	}
	history := sim.Recorded{Outcome: outcomeWords[normalName(from.Status)]}
	d, gpus := newDemand(), int64(from.GPUs)
	for _, a := range from.Attempts {
		history.Start, history.End = kube.Earlier(history.Start, stamp(a.Start)), stamp(a.End)
		if len(a.Detail) > 0 {
			d.pods, gpus = int64(len(a.Detail)), 0
		}
		for _, machine := range a.Detail {
			gpus += int64(len(machine.GPUs))
		}
	}
	d.total[units.GPU] = gpus * units.OneGPU
	shape, err := r.shapeFor(d)
	if err = cmp.Or(fault, err); err != nil {
		return err
	}
	return r.addRecorded(f.at(it.Line), &sim.Job{
		ID: cmp.Or(from.JobID, from.ID, r.rowNumber()), Submit: submit.At, Duration: unknown, Shape: shape,
		Owner: r.owner(sim.Owner{Queue: from.VC, User: from.User}), Details: r.keep(&sim.Details{Recorded: history}),
	}, false)
}
