package explain

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/sim"
)

// Running is an interval's Cause while the job runs.
const Running = "running"

// A story of more spans than maxIntervals keeps its opening, its ending and its
// longest spans between them, and folds each stretch of the others into one.
const (
	opening, ending, longest = 3, 4, 4
	maxIntervals             = opening + ending + 2*longest + 1
)

// An Interval is a stretch of a job's life.
type Interval struct {
	From float64 `json:"from_s"`
	To   float64 `json:"to_s"`
	// Cause is why the job waited, or [Running]; of several, the longest.
	Cause string `json:"cause"`
	// Detail gives the numbers, and Holders the jobs that held what it needed or
	// stood ahead of it. Both are from the longest span with that cause.
	Detail  string   `json:"detail,omitempty"`
	Holders []string `json:"holders,omitempty"`
	// Evictions lists the first few of the interval, if the job was evicted in it.
	Evictions []Eviction `json:"evictions,omitempty"`
	// Mixed reports that there were other causes. Folded is then the number of
	// stretches that the interval stands for, if they were counted, and ByCause their sums.
	Mixed   bool               `json:"mixed,omitempty"`
	Folded  int                `json:"folded,omitempty"`
	ByCause map[string]float64 `json:"by_cause_s,omitempty"`
}

func intervals(r *sim.Result, spans []sim.Span, evictions []Eviction) []Interval {
	list := []Interval{}
	for _, stretch := range stretches(spans) {
		in := fold(r, stretch)
		// An eviction belongs to the interval that it ends.
		n := sort.Search(len(evictions), func(i int) bool { return evictions[i].At > in.To })
		in.Evictions, evictions = evictions[:min(n, maxNamed)], evictions[n:]
		list = append(list, in)
	}
	return list
}

func length(span sim.Span) sim.Time { return span.To - span.From }

// stretches splits spans into at most maxIntervals runs.
func stretches(spans []sim.Span) (runs [][]sim.Span) {
	alone := make([]bool, len(spans))
	var middle []int
	for i := range spans {
		alone[i] = len(spans) <= maxIntervals || i < opening || i >= len(spans)-ending
		if !alone[i] {
			middle = append(middle, i)
		}
	}
	slices.SortStableFunc(middle, func(a, b int) int { return cmp.Compare(length(spans[b]), length(spans[a])) })
	for _, i := range middle[:min(longest, len(middle))] {
		// A span stands alone only if it is a tenth of the whole story.
		alone[i] = length(spans[i]) > (spans[len(spans)-1].To-spans[0].From)/10
	}
	from := 0
	for i := range spans {
		if alone[i] || i == len(spans)-1 || alone[i+1] {
			runs, from = append(runs, spans[from:i+1]), i+1
		}
	}
	return runs
}

func causeOf(span sim.Span) string {
	if span.Running {
		return Running
	}
	return span.Cause.String()
}

func fold(r *sim.Result, spans []sim.Span) Interval {
	sums := map[string]sim.Time{}
	for _, span := range spans {
		sums[causeOf(span)] += length(span)
	}
	typical := slices.MaxFunc(spans, func(a, b sim.Span) int {
		return cmp.Or(cmp.Compare(sums[causeOf(a)], sums[causeOf(b)]), cmp.Compare(length(a), length(b)))
	})
	in := Interval{
		From: spans[0].From.Seconds(), To: spans[len(spans)-1].To.Seconds(),
		Cause: causeOf(typical), Detail: typical.Detail, Holders: idsOf(r, typical.Holders), Mixed: typical.Mixed || len(sums) > 1,
	}
	if len(spans) > 1 && !slices.ContainsFunc(spans, func(span sim.Span) bool { return span.Mixed }) {
		in.Folded, in.ByCause = len(spans), map[string]float64{}
		for cause, sum := range sums {
			in.ByCause[cause] = sum.Seconds()
		}
	}
	return in
}
