package traces

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A column is one that is read.
type column struct {
	meaning
	name  string
	index int
	// resource is set for fieldResource.
	resource string
	time     sim.Time
	size     float64
}

// A header says what the columns of a table mean.
type header struct {
	*dialect
	names []string
	// width is the number of columns up to the last that has a name.
	width int
	// The columns that make the shape and the owner are read only when their text is new.
	plainColumns, shapeColumns, ownerColumns []column
	of                                       [fieldCount]*column
	unread                                   []string
}

// mappedRank is the rank of a column that the user named.
const mappedRank = -1000

// score counts the names that mean something, to find the header among the first lines.
func (r *reader) score(names []string) int {
	points := 0
	for _, name := range names {
		if len(name) > 100 {
			continue
		}
		if m := slurmDialect.lookUp(name); m.field != noField && m.field != fieldResource || jobCSV.lookUp(name).field == fieldID {
			points++
		}
		for ours, theirs := range r.opts.Map {
			if theirs, _ = cutUnit(theirs); name != "" && (sameName(name, theirs) || sameName(name, ours)) {
				points++
			}
		}
	}
	return points
}

func sameName(a, b string) bool {
	return a == b || normalName(a) == normalName(b) && normalName(a) != ""
}

func cutUnit(entry string) (name, unit string) {
	if at := strings.LastIndexByte(entry, ':'); at >= 0 {
		if unit = strings.ToLower(entry[at+1:]); timeUnit(unit) != 0 || sizeUnits[unit] > 0 {
			return entry[:at], unit
		}
	}
	return entry, ""
}

func (r *reader) newHeader(names []string, d *dialect) (*header, error) {
	h := &header{dialect: d, names: names}
	columns := make([]column, len(names))
	for i, name := range names {
		columns[i] = column{meaning: d.lookUp(name), name: name, index: i, resource: resourceNamed(name)}
		if name != "" {
			h.width = i + 1
		}
	}
	mapped, err := r.applyMap(columns)
	if err != nil {
		return nil, err
	}
	columns = append(columns, mapped...)
	slices.SortStableFunc(columns, func(a, b column) int { return cmp.Compare(a.rank, b.rank) })
	resources := map[string]bool{}
	for _, c := range columns {
		rival := h.of[c.field]
		switch {
		case c.field == noField:
			continue
		case c.field == fieldResource && resources[c.resource], c.field != fieldResource && rival != nil && rival.rank == c.rank && sameName(rival.name, c.name) && !d.slurm:
			return nil, fmt.Errorf("two columns are named %q; remove or rename one", c.name)
		case c.field == fieldResource:
			resources[c.resource] = true
		case rival != nil && (c.field != fieldGPU || c.rank != 1 || rival.rank != 0):
			continue // gpu and nvidia.com/gpu alone may stand side by side
		}
		h.take(c)
	}
	for i, name := range names {
		isRead := func(c column) bool { return c.index == i }
		if name != "" && !slices.ContainsFunc(h.plainColumns, isRead) && !slices.ContainsFunc(h.shapeColumns, isRead) && !slices.ContainsFunc(h.ownerColumns, isRead) {
			h.unread = append(h.unread, name)
		}
	}
	return h, nil
}

func (h *header) take(c column) {
	c.time, c.size = timeUnit(c.unit), sizeUnits[c.unit]
	h.of[c.field] = &c
	switch {
	case c.field.isShape():
		h.shapeColumns = append(h.shapeColumns, c)
	case c.field.isOwner():
		h.ownerColumns = append(h.ownerColumns, c)
	default:
		h.plainColumns = append(h.plainColumns, c)
	}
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

// perPod returns the field for each pod of a field that counts a job's total.
func (f field) perPod() field {
	if f >= fieldTotalGPU && f <= fieldTotalMemory {
		return f - fieldTotalGPU + fieldGPU
	}
	return f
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

// listed writes the first few of a file's names for a message.
func listed(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), 12)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(names) > len(quoted) {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-len(quoted)))
	}
	return strings.Join(quoted, ", ")
}
