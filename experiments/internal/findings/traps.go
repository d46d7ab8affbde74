package findings

import "slices"

// traps reports the jobs that a gate found caught by its own rules.
func (a *analysis) traps() (drafts []draft) {
	told := map[string]int{}
	for _, trap := range a.Traps {
		told[trap.Kind]++
		if told[trap.Kind] > maxOfAKind {
			continue
		}
		jobs := slices.Compact(slices.Sorted(slices.Values(trap.Jobs)))
		drafts = append(drafts, draft{trap.Kind, len(jobs), noSubject, func() string { return a.jobList(jobs) + " " + trap.Message }})
	}
	return drafts
}
