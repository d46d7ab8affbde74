package history

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A Span is the time from From up to To.
type Span struct{ From, To sim.Time }

// Length returns the span's duration.
func (s Span) Length() sim.Time { return s.To - s.From }

// Total adds up the lengths of spans.
func Total(spans []Span) (total sim.Time) {
	for _, s := range spans {
		total += s.Length()
	}
	return total
}

// Intersect returns the time that is in both lists, each of them disjoint and in order.
func Intersect(a, b []Span) (both []Span) {
	for len(a) > 0 && len(b) > 0 {
		if s := (Span{max(a[0].From, b[0].From), min(a[0].To, b[0].To)}); s.From < s.To {
			both = append(both, s)
		}
		if a[0].To < b[0].To {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}

// Within cuts spans, which are disjoint and in order, to the parts inside s.
func Within(spans []Span, s Span) []Span {
	first := sort.Search(len(spans), func(i int) bool { return spans[i].To > s.From })
	return Intersect(spans[first:], []Span{s})
}

// Union sorts spans and joins those that touch. It reuses their memory.
func Union(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	joined := spans[:0]
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.From <= joined[last].To {
			joined[last].To = max(joined[last].To, s.To)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// Date returns the date of an instant, or the zero time if origin is zero.
func Date(origin time.Time, at sim.Time) time.Time {
	if origin.IsZero() {
		return origin
	}
	return time.UnixMicro(origin.UnixMicro() + int64(at)).In(origin.Location())
}

// Times is a sorted list of instants.
type Times []sim.Time

// TimesOf returns one instant of each run.
func TimesOf(runs []Run, of func(*Run) sim.Time) Times {
	times := make(Times, len(runs))
	for i := range runs {
		times[i] = of(&runs[i])
	}
	slices.Sort(times)
	return times
}

// UpTo counts the instants that are not after t.
func (times Times) UpTo(t sim.Time) int {
	return sort.Search(len(times), func(i int) bool { return times[i] > t })
}

// Between counts the instants that are after from and not after to.
func (times Times) Between(from, to sim.Time) int { return times.UpTo(to) - times.UpTo(from) }
