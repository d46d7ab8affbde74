// Package plots turns results into what people read: tables, charts and the HTML report.
package plots

import (
	"bufio"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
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

const textWidth = 100

// WriteText writes the document for a terminal.
func (d *Document) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for i, s := range d.sections {
		if i > 0 {
			fmtLine(out, "")
		}
		if s.heading != "" {
			fmtLine(out, Printable(s.heading))
		}
		for _, p := range s.paragraphs {
			fmtLine(out, wrap(p, "", ""))
		}
		if s.table != nil {
			if err := s.table.writeText(out); err != nil {
				return err
			}
		}
		for _, b := range s.bullets {
			fmtLine(out, wrap(b, "  - ", "    "))
		}
	}
	return out.Flush()
}

func fmtLine(out *bufio.Writer, line string) {
	_, _ = out.WriteString(line + "\n") // Flush reports a failure
}

func wrap(text, first, indent string) string {
	var lines []string
	line, bare := first, true
	for _, word := range strings.Fields(Printable(text)) {
		if !bare && len(line)+1+len(word) > textWidth {
			lines, line, bare = append(lines, line), indent, true
		}
		if !bare {
			line += " "
		}
		line, bare = line+word, false
	}
	return strings.Join(append(lines, line), "\n")
}

func (t *table) writeText(out *bufio.Writer) error {
	alignment := make(tw.Alignment, t.width())
	for column := range alignment {
		if alignment[column] = tw.AlignLeft; t.rightAligned(column) {
			alignment[column] = tw.AlignRight
		}
	}
	var text strings.Builder
	writer := tablewriter.NewTable(&text,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Symbols:  tw.NewSymbols(tw.StyleASCII),
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithAlignment(alignment),
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
	)
	if t.header != nil {
		writer.Header(mapCells(t.header, Printable))
	}
	for _, row := range t.rows {
		if err := writer.Append(mapCells(row, Printable)); err != nil {
			return err
		}
	}
	if err := writer.Render(); err != nil {
		return err
	}
	for line := range strings.Lines(text.String()) {
		fmtLine(out, strings.TrimRight(" "+line, " \n"))
	}
	return nil
}

func mapCells(cells []string, f func(string) string) []string {
	mapped := make([]string, len(cells))
	for i, cell := range cells {
		mapped[i] = f(cell)
	}
	return mapped
}

var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "$", `\$`,
)

func markdownText(text string) string { return markdownEscaper.Replace(Printable(text)) }

// WriteMarkdown writes the document as GitHub-flavoured Markdown.
func (d *Document) WriteMarkdown(w io.Writer) error {
	var blocks []string
	for _, s := range d.sections {
		if s.heading != "" {
			blocks = append(blocks, "### "+markdownText(s.heading))
		}
		blocks = append(blocks, mapCells(s.paragraphs, markdownText)...)
		if s.table != nil {
			blocks = append(blocks, s.table.markdown())
		}
		if len(s.bullets) > 0 {
			blocks = append(blocks, "- "+strings.Join(mapCells(s.bullets, markdownText), "\n- "))
		}
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n\n")+"\n")
	return err
}

func (t *table) markdown() string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	header, rule := make([]string, t.width()), make([]string, t.width())
	copy(header, t.header)
	for column := range rule {
		if rule[column] = "---"; t.rightAligned(column) {
			rule[column] = "--:"
		}
	}
	lines := []string{line(mapCells(header, markdownText)), line(rule)}
	for _, row := range t.rows {
		lines = append(lines, line(mapCells(row, markdownText)))
	}
	return strings.Join(lines, "\n")
}

// WriteCSV writes rows, keeping a spreadsheet from running any cell as a formula.
func WriteCSV(w io.Writer, rows [][]string) error {
	out := csv.NewWriter(w)
	for _, row := range rows {
		if err := out.Write(mapCells(row, inertCell)); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func inertCell(cell string) string {
	if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(cell, "=+-@\t\r") == 0 {
		return "'" + cell
	}
	return cell
}
