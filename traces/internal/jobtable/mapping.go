package jobtable

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// mappedRank is the rank of a column that the user named.
const mappedRank = -1000

// cutUnit splits one side of a --map entry, such as "took:min".
func cutUnit(entry string) (name, unit string) {
	if at := strings.LastIndexByte(entry, ':'); at >= 0 {
		unit = strings.ToLower(entry[at+1:])
		if timeUnit(unit) != 0 || sizeUnits[unit] > 0 {
			return entry[:at], unit
		}
	}
	return entry, ""
}

// applyMap returns the columns that the user named, and takes their own meanings away.
func applyMap(b *trace.Builder, columns []Column) ([]Column, error) {
	var mapped []Column
	find := func(name string) int {
		if at := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name && name != "" }); at >= 0 {
			return at
		}
		return slices.IndexFunc(columns, func(c Column) bool { return sameName(c.Name, name) && name != "" })
	}
	for _, key := range slices.Sorted(maps.Keys(b.Options.Map)) {
		ours, keyUnit := cutUnit(key)
		theirs, unit := cutUnit(b.Options.Map[key])
		if theirs == "" && unit == "" || theirs == "-" {
			b.Mapped[key] = dropColumns(columns, ours) || b.Mapped[key]
			continue
		}
		if theirs == "" {
			theirs = ours
		}
		if find(theirs) < 0 || jobCSV.lookUp(ours).Field == noField {
			ours, theirs = theirs, ours
		}
		at, m := find(theirs), jobCSV.lookUp(ours)
		if at < 0 || m.Field == noField {
			continue
		}
		if own := columns[at].meaning; own.Field == m.Field || own.Field.is(asLength) && m.Field.is(asLength) {
			m.unit = cmp.Or(m.unit, own.unit)
		}
		m.unit, m.rank = cmp.Or(unit, keyUnit, m.unit, unitInName(theirs, m.Field)), mappedRank
		if !unitFits(m.Field, m.unit) {
			return nil, fmt.Errorf("--map %s=%s: %s is no unit of %s; write one such as ms, min or h for times, or Mi or GB for sizes", key, b.Options.Map[key], m.unit, ours)
		}
		mapped = append(mapped, Column{meaning: m, Name: columns[at].Name, Index: at, resource: resourceNamed(ours)})
		b.Mapped[key] = true
	}
	for _, c := range mapped {
		columns[c.Index].Field = noField
		if c.Field.is(asAmount) && c.Field != Resource && c.Field != GPUShare {
			dropColumns(columns, c.Field.String())
		}
	}
	return mapped, nil
}

// unitInName finds the unit in a name such as "waited_ms".
func unitInName(name string, f Field) string {
	if words := cell.Words(name); len(words) > 1 && len(words[len(words)-1]) > 1 && unitFits(f, words[len(words)-1]) {
		return words[len(words)-1]
	}
	return ""
}

// dropColumns leaves unread the column of that name, and all that stand for it.
func dropColumns(columns []Column, name string) (found bool) {
	f := jobCSV.lookUp(name).Field
	own := f != noField && f != Resource && sameName(f.String(), name)
	for i, c := range columns {
		if sameName(c.Name, name) || own && c.Field.perPod() == f.perPod() {
			columns[i].Field, found = noField, true
		}
	}
	return found
}

// checkMap refuses a --map entry that no file had a use for.
func (r *Reader) checkMap() error {
	b := r.trace
	for _, key := range slices.Sorted(maps.Keys(b.Options.Map)) {
		if b.Mapped[key] || !slices.ContainsFunc(b.Inputs, func(f *trace.File) bool { return f.HasJobs }) {
			continue
		}
		ours, _ := cutUnit(key)
		theirs, _ := cutUnit(b.Options.Map[key])
		message := fmt.Sprintf("--map %s=%s: no table has such a column; write a job CSV column, then its name in the file", key, b.Options.Map[key])
		if jobCSV.lookUp(ours).Field == noField && jobCSV.lookUp(theirs).Field == noField {
			var known []string
			for f := range fields {
				known = append(known, Field(f).String())
			}
			message = fmt.Sprintf("--map %s=%s: neither side is a job CSV column; write one such as submit, duration or gpu", key, b.Options.Map[key])
			if near := cmp.Or(units.Nearest(ours, known), units.Nearest(theirs, known)); near != "" {
				message += fmt.Sprintf(" (did you mean %s?)", near)
			}
		}
		return errors.New(message)
	}
	return nil
}
