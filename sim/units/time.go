// Package units parses and prints the values that users write: durations,
// quantities and distributions.
//
// A String method writes a value exactly, so that it reads back the same; the
// Human functions round it for reading. [KeyError] and [Nearest] let any package
// say which setting is wrong, and what may have been meant.
package units

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Time is an instant or a duration in whole microseconds.
type Time int64

// The usual lengths of time.
const (
	Microsecond Time = 1
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond
	Minute           = 60 * Second
	Hour             = 60 * Minute
	Day              = 24 * Hour
	Year             = 365 * Day

	// MaxTime bounds every time that is read or drawn, so that sums of a few
	// of them cannot overflow.
	MaxTime = 1000 * Year
	// Never is later than any instant of a run. A time may be added to it.
	Never Time = 1 << 61
)

var timeUnits = map[string]Time{
	"us": Microsecond, "µs": Microsecond, "ms": Millisecond,
	"s": Second, "sec": Second, "secs": Second, "second": Second, "seconds": Second,
	"m": Minute, "min": Minute, "mins": Minute, "minute": Minute, "minutes": Minute,
	"h": Hour, "hr": Hour, "hrs": Hour, "hour": Hour, "hours": Hour,
	"d": Day, "day": Day, "days": Day,
	"w": 7 * Day, "week": 7 * Day, "weeks": 7 * Day,
	"y": Year, "year": Year, "years": Year,
}

// isoDuration leaves out years and months, which have no one length.
var isoDuration = regexp.MustCompile(`^P(?:0+Y)?(?:0+M)?(?:([0-9.,]+)W)?(?:([0-9.,]+)D)?(?:T(?:([0-9.,]+)H)?(?:([0-9.,]+)M)?(?:([0-9.,]+)S)?)?$`)

// FromSeconds rounds s to a Time between -MaxTime and MaxTime.
func FromSeconds(s float64) Time {
	return Second.Scale(s)
}

// Seconds returns t in seconds.
func (t Time) Seconds() float64 { return float64(t) / float64(Second) }

// Scale returns t times factor, rounded and kept between -MaxTime and MaxTime.
func (t Time) Scale(factor float64) Time {
	scaled := math.Round(float64(t) * factor)
	if math.IsNaN(scaled) {
		return 0
	}
	return Time(max(-float64(MaxTime), min(scaled, float64(MaxTime))))
}

// ParseTime reads a duration that is not negative: bare seconds ("90"), a sum
// of units ("1h30m", "2.5 s"), a clock reading ("1-02:03:04", "03:04") or ISO 8601 ("PT1H30M").
func ParseTime(text string) (Time, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "-") {
		return 0, fmt.Errorf("%q is negative; write a duration of 0s or more", text)
	}
	if strings.HasPrefix(text, "P") && isoDuration.MatchString(text) && strings.ContainsAny(text, "WDHMS") {
		return ParseTime(isoDuration.ReplaceAllString(strings.ReplaceAll(text, ",", "."), "0${1}w0${2}d0${3}h0${4}m0${5}s"))
	}
	if number, ok := strings.CutSuffix(text, "M"); ok && !strings.ContainsAny(number, "HD") && number != "" {
		return 0, fmt.Errorf("%q is ambiguous; write minutes as m, and months in days", text)
	}
	seconds, ok := parseNumber(text)
	if !ok && strings.Contains(text, ":") {
		seconds, ok = parseClock(text)
	} else if !ok {
		seconds, ok = parseUnitSum(text)
	}
	if !ok {
		return 0, fmt.Errorf("%q is not a duration; write seconds, or units as in 90s, 5m, 1h30m or 2d", text)
	}
	if seconds > MaxTime.Seconds() {
		return 0, fmt.Errorf("%q is past the limit of 1000 years; check its unit", text)
	}
	return FromSeconds(seconds), nil
}

// parseNumber reads a finite decimal number, and none of the other spellings
// that strconv takes (hexadecimal, underscores, "inf").
func parseNumber(text string) (float64, bool) {
	for i := range len(text) {
		if c := text[i]; (c < '0' || c > '9') && c != '.' && c != 'e' && c != 'E' && c != '+' && c != '-' {
			return 0, false
		}
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil
}

// parseClock reads MM:SS, HH:MM:SS, D-HH:MM or D-HH:MM:SS, as Slurm does.
func parseClock(text string) (float64, bool) {
	weights := []float64{3600, 60, 1}
	days, clock, dated := strings.Cut(text, "-")
	if !dated {
		clock = text
	}
	parts := strings.Split(clock, ":")
	switch {
	case len(parts) > 3:
		return 0, false
	case dated:
		parts = append([]string{days}, parts...)
		weights = append([]float64{86400}, weights...)
	case len(parts) == 2:
		weights = weights[1:]
	}
	total := 0.0
	for i, part := range parts {
		v, ok := parseNumber(part)
		if !ok || v < 0 || (i > 0 && v*weights[i] >= weights[i-1]) {
			return 0, false
		}
		total += float64(v * weights[i])
	}
	return total, true
}

func parseUnitSum(text string) (float64, bool) {
	isDigit := func(r rune) bool { return r >= '0' && r <= '9' || r == '.' }
	total := 0.0
	for rest := text; ; {
		split := strings.IndexFunc(rest, func(r rune) bool { return !isDigit(r) })
		if split <= 0 {
			return 0, false
		}
		v, ok := parseNumber(rest[:split])
		rest = rest[split:]
		end := strings.IndexFunc(rest, isDigit)
		if end < 0 {
			end = len(rest)
		}
		unit, known := timeUnits[strings.ToLower(strings.TrimSpace(rest[:end]))]
		if !ok || !known {
			return 0, false
		}
		total += float64(v * unit.Seconds())
		rest = rest[end:]
		if rest == "" {
			return total, true
		}
	}
}

// String writes t exactly, in a form that ParseTime reads back: "1h30m", "2.5s".
func (t Time) String() string {
	if t < 0 {
		return "-" + (-t).String()
	}
	var out []byte
	for _, u := range []struct {
		size Time
		name byte
	}{{Day, 'd'}, {Hour, 'h'}, {Minute, 'm'}} {
		if t >= u.size {
			out = append(strconv.AppendInt(out, int64(t/u.size), 10), u.name)
			t %= u.size
		}
	}
	if t > 0 || len(out) == 0 {
		out = append(t.AppendSeconds(out), 's')
	}
	return string(out)
}

// AppendSeconds appends t as exact decimal seconds with no trailing zeros.
func (t Time) AppendSeconds(out []byte) []byte {
	if t < 0 {
		out, t = append(out, '-'), -t
	}
	out = strconv.AppendInt(out, int64(t/Second), 10)
	t %= Second
	if t > 0 {
		out = append(out, '.')
		for t > 0 {
			t *= 10
			out = append(out, byte('0'+t/Second))
			t %= Second
		}
	}
	return out
}

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) {
	if t < 0 || t > MaxTime {
		return nil, errors.New("a duration outside 0s to 1000 years cannot be written")
	}
	return []byte(t.String()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTime(string(text))
	return err
}

// NextTick returns the first multiple of period that is not before t, which must
// not be negative. With a period of 0 every instant is a tick.
func (t Time) NextTick(period Time) Time {
	if period == 0 || t >= Never {
		return min(t, Never)
	}
	return min((t+period-1)/period*period, Never)
}
