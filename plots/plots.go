// Package plots turns results into what people read: tables, charts and the HTML report.
//
// Each kind of result has up to four functions, as with sweeps: [Sweep] gives the
// answer as a [Document], for a terminal or Markdown; [RunRows] gives it as rows for
// a CSV file; [SweepReport] puts charts around the document; and [SweepFiles] names
// the files of that [Report] before there is a result.
package plots

import (
	"encoding/json"
	"io"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/explain"
	"github.com/gpuqsim/gpuqsim/experiments/forecast"
	"github.com/gpuqsim/gpuqsim/experiments/infer"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/experiments/validate"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
	"github.com/gpuqsim/gpuqsim/plots/internal/views"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A Document is an answer in sections.
type Document document.Document

func (d *Document) inner() *document.Document { return (*document.Document)(d) }

// Warn adds warnings, which every form of the document shows right after its answer.
func (d *Document) Warn(warnings ...string) { d.inner().Warn(warnings...) }

// Warnings returns the document's own warnings and those that were added.
func (d *Document) Warnings() []string { return d.inner().Warnings() }

// MarshalJSON gives the sections, for a page that lays them out itself.
func (d *Document) MarshalJSON() ([]byte, error) { return json.Marshal(d.inner().Sections()) }

// WriteText writes the document for a terminal.
func (d *Document) WriteText(w io.Writer) error { return render.Text(w, d.inner()) }

// WriteMarkdown writes the document as GitHub-flavoured Markdown.
func (d *Document) WriteMarkdown(w io.Writer) error { return render.Markdown(w, d.inner()) }

// ReportFile is the name of a report's page.
const ReportFile = render.PageFile

// A Report is an answer with its charts and its inputs.
type Report struct{ inner *render.Report }

// Warn adds warnings to the page.
func (r *Report) Warn(warnings ...string) { r.inner.Document.Warn(warnings...) }

// Save writes report.html, and each chart as SVG and PNG. It calls create concurrently.
func (r *Report) Save(create func(name string, write func(io.Writer) error) error) error {
	return r.inner.Save(create)
}

// Figures returns the charts as a JSON list, for a page that lays them out itself. Each has
// a title, a note, and its SVG text for a wide and for a narrow screen.
func (r *Report) Figures() (json.RawMessage, error) {
	figures, err := r.inner.Figures()
	if err != nil {
		return nil, err
	}
	return json.Marshal(figures)
}

// A Cause is a cause of waiting as charts show it.
type Cause struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
	// Color is as in "#d55e00".
	Color string `json:"color"`
}

// Causes lists every cause, in the order in which charts stack them.
func Causes() []Cause {
	return words.Each(sim.Causes(), func(c sim.Cause) Cause {
		return Cause{c.String(), views.CauseMeaning(c), chart.Hex(chart.CauseColor(c))}
	})
}

// Printable replaces the control characters of users' text with spaces.
func Printable(text string) string { return document.Printable(text) }

// Run returns the answer to "when does it drain, who waits, and why?".
func Run(s *metrics.Summary, verdicts []metrics.Verdict) *Document {
	return (*Document)(views.Run(s, verdicts))
}

// RunFiles lists the files that a run's report may have.
func RunFiles() []string { return views.RunFiles() }

// RunReport puts a run's charts and inputs under an answer. The run must have kept its log.
func RunReport(answer *Document, o *run.Outcome) (*Report, error) {
	report, err := views.RunReport(answer.inner(), o)
	if err != nil {
		return nil, err
	}
	return &Report{report}, nil
}

// Comparison returns the answer to "is the change better, and for whom?".
func Comparison(c *compare.Result) *Document { return (*Document)(views.Comparison(c)) }

// ComparisonFiles lists the files that a [ComparisonReport] may write.
func ComparisonFiles() []string { return views.ComparisonFiles() }

// ComparisonReport returns the report around the document of [Comparison].
func ComparisonReport(c *compare.Result, d *Document) *Report {
	return &Report{views.ComparisonReport(c, d.inner())}
}

// Sweep returns the answer to "how does it move with these settings?".
func Sweep(r *sweep.Result) *Document { return (*Document)(views.Sweep(r)) }

// SweepFiles lists the files that a [SweepReport] may write.
func SweepFiles() []string { return views.SweepFiles() }

// SweepReport returns the report around the document of [Sweep], for a whole grid.
func SweepReport(r *sweep.Result, d *Document) *Report {
	return &Report{views.SweepReport(r, d.inner())}
}

// Plan returns the answer to "what is the least that meets the goals?".
func Plan(r *plan.Result) *Document { return (*Document)(views.Plan(r)) }

// PlanObstacles says what keeps a plan with no answer from its goals: at least one sentence.
func PlanObstacles(r *plan.Result) (sentences []string) { return views.PlanObstacles(r) }

// PlanFiles lists the files that a [PlanReport] may write.
func PlanFiles() []string { return views.PlanFiles() }

// PlanReport returns the report around the document of [Plan].
func PlanReport(r *plan.Result, d *Document) *Report { return &Report{views.PlanReport(r, d.inner())} }

// Stories returns the answer to "why did this job wait, and behind whom?". Of the
// worst waiters, it tells the first one's story in full.
func Stories(r *explain.Result) *Document { return (*Document)(views.Stories(r)) }

// StoryFiles lists the files that a [StoryReport] may write.
func StoryFiles() []string { return views.StoryFiles() }

// StoryReport returns the report around the document of [Stories].
func StoryReport(r *explain.Result, d *Document, s *scenario.Scenario) *Report {
	return &Report{views.StoryReport(r, d.inner(), s)}
}

// Replay returns the answer to "how well does the model reproduce what happened?".
func Replay(c *replay.Comparison) *Document { return (*Document)(views.Replay(c)) }

// Inference returns the answer to "what cluster would have produced this history?".
func Inference(r *infer.Result) *Document { return (*Document)(views.Inference(r)) }

// InferenceFiles lists the files that an inference's report has.
func InferenceFiles() []string { return views.InferenceFiles() }

// InferenceReport puts charts of the past under the answer of [Inference].
func InferenceReport(r *infer.Result) *Report { return &Report{views.InferenceReport(r)} }

// ReplayFiles lists the files that a replay's report has.
func ReplayFiles() []string { return views.ReplayFiles() }

// ReplayReport puts charts of both sides under the answer of [Replay].
func ReplayReport(c *replay.Comparison) *Report { return &Report{views.ReplayReport(c)} }

// Forecast returns the answer to "when does each pending job start?".
func Forecast(r *forecast.Result, verdicts []metrics.Verdict) *Document {
	return (*Document)(views.Forecast(r, verdicts))
}

// Backtest returns the answer to "how often would the forecast's ranges have held?".
func Backtest(b *forecast.Backtest) *Document { return (*Document)(views.Backtest(b)) }

// BacktestRows returns a CSV header and a row for each way to make a range.
func BacktestRows(b *forecast.Backtest) [][]string { return views.BacktestRows(b) }

// ForecastReport puts a forecast's charts under an answer. Those over time start at
// the snapshot, since the jobs that ended before it are not simulated.
func ForecastReport(answer *Document, r *forecast.Result) *Report {
	return &Report{views.ForecastReport(answer.inner(), r)}
}

// Validation returns the answer to "do real jobs behave as predicted?".
func Validation(r *validate.Result) *Document { return (*Document)(views.Validation(r)) }

// ValidationReport is a [ReplayReport] with the calibration, and with the warnings of the whole run.
func ValidationReport(r *validate.Result, warnings []string) *Report {
	return &Report{views.ValidationReport(r, warnings)}
}

// SummaryRows returns a CSV header and one row for each summary. A figure that
// does not apply is an empty cell.
func SummaryRows(summaries ...*metrics.Summary) [][]string { return views.SummaryRows(summaries...) }

// RunRows returns a CSV header and a row for each run: its name, its settings, its
// figures, any changes from the baseline, and its expectations.
func RunRows(runs []compare.Run) [][]string { return views.RunRows(runs) }

// PlanRows returns a CSV header and a row for each setting that was tried.
func PlanRows(r *plan.Result) [][]string { return views.PlanRows(r) }

// StoryRows returns a CSV header and a row for each interval of each story.
func StoryRows(r *explain.Result) [][]string { return views.StoryRows(r) }

// ReplayRows returns a CSV header and one row for each figure: first those of all
// jobs, with an empty queue, then those of each queue.
func ReplayRows(c *replay.Comparison) [][]string { return views.ReplayRows(c) }

// ForecastRows returns a CSV header and one row for each job. What never comes is an empty cell.
func ForecastRows(r *forecast.Result) [][]string { return views.ForecastRows(r) }
