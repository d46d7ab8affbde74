package views

import (
	"fmt"

	"github.com/gpuqsim/gpuqsim/experiments/forecast"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Backtest returns the answer to "how often would the forecast's ranges have held?".
func Backtest(b *forecast.Backtest) *document.Document {
	t := &document.Table{Header: []string{"", "forecast", "recent waits alone"}, Align: "lr"}
	row := func(label string, cell func(forecast.Score) string) { t.AddRow(label, cell(b.Score), cell(b.Recent)) }
	row("Starts within their range", func(s forecast.Score) string { return words.Percent(s.Coverage) })
	if b.LongWaits > 0 {
		row("Of the "+words.Count(float64(b.LongWaits))+" that waited over 10 min", func(s forecast.Score) string { return words.Percent(*s.LongCoverage) })
	}
	row("Median width", func(s forecast.Score) string { return units.HumanSeconds(s.Width) })
	row("Median of top over bottom", func(s forecast.Score) string { return units.HumanNumber(s.Ratio) + "x" })
	d := &document.Document{}
	d.Add(document.Section{
		Heading: fmt.Sprintf("%s: the 80%% range held for %s of %s", b.Name, words.Percent(b.Coverage), words.Counted(float64(b.Jobs), "past job")), Table: t,
		Paragraphs: []string{"Each job was forecast at its submit, from what was known then. A start within a minute of its range counts, and the ratio adds a minute to both ends."},
	})
	d.Warn(b.Notes...)
	return d
}

// BacktestRows returns a CSV header and a row for each way to make a range.
func BacktestRows(b *forecast.Backtest) [][]string {
	row := func(name string, s forecast.Score) []string {
		return []string{name, exact(float64(b.Jobs)), exact(s.Coverage), exactOrEmpty(s.LongCoverage), exact(s.Width), exact(s.Ratio)}
	}
	return [][]string{{"range", "jobs", "coverage", "long_coverage", "width_s", "width_ratio"}, row("forecast", b.Score), row("recent_waits", b.Recent)}
}
