package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Plan returns the answer to "what is the least that meets the goals?".
func Plan(r *plan.Result) *document.Document {
	d := &document.Document{}
	chosen := cmp.Or(r.Best, r.Closest)
	teams := planTeams(chosen.Summary, r.Goals)
	d.Add(document.Section{Kind: document.Answer, Heading: chosen.Summary.Name + ": " + planHeadline(r), Paragraphs: whoseFigures(r), Table: mainFacts(chosen.Summary, teams)})
	if r.Growth != nil {
		addGrowth(d, r)
	}
	if r.Best == nil {
		d.Add(document.Section{Kind: document.Answer, Heading: "What stands in the way", Bullets: PlanObstacles(r)})
	}
	addTeams(d, chosen.Summary, teams)
	if len(chosen.Set) > maxNamedSettings && r.Growth == nil {
		d.Add(chosenSettings(r, chosen))
	}
	if notes := planNotes(r); len(notes) > 0 {
		d.Add(document.Section{Kind: document.Answer, Heading: "How sure it is", Bullets: notes})
	}
	addWeeks(d, r.Weeks)
	if len(chosen.Goals) > 0 {
		d.Add(checkSection("Goals", "goal", chosen.Goals))
	}
	// Without goals of its own, a plan takes the expectations.
	if !slices.EqualFunc(chosen.Expect, chosen.Goals, func(a, b compare.Check) bool { return a.Goal == b.Goal }) && len(chosen.Expect) > 0 {
		d.Add(checkSection("Expectations", "expectation", chosen.Expect))
	}
	d.Add(document.Section{Heading: "All jobs, with " + probeName(chosen), Table: overview(chosen.Summary)})
	if r.Search.Method != plan.Descent && r.Growth == nil {
		addSettingsTried(d, r)
	}
	addFindings(d, "Findings", chosen.Summary)
	return d
}

// planTeams judges teams by the plan's goals alone. If none is about them, their jobs need only run.
func planTeams(s *metrics.Summary, goals []metrics.Goal) metrics.Teams {
	teams := metrics.JudgeTeams(s, goals)
	if !teams.Default {
		return teams
	}
	if len(teams.List) == 1 {
		return metrics.Teams{}
	}
	teams = metrics.JudgeTeams(s, []metrics.Goal{{Metric: metrics.Metric{Name: "rejected", Dimension: teams.Dimension, Group: "*"}, Operator: "=="}})
	teams.Bar = "that their jobs can run"
	return teams
}

// whoseFigures says which run the first page describes, unless it is plainly the answer.
func whoseFigures(r *plan.Result) []string {
	switch {
	case r.Best == nil:
		return []string{"The figures are those of the closest setting."}
	case r.Growth != nil:
		return []string{fmt.Sprintf("The figures are those of month %d, with its purchases.", len(r.Growth.Months)-1)}
	}
	return nil
}

// maxNamedSettings is the most settings, or goals, that a sentence spells out.
const maxNamedSettings = 2

func planHeadline(r *plan.Result) string {
	goals := words.Listed(words.Each(r.Goals, metrics.Goal.String))
	if len(r.Goals) > maxNamedSettings {
		goals = fmt.Sprintf("all %d goals", len(r.Goals))
	}
	switch {
	case r.Best == nil && r.Closest.TooManyUnserved:
		return fmt.Sprintf("no setting will do, since %s cannot start even with %s", words.Counted(float64(r.Closest.Unserved), "job"), probeName(r.Closest))
	case r.Growth != nil:
		return growthHeadline(r, goals)
	case r.Best == nil:
		return fmt.Sprintf("none of the %d settings tried meets %s", r.Search.Tried, goals)
	case r.Minimize == "" && len(r.Best.Set) <= maxNamedSettings:
		return fmt.Sprintf("%s is the %s that meets %s", r.Best.Name, r.Prefer, goals)
	}
	m, s := objectiveOf(r), r.Best.Summary
	figure := "a " + m.title + " of " + m.cell(s)
	switch m.Name {
	case gpusMeasure.Name:
		figure = m.cell(s) + " GPUs"
	case monthlyMeasure.Name:
		figure = "a cost of " + m.cell(s) + " a month"
	}
	if len(r.Best.Set) <= maxNamedSettings {
		figure = r.Best.Name + ", with " + figure + ","
	}
	if len(r.Goals) == 0 {
		return figure + " is the best found"
	}
	return figure + " is the best found that meets " + goals
}

// objectiveOf returns the figure that sums up a setting.
func objectiveOf(r *plan.Result) measure {
	m, err := metrics.ParseMetric(r.Minimize)
	switch {
	case err == nil:
		return measure{m, m.Title()}
	case r.Prefer == plan.Cheapest:
		return costMeasure
	case r.Runs[0].Summary.GPUs != nil:
		return gpusMeasure
	}
	return meanWaitMeasure
}

func probeName(p *plan.Probe) string {
	if len(p.Set) > maxNamedSettings {
		return "these " + words.Counted(float64(len(p.Set)), "setting")
	}
	return p.Name
}

func chosenSettings(r *plan.Result, chosen *plan.Probe) document.Section {
	t := &document.Table{Header: []string{"setting", "today", "chosen"}, Align: "lr"}
	for i, setting := range chosen.Set {
		t.AddRow(setting.Path, cmp.Or(r.Today[i], "-"), setting.Value)
	}
	return document.Section{Kind: document.Answer, Heading: "The settings", Table: t}
}

func addSettingsTried(d *document.Document, r *plan.Result) {
	if len(r.Choices) > 1 {
		d.Add(probeSection(r, "Other ways to meet the goals", r.Choices[1:], maxGroupRows))
	}
	heading := "Settings tried"
	if len(r.Grid) > 1 {
		heading += " along " + r.Grid[r.Along].Path
	}
	// Of a long line, show the settings near the answer.
	line := r.Line()
	at := slices.Index(line, cmp.Or(r.Best, r.Closest))
	d.Add(probeSection(r, heading, line[max(0, min(at-maxLineRows/2, len(line)-maxLineRows)):], maxLineRows))
}

const maxLineRows, maxGoalsShown = 40, 4

func addWeeks(d *document.Document, weeks []plan.Week) {
	t := &document.Table{Header: []string{"week", "jobs", "verdict", "misses"}, Align: "lrll"}
	for i, w := range weeks {
		misses := words.Each(w.Missed, func(c compare.Check) string { return c.Goal.Metric.String() + " is " + checkValue(c) })
		t.AddRow(cmp.Or(w.Date, fmt.Sprint(i+1)), words.Count(float64(w.Jobs)), verdictWord(w.Met), words.FirstListed(misses, 1))
	}
	if len(weeks) > 0 {
		d.Add(document.Section{Heading: "Week by week", Table: t})
	}
}

func checkSection(heading, noun string, checks []compare.Check) document.Section {
	t := &document.Table{Header: []string{noun, "value", "verdict"}, Align: "lrl"}
	for _, c := range checks {
		t.AddRow(c.Goal.String(), checkValue(c), verdictWord(c.Met))
	}
	return document.Section{Heading: heading, Table: t}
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

func probeSection(r *plan.Result, heading string, probes []*plan.Probe, most int) document.Section {
	if len(probes) > most {
		heading += fmt.Sprintf(": %d of them", most)
		probes = probes[:most]
	}
	runs := probeRuns(probes)
	t := &document.Table{Header: settingPaths(runs[0])}
	shown := min(len(probes[0].Goals), maxGoalsShown)
	for _, c := range probes[0].Goals[:shown] {
		t.Header = append(t.Header, c.Goal.Metric.String())
	}
	further := []measure{utilizationMeasure, costMeasure}
	if m := objectiveOf(r); r.Minimize != "" && !slices.Contains(further, m) {
		further = append([]measure{m}, further...)
	}
	further = slices.DeleteFunc(further, func(m measure) bool {
		return !m.occursIn(runs) || slices.Contains(t.Header, m.Name)
	})
	t.Align = strings.Repeat("r", len(t.Header)+len(further)) + "l"
	t.Header = slices.Concat(t.Header, words.Each(further, measure.heading), []string{"verdict"})
	for _, p := range probes {
		row := append(settingCells(p.Run), words.Each(p.Goals[:shown], checkValue)...)
		t.AddRow(slices.Concat(row, cellsOf(further, p.Summary), []string{probeVerdict(p, r.Best)})...)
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
