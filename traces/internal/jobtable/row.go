package jobtable

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Parser turns the cells of one table into jobs.
type Parser struct {
	*Header
	File *trace.File

	// row holds the present row by field, and job is made from it.
	row []value
	job sim.Job
	// detailed says that the row has a value that belongs in a job's Details.
	detailed bool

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
	return &Parser{
		Header: h, File: f, row: make([]value, len(fields)), tally: tally{guessed: map[cell.Guess]bool{}},
		knownShapes: map[string]*sim.Shape{}, knownOwners: map[string]*sim.Owner{}, knownWords: map[string]string{},
		nobody: f.Trace.Owner(sim.Owner{}),
	}
}

// Has reports whether the present row has a value for the field.
func (p *Parser) Has(f Field) bool { return p.row[f].known }

// Cell returns the present row's text for a field, or nil.
func (p *Parser) Cell(f Field) []byte { return p.row[f].text }

func (p *Parser) time(f Field) sim.Time { return sim.Time(p.row[f].number) }

// parse fills the row from the cells that are not part of the shape or the owner.
func (p *Parser) parse(cells [][]byte) error {
	p.detailed = false
	for i := range p.plainColumns {
		c := &p.plainColumns[i]
		v := &p.row[c.Field]
		text := cells[c.Index]
		if c.date != nil && !cell.Absent(cell.Trim(text)) {
			p.dateAndTime = fmt.Appendf(p.dateAndTime[:0], "%s %s", cell.Trim(cells[c.date.Index]), cell.Trim(text))
			text = p.dateAndTime
		}
		if err := p.parseValue(v, c, text); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		p.detailed = p.detailed || v.known && c.part != inJob
	}
	return nil
}

func (p *Parser) parseValue(v *value, c *Column, text []byte) (err error) {
	parser, text := &p.File.Parser, cell.Trim(text)
	*v = value{known: len(text) > 0}
	var t sim.Time
	switch {
	case !v.known:
	case p.Slurm && string(text) == "(null)":
		v.known = false
	case c.kind == asText:
		v.text = cell.Text(text)
	case text[0]-'0' > 9 && (cell.Absent(text) || c.Field == Limit && isUnlimited(text)):
		v.known = false
	case c.kind == asInstant:
		var dated bool
		t, dated, err = parser.Instant(text, c.time)
		v.again, parser.Again = parser.Again, 0
		if err == nil && (p.clock == "" || dated != p.File.Dated) && (t != 0 || c.Field == Submit) {
			err = p.settleClock(text, dated)
		}
		v.number, v.known = int64(t), t > 0 || !p.Slurm
	case c.kind == asLength:
		t, err = parser.Duration(text, c.time)
		v.number = int64(t)
	case c.Field != Priority:
		v.number, err = parser.Integer(text, 0, trace.MaxFails)
	case p.Slurm:
		// Without a priority plugin Slurm counts down from 2^32, which is only submit
		// order; squeue may print a fraction of that.
		var n float64
		n, err = parser.Number(text)
		v.number, v.known = int64(n), n >= 1 && n <= math.MaxInt32
	default:
		v.number, err = parser.Integer(text, math.MinInt32, math.MaxInt32)
	}
	if parser.Guess != "" {
		p.warnOfGuess(c, text, parser.Guess)
		parser.Guess = ""
	}
	return err
}

func isUnlimited(text []byte) bool {
	switch cell.Normal(string(text)) {
	case "unlimited", "infinite", "inf", "infinity", "notset", "partitionlimit", "partition":
		return true
	}
	return false
}

func (p *Parser) settleClock(text []byte, dated bool) error {
	if p.Slurm {
		p.File.Dated = true // its bare numbers are seconds since 1970
		return nil
	}
	if p.clock != "" {
		return fmt.Errorf("%q and the earlier %q are not both timestamps or both seconds; write all times one way", text, p.clock)
	}
	p.clock, p.File.Dated = string(text), dated
	return nil
}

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
	p.settleTimes()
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
	if p.detailed || job.Duration < 0 || p.Recorded {
		job.Details = b.Keep(&sim.Details{})
	}
	for i := range p.plainColumns {
		c := &p.plainColumns[i]
		if c.in == nil || !p.Has(c.Field) {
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
