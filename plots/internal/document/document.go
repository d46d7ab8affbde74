// Package document holds an answer as sections of plain text, which renderers escape.
package document

import (
	"strings"
	"unicode"
)

// A Document is an answer in sections. Its first heading is its title.
type Document struct{ sections []Section }

// A Kind says what a section is for, and so where a report puts it.
type Kind uint8

// The kinds of section. A report has all but details before its charts.
const (
	Detail Kind = iota
	Findings
	Checks
)

// A Section has any of its parts, which are written in this order.
type Section struct {
	Kind       Kind
	Heading    string
	Paragraphs []string
	Table      *Table
	Bullets    []string
}

// A Table has rows of equal length. Without a Header, they are names and values.
type Table struct {
	Header []string
	Rows   [][]string
	// Align has 'l' or 'r' for each column. Its last letter goes on for the rest.
	Align string
}

// Add appends a section.
func (d *Document) Add(s Section) { d.sections = append(d.sections, s) }

// Sections returns the sections in reading order.
func (d *Document) Sections() []Section { return d.sections }

// AddRow appends a row.
func (t *Table) AddRow(cells ...string) { t.Rows = append(t.Rows, cells) }

// Width returns the number of columns.
func (t *Table) Width() int {
	if len(t.Rows) == 0 {
		return len(t.Header)
	}
	return len(t.Rows[0])
}

// RightAligned reports whether a column holds numbers.
func (t *Table) RightAligned(column int) bool {
	return t.Align != "" && t.Align[min(column, len(t.Align)-1)] == 'r'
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
