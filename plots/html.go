package plots

import (
	_ "embed" // for the page's template
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed report.tmpl
var pageTemplate string

// These bounds keep a report small enough to send, whatever the inputs.
const (
	maxPageRows     = 300
	maxPageItems    = 50
	maxPageText     = 2000
	maxPageSettings = 100 << 10
)

// page is what the template shows. The template escapes all but the figures.
type page struct {
	Title           string
	Answer, Tables  []pageSection
	Figures         []reportFigure
	Warnings, Files []string
	Settings        string
}

type pageSection struct {
	Heading             string
	Paragraphs, Bullets []string
	Header              []pageCell
	Rows                [][]pageCell
	// LeftOut is the number of rows that are not shown.
	LeftOut int
}

type pageCell struct {
	Text string
	// Class is "number", "prose" or empty.
	Class string
}

func (r *Report) writeHTML(w io.Writer, figures []reportFigure) error {
	p := page{Title: "gpuqsim report", Figures: figures}
	for i, s := range r.document.sections {
		converted := newPageSection(s)
		if i == 0 && s.heading != "" {
			p.Title, converted.Heading = converted.Heading, ""
		}
		if i < max(1, r.lead) || strings.HasPrefix(s.heading, "Findings") || strings.HasPrefix(s.heading, "Expectations") {
			p.Answer = append(p.Answer, converted)
		} else {
			p.Tables = append(p.Tables, converted)
		}
	}
	if err := r.addInputs(&p); err != nil {
		return err
	}
	t, err := template.New("report").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func (r *Report) addInputs(p *page) error {
	s := r.scenario
	if s == nil {
		p.Warnings, p.Settings = pageList(r.warnings), pageSettings(r.settings)
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(r.warnings), func(w string) bool { return slices.Contains(s.Warnings, w) })
	p.Warnings = pageList(slices.Concat(s.Warnings, others))
	// A report is sent on, so it leaves out the folders of its author's machine.
	files := mapped(s.Files, filepath.Base)
	var traceFiles []string
	for _, file := range s.Trace().Files {
		if file.HasJobs {
			traceFiles = append(traceFiles, filepath.Base(file.Name))
		}
	}
	p.Files = pageList(files)
	settings, err := s.YAML(traceFiles...)
	p.Settings = pageSettings(string(settings))
	return err
}

func pageSettings(text string) string {
	if len(text) > maxPageSettings {
		return strings.ToValidUTF8(text[:maxPageSettings], "") + "\n# The rest is left out of this report.\n"
	}
	return text
}

func pageText(text string) string {
	if len(text) > maxPageText {
		text = strings.ToValidUTF8(text[:maxPageText], "") + "…"
	}
	return Printable(text)
}

func pageList(items []string) []string {
	list := mapped(items[:min(len(items), maxPageItems)], pageText)
	if more := len(items) - len(list); more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	return list
}

func newPageSection(s section) pageSection {
	p := pageSection{Heading: pageText(s.heading), Paragraphs: pageList(s.paragraphs), Bullets: pageList(s.bullets)}
	if s.table == nil {
		return p
	}
	cells := func(row []string) (out []pageCell) {
		const longestName = 24
		for column, text := range row {
			cell := pageCell{Text: pageText(text)}
			if s.table.rightAligned(column) {
				cell.Class = "number"
			} else if len(text) > longestName {
				cell.Class = "prose"
			}
			out = append(out, cell)
		}
		return out
	}
	p.Header, p.LeftOut = cells(s.table.header), max(0, len(s.table.rows)-maxPageRows)
	for _, row := range s.table.rows[:len(s.table.rows)-p.LeftOut] {
		p.Rows = append(p.Rows, cells(row))
	}
	return p
}
