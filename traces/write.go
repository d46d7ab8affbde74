package traces

import (
	"bufio"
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
	others []jobColumn
}

// A jobColumn appends a job's value, or nothing if it has none.
type jobColumn struct {
	field field
	value func(out []byte, j *sim.Job) []byte
}

var jobColumns = []jobColumn{
	{fieldQueue, func(out []byte, j *sim.Job) []byte { return AppendText(out, j.Owner.Queue) }},
	{fieldUser, func(out []byte, j *sim.Job) []byte { return AppendText(out, j.Owner.User) }},
	{fieldAccount, func(out []byte, j *sim.Job) []byte { return AppendText(out, j.Owner.Account) }},
	{fieldQOS, func(out []byte, j *sim.Job) []byte { return AppendText(out, j.Owner.QOS) }},
	{fieldNamespace, func(out []byte, j *sim.Job) []byte { return AppendText(out, j.Owner.Namespace) }},
	{fieldPriorityClass, func(out []byte, j *sim.Job) []byte { return AppendText(out, j.Owner.PriorityClass) }},
	{fieldPriority, func(out []byte, j *sim.Job) []byte { return strconv.AppendInt(out, int64(j.Priority), 10) }},
	{fieldLimit, func(out []byte, j *sim.Job) []byte { return appendUnlessZero(out, j.Limit) }},
	{fieldFails, func(out []byte, j *sim.Job) []byte { return strconv.AppendInt(out, int64(j.Fails), 10) }},
}

var detailColumns = []jobColumn{
	{fieldCancel, func(out []byte, j *sim.Job) []byte { return appendStamp(out, j.More().Cancel) }},
	{fieldEligible, func(out []byte, j *sim.Job) []byte { return appendUnlessZero(out, j.More().Eligible) }},
	{fieldAfter, func(out []byte, j *sim.Job) []byte { return AppendText(out, strings.Join(j.More().After, " ")) }},
	{fieldLocks, func(out []byte, j *sim.Job) []byte { return AppendText(out, strings.Join(j.More().Locks, " ")) }},
	{fieldContainer, func(out []byte, j *sim.Job) []byte { return appendStamp(out, j.More().Container) }},
	{fieldHold, func(out []byte, j *sim.Job) []byte { return appendUnlessZero(out, j.More().Hold) }},
}

var recordedColumns = []jobColumn{
	{fieldCreated, func(out []byte, j *sim.Job) []byte { return appendStamp(out, j.More().Recorded.Created) }},
	{fieldAdmitted, func(out []byte, j *sim.Job) []byte { return appendStamp(out, j.More().Recorded.Admitted) }},
	{fieldContainerStarted, func(out []byte, j *sim.Job) []byte { return appendStamp(out, j.More().Recorded.ContainerStarted) }},
	{fieldFirstStart, func(out []byte, j *sim.Job) []byte { return appendStamp(out, j.More().Recorded.FirstStart) }},
	{fieldStart, func(out []byte, j *sim.Job) []byte { return appendStamp(out, j.More().Recorded.Start) }},
	{fieldEnd, func(out []byte, j *sim.Job) []byte { return appendStamp(out, j.More().Recorded.End) }},
	{fieldOutcome, func(out []byte, j *sim.Job) []byte {
		if outcome := j.More().Recorded.Outcome; outcome != sim.Unsubmitted {
			return append(out, outcome.String()...)
		}
		return out
	}},
	{fieldPreemptions, func(out []byte, j *sim.Job) []byte {
		return strconv.AppendInt(out, int64(j.More().Recorded.Preemptions), 10)
	}},
	{fieldFlavor, func(out []byte, j *sim.Job) []byte { return AppendText(out, j.More().Recorded.Flavor) }},
}

func appendStamp(out []byte, s sim.Stamp) []byte {
	if !s.Known {
		return out
	}
	return s.At.AppendSeconds(out)
}

func appendUnlessZero(out []byte, t sim.Time) []byte {
	return appendStamp(out, sim.Stamp{At: t, Known: t != 0})
}

// NewColumns returns the columns for jobs. Those of recorded history, such as
// start and end, get the given prefix: "recorded_" in results.
func NewColumns(jobs []sim.Job, recordedPrefix string) *Columns {
	c := &Columns{names: []string{fieldDuration.String()}, shapes: map[*sim.Shape][]byte{}}
	var anyOwn, anyDetails bool
	for i := range jobs {
		j := &jobs[i]
		if i == 0 || j.Shape != jobs[i-1].Shape {
			c.shapes[j.Shape] = nil
		}
		anyOwn = anyOwn || j.Priority != 0 || j.Limit != 0 || j.Fails != 0 || (i == 0 || j.Owner != jobs[i-1].Owner) && *j.Owner != sim.Owner{}
		anyDetails = anyDetails || j.Details != nil
	}
	c.addShapeColumns()
	if anyOwn {
		c.addUsed(jobColumns, jobs, "")
	}
	if anyDetails {
		c.addUsed(detailColumns, jobs, "")
		c.addUsed(recordedColumns, jobs, recordedPrefix)
	}
	return c
}

func (c *Columns) addUsed(columns []jobColumn, jobs []sim.Job, prefix string) {
	var value []byte
	for _, column := range columns {
		blank, used := column.value(nil, &sim.Job{Owner: &sim.Owner{}}), false
		for i := 0; i < len(jobs) && !used; i++ {
			value = column.value(value[:0], &jobs[i])
			// Without an end column, a reader would work the end out from the start.
			used = string(value) != string(blank) || column.field == fieldEnd && jobs[i].More().Recorded.Start.Known
		}
		if used {
			c.names, c.others = append(c.names, prefix+column.field.String()), append(c.others, column)
		}
	}
}

// hasColumn reports whether a resource's name can head a column.
func hasColumn(resource string) bool {
	return resource == units.GPU || resource == units.CPU || resource == units.Memory ||
		resourceNamed(resource) == resource && jobCSV.lookUp(resource).field == fieldResource && string(AppendText(nil, resource)) == resource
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
	c.names = append(append(c.names, fieldPods.String()), resources...)
	for shape := range c.shapes {
		c.shapes[shape] = appendAmounts(nil, shape, resources)
	}
	for _, f := range []field{fieldGPUType, fieldConstraints, fieldPodSets} {
		texts, used := map[*sim.Shape]string{}, false
		for shape := range c.shapes {
			texts[shape] = shapeText(shape, f)
			used = used || texts[shape] != ""
		}
		if !used {
			continue
		}
		c.names = append(c.names, f.String())
		for shape, text := range texts {
			c.shapes[shape] = AppendText(append(c.shapes[shape], ','), text)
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

func shapeText(shape *sim.Shape, f field) string {
	needsSets := len(shape.Others) > 0 || slices.ContainsFunc(shape.Requests, func(r sim.Request) bool { return !hasColumn(r.Resource) })
	var text []byte
	switch {
	case f == fieldGPUType:
		return shape.GPUType
	case f == fieldConstraints && shape.Constraints != nil && !needsSets:
		text, _ = json.Marshal(shape.Constraints) // strings and maps of them always encode
	case f == fieldPodSets && needsSets:
		var cells []setCell
		for _, set := range shape.Sets() {
			requests := map[string]units.Quantity{}
			for _, r := range set.Requests {
				requests[r.Resource] = units.QuantityOf(r.Resource, r.Amount)
			}
			cells = append(cells, setCell{set.Pods, requests, set.GPUType, set.Constraints})
		}
		text, _ = json.Marshal(cells) // as above
	}
	return string(text)
}

// AppendHeader appends a comma and the name of each column.
func (c *Columns) AppendHeader(out []byte) []byte {
	return append(append(out, ','), strings.Join(c.names, ",")...)
}

// Append appends a comma and the cell of each column. The job must be one of
// those that the columns were made for.
func (c *Columns) Append(out []byte, j *sim.Job) []byte {
	out = appendStamp(append(out, ','), sim.Stamp{At: j.Duration, Known: j.Duration >= 0})
	if j.Duration < 0 && !isUnderway(j) && slices.Contains(c.names, fieldEnd.String()) {
		out = append(out, unknownDuration...)
	}
	out = append(out, c.shapes[j.Shape]...)
	for _, column := range c.others {
		out = column.value(append(out, ','), j)
	}
	return out
}
