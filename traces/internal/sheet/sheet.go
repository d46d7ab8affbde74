// Package sheet turns workbooks and Parquet files into CSV, which the readers of tables take from there.
// It works in memory, and never writes a temporary file.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

const (
	// maxBytes bounds a file, and all that a workbook unzips to.
	maxBytes = 512 << 20
	// Past freeText, the CSV may be at most maxRatio times the file.
	freeText = 256 << 20
	maxRatio = 2000

	dateForm = "2006-01-02T15:04:05.999999"
)

// A Text is a table as CSV. Close it.
type Text struct {
	// Warnings tell what was left unread.
	Warnings []string

	next   func() ([]string, error, bool)
	stop   func()
	buffer bytes.Buffer
	writer *csv.Writer
	budget int
	width  int
}

// An opener returns the rows of a file. They may share their memory.
type opener func(file []byte) (rows iter.Seq2[[]string, error], warnings []string, err error)

// Open reads r if its first bytes are those of a workbook or of Parquet, and otherwise returns nil.
func Open(r io.Reader, first []byte) (text *Text, err error) {
	var open opener
	switch {
	case bytes.HasPrefix(first, []byte("PK\x03\x04")):
		open = openWorkbook
	case bytes.HasPrefix(first, []byte("PAR1\x15")):
		open = openParquet
	default:
		return nil, nil
	}
	file, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(file) > maxBytes {
		return nil, fmt.Errorf("a workbook or a Parquet file may be at most %d MiB; split it, or convert it to CSV", maxBytes>>20)
	}
	defer catch(&err)
	rows, warnings, err := open(file)
	if err != nil {
		return nil, err
	}
	text = &Text{Warnings: warnings, budget: freeText + maxRatio*len(file)}
	text.writer = csv.NewWriter(&text.buffer)
	text.next, text.stop = iter.Pull2(rows)
	return text, nil
}

// catch turns a library's panic over a damaged file into an error.
func catch(err *error) {
	if fault := recover(); fault != nil {
		*err = damaged(fault)
	}
}

func damaged(cause any) error {
	return fmt.Errorf("the file is damaged or cut short (%.200v); copy it again, or save it as CSV", cause)
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// Read implements io.Reader. Each row is one line, so that a message's line is the sheet's row.
func (t *Text) Read(p []byte) (n int, err error) {
	defer catch(&err)
	for t.buffer.Len() < len(p) {
		row, err, more := t.next()
		if err != nil {
			return 0, damaged(err)
		}
		if !more {
			break
		}
		for i := range row {
			row[i] = lineBreaks.Replace(row[i])
		}
		t.width = max(t.width, len(row))
		if len(row) > 0 {
			row = append(row, make([]string, t.width-len(row))...) // a workbook omits the empty cells at the end
		}
		_ = t.writer.Write(row) // a Buffer takes everything
		t.writer.Flush()
	}
	n, err = t.buffer.Read(p)
	t.budget -= n
	if t.budget < 0 {
		return 0, errors.New("its table is over 2000 times the size of the file; if it is sound, convert it to CSV")
	}
	return n, err
}

// Close frees the file.
func (t *Text) Close() error {
	t.stop()
	return nil
}
