// Package cell reads the values in a table as people and programs spell them,
// and refuses those that could mean two things.
package cell

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Trim removes the blanks and NULs around a cell.
func Trim(c []byte) []byte {
	if len(c) == 0 || isPlain(c[0]) && isPlain(c[len(c)-1]) {
		return c
	}
	return bytes.TrimFunc(c, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\ufeff' })
}

func isPlain(c byte) bool { return c > ' ' && c < utf8.RuneSelf }

// Text returns a trimmed cell as composed UTF-8, with Escape undone.
func Text(c []byte) []byte {
	if len(c) > 1 && c[0] == '\'' && needsEscape(string(c[1:])) {
		c = c[1:]
	}
	for _, b := range c {
		if b >= utf8.RuneSelf {
			return norm.NFC.Bytes(c)
		}
	}
	return c
}

// Escape puts an apostrophe before text that a spreadsheet would run as a
// formula, or that a reader would take for something other than a value.
func Escape(text string) string {
	if needsEscape(text) {
		return "'" + text
	}
	return text
}

func needsEscape(text string) bool {
	text = strings.TrimLeft(text, "'")
	return text != "" && (strings.IndexByte("=+-@#` \t\r\n", text[0]) >= 0 || IsTotal(text))
}

// IsTotal reports whether text is what spreadsheets label a row of sums with.
func IsTotal(text string) bool {
	if len(text) < 3 || text[0] < 'A' {
		return false
	}
	for _, word := range [...]string{"total", "totals", "total:", "grand total", "subtotal", "sum", "summe", "gesamt", "totale", "totaal", "итого", "合计", "总计", "合計"} {
		if len(text) == len(word) && strings.EqualFold(text, word) {
			return true
		}
	}
	return false
}

// Absent reports whether a trimmed cell is one of the ways to say "no value".
func Absent(c []byte) bool {
	if len(c) == 0 {
		return true
	}
	if c[0] >= '0' && c[0] <= '9' || len(c) > len("partition_limit") {
		return false
	}
	for _, word := range [...]string{"-", "n/a", "na", "nan", "nat", "null", "(null)", "none", "<none>", "unknown", "invalid", `\n`} {
		if len(c) == len(word) && bytes.EqualFold(c, []byte(word)) {
			return true
		}
	}
	return false
}

// Words splits a name into its words, in lower case.
func Words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(width.Fold.String(name)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Normal makes "Job ID", "job_id" and "JobID" one name.
func Normal(name string) string { return strings.Join(Words(name), "") }

// Listed writes the first few of a file's names for a message.
func Listed(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), 12)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(names) > len(quoted) {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-len(quoted)))
	}
	return strings.Join(quoted, ", ")
}
