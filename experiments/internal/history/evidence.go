package history

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Evidence is what a log says about itself, whatever the model.
type Evidence struct {
	// BesideFree is the share of the waiting that was spent in holes.
	BesideFree float64
	// Sample means that the log seems to lack jobs that held the cluster's GPUs.
	Sample bool
	// UseWhileWaiting is the mean share of the capacity that was in use during long waits, outages aside.
	UseWhileWaiting float64
}

// Examine takes the capacity from the runs themselves.
func Examine(runs []Run) (e Evidence) {
	use := Use(runs, GPUs)
	capacity := Ceiling(runs, use, GPUs)
	room := NewRoom(use, capacity, nil)
	long := slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return r.Start-r.Ready < LongWait })
	if len(long) == 0 {
		return e
	}
	var waited, inHoles float64
	for i := range runs {
		waited, inHoles = waited+runs[i].Wait().Seconds(), inHoles+Total(room.Holes(&runs[i], runs[i].Ready)).Seconds()
	}
	e = Evidence{BesideFree: inHoles / waited, UseWhileWaiting: useWhileWaiting(use, long, activeSpans(runs)) / float64(capacity)}
	// In a complete log, jobs wait while the GPUs are taken, or until another job ends, as
	// under a limit. In a sample, many wait for jobs that the log lacks.
	afterAnEnd := startedAfterAnEnd(runs, long)
	e.Sample = len(long) >= max(busyWeek, len(runs)/10) && afterAnEnd < 0.65 && e.UseWhileWaiting+afterAnEnd/2 < 0.82
	return e
}

// activeSpans returns the hour after each start, when the cluster was known to be up.
func activeSpans(runs []Run) []Span {
	spans := make([]Span, len(runs))
	for i := range runs {
		spans[i] = Span{runs[i].Start, runs[i].Start + units.Hour}
	}
	return Union(spans)
}

func useWhileWaiting(use *Curve, long []Run, active []Span) float64 {
	var steps []Step
	for i := range long {
		steps = append(steps, Step{long[i].Ready, 1}, Step{long[i].Start, -1})
	}
	waiting := NewCurve(steps)
	var sum, total float64
	for i, n := range waiting.Value {
		for _, piece := range Within(active, waiting.Span(i)) {
			weight := float64(float64(n) * piece.Length().Seconds())
			sum, total = sum+float64(weight*use.Mean(piece)), total+weight
		}
	}
	return sum / max(total, 1)
}

// startedAfterAnEnd returns the share of long waits that ended just after some job did.
// The same count 15 minutes earlier is taken off, as what chance would give.
func startedAfterAnEnd(runs, long []Run) float64 {
	ends := TimesOf(runs, func(r *Run) sim.Time { return r.End })
	prompted, byChance := 0, 0
	for i := range long {
		t, earlier := long[i].Start, long[i].Start-15*units.Minute
		prompted, byChance = prompted+min(1, ends.Between(t-Reaction, t)), byChance+min(1, ends.Between(earlier-Reaction, earlier))
	}
	return float64(prompted-byChance) / float64(max(1, len(long)-byChance))
}
