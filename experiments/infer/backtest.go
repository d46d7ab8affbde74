package infer

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// periods is the number of parts of the log's second half that are predicted.
	periods = 4
	// fewestBacktestRuns gives each period 50 jobs.
	fewestBacktestRuns = 2 * periods * 50
	// fewestLikeRuns is the fewest earlier jobs that a correction is taken from.
	fewestLikeRuns = 20
)

// A Period is a later part of the log, with three predictions of its mean wait in
// seconds. None of them knows a start, an outage or a hold of that period.
type Period struct {
	From     float64   `json:"from_s"`
	At       time.Time `json:"at,omitzero"`
	Jobs     int       `json:"jobs"`
	Recorded float64   `json:"recorded_wait_s"`
	// Model is the cluster inferred from the first half, with no outages or holds.
	Model float64 `json:"model_wait_s"`
	// Corrected gives each job the real wait of earlier jobs of similar size, limit and simulated wait.
	Corrected float64 `json:"corrected_wait_s"`
	// Naive is the mean wait of all earlier jobs.
	Naive float64 `json:"naive_wait_s"`
}

// backtest infers a cluster from the first half of the log, and predicts the rest.
func (g *given) backtest() ([]Period, error) {
	n := len(g.runs)
	earlier := startedBefore(g.runs, g.runs[n/2].Job.Submit)
	if n < fewestBacktestRuns || len(earlier) < fewestLikeRuns {
		return nil, nil
	}
	m, err := g.search(earlier)
	if err != nil {
		return nil, err
	}
	// The sizes of later jobs are known in advance, and some pool must fit them.
	largest := slices.MaxFunc(m.pools, func(a, b *pool) int { return cmp.Compare(a.capacity, b.capacity) })
	for i := range g.runs {
		largest.capacity = max(largest.capacity, g.runs[i].GPUs)
	}
	// If the cluster was hardly ever full, past use says nothing of its capacity.
	if m.ampleGPUs != nil || m.sizeUnknown && m.explain().Waiting[Full] < 0.05 {
		m.ampleGPUs = slices.Repeat([]int64{peakDemand(g.runs, func(r *history.Run) sim.Time { return r.Ready })}, len(m.pools))
	}
	s, err := m.scenarioOf(m.settings())
	if err != nil {
		return nil, err
	}
	r, err := simulate(s.WithHolds(nil), g.jobs)
	if err != nil {
		return nil, err
	}
	result := make([]Period, periods)
	for k := range result {
		result[k] = g.predict(g.runs[n*(periods+k)/(2*periods):n*(periods+k+1)/(2*periods)], r)
	}
	return result, nil
}

func startedBefore(runs []history.Run, t sim.Time) []history.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r history.Run) bool { return r.Start >= t })
}

type mean struct{ sum, n float64 }

func (m *mean) add(t sim.Time) { m.sum, m.n = m.sum+t.Seconds(), m.n+1 }
func (m mean) value() float64  { return m.sum / m.n }

func (g *given) predict(later []history.Run, r *sim.Result) Period {
	from := later[0].Job.Submit
	var naive, recorded, model, corrected mean
	like := map[[3]int]mean{}
	for i := range g.runs {
		run := &g.runs[i]
		if run.Start >= from {
			continue
		}
		naive.add(run.Wait())
		for _, class := range classesOf(run, r) {
			waits := like[class]
			waits.add(run.Start - run.Ready)
			like[class] = waits
		}
	}
	for i := range later {
		run := &later[i]
		wait := queueWait(run, r)
		recorded.add(run.Wait())
		model.add(run.Ready - run.Job.Submit + wait)
		classes := classesOf(run, r)
		if k := slices.IndexFunc(classes[:], func(class [3]int) bool { return like[class].n >= fewestLikeRuns }); k >= 0 {
			wait = units.FromSeconds(like[classes[k]].value())
		}
		corrected.add(run.Ready - run.Job.Submit + wait)
	}
	return Period{
		From: from.Seconds(), At: g.date(from), Jobs: len(later), Recorded: math.Round(recorded.value()),
		Model: math.Round(model.value()), Corrected: math.Round(corrected.value()), Naive: math.Round(naive.value()),
	}
}

// queueWait is the simulated wait from when the job was ready, or 0 if it never ran.
func queueWait(run *history.Run, r *sim.Result) sim.Time {
	if start := r.Records[run.Index].Start; start != units.Never {
		return max(0, start-run.Ready)
	}
	return 0
}

// classesOf returns a job's groups of similar jobs, the narrowest first. They go by
// simulated wait, size and time limit, each on a log scale.
func classesOf(run *history.Run, r *sim.Result) [3][3]int {
	wait := int(math.Log1p(queueWait(run, r).Seconds()/60) / math.Log(3))
	size := int(math.Log2(max(1, float64(run.GPUs)/float64(units.OneGPU))) / 2)
	limit := int(math.Log2(max(1, run.Limit.Seconds())) / 3)
	return [3][3]int{{wait, size, limit}, {wait, size, -1}, {wait, -1, -1}}
}
