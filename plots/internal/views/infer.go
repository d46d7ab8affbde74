package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/infer"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	historyName = "history"
	// maxOutageRows bounds the table of outages. The saved file and JSON have them all.
	maxOutageRows = 12
)

// Inference returns the answer to "what cluster would have produced this history?".
func Inference(r *infer.Result) *document.Document {
	d := &document.Document{}
	d.Add(document.Section{
		Kind: document.Answer, Heading: replayHeadline(r.Comparison, recorded),
		Paragraphs: append(slices.Clone(r.Trust.Reasons),
			"These figures are a reconstruction: the cluster was inferred from the same jobs. Use it to compare what-ifs on this period, not to predict the next."),
	})
	addReplayFacts(d, r.Comparison, recorded)
	d.Add(document.Section{Kind: document.Answer, Table: inferredWaitsTable(r)})
	if r.Recorded.Wait.Mean > 0 {
		d.Add(document.Section{Kind: document.Answer, Heading: "Where the recorded waiting went", Table: pastWaitingTable(r)})
	}
	d.Add(document.Section{Heading: "The inferred cluster", Table: inferredClusterTable(r)})
	if len(r.Past.Outages) > 0 {
		d.Add(outageSection(r.Past.Outages))
	}
	d.Add(backtestSection(r.Backtest))
	if len(r.Error.ByQueue) > 1 {
		d.Add(queueErrorSection(r.Comparison, recorded))
	}
	d.Warn(r.Notes...)
	return d
}

func inferredWaitsTable(r *infer.Result) *document.Table {
	t := replayTable(r.Comparison, recorded)
	t.Header[2] = "reconstructed"
	if isLongLog(r.Comparison) {
		t.Rows = t.Rows[1:] // the drain
	}
	return t
}

var reasonWords = map[infer.Reason]string{
	infer.Full:        "A full cluster",
	infer.Down:        "Outages and lost capacity",
	infer.Limited:     "Limits and quotas",
	infer.Held:        "Holds and dependencies, inferred",
	infer.Stated:      "Holds and dependencies in the log",
	infer.Delayed:     "The delay to start",
	infer.Unexplained: "Nothing that the log shows (order of the queue, packing)",
}

func pastWaitingTable(r *infer.Result) *document.Table {
	t, reasons, shares := &document.Table{Header: []string{"", "share", "for each job"}, Align: "lr"}, infer.Reasons(), r.Past.Waiting
	slices.SortStableFunc(reasons, func(a, b infer.Reason) int { return cmp.Compare(shares[b], shares[a]) })
	for _, reason := range reasons {
		if shares[reason] > 0 {
			t.AddRow(reasonWords[reason], words.Percent(shares[reason]), units.HumanSeconds(shares[reason]*r.Recorded.Wait.Mean))
		}
	}
	return t
}

func inferredClusterTable(r *infer.Result) *document.Table {
	t, c := &document.Table{}, r.Cluster
	size := words.Counted(float64(c.GPUs), "GPU")
	if c.NeverFull {
		size = "at least " + size
	}
	if c.Pools > 1 {
		size += fmt.Sprintf(" in %d pools", c.Pools)
	}
	t.AddRow("Capacity", size)
	if r.Past.Losses > 0 {
		t.AddRow("Lost capacity", fmt.Sprintf("%s of the GPU time, in %s", words.Percent(r.Past.LostShare), words.Counted(float64(r.Past.Losses), "spell")))
	}
	if c.Held+c.Dependencies > 0 {
		t.AddRow("Holds", fmt.Sprintf("%s held, and %s after another job", words.Counted(float64(c.Held), "job"), words.Count(float64(c.Dependencies))))
	}
	if c.Demoted > 0 {
		t.AddRow("Priorities", "lower for "+words.Counted(float64(c.Demoted), "job")+" that newer ones overtook")
	}
	for _, path := range metrics.Labels(r.Inferred) {
		value := r.Inferred[path]
		if delay, err := units.ParseDelay(value); err == nil && delay.Random() {
			value = fmt.Sprintf("%s at the median, %s on average", delay.Quantile(0.5).Human(), delay.Mean().Human())
		}
		if path != "gpus" && path != "replications" {
			t.AddRow(path, value)
		}
	}
	return t
}

// dayOrDate names an instant of a log by its date, if it has dates.
func dayOrDate(seconds float64, at time.Time) string {
	if !at.IsZero() {
		return at.Format("2006-01-02 15:04")
	}
	return fmt.Sprintf("day %.1f", seconds/units.Day.Seconds())
}

func outageSection(outages []infer.Outage) document.Section {
	heading, shown := "Outages", slices.Clone(outages)
	if len(shown) > maxOutageRows {
		slices.SortStableFunc(shown, func(a, b infer.Outage) int {
			// Those of whole pools come first, or one broken node could fill the table.
			return cmp.Or(cmp.Compare(min(a.GPUs, 1), min(b.GPUs, 1)), cmp.Compare(b.Duration, a.Duration))
		})
		heading, shown = fmt.Sprintf("Outages: the worst %d of %s", maxOutageRows, words.Count(float64(len(shown)))), shown[:maxOutageRows]
		slices.SortStableFunc(shown, func(a, b infer.Outage) int { return cmp.Compare(a.From, b.From) })
	}
	t := &document.Table{Header: []string{"from", "for", "what", "announced", "source"}, Align: "lrl"}
	for _, o := range shown {
		what, announced, source := "all GPUs", "no", "inferred"
		if o.GPUs > 0 {
			what = words.Counted(float64(o.GPUs), "GPU")
		}
		if len(o.Pools) > 0 {
			what += " of " + words.FirstListed(o.Pools, 3)
		}
		if o.Announced {
			announced = "yes"
		}
		if o.Given {
			source = "given"
		}
		t.AddRow(dayOrDate(o.From, o.At), units.HumanSeconds(o.Duration), what, announced, source)
	}
	return document.Section{Heading: heading, Table: t}
}

func backtestSection(periods []infer.Period) document.Section {
	s := document.Section{Heading: "Backtest: the mean wait of later periods, predicted from earlier jobs only"}
	if periods == nil {
		s.Paragraphs = []string{"The log is too short to split. A backtest needs 400 jobs, some of which started before the second half came."}
		return s
	}
	s.Table = &document.Table{Header: []string{"from", "jobs", "recorded", "model alone", "corrected", "same as before"}, Align: "lr"}
	var factors [3]float64
	for _, p := range periods {
		row := []string{dayOrDate(p.From, p.At), words.Count(float64(p.Jobs)), units.HumanSeconds(p.Recorded)}
		for i, predicted := range []float64{p.Model, p.Corrected, p.Naive} {
			row = append(row, units.HumanSeconds(predicted))
			factors[i] += math.Abs(math.Log(max(predicted, 1)/max(p.Recorded, 1))) / float64(len(periods))
		}
		s.Table.AddRow(row...)
	}
	s.Table.AddRow(append([]string{"Typically off by", "", ""}, words.Each(factors[:], func(f float64) string { return fmt.Sprintf("%.1fx", math.Exp(f)) })...)...)
	s.Paragraphs = []string{"The model alone has none of the inferred outages, holds or priorities. " +
		"Corrected adds the errors that it made on like jobs before. Same as before repeats the earlier mean."}
	return s
}

// InferenceFiles lists the files that an inference's report has.
func InferenceFiles() []string { return render.Files(historyName, waitScatterName, waitCurvesName) }

// InferenceReport puts charts of the past under the answer of [Inference].
func InferenceReport(r *infer.Result) *render.Report {
	charts := []*chart.Chart{historyChart(r), waitCurves(r.Jobs, recorded), waitScatter(r.Jobs, recorded)}
	return &render.Report{Document: Inference(r), Charts: charts, Scenario: r.Outcome.Scenario, Warnings: r.Outcome.Warnings}
}

// historyChart sets recorded use against the inferred capacity, above the waits of both sides by week.
func historyChart(r *infer.Result) *chart.Chart {
	steps := r.Past.Use
	width := steps[1].From - steps[0].From
	end := steps[len(steps)-1] // a copy, which closes the last step
	end.From += width
	clock := runClock{origin: r.Outcome.Scenario.Origin}.within(newPeriod(units.FromSeconds(steps[0].From), units.FromSeconds(end.From)))
	at := func(seconds float64) float64 {
		return clock.at(min(max(units.FromSeconds(seconds), clock.from), clock.to))
	}

	used := chart.Series{Name: "recorded use", Color: chart.Tint(chart.Neutral, 0.45), Style: chart.Area}
	capacity := chart.Series{Name: "inferred capacity", Color: chart.Worse, Style: chart.Steps}
	for _, s := range append(slices.Clone(steps), end) {
		used.X, used.Y, capacity.Y = append(used.X, at(s.From)), append(used.Y, s.Used), append(capacity.Y, s.Capacity)
	}
	capacity.X = used.X
	c := &chart.Chart{
		Name: historyName, Title: "Recorded use against the inferred capacity",
		Note:   "Each step is the mean over " + units.HumanSeconds(width) + ", so a shorter outage shows as a dip.",
		Panels: []chart.Panel{&chart.XY{X: clock.axis(), Y: chart.Axis{Title: "GPUs"}, Series: []chart.Series{used, capacity}}},
	}
	if len(r.Weeks) < 2 {
		return c
	}
	logged := chart.Series{Name: "recorded wait", Color: chart.Muted, Style: chart.Line}
	model := chart.Series{Name: "reconstructed wait", Color: chart.SeriesColor(1), Style: chart.Line}
	for _, w := range r.Weeks {
		logged.X, logged.Y, model.Y = append(logged.X, at(w.From+3.5*units.Day.Seconds())), append(logged.Y, w.Recorded), append(model.Y, w.Predicted)
	}
	model.X = logged.X
	c.Title += ", and the waits week by week"
	c.Panels = append(c.Panels, &chart.XY{X: clock.axis(), Y: chart.Axis{Title: "mean wait of each week's submits", Unit: chart.Seconds}, Series: []chart.Series{logged, model}})
	return c
}
