package findings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A job is in a loop once one rival has evicted it this often, or anything has
// evicted it twice as often.
const loopEvictions = metrics.LoopLength

func (a *analysis) preemptionLoop() []draft {
	rivals := map[int][]int{}
	for _, e := range a.Evictions {
		if e.Job < len(a.Jobs) && a.Records[e.Job].Preemptions >= loopEvictions && !a.misfit[e.Job] && a.rules.Counts(a.Result, e.Job) {
			rivals[e.Job] = append(rivals[e.Job], e.By)
		}
	}
	jobs := slices.DeleteFunc(slices.Sorted(maps.Keys(rivals)), func(job int) bool {
		if a.Records[job].Preemptions >= 2*loopEvictions {
			return false
		}
		_, most := a.mostFrequent(rivals[job])
		return most < loopEvictions
	})
	if len(jobs) == 0 {
		return nil
	}
	worst := slices.MaxFunc(jobs, func(i, j int) int { return cmp.Compare(a.Records[i].Preemptions, a.Records[j].Preemptions) })
	return []draft{{"preemption_loop", len(jobs), noSubject, func() string {
		record, by, subject := a.Records[worst], ", with no job asking for its room", "was evicted"
		if rival, n := a.mostFrequent(rivals[worst]); n == 1 {
			by = ", each time by another job"
		} else if n > 1 {
			by = fmt.Sprintf(", %s of them by %s", number(n), rival)
		} else if a.GPUTime.LostToFailures > 0 && a.GPUTime.LostToPreemptions == 0 {
			by = " as nodes failed"
		}
		if len(jobs) > 1 {
			subject = "were evicted again and again: " + a.name(worst)
		}
		text := fmt.Sprintf("%s %s %s%s, and lost %s of work.", a.jobList(jobs), subject, times(int(record.Preemptions)), by, record.Lost.Human())
		if _, repeats := a.figure("loop_evictions"); repeats {
			text += " Kueue admits a victim again ahead of its preemptor. How often follows the control plane's speed, so do not rely on the count."
		}
		if a.Stop == sim.StopLoop {
			text += " The run was stopped, since no end of the evictions was in sight."
		}
		return text
	}}}
}

// mostFrequent names the rival that evicted most often. Starts of one service are one rival.
func (a *analysis) mostFrequent(rivals []int) (name string, most int) {
	names := make([]string, 0, 2*loopEvictions)
	for _, rival := range rivals {
		if rival >= 0 {
			names = append(names, a.name(rival))
		}
	}
	slices.Sort(names)
	for from, i := 0, 0; i < len(names); i++ {
		if names[i] != names[from] {
			from = i
		}
		if count := i - from + 1; count > most {
			name, most = names[i], count
		}
	}
	return name, most
}
