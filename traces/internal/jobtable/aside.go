package jobtable

import (
	"bytes"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// labelOf returns the first cell that holds anything.
func labelOf(cells [][]byte) []byte {
	for _, c := range cells {
		c = cell.Trim(c)
		if len(c) > 0 {
			return c
		}
	}
	return nil
}

func (h *Header) repeatedIn(cells [][]byte) bool {
	submit := h.Of[Submit].Index
	return submit < len(cells) && string(cell.Trim(cells[submit])) == h.Names[submit]
}

// Aside names a row that is no job: a header that came with a joined file, or a spreadsheet's sums.
func (p *Parser) Aside(cells [][]byte) string {
	label := labelOf(cells)
	if len(label) == 0 || label[0] <= '9' {
		return ""
	}
	if p.repeatedIn(cells) {
		return "repeated header"
	}
	rows := 1
	switch {
	case bytes.EqualFold(label, []byte("average")) || bytes.EqualFold(label, []byte("mean")):
		rows = max(p.tally.rows, 1)
	case !cell.IsTotal(string(label)):
		return ""
	}
	if p.sumsUp(cells, float64(rows)) {
		return "row of totals"
	}
	if !slices.ContainsFunc(p.ownerColumns, func(c Column) bool { return bytes.Equal(cell.Trim(cells[c.Index]), label) }) {
		p.File.Note("the row named " + string(label) + " was read as a job, since it does not sum up those above it")
	}
	return ""
}

// sumsUp reports whether a row has no submit time, or holds the sums of the rows above it, divided by n.
func (p *Parser) sumsUp(cells [][]byte, n float64) bool {
	if len(cells) < p.Width {
		return true
	}
	parser, t := p.File.Parser, &p.tally // a copy, which may learn what it likes
	submit := p.Of[Submit]
	at, dated, err := parser.Instant(cell.Trim(cells[submit.Index]), submit.time)
	if err != nil || dated != p.File.Dated && t.rows > 0 && !p.Slurm && submit.date == nil {
		return true
	}
	near := func(got, sum float64) bool { return t.rows > 0 && math.Abs(got-sum/n) <= sum/n/1000+0.5 }
	if c := p.Of[Duration]; c != nil {
		if ran, err := parser.Duration(cell.Trim(cells[c.Index]), c.time); err == nil {
			return near(ran.Seconds(), t.duration) && (t.rows > 1 || near(at.Seconds(), t.submit))
		}
	}
	return !dated && near(at.Seconds(), t.submit)
}
