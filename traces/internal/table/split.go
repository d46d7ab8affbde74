package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// split cuts the row into cells. It reports false if a quote is still open.
func (t *Reader) split() bool {
	line, cells := t.raw, t.Cells[:0]
	switch {
	case t.layout.Starts != nil:
		for i, start := range t.layout.Starts {
			end := len(line)
			if i+1 < len(t.layout.Starts) {
				end = min(end, t.layout.Starts[i+1])
			}
			cells = append(cells, line[min(start, end):end])
		}
	case t.layout.Separator == " ":
		cells = slices.AppendSeq(cells, bytes.FieldsSeq(line))
	case len(t.separator) > 1 || bytes.IndexByte(line, '"') >= 0:
		return t.splitQuoted()
	default:
		cells = appendCells(cells, line, t.separator[0])
	}
	t.Cells = cells
	return true
}

// appendCells cuts a line at each separator. It tests eight bytes at a time, since
// cells are too short to repay a call of bytes.IndexByte for each.
func appendCells(cells [][]byte, line []byte, separator byte) [][]byte {
	const eachByte, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	start, at, pattern := 0, 0, eachByte*uint64(separator)
	for ; at+8 <= len(line); at += 8 {
		word := binary.LittleEndian.Uint64(line[at:at+8]) ^ pattern
		// matches has the top bit of each byte of word that is zero.
		for matches := ^(word&low7 + low7 | word | low7); matches != 0; matches &= matches - 1 {
			end := at + bits.TrailingZeros64(matches)/8
			cells, start = append(cells, line[start:end]), end+1
		}
	}
	for ; at < len(line); at++ {
		if line[at] == separator {
			cells, start = append(cells, line[start:at]), at+1
		}
	}
	return append(cells, line[start:])
}

func (t *Reader) splitQuoted() bool {
	t.Cells, t.unquoted = t.Cells[:0], slices.Grow(t.unquoted[:0], len(t.raw))
	for rest, more := t.raw, true; more && len(t.Cells) <= MaxColumns; {
		var cell []byte
		opened, quoted := bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte(`"`))
		if quoted {
			var after []byte
			var closed bool
			cell, after, closed = t.unquote(opened)
			if !closed && !t.layout.BareQuotes {
				return false
			}
			after, more = bytes.CutPrefix(bytes.TrimLeft(after, " "), t.separator)
			quoted = closed && (more || len(after) == 0)
			if quoted {
				rest = after
			}
		}
		if !quoted {
			cell, rest, more = bytes.Cut(rest, t.separator)
		}
		t.Cells = append(t.Cells, cell)
	}
	return true
}

// unquote reads up to the closing quote, and returns what follows it.
func (t *Reader) unquote(text []byte) (cell, after []byte, closed bool) {
	start := len(t.unquoted)
	for {
		cell, text, closed = bytes.Cut(text, []byte(`"`))
		if !closed {
			return nil, nil, false
		}
		t.unquoted = append(t.unquoted, cell...)
		if !bytes.HasPrefix(text, []byte(`"`)) {
			return t.unquoted[start:], text, true
		}
		t.unquoted, text = append(t.unquoted, '"'), text[1:]
	}
}
