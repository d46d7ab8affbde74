package jobtable

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Column is one that is read.
type Column struct {
	meaning
	*spec
	Name  string
	Index int
	// resource is set for Resource.
	resource string
	time     sim.Time
	size     float64
	// date is the column that has the day, where this one has only the time of day.
	date *Column
	// told is the last guess that was warned of.
	told cell.Guess
}

// A Header says what the columns of a table mean.
type Header struct {
	*Dialect
	Names []string
	// Width is the number of columns up to the last that has a name.
	Width int
	// Columns lists those that are read.
	Columns []Column
	// The columns that make the shape and the owner are read only when their text is new.
	plainColumns, shapeColumns, ownerColumns []Column
	// Of gives the column of each field, or nil.
	Of     []*Column
	unread []string
}

// score counts the names that mean something, to find the header among the first lines.
func (r *Reader) score(names []string) int {
	points := 0
	for _, name := range names {
		if len(name) > 100 {
			continue
		}
		if m := r.slurm.lookUp(name); m.Field != noField && m.Field != Resource || jobCSV.lookUp(name).Field == ID {
			points++
		}
		for ours, theirs := range r.trace.Options.Map {
			theirs, _ = cutUnit(theirs)
			if name != "" && (sameName(name, theirs) || sameName(name, ours)) {
				points++
			}
		}
	}
	return points
}

func sameName(a, b string) bool {
	return a == b || cell.Normal(a) == cell.Normal(b) && cell.Normal(a) != ""
}

// NewHeader works out what the names mean in a dialect.
func NewHeader(b *trace.Builder, names []string, d *Dialect) (*Header, error) {
	h := &Header{Dialect: d, Names: names, Of: make([]*Column, len(fields))}
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i] = Column{meaning: d.lookUp(name), Name: name, Index: i, resource: resourceNamed(name)}
		if name != "" {
			h.Width = i + 1
		}
	}
	mapped, err := applyMap(b, columns)
	if err != nil {
		return nil, err
	}
	columns = append(columns, mapped...)
	slices.SortStableFunc(columns, func(a, b Column) int { return cmp.Compare(a.rank, b.rank) })
	resources := map[string]bool{}
	for _, c := range columns {
		rival := h.Of[c.Field]
		switch {
		case c.Field == noField:
			continue
		case c.Field == Resource && resources[c.resource], c.Field != Resource && rival != nil && rival.rank == c.rank && sameName(rival.Name, c.Name) && !d.Slurm:
			return nil, fmt.Errorf("two columns are named %q; remove or rename one", c.Name)
		case c.Field == Resource:
			resources[c.resource] = true
		case rival != nil && (c.Field != GPU || c.rank != 1 || rival.rank != 0):
			continue // gpu and nvidia.com/gpu alone may stand side by side
		}
		h.take(c)
	}
	for i, name := range names {
		if name != "" && !slices.ContainsFunc(h.Columns, func(c Column) bool { return c.Index == i }) {
			h.unread = append(h.unread, name)
		}
	}
	return h, nil
}

func (h *Header) take(c Column) {
	c.spec, c.time, c.size = &fields[c.Field], timeUnit(c.unit), sizeUnits[c.unit]
	h.Of[c.Field], h.Columns = &c, append(h.Columns, c)
	switch c.part {
	case inShape:
		h.shapeColumns = append(h.shapeColumns, c)
	case inOwner:
		h.ownerColumns = append(h.ownerColumns, c)
	default:
		h.plainColumns = append(h.plainColumns, c)
	}
}
