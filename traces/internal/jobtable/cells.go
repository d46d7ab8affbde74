package jobtable

import (
	"fmt"
	"math"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// parse fills the row from the cells that are not part of the shape or the owner.
func (p *Parser) parse(cells [][]byte) error {
	columns := p.plainColumns
	for i := range columns {
		c := &columns[i]
		v, text := &p.row[c.Field], cells[c.Index]
		// Nearly all times are plain seconds or ISO timestamps, which need no checks once the clock is settled.
		switch isTime := c.kind == asInstant && p.clock != "" && c.date == nil; {
		case c.kind == asText:
			p.parseText(v, text)
			continue
		case isTime && p.File.Dated:
			if t, ok := p.File.Parser.ISOStamp(text); ok {
				p.setInstant(v, t)
				continue
			}
		case (isTime || c.kind == asLength) && c.time == units.Second:
			v.number, v.known = p.File.Parser.Millionths(text)
			if v.known {
				v.bare = c.unit == ""
				continue
			}
		}
		if c.date != nil && !cell.Absent(cell.Trim(text)) {
			p.dateAndTime = fmt.Appendf(p.dateAndTime[:0], "%s %s", cell.Trim(cells[c.date.Index]), cell.Trim(text))
			text = p.dateAndTime
		}
		if err := p.parseValue(v, c, text); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return nil
}

func (p *Parser) parseText(v *value, text []byte) {
	text = cell.Trim(text)
	if p.Slurm && string(text) == "(null)" {
		text = nil
	}
	v.known, v.text = len(text) > 0, cell.Text(text)
}

// parseValue reads a cell in any of the forms that its column may have.
func (p *Parser) parseValue(v *value, c *Column, text []byte) (err error) {
	if c.kind == asText {
		p.parseText(v, text)
		return nil
	}
	parser, text := &p.File.Parser, cell.Trim(text)
	*v = value{known: true}
	var t sim.Time
	switch {
	case cell.Absent(text) || c.Field == Limit && text[0]-'0' > 9 && isUnlimited(text):
		v.known = false
	case c.kind == asInstant:
		var dated bool
		t, dated, err = parser.Instant(text, c.time)
		if err == nil && (p.clock == "" || dated != p.File.Dated) && (t != 0 || c.Field == Submit) {
			err = p.settleClock(text, dated)
		}
		p.setInstant(v, t)
	case c.kind == asLength:
		t, err = parser.Duration(text, c.time)
		v.number, v.bare = int64(t), c.unit == "" && isBare(text)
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

// setInstant keeps the time that was just read. Slurm writes 0 for none.
func (p *Parser) setInstant(v *value, t sim.Time) {
	v.number, v.known = int64(t), t > 0 || !p.Slurm
	v.again, p.File.Parser.Again = p.File.Parser.Again, 0
}

// isBare reports whether a length is a number with no unit.
func isBare(text []byte) bool {
	for _, c := range text {
		if c > '9' {
			return false
		}
	}
	return true
}

func isUnlimited(text []byte) bool {
	switch cell.Normal(string(text)) {
	case "unlimited", "infinite", "inf", "infinity", "notset", "partitionlimit", "partition":
		return true
	}
	return false
}

func (p *Parser) settleClock(text []byte, dated bool) error {
	if p.clock == "" {
		// Slurm's bare numbers are seconds since 1970.
		p.clock, p.File.Dated = string(text), dated || p.Slurm
	} else if !p.Slurm {
		return fmt.Errorf("%q and the earlier %q are not both timestamps or both seconds; write all times one way", text, p.clock)
	}
	return nil
}
