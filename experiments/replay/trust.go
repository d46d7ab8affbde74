package replay

import (
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A grade is a level of trust, ordered so that the worst is the largest.
type grade int

const (
	good grade = iota
	rough
	poor
)

// stampError is how far apart waits may be through the rounding of an export alone, in seconds.
const stampError = 2

// goodMean is the largest error of a mean wait that counts as good.
const goodMean = 0.15

// A verdict gathers the reasons for a level of trust.
type verdict struct {
	grade   grade
	reasons []string
}

func (v *verdict) add(g grade, format string, args ...any) {
	at := len(v.reasons)
	if g > v.grade {
		at = 0 // what decides comes first
	}
	v.grade, v.reasons = max(v.grade, g), slices.Insert(v.reasons, at, fmt.Sprintf(format, args...))
}

// gradeOf grades a figure of which less is better.
func gradeOf(figure, goodUpTo, roughUpTo float64) grade {
	switch {
	case figure <= goodUpTo:
		return good
	case figure <= roughUpTo:
		return rough
	}
	return poor
}

// judge says how far the model can be trusted. reconstructed is nil for a plain replay.
// After inference it holds the shares of waiting that rest on what was inferred.
func judge(c *Comparison, reconstructed *metrics.Trust) *metrics.Trust {
	v := &verdict{}
	v.judgeWaits(c)
	evidence := history.Examine(history.Runs(loggedJobs(c)))
	if evidence.Sample {
		v.add(poor, "The log looks like a sample of its cluster: while jobs waited, it shows only %s of its usual peak in use, and many waits ended when none of its jobs did. "+
			"Export every job that used these GPUs; a sample cannot support a what-if.", percent(evidence.UseWhileWaiting))
	}
	switch {
	case reconstructed.MuchHeld():
		v.add(gradeOf(reconstructed.HeldShare, 0, 0.5), "%s of the recorded waiting is put down to holds that the log does not state, and that no change to the cluster shortens. "+
			"Read each what-if both with and without them, and give the cluster's limits if you have them.", percent(reconstructed.HeldShare))
	case reconstructed != nil && reconstructed.FittedShare > goodMean:
		v.add(rough, "With a quarter more GPUs, %s of the mean wait is due to inferred holds and lost capacity, which the log shows only in part. "+
			"A what-if may be off by as much, either way: give the cluster's nodes and outages, and an export with dependencies and eligible times.", percent(reconstructed.FittedShare))
	case v.grade == good || evidence.Sample:
	case reconstructed != nil:
		v.add(v.grade, "Give the cluster's own configuration, or correct the saved scenario where you know better.")
	case evidence.BesideFree >= 0.05:
		v.add(v.grade, "%s of the recorded waiting was beside free GPUs: run gpuqsim infer, which looks for outages, limits and holds.", percent(evidence.BesideFree))
	case c.Recorded.Wait.P95 >= history.LongWait.Seconds() || c.Fit != nil:
		v.add(v.grade, "Check the capacity and the order of the queue against the cluster's own files, or run gpuqsim infer.")
	default:
		v.add(v.grade, "The waits are short, so overheads matter: give the cluster's own files, or try --fit.")
	}
	t := &metrics.Trust{Level: [...]string{metrics.TrustGood, metrics.TrustRough, metrics.TrustPoor}[v.grade], Reasons: v.reasons}
	if reconstructed != nil {
		t.HeldShare, t.FittedShare = reconstructed.HeldShare, reconstructed.FittedShare
	}
	return t
}

// loggedJobs returns the jobs without inferred holds, which would hide what the log shows.
func loggedJobs(c *Comparison) []sim.Job {
	if s := c.Outcome.Scenario; len(s.Holds()) > 0 {
		jobs, _ := s.WithHolds(nil).Jobs(0) // they were just made with the holds
		return jobs
	}
	return c.Outcome.First.Jobs
}

// judgeWaits compares the mean, the tail and the course over the weeks.
func (v *verdict) judgeWaits(c *Comparison) {
	meanError, mean := waitError(c.Recorded.Wait.Mean, c.Predicted.Wait.Mean)
	tailError, tail := waitError(c.Recorded.Wait.P95, c.Predicted.Wait.P95)
	v.add(max(gradeOf(meanError, goodMean, 0.4), gradeOf(tailError, 0.25, 0.5)), "The mean wait is %s, and the 95th percentile %s.", mean, tail)

	// If every week is predicted closely, their order does not matter.
	varied := slices.ContainsFunc(c.Weeks, func(w history.Week) bool { return math.Abs(w.Recorded-w.Predicted) > stampError+0.15*w.Recorded })
	if rank := history.RankCorrelation(c.Weeks); rank < 0.75 && varied {
		v.add(gradeOf(1-rank, 0.25, 0.6), "The model's bad weeks are often not the real ones (rank correlation %.2f).", rank)
	}
	if lost := c.Predicted.Unserved() - c.Recorded.Jobs.Rejected; lost >= 1 {
		v.add(gradeOf(lost/c.Recorded.Jobs.Total, 0.001, 0.02), "The model cannot run %s of the record.", jobCount(int(lost)))
	}
}

// waitError returns the size of an error as a fraction, and the error in words.
func waitError(recorded, predicted float64) (float64, string) {
	off, direction := math.Abs(predicted-recorded), "too high"
	if predicted < recorded {
		direction = "too low"
	}
	switch {
	case off == 0:
		return 0, "exact"
	case off <= stampError:
		return 0, "within " + units.HumanSeconds(math.Ceil(off))
	case off < recorded/200:
		return 0, "within 1%"
	case off >= 10*recorded:
		return off / recorded, units.HumanSeconds(off) + " " + direction
	}
	return off / recorded, percent(off/recorded) + " " + direction
}

func percent(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) }

func weeksOf(pairs []Pair) []history.Week {
	return history.Weeks(len(pairs), func(i int) (submit, recorded, predicted sim.Time) {
		return pairs[i].Job.Submit, pairs[i].Recorded.Wait, pairs[i].Predicted.Wait
	})
}
