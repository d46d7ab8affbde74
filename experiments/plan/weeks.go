package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	week = 7 * units.Day
	// maxWeeks is ten years. A longer trace gets no table of weeks.
	maxWeeks = 520
)

// weeklyFamilies lists the figures that mean the same for a week as for a whole trace.
var weeklyFamilies = []string{"wait", "queued", "turnaround", "slowdown"}

// A Week holds the jobs that were submitted in seven days against the goals, in the
// first replication. Goals on totals, or on the whole cluster, are left out.
type Week struct {
	From float64 `json:"from_s"`
	// Date is empty if the jobs have no dates.
	Date   string          `json:"date,omitempty"`
	Jobs   int             `json:"jobs"`
	Met    bool            `json:"met"`
	Missed []compare.Check `json:"missed,omitempty"`
}

func weeksOf(r *sim.Result, s *scenario.Scenario, goals []metrics.Goal) (weeks []Week) {
	var weekly []metrics.Goal
	for _, goal := range goals {
		if family, _, _ := strings.Cut(goal.Metric.Name, "."); slices.Contains(weeklyFamilies, family) {
			weekly = append(weekly, goal)
		}
	}
	if len(weekly) == 0 || len(r.Jobs) == 0 {
		return nil
	}
	first, last := max(r.Jobs[0].Submit, s.Warmup), min(r.Jobs[len(r.Jobs)-1].Submit, r.End)
	if last-first < 2*week-units.Day || last-first > maxWeeks*week {
		return nil
	}
	for from := first; from <= last; from += week {
		summary := metrics.SummarizePeriod(r, metrics.Rules{StarvedAfter: s.StarvedAfter}, from, from+week)
		if summary.Jobs.Total == 0 {
			continue
		}
		w := Week{From: from.Seconds(), Jobs: int(summary.Jobs.Total)}
		if !s.Origin.IsZero() {
			w.Date = s.Origin.Add(time.Duration(from) * time.Microsecond).Format(time.DateOnly)
		}
		for _, goal := range weekly {
			// A group with no job in this week has no figure.
			if check, err := atBadEnd(goal, []*metrics.Summary{summary}); err == nil && !check.Met {
				w.Missed = append(w.Missed, check)
			}
		}
		w.Met = len(w.Missed) == 0
		weeks = append(weeks, w)
	}
	return weeks
}
