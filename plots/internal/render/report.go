// Package render writes a document for a terminal, as Markdown or as a page with charts.
package render

import (
	_ "embed" // for the page's template
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
)

// PageFile is the name of a report's page, and SeriesFile of its figures over time.
const (
	PageFile   = "report.html"
	SeriesFile = "series.json"
)

// A Report is an answer with its charts and its inputs.
type Report struct {
	Document *document.Document
	// Lead is the number of sections that come before the charts whatever their kind.
	Lead   int
	Charts []*chart.Chart
	Series *metrics.Series
	// Scenario, if set, is shown as the inputs, and its warnings before the others.
	Scenario *scenario.Scenario
	Warnings []string
	// Settings is the resolved scenario, for a report that has no scenario at hand.
	Settings string
}

// Files lists the files of a report that has the named charts.
func Files(charts ...string) []string {
	files := []string{PageFile}
	for _, name := range charts {
		files = append(files, name+".svg", name+".png")
	}
	return files
}

// Save writes report.html, and each chart as SVG and PNG. It calls create concurrently.
func (r *Report) Save(create func(name string, write func(io.Writer) error) error) error {
	figures, err := r.Figures()
	if err != nil {
		return err
	}
	err = run.Each(len(r.Charts), false, func(i int) error {
		c := r.Charts[i]
		if err := create(c.Name+".png", c.WritePNG); err != nil {
			return err
		}
		return create(c.Name+".svg", func(w io.Writer) error {
			_, err := io.WriteString(w, string(figures[i].Wide))
			return err
		})
	})
	if err == nil && r.Series != nil {
		err = create(SeriesFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(r.Series) })
	}
	if err != nil {
		return err
	}
	return create(PageFile, func(w io.Writer) error { return r.writeHTML(w, figures) })
}

// A Figure is a chart as SVG. It is laid out twice, since a wide one shrunk to a phone is unreadable.
type Figure struct {
	Title  string        `json:"title"`
	Note   string        `json:"note"`
	Wide   template.HTML `json:"wide"`
	Narrow template.HTML `json:"narrow"`
}

// Figures draws the charts.
func (r *Report) Figures() ([]Figure, error) {
	figures := make([]Figure, len(r.Charts))
	return figures, run.Each(len(r.Charts), false, func(i int) error {
		var wide, narrow strings.Builder
		c := r.Charts[i]
		err := errors.Join(c.WriteSVG(&wide, chart.Wide), c.WriteSVG(&narrow, chart.Narrow))
		// The chart package has escaped all the text in them.
		figures[i] = Figure{c.Title, c.Note, template.HTML(wide.String()), template.HTML(narrow.String())}
		return err
	})
}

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
	Title          string
	Answer, Tables []pageSection
	Figures        []Figure
	Files          []string
	Settings       string
}

type pageSection struct {
	// Class is the section's kind.
	Class               string
	Heading             string
	Paragraphs, Bullets []string
	Header              []pageCell
	Rows                [][]pageCell
	// LeftOut is the number of rows that are not shown.
	LeftOut int
}

type pageCell struct {
	// On the first page, a fact is split at its first "; " into Text and a smaller Note.
	Text, Note string
	// Parts splits a long path in a table's header at its dots, where it may wrap.
	Parts []string
	// Class is "number", "prose", one of the tones or empty.
	Class string
}

func (r *Report) writeHTML(w io.Writer, figures []Figure) error {
	p := page{Title: "gpuqsim report", Figures: figures}
	d, lead := *r.Document, max(1, r.Lead)
	if r.Scenario != nil {
		d.Warn(r.Scenario.Warnings...)
	}
	d.Warn(r.Warnings...)
	for i, s := range d.Sections() {
		converted := newPageSection(s)
		if i == 0 && s.Heading != "" {
			p.Title, converted.Heading = converted.Heading, ""
		}
		if s.Kind == document.Warnings {
			lead++
		}
		if i < lead || s.Kind != document.Detail && s.Kind != document.Findings {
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
	s := r.Scenario
	if s == nil {
		p.Settings = pageSettings(r.Settings)
		return nil
	}
	// Reports get shared, so they leave out the folders of the author's machine.
	p.Files = pageList(words.Each(s.Files, filepath.Base))
	var traceFiles []string
	for _, file := range s.Trace().Files {
		if file.HasJobs {
			traceFiles = append(traceFiles, filepath.Base(file.Name))
		}
	}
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
	return document.Printable(text)
}

func pageList(items []string) []string {
	list := words.Each(items[:min(len(items), maxPageItems)], pageText)
	if more := len(items) - len(list); more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	return list
}

// longestName is the length past which a cell may wrap.
const longestName = 24

func newPageSection(s document.Section) pageSection {
	p := pageSection{Class: string(s.Kind), Heading: pageText(s.Heading), Paragraphs: pageList(s.Paragraphs), Bullets: pageList(s.Bullets)}
	if s.Table == nil {
		return p
	}
	cells := func(row []string) (out []pageCell) {
		for column, text := range row {
			cell := pageCell{Text: pageText(text)}
			if s.Kind == document.Answer && s.Table.Header == nil && column > 0 {
				cell.Text, cell.Note, _ = strings.Cut(cell.Text, "; ")
			}
			if tone := tones[strings.SplitN(cell.Text, ":", 2)[0]]; tone != "" && column > 0 {
				cell.Class = tone
			} else if s.Table.RightAligned(column) {
				cell.Class = "number"
			} else if len(text) > longestName {
				cell.Class = "prose"
			}
			out = append(out, cell)
		}
		return out
	}
	p.Header, p.LeftOut = cells(s.Table.Header), max(0, len(s.Table.Rows)-maxPageRows)
	for i := range p.Header {
		if cell := &p.Header[i]; len(cell.Text) > longestName {
			cell.Parts = strings.SplitAfter(cell.Text, ".")
		}
	}
	for _, row := range s.Table.Rows[:len(s.Table.Rows)-p.LeftOut] {
		p.Rows = append(p.Rows, cells(row))
	}
	return p
}

// tones gives the class of each cell that is a verdict.
var tones = map[string]string{"pass": "good", "met": "good", "better": "good", "FAIL": "bad", "MISSED": "bad", "worse": "bad", "mixed": "unsure"}
