package jobtable

import (
	"strings"
	"unicode"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// A meaning is what a column's name says. Of two columns for one field, the lower rank is read.
type meaning struct {
	Field Field
	unit  string
	rank  int
}

// A Vocabulary gives the meanings of names, as cell.Normal writes them.
type Vocabulary map[string]meaning

var commonNames = func() Vocabulary {
	v := Vocabulary{}
	for i, f := range fields {
		if f.part != slurmOnly && Field(i) != Resource {
			v.add(Field(i), f.names)
		}
	}
	return v
}()

// NewVocabulary takes further names for job CSV columns, best first. Those for "" are left unread.
func NewVocabulary(names map[string]string) Vocabulary {
	v := Vocabulary{}
	for column, list := range names {
		v.add(Named(column), list)
	}
	return v
}

func (v Vocabulary) add(f Field, list string) {
	for rank, entry := range strings.Fields(list) {
		name, unit, _ := strings.Cut(entry, ":")
		v[cell.Normal(name)] = meaning{f, unit, rank}
	}
}

// lookUp also understands a unit at the end, as in "duration (min)" or "memory_mib".
func (v Vocabulary) lookUp(name string) (meaning, bool) {
	words := cell.Words(name)
	if m, known := v[strings.Join(words, "")]; known || len(words) < 2 {
		return m, known
	}
	unit, rest := words[len(words)-1], strings.Join(words[:len(words)-1], "")
	for _, clock := range [...]struct{ form, unit string }{{"hhmmss", ""}, {"hhmm", "h"}, {"mmss", "min"}} {
		if before, found := strings.CutSuffix(rest+unit, clock.form); found {
			rest, unit = before, clock.unit
		}
	}
	m, known := v[rest]
	if unit == "utc" && m.Field.is(asInstant) {
		unit = ""
	}
	if !known || !unitFits(m.Field, unit) {
		return meaning{}, false
	}
	return meaning{m.Field, unit, m.rank}, true
}

var sizeUnits = map[string]float64{
	"": 1, "milli": 1e-3, "cores": 1, "b": 1, "bytes": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// timeUnit returns 0 for what is no unit of time.
func timeUnit(name string) sim.Time {
	switch name {
	case "":
		return units.Second
	case "excel":
		return cell.Spreadsheet
	case "millis", "milliseconds":
		return units.Millisecond
	case "micros", "microseconds":
		return units.Microsecond
	}
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) || name[0] == 'e' {
		return 0
	}
	unit, _ := units.ParseTime("1" + name) // 0 on error
	return unit
}

func unitFits(f Field, unit string) bool {
	switch {
	case f.is(asInstant):
		return timeUnit(unit) != 0
	case f.is(asLength):
		return timeUnit(unit) > 0
	case f == Memory || f == TotalMemory || f == Resource:
		return sizeUnits[unit] > 0
	case f.is(asAmount):
		return unit == "" || unit == "milli" || unit == "cores"
	}
	return unit == ""
}

// resourceNamed returns the resource that a column is named for, or "".
func resourceNamed(name string) string {
	domain, _, qualified := strings.Cut(name, "/")
	if strings.Contains(domain, ".") && !strings.Contains(domain, " ") {
		name = strings.Join(strings.Fields(name), "-")
	}
	switch lower := strings.ToLower(name); {
	case lower == "ephemeral-storage":
		return lower
	case strings.HasPrefix(name, "hugepages-"):
		return name
	case !qualified || strings.ContainsAny(name, " ,;|\t\"()"):
		return ""
	case domain != strings.ToLower(domain):
		return lower // a domain has no capitals, so the header's case was changed
	}
	return name
}
