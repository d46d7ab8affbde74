// Package findings reads a run for what a planner should be told, and says each
// thing in a sentence that names the jobs, the cause and the blocker.
package findings

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
)

// maxRerunJobs is the size of the largest run that is simulated again for its
// findings. A larger one has its blockers worked out from its records alone.
const maxRerunJobs = 200_000

// maxOfAKind bounds the findings of one kind. The last one sums up the rest.
const maxOfAKind = 4

// A Rerun simulates the same scenario again, with other jobs or another end.
type Rerun func(jobs []sim.Job, until sim.Time, watch []int) (*sim.Result, error)

type analysis struct {
	*sim.Result
	rules metrics.Rules
	rerun Rerun
	// misfit marks the jobs that could never start. They get no other finding.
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

// An overview is what the findings need from all the records. It is made in one pass, since
// a million records are slow to fetch.
type overview struct {
	// ineligible has the jobs that waited too long only because they were not yet eligible.
	// starved has the others that waited too long, but for those that could never start.
	starved, ineligible []int
	byCause             []waiters
	// longestStay is the longest time from a job's submit to its end, or to the run's.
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
