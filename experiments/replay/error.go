package replay

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxMisses bounds the list of the jobs that were missed by most.
const maxMisses = 10

// An Error is predicted minus recorded. Those of single jobs are of the first replication.
type Error struct {
	GroupError
	// Outcomes is the number of jobs that ended in another way than was recorded.
	Outcomes int                   `json:"outcomes_differ"`
	ByQueue  map[string]GroupError `json:"by_queue"`
	Misses   []Miss                `json:"missed_most"`
}

// A GroupError is the error for some jobs. Keys that end in "_s" are seconds. The others
// are fractions of the recorded figure, or nil if that is 0 and the prediction is not.
type GroupError struct {
	DrainSeconds *float64      `json:"drain_s"`
	Drain        *float64      `json:"drain"`
	WaitSeconds  metrics.Waits `json:"wait_s"`
	Wait         WaitFractions `json:"wait"`
	// PerJob sums up the absolute errors of the single jobs' waits.
	PerJob metrics.Waits `json:"per_job_s"`
}

// WaitFractions are the errors of [metrics.Waits] as fractions.
type WaitFractions struct {
	Mean *float64 `json:"mean"`
	P50  *float64 `json:"p50"`
	P95  *float64 `json:"p95"`
	P99  *float64 `json:"p99"`
	Max  *float64 `json:"max"`
}

// A Miss is one job whose wait was predicted badly.
type Miss struct {
	ID        string  `json:"id"`
	Queue     string  `json:"queue"`
	GPUs      float64 `json:"gpus"`
	Recorded  float64 `json:"recorded_wait_s"`
	Predicted float64 `json:"predicted_wait_s"`
	Error     float64 `json:"error_s"`
	// Outcome is the predicted one, where it differs from the recorded.
	Outcome string `json:"predicted_outcome,omitempty"`
}

func (p *Pair) miss() sim.Time {
	return max(p.Predicted.Wait-p.Recorded.Wait, p.Recorded.Wait-p.Predicted.Wait)
}

// outcomeDiffers accepts a predicted success for any job that really ran, since the trace
// gives its run time but not why it ended.
func (p *Pair) outcomeDiffers() bool {
	return p.Predicted.Outcome != p.Recorded.Outcome && (p.Predicted.Outcome != sim.Succeeded || p.Recorded.Start == units.Never)
}

func errorOf(c *Comparison) Error {
	e := Error{ByQueue: map[string]GroupError{}, Misses: missedMost(c.Jobs)}
	all, byQueue := make([]sim.Time, len(c.Jobs)), map[string][]sim.Time{}
	for i := range c.Jobs {
		p := &c.Jobs[i]
		queue := metrics.Label("queue", p.Job)
		all[i] = p.miss()
		byQueue[queue] = append(byQueue[queue], all[i])
		if p.outcomeDiffers() {
			e.Outcomes++
		}
	}
	whole := func(s *metrics.Summary) *metrics.Group { return &metrics.Group{Drain: s.Drain, Wait: s.Wait} }
	e.GroupError = groupError(whole(c.Recorded), whole(c.Predicted), all)
	for queue, recorded := range c.Recorded.ByQueue {
		if predicted := c.Predicted.ByQueue[queue]; predicted != nil {
			e.ByQueue[queue] = groupError(recorded, predicted, byQueue[queue])
		}
	}
	return e
}

func groupError(recorded, predicted *metrics.Group, misses []sim.Time) GroupError {
	e := GroupError{PerJob: describe(misses)}
	if recorded.Drain != nil && predicted.Drain != nil {
		e.DrainSeconds = new(0.0)
		*e.DrainSeconds, e.Drain = difference(*recorded.Drain, *predicted.Drain)
	}
	r, p := &recorded.Wait, &predicted.Wait
	e.WaitSeconds.Mean, e.Wait.Mean = difference(r.Mean, p.Mean)
	e.WaitSeconds.P50, e.Wait.P50 = difference(r.P50, p.P50)
	e.WaitSeconds.P95, e.Wait.P95 = difference(r.P95, p.P95)
	e.WaitSeconds.P99, e.Wait.P99 = difference(r.P99, p.P99)
	e.WaitSeconds.Max, e.Wait.Max = difference(r.Max, p.Max)
	return e
}

func difference(recorded, predicted float64) (seconds float64, fraction *float64) {
	seconds = rounding.Figure(predicted - recorded)
	if recorded == 0 && seconds != 0 {
		return seconds, nil
	}
	return seconds, new(rounding.Figure(seconds / cmp.Or(recorded, 1)))
}

// describe sorts times, and returns their mean and percentiles.
func describe(times []sim.Time) metrics.Waits {
	if len(times) == 0 {
		return metrics.Waits{}
	}
	slices.Sort(times)
	sum := 0.0
	for _, t := range times {
		sum += t.Seconds()
	}
	at := func(percent int) float64 { return rank.Percentile(times, percent).Seconds() }
	return metrics.Waits{Mean: rounding.Figure(sum / float64(len(times))), P50: at(50), P95: at(95), P99: at(99), Max: at(100)}
}

func missedMost(pairs []Pair) []Miss {
	var worst []*Pair
	for i := range pairs {
		if p := &pairs[i]; p.miss() > 0 && (len(worst) < maxMisses || p.miss() > worst[maxMisses-1].miss()) {
			worst = append(worst, p)
			slices.SortStableFunc(worst, func(a, b *Pair) int { return cmp.Compare(b.miss(), a.miss()) })
			worst = worst[:min(len(worst), maxMisses)]
		}
	}
	misses := make([]Miss, len(worst))
	for i, p := range worst {
		misses[i] = Miss{
			ID: p.Job.ID, Queue: metrics.Label("queue", p.Job), GPUs: float64(units.QuantityOf(units.GPU, p.Job.Shape.GPUs())),
			Recorded: p.Recorded.Wait.Seconds(), Predicted: p.Predicted.Wait.Seconds(), Error: (p.Predicted.Wait - p.Recorded.Wait).Seconds(),
		}
		if p.outcomeDiffers() {
			misses[i].Outcome = p.Predicted.Outcome.String()
		}
	}
	return misses
}
