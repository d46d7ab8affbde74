package infer

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// maxTrialRuns bounds the jobs that each candidate is simulated on.
const maxTrialRuns = 40_000

// A trial is a stretch of the log on which candidates are simulated.
type trial struct {
	*given
	runs []history.Run
	// jobs holds the earlier jobs that had not ended when the stretch began, then the
	// stretch itself. A run's index in it is its Index plus offset.
	jobs   []sim.Job
	offset int
	during history.Span
	// losses caches each candidate's loss, since several steps may offer the same one.
	losses sync.Map
}

// newTrial takes the stretch of a long log in which jobs waited most.
func (g *given) newTrial(all []history.Run) *trial {
	n := min(len(all), maxTrialRuns)
	first, sum, most := 0, 0.0, 0.0
	for i := n; i < len(all); i++ {
		sum += history.LogWait(all[i].Wait().Seconds()) - history.LogWait(all[i-n].Wait().Seconds())
		if sum > most {
			first, most = i-n+1, sum
		}
	}
	t := &trial{given: g, runs: all[first : first+n]}
	t.during.From = t.runs[0].Job.Submit
	for i := range t.runs {
		t.during.To = max(t.during.To, t.runs[i].End)
	}
	for _, r := range all[:first] {
		if r.End > t.during.From {
			// The jobs that it waited for are missing, so keep it from starting early.
			j, d := *r.Job, *r.Job.More()
			d.Eligible, j.Details = min(r.Start, t.during.From), &d
			t.jobs = append(t.jobs, j)
		}
	}
	t.offset = len(t.jobs) - t.runs[0].Index
	t.jobs = append(t.jobs, g.jobs[t.runs[0].Index:t.runs[n-1].Index+1]...)
	dropMissingPredecessors(t.jobs)
	return t
}

func dropMissingPredecessors(jobs []sim.Job) {
	present := make(map[string]bool, len(jobs))
	for i := range jobs {
		present[jobs[i].ID] = true
	}
	keep := func(ids []string) []string {
		return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !present[id] })
	}
	for i := range jobs {
		if len(jobs[i].More().After) > 0 {
			d := *jobs[i].Details
			d.After, d.AfterOK, jobs[i].Details = keep(d.After), keep(d.AfterOK), &d
		}
	}
}

// loss measures how far a simulation is from the record.
func (t *trial) loss(m *model) (float64, error) {
	settings, holds := m.overrides(m.settings(), m.outageSettings(t.during)), m.scenarioHolds(t.runs)
	key := keyOf(settings, holds)
	if loss, known := t.losses.Load(key); known {
		return loss.(float64), nil
	}
	wait, err := t.waits(settings, holds)
	if err != nil {
		return 0, err
	}
	loss := lossOf(t.runs, wait)
	t.losses.Store(key, loss)
	return loss, nil
}

// waits simulates the stretch. A job that never started counts as having waited to the end.
func (t *trial) waits(settings []scenario.Setting, holds []scenario.Hold) (func(*history.Run) sim.Time, error) {
	s, err := t.resolve(settings, holds)
	if err != nil {
		return nil, err
	}
	r, err := simulate(s, t.jobs)
	if err != nil {
		return nil, err
	}
	return func(run *history.Run) sim.Time {
		return min(r.Records[run.Index+t.offset].Start, r.End) - run.Job.Submit
	}, nil
}

// lossOf compares waits job by job, week by week, in the mean and in the tail. It uses
// ratios and ranks, so that no long wait outweighs the rest.
func lossOf(runs []history.Run, simulated func(*history.Run) sim.Time) float64 {
	n := len(runs)
	recorded, predicted := make([]float64, n), make([]float64, n)
	var byJob, byWeek, sumRecorded, sumPredicted float64
	for i := range runs {
		recorded[i], predicted[i] = runs[i].Wait().Seconds(), simulated(&runs[i]).Seconds()
		byJob += distance(recorded[i], predicted[i])
		sumRecorded += recorded[i]
		sumPredicted += predicted[i]
	}
	weeks := history.Weeks(n, func(i int) (_, _, _ sim.Time) {
		return runs[i].Job.Submit, runs[i].Wait(), units.FromSeconds(predicted[i])
	})
	for _, w := range weeks {
		byWeek += distance(w.Recorded, w.Predicted) / float64(len(weeks))
	}
	if agreement := history.RankCorrelation(weeks); !math.IsNaN(agreement) {
		byWeek += 1 - agreement
	}
	slices.Sort(recorded)
	slices.Sort(predicted)
	mean, tail := distance(sumRecorded/float64(n), sumPredicted/float64(n)), distance(rank.Percentile(recorded, 95), rank.Percentile(predicted, 95))
	return byJob/float64(n) + byWeek + mean + tail
}

func distance(a, b float64) float64 { return math.Abs(history.LogWait(a) - history.LogWait(b)) }

// simulate runs some of the log's jobs once, under the scenario's holds.
func simulate(s *scenario.Scenario, jobs []sim.Job) (*sim.Result, error) {
	return s.WithJobs(&traces.Trace{Jobs: jobs}, traces.Workload{}).Run(0)
}

// keyOf is the same for two candidates that would be simulated alike.
func keyOf(settings []scenario.Setting, holds []scenario.Hold) [sha256.Size]byte {
	return sha256.Sum256(fmt.Append(nil, settings, holds))
}
