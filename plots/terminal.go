package plots

import (
	"bufio"
	"io"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// textWidth is the column at which sentences wrap.
const textWidth = 100

// WriteText writes the document for a terminal.
func (d *Document) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for i, s := range d.sections {
		if i > 0 {
			writeLine(out, "")
		}
		if s.heading != "" {
			writeLine(out, Printable(s.heading))
		}
		for _, p := range s.paragraphs {
			writeLine(out, wrap(p, "", ""))
		}
		if s.table != nil {
			if err := s.table.writeText(out); err != nil {
				return err
			}
		}
		for _, b := range s.bullets {
			writeLine(out, wrap(b, "  - ", "    "))
		}
	}
	return out.Flush()
}

func writeLine(out *bufio.Writer, line string) {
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
		writer.Header(mapped(t.header, Printable))
	}
	for _, row := range t.rows {
		if err := writer.Append(mapped(row, Printable)); err != nil {
			return err
		}
	}
	if err := writer.Render(); err != nil {
		return err
	}
	for line := range strings.Lines(text.String()) {
		writeLine(out, strings.TrimRight(" "+line, " \n"))
	}
	return nil
}
