package history

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

// maxSpans bounds how far back one wait is searched, which keeps the time linear in
// the number of jobs however long the queue is.
const maxSpans = 500

// An Outage is a time in which some GPUs took no jobs.
type Outage struct {
	Span
	GPUs int64
	// Announced means that jobs were not started if they would run into it.
	Announced bool
}

// A Room is the capacity that was free over time.
type Room struct {
	*Curve
	free, lacking MaxTree
	// closings holds the starts of the announced outages that took every GPU.
	closings Times
}

// NewRoom returns what use and outages left of a capacity.
func NewRoom(use *Curve, capacity int64, outages []Outage) *Room {
	r := &Room{Curve: &Curve{At: use.At, Value: make([]int64, len(use.At))}}
	for i, used := range use.Value {
		r.Value[i] = -used
	}
	if len(outages) > 0 {
		steps := make([]Step, 0, len(use.At)+2*len(outages))
		for i := 1; i < len(use.At); i++ {
			steps = append(steps, Step{use.At[i], use.Value[i-1] - use.Value[i]})
		}
		for _, o := range outages {
			steps = append(steps, Step{o.From, -o.GPUs}, Step{o.To, o.GPUs})
			if o.Announced && o.GPUs >= capacity {
				r.closings = append(r.closings, o.From)
			}
		}
		r.Curve = NewCurve(steps)
		slices.Sort(r.closings)
	}
	for i := range r.Value {
		r.Value[i] += capacity
	}
	r.free = NewMaxTree(len(r.At), func(i int) int64 { return r.Value[i] })
	r.lacking = NewMaxTree(len(r.At), func(i int) int64 { return -r.Value[i] })
	return r
}

// Fits returns, in order, the parts of a span in which at least size was free.
func (r *Room) Fits(size int64, during Span) (fits []Span) {
	first, last := r.Piece(during.From), r.Piece(during.To-1)
	for len(fits) < maxSpans && during.From < during.To {
		last = r.free.Last(last, size)
		if last < first {
			break
		}
		before := r.lacking.Last(last, 1-size)
		fits = append(fits, Span{max(during.From, r.At[before+1]), min(during.To, r.Span(last).To)})
		last = before
	}
	slices.Reverse(fits)
	return fits
}

// Holes returns the parts of a long wait, from ready on, in which the job could have
// started without delaying anyone. It then had room until its time limit or its real
// start, and would not have run into an announced outage.
func (r *Room) Holes(run *Run, ready sim.Time) []Span {
	if run.Explained || run.Start-ready < LongWait {
		return nil
	}
	fits := r.Fits(run.GPUs, Span{ready, run.Start})
	holes := fits[:0]
	for _, s := range fits {
		// Schedulers decide only when something changes, so a hole covers whole pieces of the curve.
		latest := s.To
		if s.To < run.Start {
			latest = s.To - run.Limit
		}
		if next := r.closings.UpTo(s.From); next < len(r.closings) {
			latest = min(latest, r.closings[next]-run.Limit)
		}
		if latest >= s.From {
			holes = append(holes, Span{s.From, min(s.To, r.Span(r.Piece(latest)).To)})
		}
	}
	return holes
}
