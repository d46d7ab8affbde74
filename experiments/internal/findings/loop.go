package findings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A job is in a loop once one rival has evicted it this often, or anything has
// evicted it twice as often.
const loopEvictions = 3

func (a *analysis) preemptionLoop() []draft {
	rivals := map[int]map[string]int{}
	for _, e := range a.Evictions {
		if e.Job < len(a.Jobs) && a.Records[e.Job].Preemptions >= loopEvictions && a.rules.Counts(a.Result, e.Job) {
			if rivals[e.Job] == nil {
				rivals[e.Job] = map[string]int{}
			}
			if e.By >= 0 {
				rivals[e.Job][a.name(e.By)]++
			}
		}
	}
	jobs := slices.DeleteFunc(slices.Sorted(maps.Keys(rivals)), func(job int) bool {
		_, most := mostFrequent(rivals[job])
		return most < loopEvictions && a.Records[job].Preemptions < 2*loopEvictions
	})
	if len(jobs) == 0 {
		return nil
	}
	worst := slices.MaxFunc(jobs, func(i, j int) int { return cmp.Compare(a.Records[i].Preemptions, a.Records[j].Preemptions) })
	return []draft{{"preemption_loop", len(jobs), noSubject, func() string {
		record, by, subject := a.Records[worst], ", with no job asking for its room", "was evicted"
		if rival, n := mostFrequent(rivals[worst]); n == 1 {
			by = ", each time by another job"
		} else if n > 1 {
			by = fmt.Sprintf(", %s of them by %s", number(n), rival)
		}
		if len(jobs) > 1 {
			subject = "were evicted again and again: " + a.name(worst)
		}
		text := fmt.Sprintf("%s %s %s%s, and lost %s of work.", a.jobList(jobs), subject, times(int(record.Preemptions)), by, record.Lost.Human())
		if a.Stop == sim.StopLoop {
			text += " The run was stopped, since the evictions would never have ended."
		}
		return text
	}}}
}

func mostFrequent(counts map[string]int) (name string, most int) {
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] > most {
			name, most = key, counts[key]
		}
	}
	return name, most
}
