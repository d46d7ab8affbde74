package traces

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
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
