package synth

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	oneWeek     = 7 * units.Day
	maxDayParts = 24 * 60
)

// A rhythm is an arrival rate that repeats every week, with a mean of 1. Gaps
// are drawn on a steady clock, which runs fast where the rate is high. A nil
// rhythm is the steady clock itself.
type rhythm struct {
	// upTo[i] is the steady time, as a part of a week, at the start of part i.
	upTo []float64
	// offset is the time since Monday's midnight at second 0.
	offset sim.Time
}

func newRhythm(daily, weekly []float64) (*rhythm, error) {
	switch {
	case len(daily)+len(weekly) == 0:
		return nil, nil
	case len(daily) == 1 || len(daily) > maxDayParts || !usableRates(daily):
		return nil, units.BadKey("daily", "give 2 to %d relative rates, not all 0, for equal parts of the day, as in [1, 4, 6, 2]", maxDayParts)
	case len(weekly) != 0 && len(weekly) != 7 || !usableRates(weekly):
		return nil, units.BadKey("weekly", "give 7 relative rates, not all 0, from Monday to Sunday, as in [5, 5, 5, 5, 4, 1, 1]")
	case len(daily) == 0:
		daily = []float64{1}
	case len(weekly) == 0:
		weekly = slices.Repeat([]float64{1}, 7)
	}
	r, sum := &rhythm{upTo: []float64{0}}, 0.0
	busiestDay, busiestPart := slices.Max(weekly), slices.Max(daily)
	for _, day := range weekly {
		for _, part := range daily {
			sum += float64(day / busiestDay * (part / busiestPart))
			r.upTo = append(r.upTo, sum)
		}
	}
	for i := range r.upTo {
		r.upTo[i] /= sum
	}
	return r, nil
}

func usableRates(rates []float64) bool {
	return len(rates) == 0 || slices.Min(rates) >= 0 && slices.Max(rates) > 0 && !math.IsInf(slices.Max(rates), 1)
}

// sinceMonday is 0 for the zero time, which is midnight on a Monday.
func sinceMonday(t time.Time) sim.Time {
	hour, minute, second := t.Clock()
	return sim.Time((t.Weekday()+6)%7)*units.Day + sim.Time(hour)*units.Hour + sim.Time(minute)*units.Minute + sim.Time(second)*units.Second
}

// steady converts a time of the run to the steady clock.
func (r *rhythm) steady(t sim.Time) sim.Time {
	if r == nil {
		return t
	}
	t += r.offset
	whole, within := math.Modf(float64(t%oneWeek) / float64(oneWeek) * float64(len(r.upTo)-1))
	i := int(whole)
	return t - t%oneWeek + oneWeek.Scale(r.upTo[i]+float64(within*(r.upTo[i+1]-r.upTo[i])))
}

// actual is the inverse of steady. It never gives a time whose rate is 0.
func (r *rhythm) actual(t sim.Time) sim.Time {
	if r == nil {
		return t
	}
	// Half a tick later keeps rounding from landing just before a quiet stretch.
	at, parts := (float64(t%oneWeek)+0.5)/float64(oneWeek), len(r.upTo)-1
	i := sort.Search(parts, func(i int) bool { return r.upTo[i+1] > at })
	within := max(0, float64(t%oneWeek)/float64(oneWeek)-r.upTo[i]) / (r.upTo[i+1] - r.upTo[i])
	return t - t%oneWeek + oneWeek.Scale((float64(i)+within)/float64(parts)) - r.offset
}
