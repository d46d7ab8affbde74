package jobtable

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/source"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
)

// A sample holds the trimmed cells of a table's first rows.
type sample [][][]byte

// firstRows returns the whole rows in a file's head, less repeated headers and totals.
func firstRows(head []byte, layout table.Layout, h *Header) (first sample) {
	if len(head) == source.HeadSize {
		head = head[:bytes.LastIndexAny(head, "\r\n")+1]
	}
	text, cells := make([]byte, 0, len(head)), [][]byte(nil)
	for rows := table.NewReader(bytes.NewReader(head), layout); rows.Next(); {
		if len(rows.Cells) < h.Width || h.Of[Submit] == nil || h.repeatedIn(rows.Cells) || cell.IsTotal(string(labelOf(rows.Cells))) {
			continue
		}
		for _, c := range rows.Cells[:h.Width] {
			text = append(text, cell.Trim(c)...)
			cells = append(cells, text[len(text)-len(cell.Trim(c)):])
		}
		first = append(first, cells[len(cells)-h.Width:])
	}
	return first
}

// all reports whether a column has values, and they all pass the test.
func (s sample) all(column int, test func([]byte) bool) (some bool) {
	for _, row := range s {
		if text := row[column]; !cell.Absent(text) {
			if !test(text) {
				return false
			}
			some = true
		}
	}
	return some
}

// survey learns from the first rows how the file writes numbers and dates.
func (p *Parser) survey(first sample, separator string, quoted bool) error {
	parser := &p.File.Parser
	parser.PointIsLikely = separator != ";"
	if parser.Decimal == 0 && (p.Slurm || separator == "," && !quoted) {
		parser.Decimal = '.'
	}
	columns := slices.DeleteFunc(slices.Concat(p.plainColumns, p.shapeColumns), func(c Column) bool {
		return c.kind == asText
	})
	for _, row := range first {
		for _, c := range columns {
			parser.Learn(row[c.Index])
			if c.date != nil {
				parser.Learn(row[c.date.Index])
			}
		}
	}
	p.settleForms(first)
	return p.checkDayNumbers(first[:min(len(first), 50)])
}

// settleForms finds the columns of times in a form that one cell does not give away.
func (p *Parser) settleForms(first sample) {
	if p.Of[Submit].unit != "" || p.Of[Submit].date != nil {
		return
	}
	areDates := first.all(p.Of[Submit].Index, cell.IsDigitDate)
	areHours := first.all(p.Of[Submit].Index, cell.IsTimeOfDay)
	for i := range p.plainColumns {
		c := &p.plainColumns[i]
		if c.kind != asInstant || c.unit != "" {
			continue
		}
		switch {
		case areDates:
			c.time = cell.DateDigits
		case areHours:
			if short := slices.IndexFunc(first, func(row [][]byte) bool { return cell.IsHoursOrMinutes(row[c.Index]) }); short >= 0 {
				c.time = units.Hour
				p.warnOfGuess(c, first[short][c.Index], cell.AsTimeOfDay)
			}
		}
	}
}

// checkDayNumbers refuses to take a spreadsheet's dates, which count days, for seconds.
func (p *Parser) checkDayNumbers(first sample) error {
	const year2009, year2064 = 40000, 60000
	submit, parser := p.Of[Submit], p.File.Parser
	isDayNumber := func(text []byte) bool {
		at, err := parser.Number(text)
		return err == nil && at >= year2009 && at < year2064
	}
	if submit.unit != "" || !first.all(submit.Index, isDayNumber) {
		return nil
	}
	likely, example := p.Slurm, ""
	for _, row := range first {
		text := func(f Field) []byte {
			if p.Of[f] == nil {
				return nil
			}
			return row[p.Of[f].Index]
		}
		start, errStart := parser.Number(text(Start))
		end, errEnd := parser.Number(text(End))
		if errStart == nil && start > 0 && !isDayNumber(text(Start)) || errEnd == nil && end > 0 && !isDayNumber(text(End)) {
			return nil
		}
		if example == "" {
			example = string(text(Submit))
		}
		mark := bytes.LastIndexAny(text(Submit), ".,")
		likely = likely || mark >= 0 && len(text(Submit))-mark > 7
		if ran, err := parser.Duration(text(Duration), units.Second); errors.Join(err, errStart, errEnd) == nil {
			likely = likely || end > start && ran.Seconds() > 1000*(end-start)
		}
	}
	var fix []string
	for _, c := range p.plainColumns {
		if c.Field.is(asInstant) {
			fix = append(fix, fmt.Sprintf("%s=%s:excel", c.Field, c.Name))
		}
	}
	text := fmt.Sprintf("%s holds numbers such as %q, which may be a spreadsheet's dates; give --map %q if they are, or --map %q if they are seconds",
		submit.Name, example, strings.Join(fix, ","), "submit="+submit.Name+":s")
	if likely {
		return fmt.Errorf("%s: %s", p.File.Name, text)
	}
	p.File.Warnf("%s, as which they were read", text)
	return nil
}
