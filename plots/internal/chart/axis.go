package chart

import (
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/plot"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Unit says how values are written.
type Unit uint8

// The units.
const (
	Number  Unit = iota
	Count        // whole numbers
	Seconds      // written as s, min, h or d
	Percent      // 1 is 100%
)

// Format writes a value for reading.
func (u Unit) Format(v float64) string {
	switch {
	case !finite(v):
		return "-"
	case u == Seconds:
		return units.HumanSeconds(v)
	case u == Percent:
		return decimal(v*100, 3) + "%"
	}
	return compact(v, 3)
}

// An Axis covers the data, and zero unless it is Tight or Log.
type Axis struct {
	Title string
	Unit  Unit
	// Log needs values above zero: others are drawn at the axis's low end.
	Log   bool
	Tight bool
	// Min and Max, if they differ, fix the range.
	Min, Max float64
	// Origin, unless zero, is the date at second 0, and has the ticks show dates.
	Origin time.Time
	// Names, if any, label the values 0, 1, 2 and so on.
	Names []string
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// A scale is an axis with its range and ticks chosen.
type scale struct {
	Axis
	ticks []plot.Tick
	// shades gives one colour to all values with the same label.
	shades map[string]int
}

// settle chooses a range for the values, with at most about most ticks. With round,
// the range goes on to the next tick.
func (a Axis) settle(values []float64, most int, round bool) scale {
	s, fixed := scale{Axis: a}, a.Min < a.Max
	switch {
	case len(a.Names) > 0:
		s.Min, s.Max, s.Log = -0.5, float64(len(a.Names))-0.5, false
		for i := 0; i < len(a.Names); i += 1 + (len(a.Names)-1)/most {
			s.ticks = append(s.ticks, plot.Tick{Value: float64(i), Label: a.Names[i]})
		}
		return s
	case !fixed:
		s.cover(values)
		// The margins keep points off the edges, and put zero below the least positive value.
		if s.Log {
			s.Min, s.Max = s.Min/2, s.Max*1.5
		}
	}
	if !s.Origin.IsZero() {
		s.ticks = s.dateTicks(most)
		return s
	}
	s.Log = s.Log && s.Min > 0
	if s.Log {
		s.ticks = s.logTicks(most)
		if len(s.ticks) >= 3 {
			return s
		}
	}
	step, label := s.step(most)
	if round && !fixed && !s.Log {
		s.Min, s.Max = math.Floor(s.Min/step+1e-9)*step, math.Ceil(s.Max/step-1e-9)*step
	}
	s.ticks = nil
	first := math.Ceil(s.Min/step - 1e-9)
	for i := 0; i <= 2*most && (first+float64(i))*step <= s.Max+step*1e-9; i++ {
		v := (first + float64(i)) * step
		s.ticks = append(s.ticks, plot.Tick{Value: max(s.Min, min(v, s.Max)), Label: label(v)})
	}
	return s
}

func (s *scale) cover(values []float64) {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !finite(v) || s.Log && v <= 0 })
	if len(values) == 0 || !s.Tight && !s.Log {
		values = append(values, 0)
	}
	s.Min, s.Max = slices.Min(values), slices.Max(values)
	switch size := max(math.Abs(s.Min), math.Abs(s.Max)); {
	case size < 1e-7:
		s.Min, s.Max = 0, 1
	case s.Max-s.Min <= size*1e-7:
		s.Min, s.Max = s.Min-size/2, s.Max+size/2
	}
}

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	year   = 365 * day
)

var clockSteps = []float64{
	1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
	hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 5 * day, 10 * day, 20 * day, 30 * day, 50 * day, 100 * day, 200 * day,
}

// step returns the distance between ticks, and how to label them all in one unit.
func (s *scale) step(most int) (float64, func(float64) string) {
	least := (s.Max - s.Min) / float64(most)
	step := roundStep(least)
	switch s.Unit {
	case Percent:
		return step, func(v float64) string { return decimal(v*100, 9) + "%" }
	case Seconds:
		if i := slices.IndexFunc(clockSteps, func(c float64) bool { return c >= least }); i < 0 {
			step = roundStep(least/year) * year
		} else if least > 0.5 {
			step = clockSteps[i]
		}
		// Halves of a larger unit read better than "270 min".
		unit := step
		if (step == 30 || step == 30*minute || step == 12*hour) && s.Max-s.Min > 4*step {
			unit *= 2
		}
		return step, func(v float64) string { return clockLabel(v, unit) }
	case Count:
		step = max(step, 1)
	}
	return step, func(v float64) string { return compact(v, 9) }
}

// roundStep returns the first of 1, 2, 5, 10, 20 and so on that reaches least.
func roundStep(least float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

// clockLabel writes seconds in the largest unit that length reaches.
func clockLabel(v, length float64) string {
	if v == 0 {
		return "0"
	}
	names := []string{" y", " d", " h", " min"}
	for i, size := range []float64{year, day, hour, minute} {
		if length >= size {
			return decimal(v/size, 9) + names[i]
		}
	}
	return decimal(v, 12) + " s"
}

func (s *scale) logTicks(most int) (ticks []plot.Tick) {
	var values []float64
	label := s.Unit.Format
	if s.Unit == Seconds {
		values = []float64{0.001, 0.01, 0.1, 1, 10, minute, 10 * minute, hour, 6 * hour, day, 7 * day, 30 * day, year, 10 * year, 100 * year}
		label = func(v float64) string { return clockLabel(v, v) }
	} else {
		for power := math.Floor(math.Log10(s.Min)); power <= math.Log10(s.Max); power++ {
			decade := math.Pow10(int(power))
			values = append(values, decade)
			if s.Max/s.Min < math.Pow10(most/3) {
				values = append(values, 2*decade, 5*decade)
			}
		}
	}
	values = slices.DeleteFunc(values, func(v float64) bool { return v < s.Min || v > s.Max })
	for i := 0; i < len(values); i += 1 + (len(values)-1)/(most+1) {
		ticks = append(ticks, plot.Tick{Value: values[i], Label: label(values[i])})
	}
	return ticks
}

// norm returns where a value lies, from 0 to 1.
func (s *scale) norm(v float64) float64 {
	return s.normalizer().Normalize(s.Min, s.Max, max(s.Min, min(v, s.Max)))
}

func (s *scale) normalizer() plot.Normalizer {
	if s.Log {
		return plot.LogScale{}
	}
	return plot.LinearScale{}
}

// decimal writes at most so many significant digits, with an exponent only at the extremes.
func decimal(v float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64)
	switch size := math.Abs(rounded); {
	case size == 0:
		return "0"
	case size < 1e-7 || size >= 1e12:
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// compact writes large numbers as 25k or 1.5M.
func compact(v float64, digits int) string {
	switch size := math.Abs(v); {
	case size >= 1e12:
		return decimal(v, digits)
	case size >= 1e9:
		return decimal(v/1e9, digits) + "G"
	case size >= 1e6:
		return decimal(v/1e6, digits) + "M"
	case size >= 1e4:
		return decimal(v/1e3, digits) + "k"
	case size >= 1e3:
		digits++
	}
	return decimal(v, digits)
}
