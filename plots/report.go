package plots

import (
	"html/template"
	"io"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
)

// ReportFile is the name of a report's page.
const ReportFile = "report.html"

// A Report is an answer with its charts and its inputs.
type Report struct {
	// document's first heading is the page's title.
	document *Document
	// lead is the number of the document's sections that come before the charts.
	// Findings and expectations do so wherever they are.
	lead   int
	charts []*chart.Chart
	// scenario, if set, is shown as the inputs, and its warnings before the others.
	scenario *scenario.Scenario
	warnings []string
	// settings is the resolved scenario, for a report that has no scenario at hand.
	settings string
}

// reportFiles lists the files of a report that has the named charts.
func reportFiles(charts ...string) []string {
	files := []string{ReportFile}
	for _, name := range charts {
		files = append(files, name+".svg", name+".png")
	}
	return files
}

// Save writes report.html, and each chart as SVG and PNG. It calls create concurrently.
func (r *Report) Save(create func(name string, write func(io.Writer) error) error) error {
	figures := make([]reportFigure, len(r.charts))
	err := run.Each(len(r.charts), false, func(i int) (err error) {
		c := r.charts[i]
		if figures[i], err = newReportFigure(c); err != nil {
			return err
		}
		if err := create(c.Name+".png", c.WritePNG); err != nil {
			return err
		}
		return create(c.Name+".svg", func(w io.Writer) error {
			_, err := io.WriteString(w, string(figures[i].Wide))
			return err
		})
	})
	if err != nil {
		return err
	}
	return create(ReportFile, func(w io.Writer) error { return r.writeHTML(w, figures) })
}

// A reportFigure is a chart laid out twice, as one shrunk to a phone cannot be read.
type reportFigure struct{ Wide, Narrow template.HTML }

func newReportFigure(c *chart.Chart) (reportFigure, error) {
	var wide, narrow strings.Builder
	if err := c.WriteSVG(&wide, chart.Wide); err != nil {
		return reportFigure{}, err
	}
	err := c.WriteSVG(&narrow, chart.Narrow)
	// The chart package has escaped all the text in them.
	return reportFigure{Wide: template.HTML(wide.String()), Narrow: template.HTML(narrow.String())}, err
}
