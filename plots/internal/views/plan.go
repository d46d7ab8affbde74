package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Plan returns the answer to "what is the least that meets the goals?".
func Plan(r *plan.Result) *document.Document {
	d := &document.Document{}
	chosen := cmp.Or(r.Best, r.Closest)
	goals := words.Each(chosen.Goals, func(c compare.Check) string { return c.Goal.String() })
	if r.Best != nil {
		d.Add(document.Section{
			Heading:    fmt.Sprintf("%s: %s is the %s that meets %s", chosen.Summary.Name, chosen.Name, r.Prefer, words.Listed(goals)),
			Paragraphs: planNotes(r),
		})
	} else {
		d.Add(document.Section{Heading: fmt.Sprintf("%s: none of the %d settings tried meets %s", chosen.Summary.Name, len(r.Runs), words.Listed(goals)), Bullets: PlanObstacles(r)})
	}
	d.Add(document.Section{Heading: "With " + chosen.Name, Table: overview(chosen.Summary)})
	if len(r.Choices) > 1 {
		d.Add(probeSection("Other ways to meet the goals", r.Choices[1:], maxGroupRows, nil))
	}
	heading := "Settings tried"
	if len(r.Grid) > 1 {
		heading += " along " + r.Grid[r.Along].Path
	}
	d.Add(probeSection(heading, r.Line(), maxRunRows, r.Best))
	addFindings(d, "Findings", chosen.Summary)
	if len(chosen.Expect) > 0 {
		d.Add(expectationsOf(chosen.Run))
	}
	return d
}

func expectationsOf(r compare.Run) document.Section {
	t := &document.Table{Header: []string{"expectation", "value", "verdict"}, Align: "lrl"}
	for _, c := range r.Expect {
		t.AddRow(c.Goal.String(), c.Human(), verdictWord(c.Met))
	}
	return document.Section{Kind: document.Checks, Heading: "Expectations (with " + r.Name + ")", Table: t}
}

func planNotes(r *plan.Result) (notes []string) {
	if _, ordered := r.Grid[r.Along].Ascending(); ordered {
		notes = neighbourNotes(r)
	}
	if n := r.Best.Summary.Replications; n > 1 {
		notes = append(notes, fmt.Sprintf("Each goal is held against the bad end of its 95%% interval over %d replications.", n))
	}
	return notes
}

// neighbourNotes says how the values on either side of the best one fare.
func neighbourNotes(r *plan.Result) (notes []string) {
	line := r.Line()
	if r.Prefer == plan.Most {
		slices.Reverse(line)
	}
	at := slices.Index(line, r.Best)
	index := func(i int) int { return line[i].At[r.Along] }
	missing := 0
	for i := at - 1; i >= 0 && !line[i].Met && max(index(i)-index(i+1), index(i+1)-index(i)) == 1; i-- {
		missing++
	}
	switch {
	case at == 0:
		notes = append(notes, fmt.Sprintf("The range of %s ends there, so a value beyond it may do too.", r.Grid[r.Along].Path))
	case missing > 0:
		note := fmt.Sprintf("%s misses: %s.", line[at-1].Name, missWords(line[at-1]))
		if missing == at && at > 1 {
			note += " So does every value before it."
		} else if missing > 1 {
			note += fmt.Sprintf(" So do the %d values before it; the rest were bisected.", missing-1)
		}
		notes = append(notes, note)
	}
	if i := slices.IndexFunc(line[at:], func(p *plan.Probe) bool { return !p.Met }); i >= 0 {
		notes = append(notes, fmt.Sprintf("Going further is not always safe: %s misses again.", line[at+i].Name))
	}
	return notes
}

func missWords(p *plan.Probe) string {
	var parts []string
	for _, c := range p.Goals {
		if !c.Met {
			parts = append(parts, fmt.Sprintf("%s is %s", c.Goal.Metric, checkValue(c)))
		}
	}
	if p.TooManyUnserved {
		parts = append(parts, words.Counted(float64(p.Unserved), "job")+" cannot start")
	}
	return words.Listed(parts)
}

// checkValue gives more digits where a miss would round to the bound itself.
func checkValue(c compare.Check) string {
	metric := c.Goal.Metric
	if c.Met || c.Value == nil || c.Human() != metric.Human(c.Goal.Bound) {
		return c.Human()
	}
	if metric.IsTime() {
		return units.HumanNumber(*c.Value) + " s"
	}
	return exact(*c.Value)
}

// PlanObstacles says what keeps a plan with no answer from its goals: at least one sentence.
func PlanObstacles(r *plan.Result) (sentences []string) {
	closest := r.Closest
	if closest.TooManyUnserved {
		text := fmt.Sprintf("Even with %s, %s cannot start (--tolerate %d would overlook that).", closest.Name, words.Counted(float64(closest.Unserved), "job"), closest.Unserved)
		for _, f := range closest.Summary.Findings {
			if f.Kind == "never_fits" {
				text += " " + f.Message
				break
			}
		}
		sentences = append(sentences, text)
	}
	for _, b := range r.Binds {
		text := fmt.Sprintf("The closest is %s, where %s is %s.", closest.Name, b.Goal.Metric, checkValue(b.Check))
		if cause, ok := causeNamed(b.Cause); ok {
			text += fmt.Sprintf(" What binds is %s (%s): %s of the waiting, %s a job.", cause, causeMeanings[cause], words.Percent(b.Share), units.HumanSeconds(b.Seconds))
		}
		if b.Goal.Metric.Name == "drain" && b.Value != nil && closest.Summary.Wait.Max < *b.Value-b.Goal.Bound {
			text += fmt.Sprintf(" But no job waits more than %s: the jobs' own arrivals and lengths set the drain.", units.HumanSeconds(closest.Summary.Wait.Max))
		}
		switch {
		case b.MetBy != "":
			text += fmt.Sprintf(" %s meets this goal, but misses another.", b.MetBy)
		case b.Improving:
			text += " It still improves at the end of the range, so a wider one may reach it."
		}
		sentences = append(sentences, text)
	}
	return sentences
}

func probeSection(heading string, probes []*plan.Probe, most int, best *plan.Probe) document.Section {
	if len(probes) > most {
		heading += fmt.Sprintf(": the first %d of %d", most, len(probes))
		probes = probes[:most]
	}
	runs := probeRuns(probes)
	t := &document.Table{Header: settingPaths(runs[0])}
	for _, c := range probes[0].Goals {
		t.Header = append(t.Header, c.Goal.Metric.String())
	}
	further := slices.DeleteFunc([]measure{utilizationMeasure, costMeasure}, func(m measure) bool {
		return !m.occursIn(runs) || slices.Contains(t.Header, m.Name)
	})
	t.Align = strings.Repeat("r", len(t.Header)+len(further)) + "l"
	t.Header = slices.Concat(t.Header, words.Each(further, measure.heading), []string{"verdict"})
	for _, p := range probes {
		row := append(settingCells(p.Run), words.Each(p.Goals, checkValue)...)
		t.AddRow(slices.Concat(row, words.Each(further, func(m measure) string { return m.cell(p.Summary) }), []string{probeVerdict(p, best)})...)
	}
	return document.Section{Heading: heading, Table: t}
}

func probeVerdict(p, best *plan.Probe) string {
	switch {
	case p == best:
		return "met: best"
	case p.Met:
		return "met"
	case p.TooManyUnserved:
		return "missed: " + words.Counted(float64(p.Unserved), "job") + " cannot start"
	}
	return "missed"
}

func probeRuns(probes []*plan.Probe) []compare.Run {
	return words.Each(probes, func(p *plan.Probe) compare.Run { return p.Run })
}

// PlanFiles lists the files that a [PlanReport] may write.
func PlanFiles() []string { return render.Files("plan-search", "plan-cost") }

// PlanReport returns the report around the document of [Plan].
func PlanReport(r *plan.Result, d *document.Document) *render.Report {
	report := &render.Report{Document: d, Lead: 2, Scenario: r.Scenario, Warnings: r.Warnings, Charts: []*chart.Chart{searchChart(r)}}
	if runs := probeRuns(r.Runs); costVaries(runs) {
		m, rules := meanWaitMeasure, []chart.Rule(nil)
		if metric := r.Runs[0].Goals[0].Goal.Metric; metric.IsTime() {
			m = measure{metric, metric.String()}
			if bound := r.Runs[0].Goals[0].Goal.Bound; bound > 0 {
				rules = []chart.Rule{{Name: "goal", At: bound}}
			}
		}
		report.Charts = append(report.Charts, costChart("plan-cost", runs, m, rules...))
	}
	return report
}

// searchChart has a panel for each goal, with the settings tried along the bisected axis.
func searchChart(r *plan.Result) *chart.Chart {
	line := r.Line()
	runs := probeRuns(line)
	x, at := settingAxis(r.Grid[r.Along].Path, settingValues(runs, r.Along))
	c := &chart.Chart{Name: "plan-search", Title: "Settings tried"}
	if line[0].Summary.Replications > 1 {
		c.Note = "Each point is the bad end of a 95% interval."
	}
	for g, check := range line[0].Goals {
		m := measure{check.Goal.Metric, check.Goal.String()}
		panel := &chart.XY{X: x, Y: m.axis(runs), YRules: []chart.Rule{{Name: "goal", At: check.Goal.Bound}}}
		if check.Goal.Bound <= 0 {
			panel.Y = chart.Axis{Title: m.title, Unit: m.unit()}
		}
		met := chart.Series{Name: "meets every goal", Color: chart.Better, Style: chart.Dots}
		missed := chart.Series{Name: "misses", Color: chart.Worse, Style: chart.Crosses}
		best := chart.Series{Color: chart.Ink, Style: chart.Dots}
		if r.Best != nil {
			best.Name = "best: " + r.Best.Name
		}
		for i, p := range line {
			series, y := &missed, math.NaN()
			if p == r.Best {
				series = &best
			} else if p.Met {
				series = &met
			}
			if v := p.Goals[g].Value; v != nil {
				y = *v
			}
			series.X, series.Y = append(series.X, at[i]), append(series.Y, y)
		}
		panel.Series = []chart.Series{missed, met, best}
		c.Panels = append(c.Panels, panel)
	}
	return c
}
