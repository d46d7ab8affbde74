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

// starvation gives one finding for each queue, those with the most starved jobs first.
func (a *analysis) starvation() []draft {
	byQueue := map[string][]int{}
	// Neighbours often share an owner, and then need only one look-up.
	for rest := a.starved; len(rest) > 0; {
		owner, n := a.Jobs[rest[0]].Owner, 1
		for n < len(rest) && a.Jobs[rest[n]].Owner == owner {
			n++
		}
		byQueue[owner.Queue], rest = append(byQueue[owner.Queue], rest[:n]...), rest[n:]
	}
	queues := metrics.Labels(byQueue)
	slices.SortStableFunc(queues, func(x, y string) int { return len(byQueue[y]) - len(byQueue[x]) })
	var drafts []draft
	for i, queue := range queues {
		jobs, place := byQueue[queue], ""
		if queue != "" {
			place = " in queue " + queue
		}
		last := i == maxOfAKind-1
		if last && len(queues) > maxOfAKind {
			for _, other := range queues[i+1:] {
				jobs = append(jobs, byQueue[other]...)
			}
			place = fmt.Sprintf(" in %d more queues", len(queues)-i)
		}
		worst := a.longestWaiter(jobs)
		drafts = append(drafts, draft{"starved", len(jobs), worst, func() string { return a.describeStarved(jobs, worst, place) }})
		if last {
			break
		}
	}
	return drafts
}

func (a *analysis) describeStarved(jobs []int, worst int, place string) string {
	subject := "It"
	if len(jobs) > 1 {
		subject = "The worst, " + a.name(worst) + ","
	}
	waited := "waited " + a.Records[worst].Wait.Human()
	if a.Records[worst].Outcome == sim.Pending {
		waited = "was still waiting after " + a.Records[worst].Wait.Human()
	}
	if queued := a.queued(worst); queued < a.Records[worst].Wait {
		waited += " (" + queued.Human() + " of it once eligible)"
	}
	text := fmt.Sprintf("%s%s waited longer than %s. %s %s, mainly because of %s.",
		a.jobList(jobs), place, a.rules.StarvedAfter.Human(), subject, waited, a.why(worst, a.mainCause(worst)))
	if a.hasStuckHolders {
		if root := metrics.MainCause(metrics.RootWaits(a.Result, worst)[0]); root != a.mainCause(worst).String() && root != sim.CauseDependency.String() {
			text += " Those ahead of it were themselves stuck, so its root cause is " + root + "."
		}
	}
	if later := metrics.Overtakers(a.Result, worst); len(later) > 0 {
		text += fmt.Sprintf(" It was overtaken %s, by %s%s.", times(len(later)), a.names(later), a.commonTrait(later, worst))
	}
	return text
}

// commonTrait says what sets most of a job's overtakers apart from it.
func (a *analysis) commonTrait(later []int, job int) string {
	mine := &a.Jobs[job]
	traits := []struct {
		has  func(*sim.Job) bool
		text string
	}{
		{func(j *sim.Job) bool { return j.Priority > mine.Priority }, "of higher priority"},
		{func(j *sim.Job) bool { return j.Shape.GPUs() < mine.Shape.GPUs() }, "smaller than its " + units.HumanAmount(units.GPU, mine.Shape.GPUs())},
		{func(j *sim.Job) bool { return j.Owner.Queue != mine.Owner.Queue }, "from other queues"},
	}
	for _, trait := range traits {
		n := 0
		for _, other := range later {
			if trait.has(&a.Jobs[other]) {
				n++
			}
		}
		switch {
		case n == len(later):
			return " (" + trait.text + ")"
		case 2*n > len(later):
			return " (mostly " + trait.text + ")"
		}
	}
	return ""
}

// notEligible reports long waits that no capacity would cure.
func (a *analysis) notEligible() []draft {
	if len(a.ineligible) == 0 {
		return nil
	}
	return []draft{{"not_eligible", len(a.ineligible), noSubject, func() string {
		return fmt.Sprintf("%s waited longer than %s only because of the time before being eligible: a dependency, a hold or a later start. "+
			"That is no want of GPUs; set goals on queued, which leaves it out.", a.jobList(a.ineligible), a.rules.StarvedAfter.Human())
	}}}
}

// rootCause reports it if much of the waiting shows at one gate but comes from a later one.
func (a *analysis) rootCause(s *metrics.Summary) []draft {
	const noticeable = 0.25
	moved := func(c sim.Cause) float64 { return s.WaitByRootCause[c.String()] - s.WaitByCause[c.String()] }
	byMoved := func(x, y sim.Cause) int { return cmp.Compare(moved(x), moved(y)) }
	seen, root := slices.MinFunc(sim.Causes(), byMoved), slices.MaxFunc(sim.Causes(), byMoved)
	_, total := metrics.RankCauses(s.WaitByCause)
	holder := a.byCause[root]
	if moved(root) <= noticeable*total || holder.jobs == 0 {
		return nil
	}
	return []draft{{"root_cause", a.byCause[seen].jobs, holder.worst, func() string {
		gate := cmp.Or(causeWords[seen], "the "+seen.String())
		return fmt.Sprintf("%s of the waiting shows at %s, but its holders were themselves stuck: the root cause of %s is %s. "+
			"For one, %s waited %s because of %s.", words.Percent(s.WaitByCause[seen.String()]/total), gate,
			words.Percent(s.WaitByRootCause[root.String()]/total), root, a.name(holder.worst), holder.longest.Human(), a.why(holder.worst, root))
	}}}
}
