package render

import (
	"bufio"
	"io"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
)

// TextWidth is the column at which sentences wrap.
const TextWidth = 100

// Text writes the document for a terminal.
func Text(w io.Writer, d *document.Document) error {
	out := bufio.NewWriter(w)
	for i, s := range d.Sections() {
		if i > 0 {
			writeLine(out, "")
		}
		if s.Heading != "" {
			writeLine(out, document.Printable(s.Heading))
		}
		for _, p := range s.Paragraphs {
			writeLine(out, wrap(p, "", ""))
		}
		if s.Table != nil {
			if err := textTable(out, s.Table); err != nil {
				return err
			}
		}
		for _, b := range s.Bullets {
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
	for _, word := range strings.Fields(document.Printable(text)) {
		if !bare && len(line)+1+len(word) > TextWidth {
			lines, line, bare = append(lines, line), indent, true
		}
		if !bare {
			line += " "
		}
		line, bare = line+word, false
	}
	return strings.Join(append(lines, line), "\n")
}

func textTable(out *bufio.Writer, t *document.Table) error {
	alignment := make(tw.Alignment, t.Width())
	for column := range alignment {
		alignment[column] = tw.AlignLeft
		if t.RightAligned(column) {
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
	if t.Header != nil {
		writer.Header(words.Each(t.Header, document.Printable))
	}
	for _, row := range t.Rows {
		cells := words.Each(row, document.Printable)
		if last := len(cells) - 1; t.Header == nil && len(cells[last]) > TextWidth {
			cells[last] = wrap(cells[last], "", "")
		}
		if err := writer.Append(cells); err != nil {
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

var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "$", `\$`,
)

func markdownText(text string) string { return markdownEscaper.Replace(document.Printable(text)) }

// Markdown writes the document as GitHub-flavoured Markdown.
func Markdown(w io.Writer, d *document.Document) error {
	var blocks []string
	for _, s := range d.Sections() {
		if s.Heading != "" {
			blocks = append(blocks, "### "+markdownText(s.Heading))
		}
		blocks = append(blocks, words.Each(s.Paragraphs, markdownText)...)
		if s.Table != nil {
			blocks = append(blocks, markdownTable(s.Table))
		}
		if len(s.Bullets) > 0 {
			blocks = append(blocks, "- "+strings.Join(words.Each(s.Bullets, markdownText), "\n- "))
		}
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n\n")+"\n")
	return err
}

func markdownTable(t *document.Table) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	header, rule := make([]string, t.Width()), make([]string, t.Width())
	copy(header, t.Header)
	for column := range rule {
		rule[column] = "---"
		if t.RightAligned(column) {
			rule[column] = "--:"
		}
	}
	lines := []string{line(words.Each(header, markdownText)), line(rule)}
	for _, row := range t.Rows {
		lines = append(lines, line(words.Each(row, markdownText)))
	}
	return strings.Join(lines, "\n")
}
