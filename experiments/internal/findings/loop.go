package findings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim"
)

// preemptionLoop reports jobs that one rival evicted LoopLength times, or anything twice as often.
func (a *analysis) preemptionLoop() []draft {
	rivals := map[int][]int{}
	for _, e := range a.Evictions {
		if e.Job < len(a.Jobs) && a.Records[e.Job].Preemptions >= metrics.LoopLength && !a.misfit[e.Job] && a.rules.Counts(a.Result, e.Job) {
			rivals[e.Job] = append(rivals[e.Job], e.By)
		}
	}
	jobs := slices.DeleteFunc(slices.Sorted(maps.Keys(rivals)), func(job int) bool {
		if a.Records[job].Preemptions >= 2*metrics.LoopLength {
			return false
		}
		_, most := a.mostFrequent(rivals[job])
		return most < metrics.LoopLength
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
	counts := map[string]int{}
	for _, rival := range rivals {
		if rival >= 0 {
			counts[a.name(rival)]++
		}
	}
	for _, rival := range slices.Sorted(maps.Keys(counts)) {
		if counts[rival] > most {
			name, most = rival, counts[rival]
		}
	}
	return name, most
}
