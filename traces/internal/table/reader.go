// Package table splits delimited and fixed-width text into rows of cells without
// allocating. Unlike encoding/csv it takes what sacct and spreadsheets write:
// separators of several bytes, bare quotes, and CR alone as a line end.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
)

// The limits of one row.
const (
	MaxRowBytes = 4 << 20
	MaxColumns  = 10_000
)

// A Layout says how a table is written.
type Layout struct {
	// Separator is " " for any run of blanks, and empty if Starts is set.
	Separator string
	// Starts holds the offsets of fixed-width columns.
	Starts []int
	// Above is the number of lines before the first row, the header's included.
	Above int
	// BareQuotes keeps a quote as text unless it encloses a whole cell on one line.
	BareQuotes bool
}

// A Reader yields the rows that hold anything, without comments and rules.
type Reader struct {
	// Cells is the present row. It is good until the next call.
	Cells [][]byte
	// Line is where the row starts.
	Line int

	layout    Layout
	separator []byte
	r         io.Reader
	buf       []byte
	at        int
	// cr and lf are the offsets of the next such byte, or len(buf). They are stale if below at.
	cr, lf  int
	afterCR bool
	lines   int
	err     error

	raw, joined, unquoted []byte
}

// NewReader returns a reader of the rows below the header.
func NewReader(r io.Reader, layout Layout) *Reader {
	t := &Reader{layout: layout, separator: []byte(layout.Separator), r: r, buf: make([]byte, 0, 64<<10), cr: -1, lf: -1}
	for range layout.Above {
		t.nextLine()
	}
	return t
}

// Err returns what stopped the reader, if that was not the end of the text.
func (t *Reader) Err() error { return t.err }

// Next moves to the next row, and reports whether there is one.
func (t *Reader) Next() bool {
	for t.err == nil {
		t.skipEmptyLines()
		line, ok := t.nextLine()
		if !ok {
			return false
		}
		if len(line) == 0 || (line[0] < '0' || line[0] == '|') && t.isRemark(line) || line[0] == '`' && bytes.HasPrefix(line, []byte("```")) {
			continue
		}
		t.Line, t.raw = t.lines, line
		for !t.split() {
			if !t.join([]byte(`"`)) && t.err == nil {
				t.err = fault.At(t.Line, `a quote is never closed; close it, or write a quote inside a cell as ""`)
			}
			if t.err != nil {
				return false
			}
		}
		if len(t.Cells) > MaxColumns {
			t.err = fault.At(t.Line, fmt.Sprintf("the row has more than %d cells; check its line ends", MaxColumns))
		} else if !t.blank() {
			return true
		}
	}
	return false
}

// skipEmptyLines makes short work of a file that is padded with millions of them.
func (t *Reader) skipEmptyLines() {
	for ; !t.afterCR && t.at < len(t.buf) && t.buf[t.at] == '\n'; t.at++ {
		t.lines++
	}
}

// Extend adds the next line to the row, for a cell with a bare line break.
func (t *Reader) Extend() bool { return t.join(t.separator) && t.split() }

// join adds lines to the row, up to the first that has the mark.
func (t *Reader) join(mark []byte) bool {
	if len(t.joined) == 0 || &t.joined[0] != &t.raw[0] {
		t.joined = append(t.joined[:0], t.raw...)
	}
	for {
		line, ok := t.nextLine()
		if !ok {
			return false
		}
		if len(t.joined)+len(line) > MaxRowBytes || t.lines-t.Line > 10_000 {
			t.err = fault.At(t.Line, "the row never ends; look for a quote that is not closed, or a missing cell")
			return false
		}
		t.joined = append(append(t.joined, '\n'), line...)
		t.raw = t.joined
		if bytes.Contains(line, mark) {
			return true
		}
	}
}

// isRemark tells comments, and the rules that tools draw under a header.
func (t *Reader) isRemark(line []byte) bool {
	if line[0] == '#' {
		return len(line) == 1 || line[1] == ' ' || !bytes.Contains(line, t.separator)
	}
	return len(bytes.TrimLeft(line, "-+|: \t")) == 0 && bytes.Contains(line, []byte("--"))
}

func (t *Reader) blank() bool {
	for _, c := range t.Cells {
		if len(c) > 0 && c[0] > ' ' || len(bytes.Trim(c, " \t\x00\x1a")) > 0 {
			return false
		}
	}
	return true
}

func (t *Reader) nextLine() ([]byte, bool) {
	for {
		if t.afterCR && t.at < len(t.buf) {
			t.afterCR = false
			if t.buf[t.at] == '\n' {
				t.at++
			}
		}
		if t.lf < t.at {
			t.lf = t.find('\n')
		}
		if t.cr < t.at {
			t.cr = t.find('\r')
		}
		end := min(t.cr, t.lf)
		if end == len(t.buf) && t.fill() {
			continue
		}
		if t.at == len(t.buf) || t.err != nil {
			return nil, false
		}
		end = min(t.cr, t.lf)
		line := t.buf[t.at:end]
		t.at, t.afterCR = min(end+1, len(t.buf)), t.cr < t.lf
		t.lines++
		return line, true
	}
}

func (t *Reader) find(c byte) int {
	if i := bytes.IndexByte(t.buf[t.at:], c); i >= 0 {
		return t.at + i
	}
	return len(t.buf)
}

// fill reads more text behind what is left, and reports whether to look again.
func (t *Reader) fill() bool {
	if t.r == nil {
		return false
	}
	rest := t.buf[t.at:]
	if len(rest) >= MaxRowBytes {
		t.r, t.err = nil, fault.At(t.lines+1, fmt.Sprintf("the line is longer than %d MiB; check that this is a table", MaxRowBytes>>20))
		return false
	}
	if len(rest) == cap(t.buf) {
		t.buf = make([]byte, 0, 2*len(rest))
	}
	t.buf = append(t.buf[:0], rest...)
	n, err := io.ReadFull(t.r, t.buf[len(t.buf):cap(t.buf)])
	t.buf, t.at, t.cr, t.lf = t.buf[:len(t.buf)+n], 0, -1, -1
	if err != nil {
		t.r = nil
		if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.err = err
		}
	}
	return true
}
