package plots

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

var causeMeanings = map[sim.Cause]string{
	sim.CauseDependency:    "another job had to end first",
	sim.CauseRetry:         "backoff, or sitting out after an eviction",
	sim.CauseLock:          "every slot of the lock was in use",
	sim.CauseHandoff:       "a slot was finished with, but not yet passed on",
	sim.CauseQuota:         "no quota was free for it",
	sim.CauseControlPlane:  "it fitted, but the controller had not got to it",
	sim.CauseWindow:        "the GPU was reserved for another run",
	sim.CauseCapacity:      "too little was free",
	sim.CauseOrder:         "it fitted, but stood behind a blocked job or a reservation",
	sim.CauseFragmentation: "enough was free, but not in one place",
	sim.CauseLimit:         "its account or queue was at a limit",
	sim.CauseDispatch:      "on its way to its nodes, or until the scheduler next looked",
	sim.CauseBoot:          "a machine was booting",
	sim.CauseThreshold:     "the autoscaler had not chosen to launch yet",
	sim.CauseMaximum:       "the pool was at its largest size",
	sim.CauseCloud:         "the cloud had no machine to give",
	sim.CauseBackoff:       "the autoscaler was waiting to try again",
	sim.CauseContainer:     "the container was starting",
	sim.CauseProcess:       "the process was starting",
	sim.CauseOutage:        "capacity that it needed was down",
	sim.CauseReservation:   "its nodes were reserved, or its own reservation had not begun",
	sim.CauseTopology:      "enough was free, but not within one rack, block or switch",
	sim.CauseCheck:         "an admission check had not passed yet",
}

func causeNamed(name string) (sim.Cause, bool) {
	i := slices.IndexFunc(sim.Causes(), func(c sim.Cause) bool { return c.String() == name })
	return sim.Cause(max(i, 0)), i >= 0
}

// causesByWait lists the causes that took any time, longest first, and their sum.
func causesByWait(byCause map[string]float64) (causes []sim.Cause, total float64) {
	for _, cause := range sim.Causes() {
		if length := byCause[cause.String()]; length > 0 {
			causes, total = append(causes, cause), total+length
		}
	}
	slices.SortStableFunc(causes, func(a, b sim.Cause) int { return cmp.Compare(byCause[b.String()], byCause[a.String()]) })
	return causes, total
}

func mainCause(byCause map[string]float64) string {
	if causes, _ := causesByWait(byCause); len(causes) > 0 {
		return causes[0].String()
	}
	return "-"
}

// waitPerJob returns what each cause adds to a mean wait. Over replications, a sum
// divided by a count of jobs is not the mean of the means, so it goes by shares.
func waitPerJob(mean float64, byCause map[string]float64) map[string]float64 {
	perJob := map[string]float64{}
	causes, total := causesByWait(byCause)
	for _, cause := range causes {
		perJob[cause.String()] = mean * byCause[cause.String()] / total
	}
	return perJob
}
