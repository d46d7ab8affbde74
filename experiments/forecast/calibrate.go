package forecast

import (
	"math"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// fewestHistory is how many finished jobs, and then past forecasts, a calibration needs.
	fewestHistory = 100
	// neighbours is how many past forecasts a range is taken from.
	neighbours = 50
	// Jobs that wait together have similar errors, so at most perSpell neighbours come from one
	// spell of time. A spell is half a day, or shorter if the history would have under fewestSpells.
	perSpell, longestSpell, fewestSpells = 6, 12 * units.Hour, 20
)

// A situation is what is known of a waiting job when its start is forecast. Its numbers
// are logarithms, so that they are compared by ratio.
type situation struct {
	// wait is the one that the model gives, and waited the time since the submit.
	wait, waited, size, limit float64
	user, queue               string
}

func situationOf(j *sim.Job, now, wait sim.Time) situation {
	return situation{
		wait: history.LogWait(wait.Seconds()), waited: history.LogWait(max(0, now-j.Submit).Seconds()),
		size: math.Log(float64(max(j.Shape.GPUs(), 1))), limit: history.LogWait(j.Limit.Seconds()),
		user: j.Owner.User, queue: j.Owner.Queue,
	}
}

func (a *situation) distance(b *situation) float64 {
	return math.Abs(a.wait-b.wait) + math.Abs(a.waited-b.waited) + (math.Abs(a.size-b.size)+math.Abs(a.limit-b.limit))/2 +
		float64(oneIf(a.user != b.user)+oneIf(a.queue != b.queue))
}

// A spread is the 10th, 50th and 90th percentile of a wait.
type spread [3]sim.Time

// calibrated adds to the model's wait the errors that it made in the most similar past
// situations. samples are in time order, and the older ones count as less similar.
func calibrated(samples []sample, now situation) spread {
	spell := max(1, min(longestSpell, (samples[len(samples)-1].at-samples[0].at)/fewestSpells))
	var nearest, ofSpell []neighbour
	for i := range slices.Backward(samples) {
		s := &samples[i]
		n := neighbour{s, now.distance(&s.situation) + float64(len(samples)-i)/pastSamples}
		ofSpell = keepNearest(ofSpell, n, perSpell)
		if i > 0 && samples[i-1].at/spell == s.at/spell {
			continue
		}
		for _, n := range ofSpell {
			nearest = keepNearest(nearest, n, neighbours)
		}
		ofSpell = ofSpell[:0]
	}
	waits := make([]sim.Time, len(nearest))
	for i, n := range nearest {
		modelError := history.LogWait((n.start - n.at).Seconds()) - n.wait
		waits[i] = units.FromSeconds(math.Round(max(0, history.FromLogWait(now.wait+modelError))))
	}
	return spreadOf(waits)
}

type neighbour struct {
	*sample
	distance float64
}

// keepNearest inserts n into a list that is sorted by distance, and keeps the nearest most.
func keepNearest(list []neighbour, n neighbour, most int) []neighbour {
	if len(list) == most && n.distance >= list[most-1].distance {
		return list
	}
	at := sort.Search(len(list), func(i int) bool { return list[i].distance > n.distance })
	return slices.Insert(list[:min(len(list), most-1)], at, n)
}

// spreadOf sorts waits. It leaves as many below the range as above it.
func spreadOf(waits []sim.Time) spread {
	slices.Sort(waits)
	low := rank.Index(len(waits), 10)
	return spread{waits[low], rank.Percentile(waits, 50), waits[len(waits)-1-low]}
}

// calibrate replaces each waiting job's range with one from past errors. The model's own
// range covers only the uncertainty of run times.
func (d *draws) calibrate(f *Forecast, samples []sample) error {
	p := d.plan
	waits, err := p.medianWaits()
	if err != nil {
		return err
	}
	f.Calibration = &Calibration{Forecasts: len(samples)}
	ranges := map[situation]spread{}
	for i := range f.Jobs {
		out := &f.Jobs[i]
		wait, starts := waits[out.ID]
		if !starts || out.Start.High == nil || out.End.High == nil {
			continue
		}
		j := d.jobs[d.index[out.ID]]
		// A job that is added for later is forecast from its own submit.
		ahead := max(0, j.Submit-p.now)
		now := situationOf(j, p.now, wait-ahead)
		if len(waits) > pastSamples {
			now = now.rounded()
		}
		if _, known := ranges[now]; !known {
			ranges[now] = calibrated(samples, now)
		}
		d.shift(out, ranges[now], ahead)
		f.Drain = later(f.Drain, out.End)
	}
	return nil
}

// rounded lets the jobs of a very long queue share their ranges.
func (a situation) rounded() situation {
	a.wait, a.waited, a.user = math.Round(a.wait*20)/20, math.Round(a.waited), ""
	return a
}

// shift gives a job another start, and moves its end with it.
func (d *draws) shift(j *Job, start spread, ahead sim.Time) {
	var end spread
	modelStart, modelEnd := []*float64{j.Start.Low, j.Start.Median, j.Start.High}, []*float64{j.End.Low, j.End.Median, j.End.High}
	for k := range start {
		start[k] += d.plan.now + ahead
		end[k] = max(start[k]+units.FromSeconds(*modelEnd[k]-*modelStart[k]), start[k], end[max(k-1, 0)])
	}
	j.ModelStart, j.Start, j.End = new(j.Start), d.rangeFrom(start), d.rangeFrom(end)
}

// later returns the later of two ranges at each percentile. Neither may be "never".
func later(a, b Range) Range {
	if *b.Median > *a.Median {
		a.Median, a.At = b.Median, b.At
	}
	a.Low, a.High = new(max(*a.Low, *b.Low)), new(max(*a.High, *b.High))
	return a
}
