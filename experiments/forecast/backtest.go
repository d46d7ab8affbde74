package forecast

import (
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// slack is how far outside its range a start still counts as covered.
	slack = units.Minute
	// recentWaits is the number of waits behind the baseline range, which uses no model.
	recentWaits = 200
)

// A Backtest says how the 80% ranges would have done on the later jobs of a log.
type Backtest struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Jobs is the number that were forecast, each at its submit, and LongWaits the
	// number of those that waited for over ten minutes.
	Jobs      int `json:"jobs"`
	LongWaits int `json:"long_waits"`
	Score
	// Recent is the range of the latest waits, with no simulation.
	Recent Score    `json:"recent_waits"`
	Notes  []string `json:"notes,omitempty"`
}

// A Score is how well some ranges did.
type Score struct {
	// Coverage is the share of starts that fell in their range, give or take a minute.
	Coverage float64 `json:"coverage"`
	// LongCoverage is the same for the long waits, or nil if there were none.
	LongCoverage *float64 `json:"long_coverage"`
	// Width is the median of high minus low. Ratio is the median of high over low, with a
	// minute added to both.
	Width float64 `json:"width_s"`
	Ratio float64 `json:"width_ratio"`
}

// RunBacktest forecasts jobs of the log's second half from what was known at their submits.
func RunBacktest(in *scenario.Inputs, opts Options) (*Backtest, error) {
	s, err := in.Resolve(opts.Settings...)
	if err != nil {
		return nil, err
	}
	q, err := takeSnapshot(s, opts)
	if err != nil {
		return nil, err
	}
	tooShort := fmt.Errorf("a backtest needs about %d finished jobs with their starts, and there are %d; export a longer history", 4*fewestHistory, len(q.finished))
	if len(q.finished) < 2*fewestHistory {
		return nil, tooShort
	}
	// The cluster and the run times are learnt from before the first job that is judged.
	split := q.submitted[len(q.submitted)-min(len(q.submitted)/2, recentJobs)].Submit
	earlier := &snapshot{now: split}
	for i := range q.submitted {
		earlier.add(q.submitted[i])
	}
	s, notes, err := completeCluster(in, opts.Settings, earlier)
	if err != nil {
		return nil, err
	}
	samples, err := pastForecasts(s, q, newRunTimes(earlier.finished, s.Workload().Assume.Duration), 2)
	if err != nil {
		return nil, err
	}
	b := judge(samples, split)
	if b.Jobs == 0 {
		return nil, tooShort
	}
	b.Version, b.Name, b.Notes = metrics.Version, s.Name, notes
	return b, nil
}

// judge scores the forecasts made at submits after split. Each is calibrated only on what was known by then.
func judge(samples []sample, split sim.Time) *Backtest {
	var waits []sim.Time
	var ranges, recent []spread
	var known []sample
	for i, s := range samples {
		if !s.fresh || s.at < split {
			continue
		}
		known = slices.DeleteFunc(append(known[:0], samples[:i]...), func(other sample) bool { return other.start > s.at || other.at == s.at })
		if len(known) < fewestHistory {
			continue
		}
		waits = append(waits, s.start-s.at)
		ranges = append(ranges, calibrated(known, s.situation))
		recent = append(recent, spreadOf(latestWaits(known)))
	}
	if len(waits) == 0 {
		return &Backtest{}
	}
	long := slices.DeleteFunc(slices.Clone(waits), func(w sim.Time) bool { return w <= history.LongWait })
	return &Backtest{Jobs: len(waits), LongWaits: len(long), Score: scoreOf(waits, ranges), Recent: scoreOf(waits, recent)}
}

func latestWaits(samples []sample) []sim.Time {
	waits := make([]sim.Time, 0, recentWaits)
	for i := len(samples) - 1; i >= 0 && len(waits) < recentWaits; i-- {
		if samples[i].fresh || i == 0 && len(waits) == 0 {
			waits = append(waits, samples[i].start-samples[i].at)
		}
	}
	return waits
}

func scoreOf(waits []sim.Time, ranges []spread) Score {
	var covered, long, longCovered float64
	widths, ratios := make([]float64, len(waits)), make([]float64, len(waits))
	for i, wait := range waits {
		low, high := ranges[i][0], ranges[i][2]
		hit := float64(oneIf(low-slack <= wait && wait <= high+slack))
		covered += hit
		if wait > history.LongWait {
			long, longCovered = long+1, longCovered+hit
		}
		widths[i], ratios[i] = (high - low).Seconds(), float64(high+slack)/float64(low+slack)
	}
	slices.Sort(widths)
	slices.Sort(ratios)
	s := Score{Coverage: rounding.Figure(covered / float64(len(waits))), Width: rank.Percentile(widths, 50), Ratio: math.Round(rank.Percentile(ratios, 50)*10) / 10}
	if long > 0 {
		s.LongCoverage = new(rounding.Figure(longCovered / long))
	}
	return s
}
