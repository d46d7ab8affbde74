package trace

import (
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A jobList holds the jobs in the order they were read, each with its place.
type jobList struct {
	ended, unfinished []sim.Job
	// stretches places the ended jobs. Those on consecutive lines share one entry.
	stretches        []stretch
	unfinishedPlaces []Place
	// following is the place that would prolong the last stretch.
	following Place
}

type stretch struct {
	firstJob int
	start    Place
}

func (l *jobList) count() int { return len(l.ended) + len(l.unfinished) }

func (l *jobList) add(job *sim.Job, at Place) {
	n := len(l.ended)
	if n == cap(l.ended) {
		l.ended = slices.Grow(l.ended, max(1, min(n, MaxJobs-n))) // append alone would copy a large slice many more times
	}
	if at != l.following {
		l.stretches = append(l.stretches, stretch{n, at})
	}
	l.ended, l.following = append(l.ended, *job), Place{at.File, at.Line + 1}
}

// nth numbers the unfinished jobs on from the others.
func (l *jobList) nth(i int) *sim.Job {
	if i < len(l.ended) {
		return &l.ended[i]
	}
	return &l.unfinished[i-len(l.ended)]
}

func (l *jobList) place(i int) Place {
	if i >= len(l.ended) {
		return l.unfinishedPlaces[i-len(l.ended)]
	}
	s := l.stretches[sort.Search(len(l.stretches), func(k int) bool { return l.stretches[k].firstJob > i })-1]
	return Place{s.start.File, s.start.Line + i - s.firstJob}
}

// removeDropped removes the jobs that have no Shape.
func (l *jobList) removeDropped() {
	kept := jobList{ended: l.ended[:0]}
	for i := range l.count() {
		switch job := l.nth(i); {
		case job.Shape == nil:
		case i < len(l.ended):
			kept.add(job, l.place(i))
		default:
			kept.unfinished, kept.unfinishedPlaces = append(kept.unfinished, *job), append(kept.unfinishedPlaces, l.place(i))
		}
	}
	*l = kept
}

// idsRise reports whether the ids only count upwards, which shows cheaply that they are unique.
func (l *jobList) idsRise() bool {
	for i := 1; i < len(l.ended); i++ {
		if a, b := l.ended[i-1].ID, l.ended[i].ID; len(a) > len(b) || len(a) == len(b) && a >= b {
			return false
		}
	}
	return len(l.unfinished) == 0
}
