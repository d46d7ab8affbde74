package jobtable

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/source"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
	"github.com/gpuqsim/gpuqsim/traces/internal/tres"
)

// A Reader reads tables of all dialects, and lists of flat records.
type Reader struct {
	trace    *trace.Builder
	dialects []*Dialect
	slurm    *Dialect
	records  recordTable
	// ofRecords holds the parsers of all files of records.
	ofRecords []*Parser
}

// NewReader returns a reader that tries Slurm's dialect, then the others, and last the job CSV.
func NewReader(b *trace.Builder, slurm *Dialect, others []*Dialect) *Reader {
	return &Reader{trace: b, slurm: slurm, dialects: append([]*Dialect{slurm}, others...)}
}

// StartsWithHeader reports whether the first line is a list of names, one of them a submit column.
func StartsWithHeader(f *trace.File) bool {
	line, _, _ := bytes.Cut(f.Head[:min(len(f.Head), 4096)], []byte("\n"))
	names := strings.FieldsFunc(string(line), func(c rune) bool { return strings.ContainsRune(",;|\t", c) })
	isSubmit := func(name string) bool { return jobCSV.lookUp(name).Field == Submit }
	return len(names) > 1 && line[0] != '#' && line[0] != ';' && slices.ContainsFunc(names, isSubmit)
}

// Read reads a file as a table.
func (r *Reader) Read(f *trace.File) error {
	if bytes.Count(f.Head, []byte{0}) > len(f.Head)/20 {
		return fmt.Errorf("%s: this is not text; give a table, JSON or YAML, plain or compressed with gzip or zstd", f.Name)
	}
	names, layout := r.trace.Options.Columns, table.Layout{}
	if len(names) == 1 {
		names = strings.FieldsFunc(names[0], func(c rune) bool { return c == ',' || c == '|' })
	}
	if len(names) > 0 {
		layout = table.FindRows(f.Head, names)
	} else {
		layout, names = table.FindHeader(f.Head, r.score)
	}
	var first sample
	h, err := NewHeader(r.trace, names, r.dialectOf(names))
	if err == nil {
		// sacct itself quotes nothing, but a spreadsheet that saved its output does.
		layout.BareQuotes = h.Slurm && !slices.Contains([]string{",", ";", "\t"}, layout.Separator)
		first = firstRows(f.Head, layout, h)
		h.adoptColumns(f, first)
		err = r.checkHeader(f, h, f.Head)
	}
	if err != nil {
		if h != nil && h.Of[Submit] == nil && r.score(names) < 3 {
			layout.Above = 1 // what was taken for the header may be any row
		}
		return f.Fail(max(layout.Above, 1), err)
	}
	p := NewParser(f, h)
	if err := p.survey(first, layout.Separator, bytes.Contains(f.Head, []byte(`"`))); err != nil {
		return err
	}
	defer p.warnOfUnits()
	if h.Rows != nil {
		return h.Rows(p, table.NewReader(f.Source, layout), layout)
	}
	// Each row of a job CSV is a job, so one that is too long is refused before it takes gigabytes.
	lines := source.Lines(f.Source, f.Head, trace.MaxJobs+layout.Above, h.Dialect == jobCSV)
	if lines > trace.MaxJobs+layout.Above {
		return fmt.Errorf("%s: %w", f.Name, trace.ErrTooMany)
	}
	r.trace.Expect(lines)
	rows := table.NewReader(f.Source, layout)
	for rows.Next() {
		if err := p.readRow(rows.Cells, f.At(rows.Line)); err != nil {
			return f.Fail(rows.Line, err)
		}
	}
	return rows.Err()
}

func (r *Reader) checkHeader(f *trace.File, h *Header, head []byte) error {
	if h.Slurm {
		return h.Check(f, h)
	}
	f.Holds(h.Format, "")
	f.OwnIDs = h.Dialect == jobCSV && h.Of[ID] != nil && !strings.HasSuffix(cell.Normal(h.Of[ID].Name), "name")
	switch {
	case h.Of[Submit] != nil:
	case bytes.Contains(head, []byte("cpu=")) && bytes.Contains(head, []byte("node=")):
		return fmt.Errorf("this sacct output has no header; name its fields with --columns JobID,Submit,... in the order of -o, or export again with %s", tres.SacctCommand)
	case r.score(h.Names) == 0:
		return fmt.Errorf("this is no known kind of trace: no line names a submit column, and the first has %s; "+
			"for a table, name its columns with --map submit=NAME,duration=NAME,gpu=NAME, or with --columns if it has no header", cell.Listed(h.Names))
	default:
		return fmt.Errorf("no column gives the submit time (there are %s); add one named submit, or name it with --map submit=NAME", cell.Listed(h.Names))
	}
	if !h.statesResources() {
		f.Note(noRequests)
	}
	unread := slices.DeleteFunc(slices.Clone(h.unread), h.isResult)
	if len(unread) > 0 && h.Dialect == jobCSV {
		f.Note("columns not read: " + cell.Listed(unread))
	}
	return nil
}

func (p *Parser) readRow(cells [][]byte, at trace.Place) error {
	if reason := p.Aside(cells); reason != "" {
		p.File.Skip(reason, 1)
		return nil
	}
	if err := p.checkWidth(cells); err != nil {
		return err
	}
	return p.addRow(cells, at)
}

func (p *Parser) checkWidth(cells [][]byte) error {
	count := len(cells)
	for count > len(p.Names) && len(cell.Trim(cells[count-1])) == 0 {
		count--
	}
	switch {
	case count < p.Width:
		return fmt.Errorf("the row has %s, but the header has %d; add the missing ones, empty if need be", trace.Plural(count, "cell"), p.Width)
	case count > len(p.Names):
		return fmt.Errorf("the row has %d cells, but the header has %d; put quotes around a cell that holds the separator", count, len(p.Names))
	}
	return nil
}

// unknownDuration stands in the duration cell of a job to be simulated. Beside an
// empty start or end, an empty cell would make it one that has not finished.
const unknownDuration = "unknown"

func isUnderway(j *sim.Job) bool {
	outcome := j.More().Recorded.Outcome
	return outcome == sim.Pending || outcome == sim.Running
}

func (p *Parser) addRow(cells [][]byte, at trace.Place) error {
	job, err := p.Job(cells)
	if job == nil || err != nil {
		return err
	}
	p.File.Latest = max(p.File.Latest, job.Submit)
	if job.Details == nil {
		return at.Add(job)
	}
	history := &job.Details.Recorded
	p.File.Saw(history.Start)
	if !isUnderway(job) {
		p.File.Saw(history.End)
	}
	hasHistory := p.Of[Start] != nil && p.Of[End] != nil || isUnderway(job)
	if c := p.Of[Duration]; c != nil && string(cells[c.Index]) == unknownDuration && !isUnderway(job) {
		hasHistory = history.Start.Known && history.End.Known
	}
	switch {
	case p.Recorded:
		return at.AddRecorded(job, false)
	case job.Duration >= 0 || !hasHistory:
		return at.Add(job)
	case history.Start.Known && history.End.Known && history.End.At < history.Start.At:
		return errors.New("end is before start; correct one of them, or give --zone if the clocks changed in between")
	}
	return at.AddRecorded(job, true)
}
