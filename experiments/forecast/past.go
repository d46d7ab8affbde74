package forecast

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

const (
	// recentJobs is how far back past forecasts are made.
	recentJobs = 10_000
	// Forecasts are made at up to mostSnapshots submits. Long queues get fewer, down to
	// fewestSnapshots, so that about pastBudget jobs are simulated in all.
	mostSnapshots, fewestSnapshots, pastBudget = 1500, 20, 100_000
	// pastSamples is the number of waiting jobs that all these forecasts are checked on.
	pastSamples = 6000
)

// A sample is a forecast that was made for one job in the past, and what then happened.
type sample struct {
	situation
	// at is when it was made, and start when the job really started.
	at, start sim.Time
	// fresh means that it was made at the job's own submit.
	fresh bool
}

// pastForecasts forecasts the queue as it stood at some recent submits. Each knows nothing
// that came later, except typical run times. depth multiplies how far back they go.
func pastForecasts(s *scenario.Scenario, q *snapshot, times *runTimes, depth int) ([]sample, error) {
	jobs := q.submitted
	s = s.WithJobs(&traces.Trace{Origin: s.Origin}, traces.Workload{Assume: s.Workload().Assume})
	picks := pickSnapshots(jobs, depth)
	present := presentAt(jobs, picks)
	found := make([][]sample, len(picks))
	err := run.Each(len(picks), false, func(k int) error {
		then := &snapshot{now: jobs[picks[k]].Submit, origin: s.Origin}
		for _, i := range present[k] {
			then.add(asKnownAt(jobs[i], then.now))
		}
		then.settleDependencies()
		then.startClockAtFirstSubmit()
		p, err := newPlan(s.WithJobs(&traces.Trace{Origin: then.origin}, s.Workload()), then, nil, times)
		if err != nil {
			return nil //nolint:nilerr // no run time could be guessed for some job, so that forecast is left out
		}
		waits, err := p.medianWaits()
		found[k] = samplesOf(jobs, present[k], picks[k], waits, depth*pastSamples/len(picks))
		return err
	})
	return slices.DeleteFunc(slices.Concat(found...), func(s sample) bool { return s.start > q.exportNow }), err
}

// asKnownAt hides the start of a job that has only just come, even if it started in the same second.
func asKnownAt(j sim.Job, now sim.Time) sim.Job {
	if j.Submit == now {
		d := *j.More()
		d.Recorded, d.Cancel, d.Hold = sim.Recorded{Outcome: sim.Pending}, sim.Stamp{}, 0
		j.Duration, j.Fails, j.Details = -1, 0, &d
	}
	return j
}

// goneAt is when a job left the queue or its GPUs, or Never.
func goneAt(j *sim.Job) sim.Time {
	switch h := &j.More().Recorded; {
	case h.Outcome == sim.Running || h.Outcome == sim.Pending:
		return units.Never
	case h.End.Known:
		return h.End.At
	}
	return j.Submit
}

// pickSnapshots returns the jobs at whose submits to forecast, evenly spread.
func pickSnapshots(jobs []sim.Job, depth int) (picks []int) {
	gone := make(history.Times, len(jobs))
	for i := range jobs {
		gone[i] = goneAt(&jobs[i])
	}
	slices.Sort(gone)
	first, present := max(0, len(jobs)-depth*recentJobs), 0
	for i := first; i < len(jobs); i++ {
		present += max(1, i+1-gone.UpTo(jobs[i].Submit))
	}
	recent := len(jobs) - first
	n := min(recent, depth*max(fewestSnapshots, min(mostSnapshots, pastBudget*recent/present)))
	for k := range n {
		picks = append(picks, first+k*recent/n)
	}
	return picks
}

// presentAt lists, for each pick, the jobs that had come by its submit and were not yet gone.
func presentAt(jobs []sim.Job, picks []int) [][]int {
	lists := make([][]int, len(picks))
	var present []int
	next := 0
	for k, pick := range picks {
		now := jobs[pick].Submit
		for ; next < len(jobs) && jobs[next].Submit <= now; next++ {
			present = append(present, next)
		}
		present = slices.DeleteFunc(present, func(i int) bool { return goneAt(&jobs[i]) <= now })
		lists[k] = slices.Clone(present)
	}
	return lists
}

// samplesOf samples the picked job, and every so many of the other waiting ones: about most in all.
func samplesOf(jobs []sim.Job, present []int, pick int, waits map[string]sim.Time, most int) (samples []sample) {
	now, stride := jobs[pick].Submit, len(waits)/most+1
	seen := 0
	for _, i := range present {
		j := &jobs[i]
		start := j.More().Recorded.Start
		wait, waiting := waits[j.ID]
		if waiting {
			seen++
		}
		if start.Known && waiting && (seen%stride == 0 || i == pick) {
			samples = append(samples, sample{situationOf(j, now, wait), now, max(start.At, now), i == pick})
		}
	}
	return samples
}

// medianWaits simulates the queue once, with the median of each run time and no expected
// arrival. It returns how long after the snapshot each waiting job starts, if it does.
func (p *plan) medianWaits() (map[string]sim.Time, error) {
	plain := *p
	plain.snapshot = new(*p.snapshot)
	plain.expected, plain.medians = nil, true
	jobs, err := plain.jobs(0)
	if err != nil {
		return nil, err
	}
	cfg, err := p.scenario.Config(jobs, 0)
	if err != nil {
		return nil, err
	}
	r, err := sim.Run(cfg)
	if err != nil {
		return nil, err
	}
	waits := map[string]sim.Time{}
	for i := range jobs {
		if start := r.Records[i].FirstStart; start != units.Never && !jobs[i].More().Recorded.Start.Known {
			waits[jobs[i].ID] = max(0, start-p.now)
		}
	}
	return waits, nil
}
