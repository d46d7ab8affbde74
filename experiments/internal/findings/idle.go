package findings

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// avoidable has the wording of each cause under which a free GPU could have served a waiting job.
var avoidable = map[sim.Cause]string{
	sim.CauseHandoff:       "lock hand-off",
	sim.CauseLock:          "a full lock",
	sim.CauseControlPlane:  "the quota controller's delay",
	sim.CauseOrder:         "a blocked head or a reservation",
	sim.CauseFragmentation: "fragmentation",
	sim.CauseLimit:         "account or queue limits",
	sim.CauseDispatch:      "dispatch",
}

// idle reports free GPUs beside waiting jobs, if that took a noticeable part of the run.
func (a *analysis) idle(s *metrics.Summary) []draft {
	var shares []sim.Share
	var total, startup sim.Time
	for _, share := range a.Idle {
		switch {
		case avoidable[share.Cause] != "":
			shares, total = append(shares, share), total+share.Time
		case share.Cause == sim.CauseContainer || share.Cause == sim.CauseProcess:
			startup += share.Time
		}
	}
	if len(shares) == 0 {
		return nil
	}
	span := a.End - max(a.Jobs[0].Submit, a.rules.Warmup)
	if total < 3*units.Second || total < span/50 {
		return nil
	}
	slices.SortStableFunc(shares, func(x, y sim.Share) int { return cmp.Compare(y.Time, x.Time) })
	cause := shares[0].Cause
	w := a.byCause[cause]
	// If a lock's holders are themselves stuck, the lock is not the real cause.
	if w.jobs == 0 || s.WaitByRootCause[cause.String()] < s.WaitByCause[cause.String()]/2 {
		return nil
	}
	return []draft{{"idle_while_waiting", w.jobs, w.worst, func() string {
		var parts []string
		for _, share := range shares {
			if share.Time >= total/200 {
				parts = append(parts, share.Time.Human()+" due to "+avoidable[share.Cause])
			}
		}
		if startup > 0 {
			parts = append(parts, startup.Human()+" due to start-up")
		}
		if len(parts) == 1 {
			parts[0] = "all due to " + avoidable[cause]
		}
		return fmt.Sprintf("GPUs sat idle for %s while jobs waited (%.0f%% of the run): %s. Hit hardest was %s, which lost %s to %s.",
			(total + startup).Human(), 100*float64(total+startup)/float64(span), words.Listed(parts), a.name(w.worst), w.longest.Human(), a.why(w.worst, cause))
	}}}
}
