// Package jobfiles writes a run job by job: jobs.csv and events.csv.
package jobfiles

import (
	"io"
	"strconv"
	"strings"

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
		out = row(out, i)
		if len(out) >= batch {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	_, err := w.Write(out)
	return err
}

// A timeText remembers the last time that it wrote, as the next is often the same.
type timeText struct {
	last sim.Time
	text []byte
}

func (m *timeText) append(out []byte, t sim.Time) []byte {
	if t != m.last || m.text == nil {
		m.last, m.text = t, t.AppendSeconds(m.text[:0])
	}
	return append(out, m.text...)
}

// WriteJobs writes a row for each job that was submitted: what happened to it, what
// it asked for, and its wait by cause. The file reads back as a trace.
func WriteJobs(w io.Writer, r *sim.Result) error {
	columns, causes := traces.NewColumns(r.Jobs, "recorded_"), sim.Causes()
	header := columns.AppendHeader([]byte("id,submit,first_start,start,end,wait,preemptions,outcome,flavor"))
	for _, cause := range causes {
		header = append(header, ",wait_"+cause.String()...)
	}
	header = append(header, ",node_list,admitted_pods"...)
	var times timeText
	zeros := strings.Repeat(",0", len(causes))
	return writeRows(w, header, len(r.Jobs), func(out []byte, i int) []byte {
		job, record := &r.Jobs[i], &r.Records[i]
		if record.Outcome == sim.Unsubmitted {
			return out
		}
		out = traces.AppendText(out, job.ID)
		for _, t := range [...]sim.Time{job.Submit, record.FirstStart, record.Start, record.End, record.Wait} {
			out = append(out, ',')
			if t != units.Never {
				out = times.append(out, t)
			}
		}
		out = strconv.AppendInt(append(out, ','), int64(record.Preemptions), 10)
		out = append(append(out, ','), record.Outcome.String()...)
		out = columns.Append(traces.AppendText(append(out, ','), r.Flavor(i)), job)
		next := sim.Cause(0)
		for _, share := range r.Waits(i) {
			out = append(out, zeros[:2*(share.Cause-next)]...)
			out, next = share.Time.AppendSeconds(append(out, ',')), share.Cause+1
		}
		out = append(out, zeros[2*next:]...)
		out = traces.AppendText(append(out, ','), r.NodeList(i))
		out = strconv.AppendInt(append(out, ','), int64(r.AdmittedPods(i)), 10)
		return append(out, '\n')
	})
}

// WriteEvents writes a row for each of the run's events, in time order.
func WriteEvents(w io.Writer, r *sim.Result) error {
	// Jobs end out of order, so looking each one up in its record would miss the cache.
	outcomes := make([]sim.Outcome, len(r.Records))
	for i := range outcomes {
		outcomes[i] = r.Records[i].Outcome
	}
	var times timeText
	evictions := r.Evictions
	return writeRows(w, []byte("time,id,event,kind,outcome,by"), len(r.Events), func(out []byte, i int) []byte {
		event := r.Events[i]
		isJob := int(event.Job) < len(r.Jobs)
		out = traces.AppendText(append(times.append(out, event.At), ','), r.Job(int(event.Job)).ID)
		out = append(append(out, ','), event.Kind.String()...)
		if isJob {
			out = append(out, ",job,"...)
		} else {
			out = append(out, ",service,"...)
		}
		if event.Kind == sim.EventEnd && isJob {
			out = append(out, outcomes[event.Job].String()...)
		}
		out = append(out, ',')
		if event.Kind == sim.EventEvict && len(evictions) > 0 {
			if by := evictions[0].By; by >= 0 {
				out = traces.AppendText(out, r.Job(by).ID)
			}
			evictions = evictions[1:]
		}
		return append(out, '\n')
	})
}
