// Package findings reads a run for what a planner should be told, and says each
// thing in a sentence that names the jobs, the cause and the blocker.
package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
)

// maxRerunJobs is the size of the largest run that is simulated again for its
// findings. A larger one has its blockers worked out from its records alone.
const maxRerunJobs = 200_000

// maxOfAKind bounds the findings of one kind; the last stands for all the rest.
const maxOfAKind = 4

// A Rerun simulates the same scenario again, with other jobs or another end.
type Rerun func(jobs []sim.Job, until sim.Time, watch []int) (*sim.Result, error)

type analysis struct {
	*sim.Result
	rules metrics.Rules
	rerun Rerun
	// misfit marks the jobs that could never start, which explains them in full.
	misfit  map[int]bool
	stories map[int]*sim.Story
	// hasStuckHolders reports that much of the waiting has its root at a later gate.
	hasStuckHolders bool
	overview
}

// A draft is a finding that still needs the story of one job.
type draft struct {
	kind    string
	jobs    int
	subject int
	message func() string
}

// noSubject is the subject of a draft that needs no story.
const noSubject = -1

// Find returns the findings of a run, the gravest kinds first.
func Find(r *sim.Result, s *metrics.Summary, rules metrics.Rules, rerun Rerun) ([]metrics.Finding, error) {
	a := &analysis{Result: r, rules: rules, rerun: rerun, misfit: map[int]bool{}, stories: map[int]*sim.Story{}}
	neverFits := a.neverFits()
	a.overview = a.readRecords()
	unbounded, err := a.unbounded()
	if err != nil {
		return nil, err
	}
	rootCause := a.rootCause(s)
	a.hasStuckHolders = len(rootCause) > 0
	drafts := slices.Concat(neverFits, a.traps(), unbounded, rootCause, a.starvation(), a.notEligible(), a.preemptionLoop(), a.heldBack(s), a.idle(s))
	if err := a.watch(drafts); err != nil {
		return nil, err
	}
	return words.Each(drafts, func(d draft) metrics.Finding {
		return metrics.Finding{Kind: d.kind, Jobs: d.jobs, Message: d.message(), Behind: a.behind(d.subject)}
	}), nil
}

func (a *analysis) mayRerun() bool { return len(a.Jobs) <= maxRerunJobs }

// watch fetches the stories of all the drafts' subjects in one further run.
func (a *analysis) watch(drafts []draft) error {
	var subjects []int
	until := sim.Time(0)
	for _, d := range drafts {
		if d.subject != noSubject {
			subjects = append(subjects, d.subject)
			until = max(until, min(a.Records[d.subject].End, a.End))
		}
	}
	if len(subjects) == 0 || !a.mayRerun() {
		return nil
	}
	// One more tick gives a job that got stuck at the very end a span to explain.
	r, err := a.rerun(a.Jobs, until+1, subjects)
	if err != nil {
		return err
	}
	for i := range r.Stories {
		a.stories[r.Stories[i].Job] = &r.Stories[i]
	}
	return nil
}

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

// withSubject fits a clause about one job ("needs 8 GPUs", "its queue is stopped") to so many.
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

// forOnePrefix marks the reason of one job that stands for jobs with several.
const forOnePrefix = "for one, "

func (a *analysis) firstWhy(job int) string {
	return a.Misfits[slices.IndexFunc(a.Misfits, func(m sim.Misfit) bool { return slices.Contains(m.Jobs, job) })].Why
}

// An overview is what the findings need of all the records. It takes one pass, since
// a million records are slow to fetch.
type overview struct {
	// starved leaves out the jobs that could never start, and those in ineligible, which
	// would not have waited too long but for the time before they were eligible.
	starved, ineligible []int
	byCause             []waiters
	// longestStay is the most that passed between a job's submit and its end, or the run's.
	longestStay sim.Time
}

// waiters counts the jobs that waited for one cause, and names the one that did so longest.
type waiters struct {
	jobs, worst int
	longest     sim.Time
}

func (a *analysis) readRecords() overview {
	o := overview{byCause: make([]waiters, len(sim.Causes()))}
	first, _ := a.arrivals()
	for i := range a.Records {
		record := &a.Records[i]
		o.longestStay = max(o.longestStay, record.Wait+record.Ran)
		if record.Wait == 0 || i < first {
			continue
		}
		switch {
		case !a.rules.Starved(a.Result, i) || a.misfit[i]:
		case a.queued(i) > a.rules.StarvedAfter:
			o.starved = append(o.starved, i)
		default:
			o.ineligible = append(o.ineligible, i)
		}
		for _, share := range a.Waits(i) {
			w := &o.byCause[share.Cause]
			w.jobs++
			if share.Time > w.longest {
				w.worst, w.longest = i, share.Time
			}
		}
	}
	return o
}

// queued returns a job's wait less the time before it was eligible.
func (a *analysis) queued(job int) sim.Time {
	if shares := a.Waits(job); len(shares) > 0 && shares[0].Cause == sim.CauseDependency {
		return a.Records[job].Wait - shares[0].Time
	}
	return a.Records[job].Wait
}
