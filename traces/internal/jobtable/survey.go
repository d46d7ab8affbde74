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

// survey learns from the first rows how the file writes numbers and dates.
func (p *Parser) survey(head []byte, layout table.Layout) error {
	parser := &p.File.Parser
	parser.PointIsLikely = layout.Separator != ";"
	if p.Slurm && parser.Decimal == 0 {
		parser.Decimal = '.'
	}
	if len(head) == source.HeadSize {
		head = head[:bytes.LastIndexAny(head, "\r\n")+1]
	}
	columns := slices.DeleteFunc(slices.Concat(p.plainColumns, p.shapeColumns), func(c Column) bool {
		return c.kind == asText
	})
	var sample [][]string
	for rows := table.NewReader(bytes.NewReader(head), layout); rows.Next(); {
		if len(rows.Cells) < p.Width {
			continue
		}
		texts := make([]string, len(fields))
		for _, c := range columns {
			text := cell.Trim(rows.Cells[c.Index])
			parser.Learn(text)
			if len(sample) < 50 {
				texts[c.Field] = string(text)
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
func (p *Parser) checkDayNumbers(sample [][]string) error {
	const year2009, year2064 = 40000, 60000
	submit, parser := p.Of[Submit], p.File.Parser
	if submit.unit != "" || len(sample) == 0 {
		return nil
	}
	likely := p.Slurm
	for _, texts := range sample {
		at, err := parser.Number([]byte(texts[Submit]))
		if texts[Submit] != "" && (err != nil || at < year2009 || at >= year2064) {
			return nil //nolint:nilerr // so it is no day number
		}
		mark := strings.LastIndexAny(texts[Submit], ".,")
		likely = likely || mark >= 0 && len(texts[Submit])-mark > 7
		start, errStart := parser.Number([]byte(texts[Start]))
		end, errEnd := parser.Number([]byte(texts[End]))
		if ran, err := parser.Duration([]byte(texts[Duration]), units.Second); errors.Join(err, errStart, errEnd) == nil {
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
		submit.Name, sample[0][Submit], strings.Join(fix, ","), "submit="+submit.Name+":s")
	if likely {
		return fmt.Errorf("%s: %s", p.File.Name, text)
	}
	p.File.Warnf("%s, as which they were read", text)
	return nil
}
