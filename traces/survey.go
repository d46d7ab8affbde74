package traces

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
)

// survey learns from the first rows how the file writes numbers and dates.
func (p *rowParser) survey(head []byte, layout table.Layout) error {
	parser := &p.f.parser
	if parser.PointIsLikely = layout.Separator != ";"; p.slurm && parser.Decimal == 0 {
		parser.Decimal = '.'
	}
	if len(head) == headSize {
		head = head[:bytes.LastIndexAny(head, "\r\n")+1]
	}
	columns := slices.DeleteFunc(slices.Concat(p.plainColumns, p.shapeColumns), func(c column) bool {
		return c.field == fieldID || c.field > fieldResource
	})
	var sample [][]string
	for rows := table.NewReader(bytes.NewReader(head), layout); rows.Next(); {
		if len(rows.Cells) < p.width {
			continue
		}
		texts := make([]string, fieldCount)
		for _, c := range columns {
			text := cell.Trim(rows.Cells[c.index])
			parser.Learn(text)
			if len(sample) < 50 {
				texts[c.field] = string(text)
			}
		}
		if len(sample) < 50 {
			sample = append(sample, texts)
		}
	}
	if parser.Decimal == 0 && layout.Separator == "," && !bytes.Contains(head, []byte(`"`)) {
		parser.Decimal = '.'
	}
	return p.checkDayNumbers(sample)
}

// checkDayNumbers refuses to take a spreadsheet's dates, which count days, for seconds.
func (p *rowParser) checkDayNumbers(sample [][]string) error {
	const year2009, year2064 = 40000, 60000
	submit, parser := p.of[fieldSubmit], p.f.parser
	if submit.unit != "" || len(sample) == 0 {
		return nil
	}
	likely := p.slurm
	for _, texts := range sample {
		at, err := parser.Number([]byte(texts[fieldSubmit]))
		if texts[fieldSubmit] != "" && (err != nil || at < year2009 || at >= year2064) {
			return nil //nolint:nilerr // so it is no day number
		}
		mark := strings.LastIndexAny(texts[fieldSubmit], ".,")
		likely = likely || mark >= 0 && len(texts[fieldSubmit])-mark > 7
		start, errStart := parser.Number([]byte(texts[fieldStart]))
		end, errEnd := parser.Number([]byte(texts[fieldEnd]))
		if ran, err := parser.Duration([]byte(texts[fieldDuration]), units.Second); errors.Join(err, errStart, errEnd) == nil {
			likely = likely || end > start && ran.Seconds() > 1000*(end-start)
		}
	}
	var fix []string
	for _, c := range p.plainColumns {
		if c.field.isInstant() {
			fix = append(fix, fmt.Sprintf("%s=%s:excel", c.field, c.name))
		}
	}
	text := fmt.Sprintf("%s: %s holds numbers such as %q, which may be a spreadsheet's dates; give --map %q if they are, or --map %q if they are seconds",
		p.f.Name, submit.name, sample[0][fieldSubmit], strings.Join(fix, ","), "submit="+submit.name+":s")
	if likely {
		return errors.New(text)
	}
	p.warnf("%s, as which they were read", text)
	return nil
}
