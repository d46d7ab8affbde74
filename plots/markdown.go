package plots

import (
	"io"
	"strings"
)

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
		blocks = append(blocks, mapped(s.paragraphs, markdownText)...)
		if s.table != nil {
			blocks = append(blocks, s.table.markdown())
		}
		if len(s.bullets) > 0 {
			blocks = append(blocks, "- "+strings.Join(mapped(s.bullets, markdownText), "\n- "))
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
	lines := []string{line(mapped(header, markdownText)), line(rule)}
	for _, row := range t.rows {
		lines = append(lines, line(mapped(row, markdownText)))
	}
	return strings.Join(lines, "\n")
}
