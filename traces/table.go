package traces

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
)

func (r *reader) readTable(f *input, s *Source, head []byte) error {
	if bytes.Count(head, []byte{0}) > len(head)/20 {
		return fmt.Errorf("%s: this is not text; give a table, JSON or YAML, plain or compressed with gzip or zstd", f.Name)
	}
	if len(r.opts.Columns) == 0 && isJobComp(head) {
		return r.readJobComp(f, s)
	}
	names, layout := r.opts.Columns, table.Layout{}
	if len(names) == 1 {
		names = strings.FieldsFunc(names[0], func(c rune) bool { return c == ',' || c == '|' })
	}
	if len(names) > 0 {
		layout = table.FindRows(head, names)
	} else {
		layout, names = table.FindHeader(head, r.score)
	}
	h, err := r.newHeader(names, dialectOf(names))
	if err == nil {
		err = r.checkHeader(f, h, head)
	}
	if err != nil {
		if h != nil && h.of[fieldSubmit] == nil && r.score(names) < 3 {
			layout.Above = 1 // what was taken for the header may be any row
		}
		return f.errorf(max(layout.Above, 1), "%w", err)
	}
	p := r.newRowParser(f, h)
	// sacct itself quotes nothing, but a spreadsheet that saved its output does.
	layout.BareQuotes = h.slurm && !slices.Contains([]string{",", ";", "\t"}, layout.Separator)
	if err := p.survey(head, layout); err != nil {
		return err
	}
	rows := table.NewReader(s, layout)
	if h.slurm {
		r.slurmRuns.all = slices.Grow(r.slurmRuns.all, likelyRows(s, head))
		return p.readSlurm(rows, layout)
	}
	if h.dialect != jobCSV {
		r.expect(likelyRows(s, head))
	} else if err := r.expectEveryRow(s, head, layout.Above); err != nil {
		return err
	}
	return p.readRows(rows, p.newLikenesses(layout))
}

func (r *reader) checkHeader(f *input, h *header, head []byte) error {
	if h.slurm {
		return checkSlurmHeader(f, h)
	}
	f.holds(h.format)
	f.ownIDs = h.dialect == jobCSV && h.of[fieldID] != nil && !strings.HasSuffix(normalName(h.of[fieldID].name), "name")
	switch {
	case h.of[fieldSubmit] != nil:
	case bytes.Contains(head, []byte("cpu=")) && bytes.Contains(head, []byte("node=")):
		return fmt.Errorf("this sacct output has no header; name its fields with --columns JobID,Submit,... in the order of -o, or export again with %s", sacctCommand)
	case r.score(h.names) == 0:
		return fmt.Errorf("this is no known kind of trace: no line names a submit column, and the first has %s; "+
			"for a table, name its columns with --map submit=NAME,duration=NAME,gpu=NAME, or with --columns if it has no header", listed(h.names))
	default:
		return fmt.Errorf("no column gives the submit time (there are %s); add one named submit, or name it with --map submit=NAME", listed(h.names))
	}
	if !h.statesResources() {
		f.note("no column gives a request, so each job gets one GPU per pod")
	}
	// The results of a run hold these, and nobody would take them for input.
	unread := slices.DeleteFunc(slices.Clone(h.unread), func(name string) bool {
		return strings.HasPrefix(name, "wait_") || strings.HasPrefix(name, "recorded_")
	})
	if len(unread) > 0 && h.dialect == jobCSV {
		f.note("columns not read: " + listed(unread))
	}
	return nil
}

func (p *rowParser) readRows(rows *table.Reader, likes *likenesses) error {
	for rows.Next() {
		before := len(p.Jobs)
		if err := p.readRow(rows.Cells, p.f.at(rows.Line)); err != nil {
			return p.f.errorf(rows.Line, "%w", err)
		}
		if likes == nil {
			continue
		}
		if len(p.Jobs) > before {
			likes.learn(&p.Jobs[before])
		}
		if err := p.addLikeRows(rows, likes); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (p *rowParser) readRow(cells [][]byte, at place) error {
	if reason := p.aside(cells); reason != "" {
		p.f.skip(reason, 1)
		return nil
	}
	if err := p.checkWidth(cells); err != nil {
		return err
	}
	return p.addRow(cells, at)
}

// aside names a row that is no job: a header that came with a joined file, or a spreadsheet's sums.
func (p *rowParser) aside(cells [][]byte) string {
	first := cell.Trim(cells[0])
	if len(first) == 0 || first[0] <= '9' {
		return ""
	}
	if submit := p.of[fieldSubmit].index; submit < len(cells) && string(cell.Trim(cells[submit])) == p.names[submit] {
		return "repeated header"
	}
	if cell.IsTotal(string(first)) && !slices.ContainsFunc(p.ownerColumns, func(c column) bool { return c.index == 0 }) {
		return "row of totals"
	}
	return ""
}

func (p *rowParser) checkWidth(cells [][]byte) error {
	count := len(cells)
	for count > len(p.names) && len(cell.Trim(cells[count-1])) == 0 {
		count--
	}
	switch {
	case count < p.width:
		return fmt.Errorf("the row has %s, but the header has %d; add the missing ones, empty if need be", plural(count, "cell"), p.width)
	case count > len(p.names):
		return fmt.Errorf("the row has %d cells, but the header has %d; put quotes around a cell that holds the separator", count, len(p.names))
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

func (p *rowParser) addRow(cells [][]byte, at place) error {
	job, usable, err := p.openRow(cells)
	if !usable {
		return err
	}
	if p.f.latest = max(p.f.latest, job.Submit); p.present&^jobFields == 0 && job.Duration >= 0 && !p.recorded {
		return p.add(at, &job)
	}
	if job.Details, err = p.detailsOf(&job); err != nil {
		return err
	}
	history := &job.Details.Recorded
	if p.f.saw(history.Start); !isUnderway(&job) {
		p.f.saw(history.End)
	}
	hasHistory := p.of[fieldStart] != nil && p.of[fieldEnd] != nil || isUnderway(&job)
	if c := p.of[fieldDuration]; c != nil && string(cells[c.index]) == unknownDuration && !isUnderway(&job) {
		hasHistory = history.Start.Known && history.End.Known
	}
	switch {
	case p.recorded:
		return p.addRecorded(at, &job, false)
	case job.Duration >= 0 || !hasHistory:
		return p.add(at, &job)
	case history.Start.Known && history.End.Known && history.End.At < history.Start.At:
		return errors.New("end is before start; correct one of them, or give --zone if the clocks changed in between")
	}
	return p.addRecorded(at, &job, true)
}
