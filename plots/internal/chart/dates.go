package chart

import (
	"time"

	"gonum.org/v1/plot"
)

// dateTicks puts ticks on round times of the calendar, in the zone of the origin.
func (s *scale) dateTicks(most int) (ticks []plot.Tick) {
	from := time.Unix(s.Origin.Unix()+int64(s.Min), 0).In(s.Origin.Location())
	tick, layout := calendarStep(from, (s.Max-s.Min)/float64(most))
	for i := 0; len(ticks) <= 2*most; i++ {
		at := tick(i)
		value, label := float64(at.Unix()-s.Origin.Unix())-float64(s.Origin.Nanosecond())/1e9, at.Format(layout)
		if label == "00:00" {
			label = at.Format("2 Jan")
		}
		if value > s.Max {
			break
		}
		if value >= s.Min {
			ticks = append(ticks, plot.Tick{Value: value, Label: label})
		}
	}
	return ticks
}

// calendarStep returns round instants that are least or more seconds apart, starting at or before from.
func calendarStep(from time.Time, least float64) (tick func(i int) time.Time, layout string) {
	y, m, d := from.Date()
	for _, step := range clockSteps {
		if step >= max(least, minute) && step < day {
			return func(i int) time.Time { return time.Date(y, m, d, 0, 0, i*int(step), 0, from.Location()) }, "15:04"
		}
	}
	for _, days := range []int{1, 2, 7, 14} {
		if float64(days*day) >= least {
			return func(i int) time.Time { return time.Date(y, m, d+i*days, 0, 0, 0, 0, from.Location()) }, "2 Jan"
		}
	}
	months := 12 * int(roundStep(max(1, least/year)))
	for _, n := range []int{6, 3, 2, 1} {
		if float64(n*31*day) >= least {
			months = n
		}
	}
	return func(i int) time.Time { return time.Date(y, time.Month(1+i*months), 1, 0, 0, 0, 0, from.Location()) }, "Jan 2006"
}
