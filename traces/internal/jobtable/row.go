package jobtable

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Parser turns the cells of one table into jobs.
type Parser struct {
	*Header
	File *trace.File

	// row holds the present row, with room for any Field. job is made from it.
	row [math.MaxUint8 + 1]value
	job sim.Job
	// stored lists the plain columns that go straight into a job, and details the fields that belong in its Details.
	stored  []*Column
	details []Field

	// Each cache is keyed by the text of the cells that make its value.
	knownShapes map[string]*sim.Shape
	knownOwners map[string]*sim.Owner
	knownWords  map[string]string
	cacheKey    []byte
	// nobody owns the jobs of a table that names no owner.
	nobody *sim.Owner
	// clock is the first time cell, which settles whether the file has dates.
	clock string
	// dateAndTime holds a time of day behind its date.
	dateAndTime []byte
	tally       tally
}

// NewParser returns a parser for the rows below a header.
func NewParser(f *trace.File, h *Header) *Parser {
	p := &Parser{
		Header: h, File: f, tally: tally{guessed: map[cell.Guess]bool{}},
		knownShapes: map[string]*sim.Shape{}, knownOwners: map[string]*sim.Owner{}, knownWords: map[string]string{},
		nobody: f.Trace.Owner(sim.Owner{}),
	}
	for i := range h.plainColumns {
		c := &h.plainColumns[i]
		if c.in != nil {
			p.stored = append(p.stored, c)
		}
		if c.part != inJob {
			p.details = append(p.details, c.Field)
		}
	}
	return p
}

// Has reports whether the present row has a value for the field.
func (p *Parser) Has(f Field) bool { return p.row[f].known }

// Cell returns the present row's text for a field, or nil.
func (p *Parser) Cell(f Field) []byte { return p.row[f].text }

func (p *Parser) time(f Field) sim.Time { return sim.Time(p.row[f].number) }

// keyOf returns the cache key for the cells of some columns.
func (p *Parser) keyOf(columns []Column, cells [][]byte) []byte {
	if len(columns) == 1 {
		return cells[columns[0].Index]
	}
	p.cacheKey = p.cacheKey[:0]
	for i := range columns {
		p.cacheKey = append(append(p.cacheKey, cells[columns[i].Index]...), 0xff, 0)
	}
	return p.cacheKey
}

func (p *Parser) ownerOf(cells [][]byte) *sim.Owner {
	if len(p.ownerColumns) == 0 {
		return p.nobody
	}
	key := p.keyOf(p.ownerColumns, cells)
	if known := p.knownOwners[string(key)]; known != nil {
		return known
	}
	job := sim.Job{Owner: &sim.Owner{}}
	for _, c := range p.ownerColumns {
		if name := cell.Text(cell.Trim(cells[c.Index])); string(name) != "(null)" || !p.Slurm {
			_ = p.store(c.in(&job), &value{text: name}) // text is always stored
		}
	}
	if p.Slurm {
		job.Owner.Queue = strings.ReplaceAll(job.Owner.Queue, ",", "|") // a waiting job may name several partitions
	}
	p.knownOwners[string(key)] = p.File.Trace.Owner(*job.Owner)
	return p.knownOwners[string(key)]
}

// State returns the outcome cell as trace.StateWord writes it.
func (p *Parser) State() string {
	text := p.Cell(Outcome)
	word, known := p.knownWords[string(text)]
	if !known {
		word = trace.StateWord(string(text))
		p.knownWords[string(text)] = word
	}
	return word
}

// Fits reports whether each cell looks as its column should. It makes them the present row.
func (p *Parser) Fits(cells [][]byte) bool {
	if p.parse(cells) != nil {
		return false
	}
	_, known := trace.Outcomes[p.State()]
	_, err := p.shapeOf(cells)
	return err == nil && (known || !p.Has(Outcome))
}

// Job parses a row. The job is good until the next call, and nil for a row with
// no submit time, which is counted as skipped. It has Details if it needs them.
func (p *Parser) Job(cells [][]byte) (job *sim.Job, err error) {
	if err := p.parse(cells); err != nil {
		return nil, err
	}
	b, job := p.File.Trace, &p.job
	b.Numbered++
	if !p.Has(Submit) {
		p.File.Skip(trace.NoSubmit, 1)
		return nil, nil
	}
	if len(p.details) > 0 || p.File.Dated {
		p.settleTimes()
	}
	p.tally.add(p, cells)
	*job = sim.Job{Duration: trace.Unknown}
	job.ID, job.Submit, job.Owner = b.Text(p.Cell(ID)), p.time(Submit), p.ownerOf(cells)
	if !p.Has(ID) {
		job.ID = b.RowNumber()
	}
	if p.Has(Duration) {
		job.Duration = p.time(Duration)
	}
	if job.Shape, err = p.shapeOf(cells); err != nil {
		return nil, err
	}
	if p.Recorded || job.Duration < 0 || slices.ContainsFunc(p.details, p.Has) {
		job.Details = b.NewDetails()
	}
	for _, c := range p.stored {
		if !p.Has(c.Field) {
			continue
		}
		if err := p.store(c.in(job), &p.row[c.Field]); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	if job.Details == nil {
		return job, nil
	}
	return job, p.completeDetails(job)
}

// completeDetails works out what the row's times imply, and checks them.
func (p *Parser) completeDetails(job *sim.Job) error {
	d, history := job.Details, &job.Details.Recorded
	if d.Eligible <= job.Submit {
		d.Eligible = 0
	}
	if p.Of[Start] == nil && p.Has(Wait) {
		history.Start = sim.At(job.Submit + p.time(Wait))
	}
	if text := p.Cell(Outcome); history.Outcome == sim.Unsubmitted && !cell.Absent(text) && p.Of[Outcome].rank == 0 && p.State() != "unsubmitted" {
		return fmt.Errorf("outcome: %.60q is not known; write succeeded, failed, cancelled, rejected, running or pending", text)
	}
	switch {
	case p.Slurm:
	case !p.Recorded && isUnderway(job):
		// Its end is still to come, so one that the row expects gives no run time.
		if job.Duration < 0 {
			history.End = sim.Stamp{}
		}
	case p.Of[End] == nil && history.Start.Known && job.Duration >= 0:
		history.End = sim.At(history.Start.At + job.Duration)
	}
	if d.Step != nil && d.Step.Workflow == "" {
		return errNoWorkflow
	}
	if d.Hold > job.Duration && job.Duration >= 0 {
		return errors.New("hold is longer than duration; it is the last part of the duration, so add it to that")
	}
	return nil
}
