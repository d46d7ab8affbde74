package history

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Evidence is what a log says about itself, whatever the model.
type Evidence struct {
	// BesideFree is the share of the waiting that was spent in holes.
	BesideFree float64
	// Sample means that the log seems to lack jobs that held the cluster's GPUs.
	Sample bool
	// UseWhileWaiting is the mean share of the capacity that was in use during long waits.
	UseWhileWaiting float64
}

// Examine takes the capacity from the runs themselves.
func Examine(runs []Run) (e Evidence) {
	use := Use(runs, GPUs)
	capacity := Ceiling(runs, use, GPUs)
	room, ends := NewRoom(use, capacity, nil), TimesOf(runs, func(r *Run) sim.Time { return r.End })
	var waited, inHoles, long, prompted, byChance float64
	var waiting []Step
	for i := range runs {
		r := &runs[i]
		waited, inHoles = waited+r.Wait().Seconds(), inHoles+Total(room.Holes(r, r.Ready)).Seconds()
		if r.Start-r.Ready < LongWait {
			continue
		}
		long, waiting = long+1, append(waiting, Step{r.Ready, 1}, Step{r.Start, -1})
		endedBefore := func(t sim.Time) float64 { return float64(min(1, ends.Between(t-Reaction, t))) }
		prompted, byChance = prompted+endedBefore(r.Start), byChance+endedBefore(r.Start-15*units.Minute)
	}
	if long == 0 {
		return e
	}
	e = Evidence{BesideFree: inHoles / waited, UseWhileWaiting: weightedMean(use, NewCurve(waiting)) / float64(capacity)}
	// In a whole log, jobs wait while the GPUs are taken, or else for a job that the log
	// shows ending, as under a limit. In a sample, many wait for jobs that it lacks.
	queues := long >= max(busyWeek, float64(len(runs))/10)
	afterAnEnd := (prompted - byChance) / max(1, long-byChance)
	e.Sample = queues && afterAnEnd < 0.65 && e.UseWhileWaiting+afterAnEnd/2 < 0.82
	return e
}

func weightedMean(values, weights *Curve) float64 {
	var sum, total float64
	for i, n := range weights.Value {
		if n > 0 {
			piece := weights.Span(i)
			weight := float64(n) * piece.Length().Seconds()
			sum, total = sum+float64(weight*values.Mean(piece)), total+weight
		}
	}
	return sum / total
}
