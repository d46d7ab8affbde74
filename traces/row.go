package traces

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// maxFails bounds the failed attempts of one job.
const maxFails = 10_000

// maxLinks bounds the dependencies that an export's few words may stand for, as
// when each task of one array waits for all of another.
const maxLinks = 20_000_000

var errTooManyLinks = fmt.Errorf("the jobs wait for each other in more than %d million pairs", maxLinks/1_000_000)

// A row holds the cells of one line, parsed.
type row struct {
	// present has a bit for each field that has a value.
	present uint64
	// values holds times and whole numbers, and texts the others, for the fields present.
	values [fieldCount]int64
	texts  [fieldCount][]byte
}

func (w *row) has(f field) bool { return w.present&(1<<f) != 0 }

func (w *row) time(f field) sim.Time {
	if !w.has(f) {
		return 0
	}
	return sim.Time(w.values[f])
}

func (w *row) stamp(f field) sim.Stamp { return sim.Stamp{At: w.time(f), Known: w.has(f)} }

func (w *row) number(f field) int32 { return int32(w.time(f)) }

func (w *row) cell(f field) []byte {
	if !w.has(f) {
		return nil
	}
	return w.texts[f]
}

// A rowParser turns the cells of one table into jobs.
type rowParser struct {
	*reader
	*header
	f *input
	row

	// Each cache is keyed by the text of the cells that make its value.
	knownShapes map[string]*sim.Shape
	knownOwners map[string]*sim.Owner
	knownWords  map[string]string
	cacheKey    []byte
	// shortShapes repeats knownShapes by length, first digit and last digit.
	shortShapes [2][16][16]*sim.Shape
	nobody      *sim.Owner
	// clock is the first time cell, which settles whether the file has dates.
	clock string
}

func (r *reader) newRowParser(f *input, h *header) *rowParser {
	return &rowParser{
		reader: r, header: h, f: f, nobody: r.owner(sim.Owner{}),
		knownShapes: map[string]*sim.Shape{}, knownOwners: map[string]*sim.Owner{}, knownWords: map[string]string{},
	}
}

// parse fills the row from the cells that are not part of the shape or the owner.
func (p *rowParser) parse(cells [][]byte) error {
	p.present = 0
	for i := range p.plainColumns {
		c := &p.plainColumns[i]
		text := cell.Trim(cells[c.index])
		if len(text) == 0 {
			continue
		}
		if c.field == fieldID || c.field >= fieldAfter {
			p.texts[c.field] = cell.Text(text)
		} else if known, err := p.parseValue(c, text); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		} else if !known {
			continue
		}
		p.present |= 1 << c.field
	}
	return nil
}

func (p *rowParser) parseValue(c *column, text []byte) (known bool, err error) {
	if text[0]-'0' > 9 && (cell.Absent(text) || c.field == fieldLimit && isUnlimited(text)) {
		return false, nil
	}
	parser, value := &p.f.parser, &p.values[c.field]
	var t sim.Time
	switch {
	case c.field.isInstant():
		var dated bool
		if t, dated, err = parser.Instant(text, c.time); err == nil && (p.clock == "" || dated != p.f.dated) {
			err = p.settleClock(text, dated)
		}
		*value = int64(t)
		return t > 0 || !p.slurm, err
	case c.field.isLength():
		t, err = parser.Duration(text, c.time)
		*value = int64(t)
	case c.field != fieldPriority:
		*value, err = parser.Integer(text, 0, maxFails)
	case p.slurm:
		// Without a priority plugin Slurm counts down from 2^32, which is only submit
		// order; squeue may print a fraction of that.
		v, bad := parser.Number(text)
		*value = int64(v)
		return v >= 1 && v <= math.MaxInt32, bad
	default:
		*value, err = parser.Integer(text, math.MinInt32, math.MaxInt32)
	}
	return true, err
}

func isUnlimited(text []byte) bool {
	switch normalName(string(text)) {
	case "unlimited", "infinite", "inf", "infinity", "notset", "partitionlimit", "partition":
		return true
	}
	return false
}

func (p *rowParser) settleClock(text []byte, dated bool) error {
	if p.slurm {
		p.f.dated = true // its bare numbers are seconds since 1970
		return nil
	}
	if p.clock != "" {
		return fmt.Errorf("%q and the earlier %q are not both timestamps or both seconds; write all times one way", text, p.clock)
	}
	p.clock, p.f.dated = string(text), dated
	return nil
}

// keyOf returns the cache key for the cells of some columns.
func (p *rowParser) keyOf(columns []column, cells [][]byte) []byte {
	if len(columns) == 1 {
		return cells[columns[0].index]
	}
	p.cacheKey = p.cacheKey[:0]
	for i := range columns {
		p.cacheKey = append(append(p.cacheKey, cells[columns[i].index]...), 0xff, 0)
	}
	return p.cacheKey
}

func (p *rowParser) ownerOf(cells [][]byte) *sim.Owner {
	if len(p.ownerColumns) == 0 {
		return p.nobody
	}
	key := p.keyOf(p.ownerColumns, cells)
	if known := p.knownOwners[string(key)]; known != nil {
		return known
	}
	var o sim.Owner
	parts := [...]*string{&o.Queue, &o.User, &o.Account, &o.QOS, &o.Namespace, &o.PriorityClass}
	for _, c := range p.ownerColumns {
		if name := string(cell.Text(cell.Trim(cells[c.index]))); name != "(null)" || !p.slurm {
			*parts[c.field-fieldQueue] = name
		}
	}
	if p.slurm {
		o.Queue, _, _ = strings.Cut(o.Queue, ",") // a waiting job may name several partitions
	}
	p.knownOwners[string(key)] = p.owner(o)
	return p.owner(o)
}

// state returns the outcome cell as stateWord writes it.
func (p *rowParser) state() string {
	text := p.cell(fieldOutcome)
	word, known := p.knownWords[string(text)]
	if !known {
		word = stateWord(string(text))
		p.knownWords[string(text)] = word
	}
	return word
}

func (p *rowParser) id() string {
	if !p.has(fieldID) {
		return p.rowNumber()
	}
	return p.text(p.texts[fieldID])
}

// openRow parses a row, and returns its job without details. A row with no submit time is counted as skipped.
func (p *rowParser) openRow(cells [][]byte) (job sim.Job, usable bool, err error) {
	if err = p.parse(cells); err != nil {
		return job, false, err
	}
	if p.numbered++; !p.has(fieldSubmit) {
		p.f.skip(noSubmit, 1)
		return job, false, nil
	}
	job, err = p.job(cells)
	job.ID = p.id()
	return job, err == nil, err
}

// job returns the row's job, but for its id and details.
func (p *rowParser) job(cells [][]byte) (sim.Job, error) {
	job := sim.Job{
		Submit: p.time(fieldSubmit), Duration: unknown, Limit: p.time(fieldLimit),
		Priority: p.number(fieldPriority), Fails: p.number(fieldFails), Owner: p.ownerOf(cells),
	}
	if p.has(fieldDuration) {
		job.Duration = p.time(fieldDuration)
	}
	var err error
	job.Shape, err = p.shapeOf(cells)
	return job, err
}

const jobFields = 1<<fieldID | 1<<fieldSubmit | 1<<fieldDuration | 1<<fieldLimit | 1<<fieldPriority | 1<<fieldFails

func (p *rowParser) detailsOf(job *sim.Job) (*sim.Details, error) {
	d := sim.Details{
		Cancel: p.stamp(fieldCancel), Container: p.stamp(fieldContainer), Hold: p.time(fieldHold),
		After: spacedNames(p.cell(fieldAfter)), Locks: spacedNames(p.cell(fieldLocks)),
		Recorded: sim.Recorded{
			Created: p.stamp(fieldCreated), Admitted: p.stamp(fieldAdmitted), ContainerStarted: p.stamp(fieldContainerStarted),
			FirstStart: p.stamp(fieldFirstStart), Start: p.stamp(fieldStart), End: p.stamp(fieldEnd),
			Preemptions: p.number(fieldPreemptions), Flavor: p.text(p.cell(fieldFlavor)),
		},
	}
	if p.time(fieldEligible) > job.Submit {
		d.Eligible = p.time(fieldEligible)
	}
	history := &d.Recorded
	if p.of[fieldStart] == nil && p.has(fieldWait) {
		history.Start = sim.At(job.Submit + p.time(fieldWait))
	}
	if p.has(fieldOutcome) {
		var known bool
		history.Outcome, known = outcomeWords[p.state()]
		if text := p.cell(fieldOutcome); !known && !cell.Absent(text) && p.of[fieldOutcome].rank == 0 {
			return nil, fmt.Errorf("outcome: %.60q is not known; write succeeded, failed, cancelled, rejected, running or pending", text)
		}
	}
	switch {
	case p.slurm:
	case !p.recorded && (history.Outcome == sim.Pending || history.Outcome == sim.Running):
		// Its end is still to come, so one that the row expects gives no run time.
		if job.Duration < 0 {
			history.End = sim.Stamp{}
		}
	case p.of[fieldEnd] == nil && history.Start.Known && job.Duration >= 0:
		history.End = sim.At(history.Start.At + job.Duration)
	}
	if d.Hold > job.Duration && job.Duration >= 0 {
		return nil, errors.New("hold is longer than duration; it is the last part of the duration, so add it to that")
	}
	return p.keep(&d), nil
}

func spacedNames(text []byte) []string {
	var names []string
	for name := range bytes.FieldsSeq(text) {
		names = append(names, string(name))
	}
	return names
}
