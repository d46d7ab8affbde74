package cell

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Guess says how a cell was read that could mean something else, and what settles it.
// COLUMN stands for the start of its --map entry.
type Guess string

// The guesses.
const (
	AsMinutes      Guess = "minutes and seconds; give --map COLUMN:h if they are hours and minutes"
	AsTimeOfDay    Guess = "times of one day; give --map COLUMN:min if they are minutes and seconds"
	AsDate         Guess = "dates; give --map COLUMN:s if they are seconds"
	AsMilliseconds Guess = "milliseconds since 1970"
	AsBytes        Guess = "bytes; give their unit, as in --map COLUMN:Gi"
	AsCores        Guess = "cores; give --map COLUMN:milli if they are thousandths"
	AsRounded      Guess = "exact, but a spreadsheet has probably rounded them; save the column with all its digits"
	AsYearLast     Guess = "having the year last; give --dates dmy, mdy or ymd to settle it"
	AsYearFirst    Guess = "having the year first; give --dates dmy, mdy or ymd to settle it"
)

// A count of seconds between these is taken to be a time since 1970: the years 2000 to 2100.
const (
	FirstEpoch = 946_684_800 * units.Second
	LastEpoch  = 4_102_444_800 * units.Second
)

// DateDigits is the unit of a column whose numbers are dates such as 20260302.
const DateDigits units.Time = -2

var (
	hoursOrMinutes = regexp.MustCompile(`^[0-9]+:[0-5][0-9]$`)
	timeOfDay      = regexp.MustCompile(`(?i)^([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9])(?:[.,][0-9]+)?)?(?: ?([ap])\.?m\.?)?$`)
	digitDate      = regexp.MustCompile(`^((?:199|20[0-9])[0-9])([0-9]{2})([0-9]{2})([0-9]{2})?([0-9]{2})?([0-9]{2})?(?:\.0)?$`)
	rounded        = regexp.MustCompile(`^[12][.,][0-9]{1,5}E\+(09|1[0-9])$`)
)

// IsTimeOfDay reports whether a cell could be a reading of a clock: 9:30, 14:15:00 or 2:15 pm.
func IsTimeOfDay(c []byte) bool { return timeOfDay.Match(c) }

// IsHoursOrMinutes tells 9:30, which may be either.
func IsHoursOrMinutes(c []byte) bool { return hoursOrMinutes.Match(c) }

// IsDate reports whether a cell is a date without a time of day.
func IsDate(c []byte) bool { return isDated(c) && !clock.Match(c) || len(c) == 8 && IsDigitDate(c) }

// IsDigitDate reports whether a number could be a date: 20260302, with hours, minutes and seconds or without.
func IsDigitDate(c []byte) bool {
	_, ok := digitDateOf(c)
	return ok
}

func digitDateOf(c []byte) (time.Time, bool) {
	parts := digitDate.FindSubmatch(c)
	if parts == nil {
		return time.Time{}, false
	}
	var f [6]int
	for i := range f {
		f[i] = digits(parts[i+1])
	}
	return civil(f)
}

func (p *Parser) digitDate(c []byte) (units.Time, error) {
	wall, ok := digitDateOf(c)
	if !ok {
		return 0, fmt.Errorf("%.60q is not a date like those before it; if they are all seconds, give their unit, as in --map submit=COLUMN:s", c)
	}
	p.Unzoned, p.Guess = true, AsDate
	return p.inZone(wall), nil
}

// sinceEpoch reads a number that is far too large for seconds, in the one unit that makes it a date of this century.
func (p *Parser) sinceEpoch(c []byte) (units.Time, bool) {
	if rounded.Match(c) {
		p.Guess = AsRounded
	}
	v, err := p.Number(c)
	for _, unit := range [...]struct {
		micros float64
		guess  Guess
	}{{1e3, AsMilliseconds}, {1, "microseconds since 1970"}, {1e-3, "nanoseconds since 1970"}} {
		if t := math.Round(v * unit.micros); err == nil && t >= float64(FirstEpoch) && t <= float64(LastEpoch) {
			p.Zoned = true
			if p.Guess == "" {
				p.Guess = unit.guess
			}
			return units.Time(t), true
		}
	}
	return 0, false
}

// twelveHour reads a time of day that ends in am or pm.
func twelveHour(c []byte) (units.Time, bool) {
	parts := timeOfDay.FindStringSubmatch(string(c))
	if parts == nil || parts[4] == "" || digits(parts[1]) > 12 {
		return 0, false
	}
	hour := digits(parts[1]) % 12
	if strings.EqualFold(parts[4], "p") {
		hour += 12
	}
	return units.Time(hour*3600+digits(parts[2])*60+digits(parts[3])) * units.Second, true
}

// shortDates finds which end of dates such as 26-03-02 holds the year: the one that stays the same.
type shortDates struct {
	first, last             string
	firstVaries, lastVaries bool
}

func (s *shortDates) see(first, last string) {
	if s.first == "" {
		s.first, s.last = first, last
	}
	s.firstVaries, s.lastVaries = s.firstVaries || first != s.first, s.lastVaries || last != s.last
}

// yearIsFirst decides about the parts of a date whose year has two digits.
func (p *Parser) yearIsFirst(first, middle, last string) bool {
	possible := len(first) == 2 && len(last) <= 2 && digits(middle) <= 12 && digits(last) <= 31
	switch {
	case !possible || p.OrderGiven:
		return possible && p.Order == "ymd"
	case digits(first) > 31 || len(last) == 1:
		return true
	case p.short.lastVaries && !p.short.firstVaries:
		p.Guess = AsYearFirst
		return true
	}
	p.Guess = AsYearLast
	return false
}

// firstPass returns the earlier of the instants at which a zone's clocks showed the time
// of t, and how much later they showed it again. That is 0 but in the hour before they go back.
func firstPass(t time.Time) (first time.Time, again time.Duration) {
	const longestChange = 2 * time.Hour
	start, end := t.ZoneBounds()
	wentBack := func(at time.Time) time.Duration {
		_, before := at.Add(-1).Zone()
		_, after := at.Zone()
		return time.Duration(before-after) * time.Second
	}
	switch since, until := t.Sub(start), end.Sub(t); {
	case since < longestChange && since < wentBack(start):
		return t.Add(-wentBack(start)), wentBack(start)
	case !end.IsZero() && until <= longestChange && until <= wentBack(end):
		return t, wentBack(end)
	}
	return t, 0
}
