package findings

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const namesShown = 3

func number(n int) string { return units.HumanNumber(float64(n)) }

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return number(n) + " times"
}

// name keeps a job whose id is a bare number from reading as a count.
func (a *analysis) name(job int) string {
	id := a.Job(job).ID
	switch {
	case job >= len(a.Jobs):
		return "service " + id
	case strings.Trim(id, "0123456789_.") == "":
		return "job " + id
	}
	return id
}

// names lists a few jobs: "a, b, c and 5 more". Starts of one service count once.
func (a *analysis) names(jobs []int) string {
	var shown []string
	rest := 0
	for i, job := range jobs {
		if len(shown) == namesShown {
			rest = len(jobs) - i
			break
		}
		if name := a.name(job); !slices.Contains(shown, name) {
			shown = append(shown, name)
		}
	}
	if rest > 0 {
		shown = append(shown, number(rest)+" more")
	}
	return words.Listed(shown)
}

// jobList opens a sentence: "2 jobs (a and b)".
func (a *analysis) jobList(jobs []int) string {
	if len(jobs) == 1 {
		return "1 job (" + a.name(jobs[0]) + ")"
	}
	return fmt.Sprintf("%s jobs (%s)", number(len(jobs)), a.names(jobs))
}

// longestWaiter returns the earliest of the jobs that queued longest.
func (a *analysis) longestWaiter(jobs []int) int {
	return slices.MaxFunc(jobs, func(i, j int) int { return cmp.Compare(a.queued(i), a.queued(j)) })
}

// mainCause ignores the time before a job was eligible, unless that was its whole wait.
func (a *analysis) mainCause(job int) sim.Cause {
	shares := a.Waits(job)
	if len(shares) > 1 && shares[0].Cause == sim.CauseDependency {
		shares = shares[1:]
	}
	if len(shares) > 0 {
		return slices.MaxFunc(shares, func(x, y sim.Share) int { return cmp.Compare(x.Time, y.Time) }).Cause
	}
	if story := a.stories[job]; story != nil && len(story.Spans) > 0 {
		return story.Spans[len(story.Spans)-1].Cause
	}
	return sim.CauseCapacity
}

// causeWords has the causes whose names do not read well after "because of".
var causeWords = map[sim.Cause]string{
	sim.CauseDependency:   "a dependency",
	sim.CauseRetry:        "a retry",
	sim.CauseLock:         "the lock",
	sim.CauseHandoff:      "lock hand-off",
	sim.CauseControlPlane: "the control plane",
	sim.CauseWindow:       "a window",
	sim.CauseOrder:        "the queue's order",
	sim.CauseLimit:        "a limit",
	sim.CauseBoot:         "boot time",
	sim.CauseThreshold:    "the autoscaler's threshold",
	sim.CauseMaximum:      "the pool's maximum",
	sim.CauseCloud:        "the cloud's supply",
	sim.CauseContainer:    "container start-up",
	sim.CauseOutage:       "an outage",
	sim.CauseReservation:  "a reservation",
	sim.CauseCheck:        "an admission check",
	sim.CauseProcess:      "process start-up",
}

// why gives a cause of a job's wait with its numbers and its blockers:
// "quota (needed 8 GPUs, 2 free), behind a and b".
func (a *analysis) why(job int, cause sim.Cause) string {
	text, blockers := cmp.Or(causeWords[cause], cause.String()), []int(nil)
	if story := a.stories[job]; story != nil {
		var longest sim.Span
		for _, span := range story.Spans {
			if !span.Running && span.Cause == cause && span.To-span.From > longest.To-longest.From {
				longest = span
			}
		}
		if longest.Detail != "" {
			text += " (" + longest.Detail + ")"
		}
		blockers = longest.Holders
		if len(blockers) > 0 && cause == a.mainCause(job) {
			blockers = nil
			for _, b := range story.Blockers {
				blockers = append(blockers, b.Job)
			}
		}
	} else if holder, found := a.heaviestHolder(job); found {
		return text + "; " + a.name(holder) + " held the most meanwhile"
	}
	if len(blockers) > 0 {
		text += ", behind " + a.names(blockers[:min(len(blockers), namesShown)])
	}
	return text
}

// heaviestHolder finds the job that used the most GPU time while another waited.
func (a *analysis) heaviestHolder(job int) (holder int, found bool) {
	from, to := a.Jobs[job].Submit, min(a.Records[job].Start, a.Records[job].End, a.End)
	most := 0.0
	i := sort.Search(len(a.Jobs), func(i int) bool { return a.Jobs[i].Submit >= from-a.longestStay })
	for ; i < len(a.Jobs) && a.Jobs[i].Submit < to; i++ {
		if overlap := min(a.Records[i].End, to) - max(a.Records[i].Start, from); overlap > 0 {
			if used := float64(overlap) * float64(max(1, a.Jobs[i].Shape.GPUs())); used > most {
				holder, most = i, used
			}
		}
	}
	return holder, most > 0
}

// behind names the job or service that stood longest in a watched job's way, or "".
func (a *analysis) behind(job int) string {
	if story := a.stories[job]; story != nil && len(story.Blockers) > 0 {
		return a.name(story.Blockers[0].Job)
	}
	return ""
}
