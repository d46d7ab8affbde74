package traces

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// mappedRank is the rank of a column that the user named.
const mappedRank = -1000

// cutUnit splits one side of a --map entry, such as "took:min".
func cutUnit(entry string) (name, unit string) {
	if at := strings.LastIndexByte(entry, ':'); at >= 0 {
		if unit = strings.ToLower(entry[at+1:]); timeUnit(unit) != 0 || sizeUnits[unit] > 0 {
			return entry[:at], unit
		}
	}
	return entry, ""
}

// applyMap returns the columns that the user named, and takes their own meanings away.
func (r *reader) applyMap(columns []column) ([]column, error) {
	var mapped []column
	find := func(name string) int {
		if at := slices.IndexFunc(columns, func(c column) bool { return c.name == name && name != "" }); at >= 0 {
			return at
		}
		return slices.IndexFunc(columns, func(c column) bool { return sameName(c.name, name) && name != "" })
	}
	for _, key := range r.opts.mapKeys() {
		ours, keyUnit := cutUnit(key)
		theirs, unit := cutUnit(r.opts.Map[key])
		if theirs == "" && unit == "" || theirs == "-" {
			r.mapped[key] = dropColumns(columns, ours) || r.mapped[key]
			continue
		}
		if theirs == "" {
			theirs = ours
		}
		if find(theirs) < 0 || jobCSV.lookUp(ours).field == noField {
			ours, theirs = theirs, ours
		}
		at, m := find(theirs), jobCSV.lookUp(ours)
		if at < 0 || m.field == noField {
			continue
		}
		if own := columns[at].meaning; own.field == m.field || own.field.isLength() && m.field.isLength() {
			m.unit = cmp.Or(m.unit, own.unit)
		}
		m.unit, m.rank = cmp.Or(unit, keyUnit, m.unit, unitInName(theirs, m.field)), mappedRank
		if !unitFits(m.field, m.unit) {
			return nil, fmt.Errorf("--map %s=%s: %s is no unit of %s; write one such as ms, min or h for times, or Mi or GB for sizes", key, r.opts.Map[key], m.unit, ours)
		}
		mapped = append(mapped, column{meaning: m, name: columns[at].name, index: at, resource: resourceNamed(ours)})
		r.mapped[key] = true
	}
	for _, c := range mapped {
		columns[c.index].field = noField
		if c.field.isQuantity() && c.field != fieldResource && c.field != fieldGPUShare {
			dropColumns(columns, c.field.String())
		}
	}
	return mapped, nil
}

// unitInName finds the unit in a name such as "waited_ms".
func unitInName(name string, f field) string {
	if words := nameWords(name); len(words) > 1 && len(words[len(words)-1]) > 1 && unitFits(f, words[len(words)-1]) {
		return words[len(words)-1]
	}
	return ""
}

// dropColumns leaves unread the column of that name, and all that stand for it.
func dropColumns(columns []column, name string) (found bool) {
	f := jobCSV.lookUp(name).field
	own := f != noField && f != fieldResource && sameName(f.String(), name)
	for i, c := range columns {
		if sameName(c.name, name) || own && c.field.perPod() == f.perPod() {
			columns[i].field, found = noField, true
		}
	}
	return found
}

// checkMap refuses a --map entry that no file had a use for.
func (r *reader) checkMap() error {
	for _, key := range r.opts.mapKeys() {
		if r.mapped[key] || !slices.ContainsFunc(r.files, func(f *input) bool { return f.HasJobs }) {
			continue
		}
		ours, _ := cutUnit(key)
		theirs, _ := cutUnit(r.opts.Map[key])
		message := fmt.Sprintf("--map %s=%s: no table has such a column; write a job CSV column, then its name in the file", key, r.opts.Map[key])
		if jobCSV.lookUp(ours).field == noField && jobCSV.lookUp(theirs).field == noField {
			var known []string
			for f := range fieldCount {
				known = append(known, f.String())
			}
			message = fmt.Sprintf("--map %s=%s: neither side is a job CSV column; write one such as submit, duration or gpu", key, r.opts.Map[key])
			if near := cmp.Or(units.Nearest(ours, known), units.Nearest(theirs, known)); near != "" {
				message += fmt.Sprintf(" (did you mean %s?)", near)
			}
		}
		return errors.New(message)
	}
	return nil
}
