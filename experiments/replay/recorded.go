package replay

import (
	"cmp"
	"errors"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

var errNothingRecorded = errors.New("no job has a recorded start and end to compare with; " +
	"give an export of finished jobs or a job CSV with start and end columns, or use gpuqsim run")

func hasRecord(j *sim.Job) bool {
	h := &j.More().Recorded
	return h.End.Known && (h.Start.Known || h.Outcome > sim.Succeeded) && h.Outcome != sim.Running && h.Outcome != sim.Pending
}

func firstStart(h *sim.Recorded) sim.Stamp {
	if h.FirstStart.Known {
		return h.FirstStart
	}
	return h.Start
}

// hiddenStartup reports whether part of a job's start-up is inside its recorded run time,
// and from which step on. Argo records the container's start, and Kueue the admission.
func hiddenStartup(j *sim.Job) (from sim.Cause, hides bool) {
	h := &j.More().Recorded
	switch start := firstStart(h); {
	case !start.Known:
		return 0, false
	case start == h.Admitted:
		return sim.CauseContainer, true
	case h.ContainerStarted.Known:
		return sim.CauseProcess, start == h.ContainerStarted
	default:
		return sim.CauseContainer, start == h.Created
	}
}

// recordedRecords turns the jobs' history into a run's records.
func recordedRecords(jobs []sim.Job) []sim.Record {
	records := make([]sim.Record, len(jobs))
	for i := range jobs {
		j, r := &jobs[i], &records[i]
		r.FirstStart, r.Start, r.End = units.Never, units.Never, units.Never
		if !hasRecord(j) {
			continue
		}
		h := &j.Details.Recorded
		// The clocks of two machines may put a start just before its submit.
		r.End, r.Outcome, r.Preemptions = max(h.End.At, j.Submit), cmp.Or(h.Outcome, sim.Succeeded), h.Preemptions
		if h.Start.Known {
			r.FirstStart, r.Start = max(firstStart(h).At, j.Submit), max(h.Start.At, j.Submit)
			r.Ran = max(0, r.End-r.Start)
		}
		r.Wait = min(r.Start, r.End) - j.Submit
	}
	return records
}

// summarizeRecorded also returns the parts of a gap that the stamps tell apart.
func summarizeRecorded(simulated *sim.Result, records []sim.Record, counted []bool, rules metrics.Rules) (*metrics.Summary, []string) {
	r := &sim.Result{Jobs: simulated.Jobs}
	var waiting []history.Step
	for i := range records {
		if counted[i] {
			r.End = max(r.End, records[i].End)
			waiting = append(waiting, history.Step{At: r.Jobs[i].Submit, By: 1}, history.Step{At: r.Jobs[i].Submit + records[i].Wait, By: -1})
		}
	}
	parts := measureGaps(r, records, counted)
	s := metrics.Summarize(subset(r, records, counted), rules)
	s.PeakQueue = float64(history.NewCurve(waiting).Max())
	// Nothing records why a job waited.
	s.WaitByCause, s.IdleByCause = map[string]float64{}, nil
	return s, parts
}
