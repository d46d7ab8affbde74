package cell

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones must not depend on the machine

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// The years that a timestamp may have. Their span is below units.MaxTime.
const (
	firstYear = 1970
	lastYear  = 2900
)

// Spreadsheet is the unit of the day numbers in which spreadsheets keep dates.
const Spreadsheet units.Time = -1

// spreadsheetEpoch is the day number of 1 January 1970.
const spreadsheetEpoch = 25569

var (
	numericDate = regexp.MustCompile(`^([0-9]{1,4})([-/.]) ?([0-9]{1,2})[-/.] ?([0-9]{1,4})\.?$`)
	dayMonth    = regexp.MustCompile(`^([0-9]{1,2})([-/.])([0-9]{1,2})[-/.]([0-9]{2,4})\b`)
	compactDate = regexp.MustCompile(`^([0-9]{4})([0-9]{2})([0-9]{2})[T _-]([0-9]{1,2}):?([0-9]{2})(?::?([0-9]{2}))?`)
	clock       = regexp.MustCompile(`(?i)(?:T|,? +(?:at )?|_)([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]+))?)?(?: ?([ap])\.?m\b\.?)?` +
		` ?(z\b|(?:utc|gmt)? ?[-+][0-9]{1,2}(?::?[0-9]{2})?\b|[a-z]{3,4}\b)?(?: [a-z]{3,4}$)?`)
	dateWord = regexp.MustCompile(`[0-9]+|\pL+`)
)

// zoneHours holds the abbreviations that have one meaning.
var zoneHours = map[string]int{
	"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3,
	"sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
	"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}

// Instant reads a timestamp as time since 1970 in UTC, and sets dated. Anything
// else it reads as Duration does.
func (p *Parser) Instant(c []byte, unit units.Time) (t units.Time, dated bool, err error) {
	if t, ok := p.ISOStamp(c); ok {
		return t, true, nil
	}
	if micros, ok := p.Millionths(c); ok && unit == units.Second {
		return units.Time(micros), false, nil
	}
	if t, ok := simpleClock(c); ok {
		return t, false, nil
	}
	if last := c[max(len(c), 1)-1:]; bytes.ContainsAny(last, "mM.") {
		if t, ok := twelveHour(c); ok {
			return t, false, nil
		}
	}
	switch {
	case unit == DateDigits && !isDated(c), unit == units.Second && len(c) >= len("202603020800") && bytes.IndexByte(c[:12], '.') < 0 && IsDigitDate(c):
		t, err = p.digitDate(c)
		return t, true, err
	case isDated(c):
		t, err = p.stamp(strings.Join(strings.Fields(string(c)), " "))
		return t, true, err
	case unit == Spreadsheet:
		days, err := p.Number(c)
		days -= spreadsheetEpoch
		if err == nil && (days < 0 || days > 365*(lastYear-firstYear)) {
			err = fmt.Errorf("%.60q is not a spreadsheet date from %d to %d; check the column", c, firstYear, lastYear)
		}
		p.Unzoned = true
		wall := time.UnixMicro(int64(units.Day.Scale(days))).UTC().Round(time.Second)
		return p.inZone(wall), true, err
	}
	if unit == units.Second {
		if t, ok := p.sinceEpoch(c); ok {
			return t, true, nil
		}
	}
	if t, err = p.Duration(c, unit); err != nil && strings.Contains(err.Error(), "not a duration") {
		err = fmt.Errorf("%.60q is not a time; write seconds, or a timestamp such as 2026-03-02T14:30:00Z", c)
	}
	return t, false, err
}

// isDated tells a date from a number or a duration, without checking it.
func isDated(c []byte) bool {
	first, _, _ := bytes.Cut(c, []byte(" "))
	if len(c) > 80 || len(c) < 6 {
		return false
	}
	if bytes.Count(first, []byte("-")) >= 2 || bytes.Count(first, []byte("/")) >= 2 || compactDate.Match(c) {
		return true
	}
	if parts := numericDate.FindSubmatch(bytes.TrimRight(first, ",")); parts != nil {
		return true
	}
	for _, word := range dateWord.FindAll(c, -1) {
		if monthNamed(string(word)) > 0 {
			return true
		}
	}
	return false
}

func monthNamed(word string) int {
	for m := time.January; m <= time.December && len(word) >= 3; m++ {
		if name := m.String(); len(word) <= len(name) && strings.EqualFold(name[:len(word)], word) {
			return int(m)
		}
	}
	return 0
}

// ISOStamp reads what programs write: 2026-03-02T14:30:00, with any RFC 3339 ending.
func (p *Parser) ISOStamp(c []byte) (units.Time, bool) {
	if len(c) < 19 || c[4] != '-' || c[7] != '-' || c[10] != 'T' && c[10] != ' ' || c[13] != ':' || c[16] != ':' {
		return 0, false
	}
	if len(c) == 19 {
		return p.wallStamp(c)
	}
	var room [40]byte
	text := append(room[:0], c...)
	text[10] = 'T'
	var t time.Time
	if t.UnmarshalText(text) != nil || t.Year() < firstYear || t.Year() > lastYear {
		return 0, false
	}
	p.Zoned = true
	return units.Time(t.UnixMicro()), true
}

// A day is a date as it was written, and its midnight in UTC.
type day struct {
	text     [10]byte
	midnight units.Time
}

// wallStamp reads a simple stamp without a zone. Most have the date of the one before.
func (p *Parser) wallStamp(c []byte) (units.Time, bool) {
	if text := [10]byte(c); text != p.lastDay.text {
		midnight, ok := civil([6]int{digits(c[:4]), digits(c[5:7]), digits(c[8:10])})
		if !ok {
			return 0, false
		}
		p.lastDay = day{text, units.Time(midnight.UnixMicro())}
	}
	sinceMidnight, ok := simpleClock(c[11:])
	if !ok || sinceMidnight >= units.Day {
		return 0, false
	}
	t := p.lastDay.midnight + sinceMidnight
	p.Unzoned = true
	if p.Zone != nil {
		t = p.inZone(time.UnixMicro(int64(t)).UTC())
	}
	return t, true
}

// civil returns year, month, day, hour, minute and second as a time in UTC, if there is one.
func civil(f [6]int) (time.Time, bool) {
	t := time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], 0, time.UTC)
	return t, f[0] >= firstYear && f[0] <= lastYear && f[1] >= 1 && f[1] <= 12 && f[2] >= 1 &&
		uint(f[3]) < 24 && uint(f[4]) < 60 && uint(f[5]) < 60 && (f[2] <= 28 || t.Day() == f[2])
}

func (p *Parser) inZone(wall time.Time) units.Time {
	if p.Zone != nil {
		wall = time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), p.Zone)
		first, again := firstPass(wall)
		wall, p.Again = first, units.Time(again.Microseconds())
	}
	return units.Time(wall.UnixMicro())
}

func (p *Parser) stamp(text string) (units.Time, error) {
	date := text
	if parts := compactDate.FindStringSubmatch(text); parts != nil {
		date = fmt.Sprintf("%s-%s-%s %s:%s:%s%s", parts[1], parts[2], parts[3], parts[4], parts[5], cmp.Or(parts[6], "00"), text[len(parts[0]):])
	}
	var f [6]int
	var fraction float64
	zone, valid := "", true
	if at := clock.FindStringIndex(date); at != nil {
		parts := clock.FindStringSubmatch(date)
		date, zone = strings.TrimSpace(date[:at[0]]+" "+date[at[1]:]), strings.ToLower(parts[6])
		f[3], f[4], f[5] = digits(parts[1]), digits(parts[2]), digits(parts[3])
		fraction, _ = strconv.ParseFloat("0."+parts[4], 64) // only digits
		if parts[5] != "" {
			valid = f[3] >= 1 && f[3] <= 12
			f[3] %= 12
			if strings.EqualFold(parts[5], "p") {
				f[3] += 12
			}
		}
	}
	var err error
	if f[0], f[1], f[2], err = p.date(date); err != nil {
		return 0, fmt.Errorf("%q %w", text, err)
	}
	wall, ok := civil(f)
	if !ok || !valid {
		return 0, fmt.Errorf("%q is not a date from %d to %d; write it as in 2026-03-02T14:30:00Z", text, firstYear, lastYear)
	}
	if zone == "" {
		p.Unzoned = true
		return p.inZone(wall) + units.FromSeconds(fraction), nil
	}
	offset, ok := zoneOffset(zone)
	if !ok {
		return 0, fmt.Errorf("%q has a zone that is unknown or has several meanings; write an offset such as +01:00", text)
	}
	p.Zoned = true
	return units.Time(wall.UnixMicro()) + units.FromSeconds(fraction) - offset, nil
}

func zoneOffset(zone string) (units.Time, bool) {
	at := strings.IndexAny(zone, "+-")
	if at < 0 {
		hours, known := zoneHours[zone]
		return units.Time(hours) * units.Hour, known
	}
	number := strings.Replace(zone[at+1:], ":", "", 1)
	hours, minutes := digits(number), 0
	if len(number) > 2 {
		hours, minutes = hours/100, hours%100
	}
	offset := units.Time(hours*60+minutes) * units.Minute
	if zone[at] == '-' {
		offset = -offset
	}
	return offset, len(number) > 0 && len(number) <= 4 && hours >= 0 && hours <= 14 && minutes < 60
}

// Zone reads a zone's name (Europe/Oslo) or its offset (+02:00).
func Zone(name string) (*time.Location, error) {
	if offset, ok := zoneOffset(name); ok && strings.ContainsAny(name[:1], "+-") {
		return time.FixedZone(name, int(offset/units.Second)), nil
	}
	if zone, err := time.LoadLocation(name); err == nil && name != "Local" {
		return zone, nil
	}
	return nil, fmt.Errorf("%q is not a time zone; write a name such as Europe/Oslo, or an offset such as +02:00", name)
}

// date returns a year of 0 for what is no date at all.
func (p *Parser) date(text string) (year, month, day int, err error) {
	parts := numericDate.FindStringSubmatch(text)
	if parts == nil {
		year, month, day = spelledDate(text)
		return year, month, day, nil
	}
	if len(parts[1]) == 4 || p.yearIsFirst(parts[1], parts[3], parts[4]) {
		return fullYear(parts[1]), digits(parts[3]), digits(parts[4]), nil
	}
	day, month, year = digits(parts[1]), digits(parts[3]), fullYear(parts[4])
	// With dots the day comes first, unless the file is known to differ.
	order := "dmy"
	if day != month && (parts[2] != "." || p.Order != "") {
		p.learnOrder(day, month)
		order = p.Order
	}
	if order == "mdy" {
		day, month = month, day
	}
	switch {
	case order == "" && len(parts[4]) == 2:
		err = errors.New("may have the day, the month or the year first; give --dates dmy, mdy or ymd")
	case order == "":
		err = errors.New("may have the day or the month first; give --dates dmy or --dates mdy")
	case month > 12 && day <= 12 || p.Order == "ymd":
		err = fmt.Errorf("does not fit the order %s of the file's dates; check --dates, and write all dates one way", order)
	}
	return year, month, day, err
}

func fullYear(text string) int {
	year := digits(text)
	if len(text) == 2 {
		year = firstYear + (year+100-firstYear%100)%100
	}
	return year
}

func (p *Parser) learnOrder(first, second int) {
	switch {
	case p.Order != "":
	case first > 12 && second <= 12:
		p.Order = "dmy"
	case second > 12 && first <= 12:
		p.Order = "mdy"
	}
}

var fillerWords = strings.Fields("st nd rd th mon tue wed thu fri sat sun")

// spelledDate reads a date with an English month: "2 Mar 2026", "Mon, March 2nd, 2026".
func spelledDate(text string) (year, month, day int) {
	var numbers []string
	for _, word := range dateWord.FindAllString(text, -1) {
		switch lower := strings.ToLower(word); {
		case digits(word) >= 0 && len(word) <= 4:
			numbers = append(numbers, word)
		case monthNamed(word) > 0 && month == 0:
			month = monthNamed(word)
		case !slices.Contains(fillerWords, lower[:min(3, len(lower))]):
			return 0, 0, 0
		}
	}
	if len(numbers) != 2 {
		return 0, 0, 0
	}
	if len(numbers[0]) == 4 {
		return digits(numbers[0]), month, digits(numbers[1])
	}
	return fullYear(numbers[1]), month, digits(numbers[0])
}
