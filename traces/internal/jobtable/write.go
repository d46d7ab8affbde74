package jobtable

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// Write writes jobs as a job CSV, which reads back to the same jobs.
func Write(w io.Writer, jobs []sim.Job) error {
	columns := NewColumns(jobs, "")
	out := bufio.NewWriterSize(w, 64<<10)
	line := columns.AppendHeader([]byte("id,submit"))
	for i := range jobs {
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
		line = append(AppendText(line[:0], jobs[i].ID), ',')
		line = columns.Append(jobs[i].Submit.AppendSeconds(line), &jobs[i])
	}
	if _, err := out.Write(append(line, '\n')); err != nil {
		return err
	}
	return out.Flush()
}

// AppendText appends text as one CSV cell. What a spreadsheet would run as a
// formula gets an apostrophe in front, which Read takes off again.
func AppendText(out []byte, text string) []byte {
	if text == "" {
		return out
	}
	text = cell.Escape(text)
	for i := range len(text) {
		if c := text[i]; c == ',' || c == '"' || c == ';' || c < ' ' {
			return append(append(append(out, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
		}
	}
	return append(out, text...)
}

// Columns writes the job CSV columns that follow id and submit, leaving out
// those that no job has a value for. It is for one goroutine.
type Columns struct {
	names []string
	// shapes holds the cells of each shape, which are the same for all its jobs.
	shapes map[*sim.Shape][]byte
	others []Field
}

// NewColumns returns the columns for jobs. Those of recorded history, such as
// start and end, get the given prefix: "recorded_" in results.
func NewColumns(jobs []sim.Job, recordedPrefix string) *Columns {
	c := &Columns{names: []string{Duration.String()}, shapes: map[*sim.Shape][]byte{}}
	anyDetails := false
	for i := range jobs {
		j := &jobs[i]
		if i == 0 || j.Shape != jobs[i-1].Shape {
			c.shapes[j.Shape] = nil
		}
		anyDetails = anyDetails || j.Details != nil
	}
	c.addShapeColumns()
	for _, f := range usedFields(jobs, anyDetails) {
		name := f.String()
		if fields[f].part == inRecorded {
			name = recordedPrefix + name
		}
		c.names, c.others = append(c.names, name), append(c.others, f)
	}
	return c
}

// usedFields lists the fields beside the shape's that some job has a value for.
// It copies each job into one that the fields point at, so the jobs are read only once.
func usedFields(jobs []sim.Job, anyDetails bool) (used []Field) {
	type candidate struct {
		Field
		value any
		blank string
	}
	var unused []candidate
	owner, details := &sim.Owner{}, &sim.Details{}
	job := sim.Job{Owner: owner, Details: details}
	for i, f := range fields {
		// Only some exports name the nodes, and all exports of the same jobs give the same table.
		if f.in != nil && f.part != inShape && Field(i).String() != "node_list" && (anyDetails || f.part < inDetails) {
			unused = append(unused, candidate{Field(i), f.in(&job), string(appendValue(nil, f.in(&job)))})
		}
	}
	var text []byte
	for i := range jobs {
		next := jobs[i]
		next.ID, next.Submit, next.Duration, next.Shape = "", 0, 0, nil
		if next == job {
			continue // it differs from the last only in the columns that every table has
		}
		job, *owner = next, *next.Owner
		if anyDetails {
			*details = *next.More()
		}
		for k := len(unused) - 1; k >= 0; k-- {
			c := &unused[k]
			text = appendValue(text[:0], c.value)
			// Without an end column, a reader would work the end out from the start.
			if string(text) != c.blank || c.Field == End && details.Recorded.Start.Known {
				used = append(used, c.Field)
				unused = slices.Delete(unused, k, k+1)
			}
		}
	}
	slices.Sort(used)
	return used
}

// hasColumn reports whether a resource's name can head a column.
func hasColumn(resource string) bool {
	return resource == units.GPU || resource == units.CPU || resource == units.Memory ||
		resourceNamed(resource) == resource && jobCSV.lookUp(resource).Field == Resource && string(AppendText(nil, resource)) == resource
}

func (c *Columns) addShapeColumns() {
	asked := map[string]bool{}
	for shape := range c.shapes {
		for _, set := range shape.Sets() {
			for _, r := range set.Requests {
				if r.Resource != units.GPU && hasColumn(r.Resource) {
					asked[r.Resource] = true
				}
			}
		}
	}
	resources := append([]string{units.GPU}, slices.Sorted(maps.Keys(asked))...)
	c.names = append(append(c.names, Pods.String()), resources...)
	shapes := slices.Collect(maps.Keys(c.shapes))
	for _, shape := range shapes {
		c.shapes[shape] = appendAmounts(nil, shape, resources)
	}
	for i := range fields {
		f := Field(i)
		if !f.IsShape() || f.is(asAmount) {
			continue
		}
		blank := shapeCell(&sim.Shape{}, f)
		if slices.ContainsFunc(shapes, func(shape *sim.Shape) bool { return !bytes.Equal(shapeCell(shape, f), blank) }) {
			c.names = append(c.names, f.String())
			for _, shape := range shapes {
				c.shapes[shape] = append(append(c.shapes[shape], ','), shapeCell(shape, f)...)
			}
		}
	}
}

// appendAmounts gives unequal pods their mean, so that pods times gpu is always the total.
func appendAmounts(out []byte, shape *sim.Shape, resources []string) []byte {
	pods := 0
	for _, set := range shape.Sets() {
		pods += set.Pods
	}
	out = strconv.AppendInt(append(out, ','), int64(pods), 10)
	for _, name := range resources {
		each := units.QuantityOf(name, shape.Amount(name))
		if len(shape.Others) > 0 {
			each = units.QuantityOf(name, shape.Total(name)) / units.Quantity(pods)
		}
		out = append(append(out, ','), each.String()...)
	}
	return out
}

// shapeCell returns nothing for a field that is only read.
func shapeCell(shape *sim.Shape, f Field) []byte {
	needsSets := len(shape.Others) > 0 || slices.ContainsFunc(shape.Requests, func(r sim.Request) bool { return !hasColumn(r.Resource) })
	var text []byte
	switch {
	case fields[f].in != nil:
		return appendValue(nil, fields[f].in(&sim.Job{Shape: shape}))
	case f == Constraints && shape.Constraints != nil && !needsSets:
		text, _ = json.Marshal(shape.Constraints) // strings and maps of them always encode
	case f == PodSets && needsSets:
		var cells []setCell
		for _, set := range shape.Sets() {
			requests := map[string]units.Quantity{}
			for _, r := range set.Requests {
				requests[r.Resource] = units.QuantityOf(r.Resource, r.Amount)
			}
			cells = append(cells, setCell{set.Pods, requests, set.GPUType, set.Constraints, set.Features, set.Exclusive, set.Topology, set.MinPods})
		}
		text, _ = json.Marshal(cells) // as above
	}
	return AppendText(nil, string(text))
}

// AppendHeader appends a comma and the name of each column.
func (c *Columns) AppendHeader(out []byte) []byte {
	return append(append(out, ','), strings.Join(c.names, ",")...)
}

// Append appends a comma and the cell of each column. The job must be one of
// those that the columns were made for.
func (c *Columns) Append(out []byte, j *sim.Job) []byte {
	out = append(out, ',')
	if j.Duration >= 0 {
		out = j.Duration.AppendSeconds(out)
	} else if !isUnderway(j) && slices.Contains(c.names, End.String()) {
		out = append(out, unknownDuration...)
	}
	out = append(out, c.shapes[j.Shape]...)
	for _, f := range c.others {
		out = appendValue(append(out, ','), fields[f].in(j))
	}
	return out
}
