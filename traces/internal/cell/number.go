package cell

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Parser holds what is known of how one file writes numbers and dates.
type Parser struct {
	// Decimal is '.', ',' or, while unknown, 0.
	Decimal byte
	// PointIsLikely lets 1.234 be a fraction while Decimal is unknown.
	PointIsLikely bool
	// Order is "dmy", "mdy", "ymd" or, while unknown, empty. OrderGiven is set if the user gave it.
	Order      string
	OrderGiven bool
	// Zone is that of times without one. Nil is UTC.
	Zone *time.Location
	// Zoned and Unzoned say which kinds of timestamp were met.
	Zoned, Unzoned bool

	// Guess is set by a reading that could be wrong. Again is set by a time that the clocks of
	// Zone showed twice, to how much later the second pass was. The caller clears both.
	Guess Guess
	Again units.Time

	short   shortDates
	lastDay day
	// guessed is a number that was read by PointIsLikely.
	guessed string
}

var (
	leadingNumber = regexp.MustCompile(`^[-+]?[0-9.,]*[0-9](?:[ '’\x{a0}\x{202f}\x{2009}][0-9]{3})*(?:[.,][0-9]+)?`)
	grouped       = regexp.MustCompile(`^[-+]?[1-9][0-9]{0,2}(?:[., '’\x{a0}\x{202f}\x{2009}][0-9]{3})+$`)
	exponent      = regexp.MustCompile(`^[eE][-+]?[0-9]`)
)

// plain rewrites the number at the start of text with a decimal point and no grouping.
func (p *Parser) plain(c []byte) (string, error) {
	text := string(c)
	if p.Decimal == '.' && !strings.ContainsFunc(text, func(r rune) bool { return r == ',' || r == ' ' || r == '\'' || r > '~' }) &&
		strings.Count(text, ".") < 2 || !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > 'z' }) {
		return text, nil
	}
	text = strings.Replace(width.Narrow.String(text), "−", "-", 1)
	number := leadingNumber.FindString(text)
	whole, fraction, unit := number, "", text[len(number):]
	if at := strings.LastIndexAny(number, ".,"); at >= 0 {
		decimal, err := p.isDecimalMark(number, at, exponent.MatchString(unit))
		if err != nil {
			return "", err
		}
		if decimal {
			whole, fraction = number[:at], "."+number[at+1:]
		}
	}
	if grouped.MatchString(whole) {
		whole = strings.Map(func(r rune) rune {
			if r == '-' || r >= '0' && r <= '9' {
				return r
			}
			return -1
		}, whole)
	}
	return whole + fraction + unit, nil
}

// isDecimalMark decides about a number's last point or comma, and learns from it.
func (p *Parser) isDecimalMark(number string, at int, scientific bool) (bool, error) {
	mark := number[at]
	switch {
	case strings.IndexByte(number, mark) < at:
		return false, nil
	case scientific || !grouped.MatchString(number) || grouped.MatchString(number[:at]):
		if mark == ',' && p.guessed != "" {
			return false, fmt.Errorf("%q has a decimal comma, so the earlier %q may be thousands; give --decimal comma or --decimal point", number, p.guessed)
		}
		if p.Decimal == 0 {
			p.Decimal = mark
		}
		return true, nil
	case p.Decimal != 0:
		return mark == p.Decimal, nil
	case mark == '.' && p.PointIsLikely:
		p.guessed = number
		return true, nil
	}
	return false, fmt.Errorf("%q may be a fraction or thousands; give --decimal point or --decimal comma", number)
}

// Learn takes from a cell what it shows about the decimal mark or the order of dates.
func (p *Parser) Learn(c []byte) {
	if len(c) >= len("2026-03-02") && c[4] == '-' && c[7] == '-' {
		return
	}
	if _, isNumber := p.Millionths(c); isNumber {
		return
	}
	if parts := dayMonth.FindSubmatch(c); parts != nil && len(parts[4]) != 3 {
		p.short.see(string(parts[1]), string(parts[4]))
		if parts[2][0] != '.' {
			p.learnOrder(digits(parts[1]), digits(parts[3]))
		}
	} else if p.Decimal == 0 && !isDated(c) {
		_, _ = p.plain(c) // the fault is reported when its row is read
		p.guessed = ""
	}
}

// Number reads a finite number.
func (p *Parser) Number(c []byte) (float64, error) {
	if micros, ok := p.Millionths(c); ok {
		return float64(micros) / 1e6, nil
	}
	text, err := p.plain(c)
	if err != nil {
		return 0, err
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789.eE+-") != "" {
		return 0, fmt.Errorf("%.60q is not a number; write digits, as in 12 or -0.5", c)
	}
	return v, nil
}

// Integer reads a whole number from least to most.
func (p *Parser) Integer(c []byte, least, most int64) (int64, error) {
	v, err := p.Number(c)
	if err == nil && (v != math.Trunc(v) || v < float64(least) || v > float64(most)) {
		err = fmt.Errorf("%.60q does not fit; write a whole number from %d to %d", c, least, most)
	}
	return int64(v), err
}

// Quantity reads an amount of a resource. A bare number counts in the given unit.
func (p *Parser) Quantity(c []byte, unit float64) (units.Quantity, error) {
	text, err := p.plain(c)
	if err != nil {
		return 0, err
	}
	if above, below, found := strings.Cut(text, "/"); found && len(text) < 8 && digits(above) > 0 && digits(below) > 0 {
		return units.Quantity(unit * float64(digits(above)) / float64(digits(below))), nil
	}
	q, err := units.ParseQuantity(text)
	if err == nil && text[len(text)-1] <= '9' {
		q *= units.Quantity(unit)
	}
	return q, err
}

// Duration reads a length of time. A bare number counts in the given unit.
func (p *Parser) Duration(c []byte, unit units.Time) (units.Time, error) {
	if micros, ok := p.Millionths(c); ok && unit == units.Second {
		return units.Time(micros), nil
	}
	if t, ok := simpleClock(c); ok {
		return t, nil
	}
	text, err := p.plain(c)
	if err != nil {
		return 0, err
	}
	if days := spelledDays.FindStringSubmatch(text); days != nil {
		text = days[1] + "-" + days[2]
	}
	switch short := hoursOrMinutes.MatchString(text); {
	case short && unit == units.Hour:
		text += ":00"
	case short && unit == units.Second:
		p.Guess = AsMinutes
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(v >= 0) || strings.Trim(text, "0123456789.eE+-") != "" {
		if len(text) > 60 {
			text = text[:60] + "..."
		}
		return units.ParseTime(text)
	}
	if v*unit.Seconds() > units.MaxTime.Seconds() {
		return 0, fmt.Errorf("%.60q is past the limit of 1000 years; give the column's unit, as in --map submit=COLUMN:ms", c)
	}
	return unit.Scale(v), nil
}

// spelledDays is how Python and pandas write a long duration.
var spelledDays = regexp.MustCompile(`^([0-9]+) days?,? ([0-9]+:[0-9]+:[0-9.]+)$`)

// Millionths reads the numbers that fill large files: up to ten digits,
// and up to six after a point that is known to be the decimal mark.
func (p *Parser) Millionths(c []byte) (int64, bool) {
	v, whole := appendDigits(0, c)
	if whole == 0 || whole > 10 {
		return 0, false
	}
	if whole == len(c) {
		return v * 1e6, true
	}
	v, places := appendDigits(v, c[whole+1:])
	if c[whole] != '.' || p.Decimal != '.' || places > 6 || whole+1+places < len(c) {
		return 0, false
	}
	return v * millionths[places], true
}

// millionths gives the worth of a last digit, by its place after the point.
var millionths = [...]int64{1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// appendDigits returns v followed by the digits at the start of c, and their count.
func appendDigits(v int64, c []byte) (longer int64, n int) {
	for ; n < len(c) && c[n]-'0' <= 9; n++ {
		v = v*10 + int64(c[n]-'0')
	}
	return v, n
}

func simpleClock(c []byte) (units.Time, bool) {
	if len(c) != len("01:02:03") || c[2] != ':' || c[5] != ':' {
		return 0, false
	}
	h, m, s := twoDigits(c[0], c[1]), twoDigits(c[3], c[4]), twoDigits(c[6], c[7])
	return units.Time(h*3600+m*60+s) * units.Second, h >= 0 && m >= 0 && m < 60 && s >= 0 && s < 60
}

func twoDigits(tens, ones byte) int {
	if tens-'0' > 9 || ones-'0' > 9 {
		return -1
	}
	return int(tens-'0')*10 + int(ones-'0')
}

// digits reads a short whole number, or returns -1.
func digits[T string | []byte](text T) int {
	v := 0
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return -1
		}
		v = v*10 + int(text[i]-'0')
	}
	return v
}
