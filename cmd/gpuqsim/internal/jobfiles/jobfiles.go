// Package jobfiles writes a run job by job: jobs.csv and events.csv.
package jobfiles

import (
	"io"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// batch is how much text gathers before it is written.
const batch = 128 << 10

// writeRows writes a header and then what row appends for 0 to n-1.
func writeRows(w io.Writer, header []byte, n int, row func(out []byte, i int) []byte) error {
	out := append(append(make([]byte, 0, 2*batch), header...), '\n')
	for i := range n {
		if out = row(out, i); len(out) >= batch {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	_, err := w.Write(out)
	return err
}

// WriteJobs writes a row for each job that was submitted: what happened to it, what
// it asked for, and its wait by cause. The file reads back as a trace.
func WriteJobs(w io.Writer, r *sim.Result) error {
	columns, causes := traces.NewColumns(r.Jobs, "recorded_"), sim.Causes()
	header := columns.AppendHeader([]byte("id,submit,first_start,start,end,wait,preemptions,outcome,flavor"))
	for _, cause := range causes {
		header = append(header, ",wait_"+cause.String()...)
	}
	return writeRows(w, header, len(r.Jobs), func(out []byte, i int) []byte {
		job, record := &r.Jobs[i], &r.Records[i]
		if record.Outcome == sim.Unsubmitted {
			return out
		}
		out = traces.AppendText(out, job.ID)
		for _, t := range [...]sim.Time{job.Submit, record.FirstStart, record.Start, record.End, record.Wait} {
			if out = append(out, ','); t != units.Never {
				out = t.AppendSeconds(out)
			}
		}
		out = strconv.AppendInt(append(out, ','), int64(record.Preemptions), 10)
		out = append(append(out, ','), record.Outcome.String()...)
		out = columns.Append(traces.AppendText(append(out, ','), r.Flavor(i)), job)
		shares := r.Waits(i)
		for _, cause := range causes {
			if len(shares) > 0 && shares[0].Cause == cause {
				out, shares = shares[0].Time.AppendSeconds(append(out, ',')), shares[1:]
			} else {
				out = append(out, ',', '0')
			}
		}
		return append(out, '\n')
	})
}

// WriteEvents writes a row for each of the run's events, in time order.
func WriteEvents(w io.Writer, r *sim.Result) error {
	evictions := r.Evictions
	return writeRows(w, []byte("time,id,event,kind,outcome,by"), len(r.Events), func(out []byte, i int) []byte {
		event := r.Events[i]
		isJob := int(event.Job) < len(r.Jobs)
		out = traces.AppendText(append(event.At.AppendSeconds(out), ','), r.Job(int(event.Job)).ID)
		if out = append(append(out, ','), event.Kind.String()...); isJob {
			out = append(out, ",job,"...)
		} else {
			out = append(out, ",service,"...)
		}
		if event.Kind == sim.EventEnd && isJob {
			out = append(out, r.Records[event.Job].Outcome.String()...)
		}
		if out = append(out, ','); event.Kind == sim.EventEvict && len(evictions) > 0 {
			if by := evictions[0].By; by >= 0 {
				out = traces.AppendText(out, r.Job(by).ID)
			}
			evictions = evictions[1:]
		}
		return append(out, '\n')
	})
}
