// Package document holds an answer as sections of plain text, which renderers escape.
package document

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// A Document is an answer in sections. Its first heading is its title.
type Document struct {
	sections []Section
	warnings []string
}

// A Kind says what a section is for, and so where a report puts it.
type Kind string

// The kinds of section. A report has details and findings after its charts.
const (
	Detail Kind = ""
	// Answer is for the first page, which may be all that a decision maker reads.
	Answer   Kind = "answer"
	Warnings Kind = "warnings"
	Findings Kind = "findings"
	Checks   Kind = "checks"
)

// A Section has any of its parts, which are written in this order.
type Section struct {
	Kind       Kind     `json:"kind,omitempty"`
	Heading    string   `json:"heading,omitempty"`
	Paragraphs []string `json:"paragraphs,omitempty"`
	Table      *Table   `json:"table,omitempty"`
	Bullets    []string `json:"bullets,omitempty"`
}

// A Table has rows of equal length. Without a Header, they are names and values.
type Table struct {
	Header []string   `json:"header,omitempty"`
	Rows   [][]string `json:"rows,omitempty"`
	// Align has 'l' or 'r' for each column. Its last letter applies to any further columns.
	Align string `json:"align,omitempty"`
}

// Add appends a section.
func (d *Document) Add(s Section) { d.sections = append(d.sections, s) }

// Warn adds what a reader must know to judge the answer. A repeat is dropped.
func (d *Document) Warn(warnings ...string) { d.warnings = words.Distinct(d.warnings, warnings) }

// Warnings returns those given to Warn.
func (d *Document) Warnings() []string { return d.warnings }

// Sections returns the sections in reading order, with any warnings right after the answer.
func (d *Document) Sections() []Section {
	if len(d.warnings) == 0 {
		return d.sections
	}
	at := min(1, len(d.sections))
	for at < len(d.sections) && d.sections[at].Kind == Answer {
		at++
	}
	return slices.Insert(slices.Clone(d.sections), at, Section{Kind: Warnings, Heading: "Warnings", Bullets: d.warnings})
}

// AddRow appends a row.
func (t *Table) AddRow(cells ...string) { t.Rows = append(t.Rows, cells) }

// Transpose swaps rows and columns, and names the new first column.
func (t *Table) Transpose(firstColumn string) {
	turned := make([][]string, len(t.Header))
	for _, row := range slices.Concat([][]string{t.Header}, t.Rows) {
		for i, cell := range row {
			turned[i] = append(turned[i], cell)
		}
	}
	t.Header, t.Rows = turned[0], turned[1:]
	t.Header[0] = firstColumn
}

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

// Printable replaces the control characters of users' text with spaces. They could
// otherwise move a terminal's cursor or start a new row.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}
