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

// planTeams holds teams to no bar that the planner did not set. Without one, their jobs need only run.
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
	// Of a long line, those near the answer say the most.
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

func weekNote(weeks []plan.Week) string {
	met := len(slices.DeleteFunc(slices.Clone(weeks), func(w plan.Week) bool { return !w.Met }))
	if met == len(weeks) {
		return fmt.Sprintf("The goals on waits also hold in each of the %d weeks, taken alone.", met)
	}
	return fmt.Sprintf("The goals hold over the whole period, but in only %d of its %d weeks taken alone. To size for a bad week, plan for it with workload.from and workload.to.", met, len(weeks))
}

func checkSection(heading, noun string, checks []compare.Check) document.Section {
	t := &document.Table{Header: []string{noun, "value", "verdict"}, Align: "lrl"}
	for _, c := range checks {
		t.AddRow(c.Goal.String(), checkValue(c), verdictWord(c.Met))
	}
	return document.Section{Heading: heading, Table: t}
}

func planNotes(r *plan.Result) (notes []string) {
	_, ordered := r.Grid[r.Along].Ascending()
	switch effort := r.Search; {
	case r.Growth != nil:
		notes = append(notes, "Each month adds copies of today's jobs, so their sizes, owners and rushes stay as they are. What is bought is kept.")
	case effort.Method == plan.Descent:
		notes = append(notes, descentNote(effort))
	case effort.Method == plan.Exhaustive:
		notes = append(notes, fmt.Sprintf("Every one of the %s was tried.", words.Counted(float64(effort.Tried), "setting")))
	case r.Minimize != "":
		notes = append(notes, fmt.Sprintf("%s were tried, ever closer around the best; a narrow dip elsewhere in the range may be missed.", words.Counted(float64(effort.Tried), "setting")))
	case ordered && r.Best != nil:
		notes = neighbourNotes(r)
	}
	if r.WithoutHolds != nil {
		notes = append(notes, "Without the inferred holds, "+planHeadline(r.WithoutHolds)+".")
	}
	if r.Best == nil {
		return notes
	}
	if len(r.Weeks) > 0 {
		notes = append(notes, weekNote(r.Weeks))
	}
	if n := r.Best.Summary.Replications; n > 1 && len(r.Goals) > 0 {
		notes = append(notes, fmt.Sprintf("Each goal is held against the bad end of its 95%% interval over %d replications.", n))
	}
	return notes
}

func descentNote(effort plan.Effort) string {
	text := fmt.Sprintf("Of %s tried, %d were stopped early as hopeless. ", words.Counted(float64(effort.Tried), "setting"), effort.StoppedEarly)
	since := effort.Tried - effort.FoundAfter
	switch {
	case !effort.OutOfBudget:
		return text + "No change of one setting, and no trade between two, that was tried improves on this; a better one may lie further away."
	case since < effort.Tried/3:
		return text + fmt.Sprintf("The search was still improving after %d, so a larger --budget may well find better.", effort.FoundAfter)
	}
	return text + fmt.Sprintf("The last %d found nothing better, so a larger --budget would probably gain little.", since)
}

// neighbourNotes says how the values on either side of the best one fare.
func neighbourNotes(r *plan.Result) (notes []string) {
	line, further, end := r.Line(), "before", 0
	if r.Prefer == plan.Most {
		slices.Reverse(line)
		further, end = "after", r.Grid[r.Along].Len()-1
	}
	at := slices.Index(line, r.Best)
	index := func(i int) int { return line[i].At[r.Along] }
	missing := 0
	for i := at - 1; i >= 0 && !line[i].Met && max(index(i)-index(i+1), index(i+1)-index(i)) == 1; i-- {
		missing++
	}
	switch {
	case at == 0 && index(0) != end:
		notes = append(notes, "The values that were tried "+further+" it are impossible.")
	case at == 0:
		notes = append(notes, fmt.Sprintf("The range of %s ends there, so a value beyond it may do too.", r.Grid[r.Along].Path))
	case missing > 0:
		note := fmt.Sprintf("%s misses: %s.", line[at-1].Name, missWords(line[at-1]))
		if missing == at && at > 1 {
			note += " So does every value " + further + " it."
		} else if missing > 1 {
			note += fmt.Sprintf(" So do the %d values %s it; the rest were bisected.", missing-1, further)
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
		text := fmt.Sprintf("Even with %s, %s cannot start (--tolerate %d would overlook that).", probeName(closest), words.Counted(float64(closest.Unserved), "job"), closest.Unserved)
		for _, f := range closest.Summary.Findings {
			if f.Kind == "never_fits" {
				text += " " + f.Message
				break
			}
		}
		sentences = append(sentences, text)
	}
	for _, b := range r.Binds {
		text := fmt.Sprintf("The closest is %s, where %s is %s.", probeName(closest), b.Goal.Metric, checkValue(b.Check))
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
		t.AddRow(slices.Concat(row, words.Each(further, func(m measure) string { return m.cell(p.Summary) }), []string{probeVerdict(p, r.Best)})...)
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
