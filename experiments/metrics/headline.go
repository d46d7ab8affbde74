package metrics

import (
	"cmp"
	"fmt"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Headline answers "how does it go?" in one sentence.
func (s *Summary) Headline() string {
	switch {
	case s.Jobs.Rejected > 0 && s.Jobs.Rejected == s.Jobs.Total:
		return fmt.Sprintf("no job can run; %s rejected", words.Count(s.Jobs.Rejected))
	case s.Drain == nil && s.Stop == sim.StopUntil.String() && s.Arrivals >= units.Day.Seconds():
		return s.headlineOfTrace()
	case s.Drain == nil && s.Stop == sim.StopUntil.String():
		return fmt.Sprintf("the run ends at until, with %s running and %s waiting of %s", words.Count(s.Jobs.Running), words.Count(s.Jobs.Pending), words.Counted(s.Jobs.Total, "job"))
	case s.Drain != nil && s.Arrivals >= units.Day.Seconds():
		return s.headlineOfTrace()
	case s.Drain != nil:
		verb := "drain"
		if s.Jobs.Total-s.Jobs.Rejected == 1 {
			verb = "drains"
		}
		text := fmt.Sprintf("%s %s in %s", words.Counted(s.Jobs.Total-s.Jobs.Rejected, "job"), verb, units.HumanSeconds(*s.Drain))
		if s.Jobs.Rejected > 0 {
			text += ", with " + words.Count(s.Jobs.Rejected) + " more rejected"
		}
		return text
	}
	why := map[string]string{
		sim.StopStuck.String():   "and nothing more can happen",
		sim.StopHorizon.String(): "after " + sim.Horizon.Human() + " in which no job ran",
		sim.StopLoop.String():    "in an endless round of evictions",
	}[s.Stop]
	return fmt.Sprintf("the queue does not drain; %s of %s left %s", words.Count(s.Jobs.Pending+s.Jobs.Running), words.Counted(s.Jobs.Total, "job"), why)
}

// headlineOfTrace tells of the waits, since a long trace drains when its arrivals happen to end.
func (s *Summary) headlineOfTrace() string {
	jobs, queued := words.Counted(s.Jobs.Total-s.Jobs.Rejected, "job"), cmp.Or(s.Queued, &s.Wait)
	text := fmt.Sprintf("%s wait %s on average, and 95%% at most %s", jobs, units.HumanSeconds(queued.Mean), units.HumanSeconds(queued.P95))
	switch {
	case queued.Max == 0:
		text = "none of " + jobs + " has to wait"
	case queued.P95 == 0:
		text = fmt.Sprintf("95%% of %s start at once, and none waits over %s", jobs, units.HumanSeconds(queued.Max))
	}
	if s.WaitByCause[sim.CauseDependency.String()] > 0 {
		text = "once eligible, " + text
	} else {
		text = "over " + units.HumanSeconds(s.Arrivals) + ", " + text
	}
	if s.Jobs.Rejected > 0 {
		text += "; " + words.Count(s.Jobs.Rejected) + " more cannot run"
	}
	return text
}
