package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
)

func (a *analysis) neverFits() []draft {
	var groups []sim.Misfit
	for _, m := range a.Misfits {
		// A later change may have let some of them in after all.
		jobs := slices.DeleteFunc(slices.Clone(m.Jobs), func(i int) bool {
			return a.Records[i].Attempts > 0 && a.Records[i].Outcome != sim.Pending && a.Records[i].Outcome != sim.Rejected
		})
		for _, i := range jobs {
			a.misfit[i] = true
		}
		switch {
		case len(jobs) == 0:
		case len(groups) < maxOfAKind:
			groups = append(groups, sim.Misfit{Why: m.Why, Jobs: jobs})
		default:
			last := &groups[maxOfAKind-1]
			last.Why, last.Jobs = forOnePrefix+a.firstWhy(last.Jobs[0]), append(last.Jobs, jobs...)
		}
	}
	drafts := make([]draft, len(groups))
	for i, g := range groups {
		drafts[i] = draft{"never_fits", len(g.Jobs), noSubject, func() string {
			fate := "Left pending."
			if a.Records[g.Jobs[0]].Outcome == sim.Rejected {
				fate = "Rejected, so the rest goes on."
			}
			return fmt.Sprintf("%s can never start: %s. %s", a.jobList(g.Jobs), withSubject(g.Why, len(g.Jobs)), fate)
		}}
	}
	return drafts
}

// withSubject rewords a clause about one job ("needs 8 GPUs", "its queue is stopped") for a number of jobs.
func withSubject(clause string, jobs int) string {
	clause, forOne := strings.CutPrefix(clause, forOnePrefix)
	if strings.HasPrefix(clause, "needs ") || strings.HasPrefix(clause, "has ") {
		clause = "it " + clause
	}
	switch rest, hasIt := strings.CutPrefix(clause, "it "); {
	case forOne && hasIt:
		return "one of them " + rest
	case forOne:
		return "for one of them, " + clause
	case jobs > 1 && hasIt:
		return "each " + rest
	case jobs > 1 && strings.HasPrefix(clause, "its "):
		return "their" + strings.TrimPrefix(clause, "its")
	}
	return clause
}

// forOnePrefix marks a reason that is true of only one job of a mixed group.
const forOnePrefix = "for one, "

func (a *analysis) firstWhy(job int) string {
	return a.Misfits[slices.IndexFunc(a.Misfits, func(m sim.Misfit) bool { return slices.Contains(m.Jobs, job) })].Why
}
