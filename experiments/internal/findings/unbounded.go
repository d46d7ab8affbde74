package findings

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const unboundedKind = "unbounded"

// unbounded reports waits that would not end by themselves. If the run cannot show
// that, it is run again with more of the same traffic.
func (a *analysis) unbounded() ([]draft, error) {
	for _, test := range []func() ([]draft, error){a.neverStarts, a.overload, a.heldByStream} {
		if drafts, err := test(); err != nil || len(drafts) > 0 {
			return drafts, err
		}
	}
	return nil, nil
}

// neverStarts finds the jobs that are still waiting when no other job is left to end.
func (a *analysis) neverStarts() ([]draft, error) {
	last := a.Result
	if a.Stop == sim.StopUntil && len(a.Background) > 0 && a.mayRerun() {
		var err error
		if last, err = a.rerun(a.Jobs, 0, nil); err != nil {
			return nil, err
		}
	}
	if last.Stop != sim.StopHorizon && last.Stop != sim.StopStuck {
		return nil, nil
	}
	var jobs []int
	for i := range a.Records {
		if last.Records[i].Outcome == sim.Pending && a.Records[i].Outcome == sim.Pending && !a.misfit[i] && a.rules.Counts(a.Result, i) {
			jobs = append(jobs, i)
		}
	}
	if len(jobs) == 0 {
		return nil, nil
	}
	how := "will never start: nothing more can happen"
	if last.Stop == sim.StopHorizon {
		how = "will wait for as long as this traffic lasts"
		if len(last.Background) == 0 {
			how = "will wait for as long as nothing is changed"
		}
		how += ": no job got in during " + sim.Horizon.Human()
	}
	worst := a.longestWaiter(jobs)
	return []draft{{unboundedKind, len(jobs), worst, func() string {
		cause := a.mainCause(worst)
		if story := a.stories[worst]; last.Stop == sim.StopStuck && story != nil && len(story.Spans) > 0 {
			cause = story.Spans[len(story.Spans)-1].Cause // what still holds it, whatever did before
		}
		return fmt.Sprintf("%s %s. The cause is %s.", a.jobList(jobs), how, a.why(worst, cause))
	}}}, nil
}

// arrivals returns the indexes of the first and the last job in the figures.
func (a *analysis) arrivals() (first, last int) {
	last = len(a.Jobs) - 1
	for last > 0 && a.Records[last].Outcome == sim.Unsubmitted {
		last--
	}
	for first < last && a.Jobs[first].Submit < a.rules.Warmup {
		first++
	}
	return first, last
}

// overload finds a backlog that grows through every quarter of the arrivals.
func (a *analysis) overload() ([]draft, error) {
	const quarters, leastBacklog = 4, 10
	if len(a.starved) == 0 {
		return nil, nil
	}
	first, last := a.arrivals()
	from, span := a.Jobs[first].Submit, a.Jobs[last].Submit-a.Jobs[first].Submit
	leastGrowth := max(leastBacklog, (last-first)/25)
	if span < max(a.rules.StarvedAfter, units.Second) || a.PeakWaiting < leastGrowth {
		return nil, nil
	}
	var backlog [quarters + 1]int
	for i := range last + 1 {
		served := min(a.Records[i].Start, a.Records[i].End)
		for q := quarters; q >= 0 && a.Records[i].Wait > 0 && !a.misfit[i]; q-- {
			if at := from + span*sim.Time(q)/quarters; a.Jobs[i].Submit+a.Records[i].Wait-a.queued(i) <= at && at < served {
				backlog[q]++
			}
		}
	}
	final, growth := backlog[quarters], backlog[quarters]-backlog[0]
	if growth < leastGrowth {
		return nil, nil
	}
	for q := range quarters {
		if backlog[q+1]-backlog[q] < max(1, growth/12) {
			return nil, nil
		}
	}
	worst := a.longestWaiter(a.starved)
	return []draft{{unboundedKind, final, worst, func() string {
		return fmt.Sprintf("Jobs arrive faster than they are served, so waits grow for as long as this traffic lasts: "+
			"the backlog is %s halfway through the arrivals and %s at their end. The longest wait, that of %s, is due to %s.",
			number(backlog[quarters/2]), number(final), a.name(worst), a.why(worst, a.mainCause(worst)))
	}}}, nil
}

// heldByStream finds starved jobs that got in only once the arrivals had stopped,
// and whose wait grows in step when the arrivals go on.
func (a *analysis) heldByStream() ([]draft, error) {
	if len(a.starved) == 0 || !a.mayRerun() {
		return nil, nil
	}
	_, last := a.arrivals()
	end := a.Jobs[last].Submit
	suspects := slices.DeleteFunc(slices.Clone(a.starved), func(i int) bool {
		return min(a.Records[i].FirstStart, a.Records[i].End) <= end || end-a.Jobs[i].Submit < a.rules.StarvedAfter
	})
	if len(suspects) == 0 || len(metrics.Overtakers(a.Result, suspects[0])) < 2 {
		return nil, nil
	}
	// If until cut the trace short, its remaining jobs are the further traffic.
	jobs := a.Jobs
	if last == len(jobs)-1 {
		jobs = a.continued(suspects)
	}
	longerEnd := jobs[len(jobs)-1].Submit
	if longerEnd <= end {
		return nil, nil
	}
	longer, err := a.rerun(jobs, longerEnd, nil)
	if err != nil {
		return nil, err
	}
	held := slices.DeleteFunc(suspects, func(i int) bool {
		// A job that started even later in the real run was waiting for something else.
		start := a.Records[i].FirstStart
		return longer.Records[i].Outcome != sim.Pending || longer.Records[i].Attempts > 0 || start != units.Never && start >= longerEnd
	})
	if len(held) == 0 {
		return nil, nil
	}
	worst := held[0]
	return []draft{{unboundedKind, len(held), worst, func() string {
		return fmt.Sprintf("%s will wait for as long as this traffic lasts: later jobs keep going first, and still did with %s more of the same arrivals. The cause is %s.",
			a.jobList(held), (longerEnd - end).Human(), a.why(worst, a.mainCause(worst)))
	}}}, nil
}

// continued returns the jobs, followed by two more rounds of those
// that arrived while the first suspect waited.
func (a *analysis) continued(suspects []int) []sim.Job {
	const rounds = 2
	jobs, last := slices.Clone(a.Jobs), len(a.Jobs)-1
	var stream []sim.Job
	for i := suspects[0] + 1; i <= last; i++ {
		if _, suspect := slices.BinarySearch(suspects, i); !suspect {
			job := a.Jobs[i]
			if job.Details != nil {
				job.Details = &sim.Details{Locks: job.Details.Locks, Container: job.Details.Container, Hold: job.Details.Hold}
			}
			stream = append(stream, job)
		}
	}
	if len(stream) < 2 {
		return jobs
	}
	span := a.Jobs[last].Submit - stream[0].Submit
	period := span + span/sim.Time(len(stream)-1)
	for round := 1; round <= rounds; round++ {
		for _, job := range stream {
			job.ID, job.Submit = fmt.Sprintf("%s (round %d)", job.ID, round), job.Submit+period*sim.Time(round)
			jobs = append(jobs, job)
		}
	}
	return jobs
}
