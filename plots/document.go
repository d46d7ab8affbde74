// Package plots turns results into what people read: tables, charts and the HTML report.
//
// Each kind of result has up to four functions, as with sweeps: [Sweep] gives the
// answer as a [Document], for a terminal or Markdown; [RunRows] gives it as rows for
// a CSV file; [SweepReport] puts charts around the document; and [SweepFiles] names
// the files of that [Report] before there is a result.
package plots

import (
	"strings"
	"unicode"
)

// A Document is an answer in sections, which can be written for a terminal or as
// Markdown. All its strings are plain text: each writer escapes them.
type Document struct {
	sections []section
}

// A section has any of its parts, which are written in this order.
type section struct {
	heading    string
	paragraphs []string
	table      *table
	bullets    []string
}

type table struct {
	// header is nil for a table of names and values.
	header []string
	rows   [][]string
	// align has 'l' or 'r' for each column. Its last letter goes on for the rest.
	align string
}

func (d *Document) add(s section) { d.sections = append(d.sections, s) }

func (t *table) addRow(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) width() int {
	if len(t.rows) == 0 {
		return len(t.header)
	}
	return len(t.rows[0])
}

func (t *table) rightAligned(column int) bool {
	return t.align != "" && t.align[min(column, len(t.align)-1)] == 'r'
}

// Printable replaces the control characters of users' text, which could otherwise
// move a terminal's cursor or start a new row. It keeps nothing but plain spaces.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}
