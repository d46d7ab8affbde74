package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxRunRows bounds a table of runs. JSON and CSV have them all.
const maxRunRows = 500

// Sweep returns the answer to "how does it move with these settings?".
func Sweep(r *sweep.Result) *document.Document {
	d := &document.Document{}
	if len(r.Runs) == 0 {
		d.Add(document.Section{Heading: fmt.Sprintf("This shard has none of the grid's %s", words.Counted(float64(r.Grid.Len()), "run"))})
		return d
	}
	headline, where := sweepHeadline(r)
	d.Add(document.Section{Kind: document.Answer, Heading: headline, Paragraphs: where, Table: sweepFacts(r.Runs)})
	addRuns(d, r)
	addMisses(d, r.Runs)
	return d
}

// fullyServed returns the runs that leave the fewest jobs unserved.
func fullyServed(runs []compare.Run) []compare.Run {
	least := slices.Min(words.Each(runs, func(r compare.Run) float64 { return r.Summary.Unserved() }))
	return slices.DeleteFunc(slices.Clone(runs), func(r compare.Run) bool { return r.Summary.Unserved() > least })
}

// leadMeasure returns the mean turnaround, or the more familiar mean wait if jobs run about as long in every run.
func leadMeasure(runs []compare.Run) measure {
	if !turnaroundMeasure.occursIn(runs) {
		return meanWaitMeasure
	}
	spread := func(figure func(compare.Run) float64) float64 {
		values := words.Each(runs, figure)
		return slices.Max(values) - slices.Min(values)
	}
	running := spread(func(r compare.Run) float64 { return turnaroundMeasure.valueOrNaN(r) - r.Summary.Wait.Mean })
	if running > spread(turnaroundMeasure.valueOrNaN)/10+time.Millisecond.Seconds() {
		return turnaroundMeasure
	}
	return meanWaitMeasure
}

// sweepHeadline names the best run in a further sentence if it has several settings.
func sweepHeadline(r *sweep.Result) (headline string, where []string) {
	served := fullyServed(r.Runs)
	m := leadMeasure(served)
	byFigure := func(a, b compare.Run) int { return cmp.Compare(m.valueOrNaN(a), m.valueOrNaN(b)) }
	worst, best := slices.MaxFunc(served, byFigure), slices.MinFunc(served, byFigure)
	from, to := m.cell(worst.Summary), m.cell(best.Summary)
	text := fmt.Sprintf("goes from %s (%s) to %s (%s)", from, worst.Name, to, best.Name)
	switch {
	case len(served) == 1:
		text = fmt.Sprintf("is %s with %s", to, best.Name)
	case from == to:
		text = "stays at " + to
	case len(best.Set) > 1:
		text, where = fmt.Sprintf("goes from %s to %s", from, to), []string{"It is least with " + best.Name + "."}
	}
	if n := best.Summary.Unserved(); n > 0 {
		text += ", but every run leaves " + words.Counted(n, "job") + " or more unserved"
	}
	return best.Summary.Name + ": the " + m.title + " " + text, where
}

// span writes the least and the most of a figure over some runs.
func (m measure) span(runs []compare.Run) string {
	values := slices.DeleteFunc(words.Each(runs, m.valueOrNaN), math.IsNaN)
	return strings.Join(words.Distinct([]string{m.human(slices.Min(values)), m.human(slices.Max(values))}), " to ")
}

func sweepFacts(runs []compare.Run) *document.Table {
	facts, first := &document.Table{}, runs[0].Summary
	if gpusMeasure.occursIn(runs) {
		facts.AddRow("GPUs", gpusMeasure.span(runs))
	}
	if monthlyMeasure.occursIn(runs) {
		facts.AddRow("Cost", strings.TrimSpace(monthlyMeasure.span(runs)+" "+first.Currency)+" a month")
	}
	if teams := ownTeams(runs[0]); len(teams.List) > 0 {
		facts.AddRow(teamsTitle(teams), passingRunWords(runs, func(i int) metrics.Teams { return ownTeams(runs[i]) }))
	}
	if held := slices.DeleteFunc(fullyServed(runs), func(r compare.Run) bool { return r.Summary.WithoutHolds == nil }); len(held) > 0 {
		waits := words.Each(held, func(r compare.Run) float64 { return r.Summary.WithoutHolds.Wait.Mean })
		addWithoutHolds(facts, units.HumanSeconds(slices.Min(waits))+" to "+units.HumanSeconds(slices.Max(waits)), meanWaitMeasure.span(held))
	}
	facts.AddRow("Trust", trustWords(first))
	return facts
}

func ownTeams(r compare.Run) metrics.Teams { return metrics.JudgeTeams(r.Summary, goalsOf(r)) }

// passingRunWords counts the runs in which no team fails.
func passingRunWords(runs []compare.Run, teamsIn func(run int) metrics.Teams) string {
	var passing []compare.Run
	for i, r := range runs {
		if len(failing(teamsIn(i))) == 0 {
			passing = append(passing, r)
		}
	}
	verb, bar := "all pass", "the bar is "+teamsIn(0).Bar
	if len(teamsIn(0).List) == 1 {
		verb = "met"
	}
	switch len(passing) {
	case 0:
		return verb + " in no run; " + bar
	case len(runs):
		return verb + " in every run; " + bar
	}
	if costVaries(passing) {
		byCost := func(a, b compare.Run) int { return cmp.Compare(costMeasure.valueOrNaN(a), costMeasure.valueOrNaN(b)) }
		bar = "cheapest with " + slices.MinFunc(passing, byCost).Name + "; " + bar
	} else if inSweep := len(runs[0].Set) > 0; inSweep {
		bar = "first with " + passing[0].Name + "; " + bar
	}
	return fmt.Sprintf("%s in %d of %d runs; %s", verb, len(passing), len(runs), bar)
}

func sweepNotes(r *sweep.Result) []string {
	note := words.Counted(float64(len(r.Runs)), "run")
	if len(r.Runs) < r.Grid.Len() {
		note += fmt.Sprintf(" of the grid's %d", r.Grid.Len())
	}
	if s := r.Runs[0].Summary; s.Replications > 1 {
		note += fmt.Sprintf(", each the mean of %d replications; ± is the 95%% interval", s.Replications)
	}
	if caution := unservedCaution(r.Runs); caution != "" {
		return []string{note + ".", caution}
	}
	return []string{note + "."}
}

// unservedCaution is empty if all the runs serve as many jobs.
func unservedCaution(runs []compare.Run) string {
	short := len(runs) - len(fullyServed(runs))
	if short == 0 {
		return ""
	}
	return fmt.Sprintf("In %s more jobs are rejected or wait for good, which can make the waits look short.", words.Counted(float64(short), "run"))
}

// maxRunColumns is the most settings and figures that fit across a page, beside the cause and the teams.
const maxRunColumns = 9

// addRuns has a row for each run, and a column for each of their settings. The
// cluster's figures go into a second table if the first would be too wide.
func addRuns(d *document.Document, r *sweep.Result) {
	runs, paths := r.Runs[:min(len(r.Runs), maxRunRows)], settingPaths(r.Runs[0])
	isVaried := func(m measure) bool { return slices.Contains(paths, m.Name) }
	first, second := slices.DeleteFunc(jobMeasures(r.Runs), isVaried), slices.DeleteFunc(clusterMeasures(r.Runs), isVaried)
	if len(paths)+len(first)+len(second) <= maxRunColumns {
		first, second = append(first, second...), nil
	}
	t := settingTable(runs, first)
	addColumn := func(heading, align string, cell func(compare.Run) string) {
		t.Header, t.Align = append(t.Header, heading), t.Align+align
		for i, run := range runs {
			t.Rows[i] = append(t.Rows[i], cell(run))
		}
	}
	if anyWithoutHolds(runs) {
		addColumn(withoutHoldsHeading, "r", func(run compare.Run) string { return waitWithoutHolds(run.Summary) })
	}
	addColumn("main cause", "l", func(run compare.Run) string { return mainCause(run.Summary) })
	addColumn(strings.ToLower(teamsTitle(ownTeams(runs[0]))), "l", func(run compare.Run) string { return teamsCell(ownTeams(run)) })
	s := document.Section{Heading: "Each run", Paragraphs: sweepNotes(r), Table: t}
	if len(r.Runs) > maxRunRows {
		s.Heading = fmt.Sprintf("The first %d of %d runs; JSON and CSV have them all", maxRunRows, len(r.Runs))
	}
	d.Add(s)
	if len(second) > 0 {
		d.Add(document.Section{Heading: "What the cluster sees", Table: settingTable(runs, second)})
	}
}

func settingTable(runs []compare.Run, measures []measure) *document.Table {
	t := &document.Table{Header: append(settingPaths(runs[0]), words.Each(measures, measure.heading)...)}
	t.Align = strings.Repeat("r", len(t.Header))
	for _, run := range runs {
		t.AddRow(append(settingCells(run), words.Each(measures, func(m measure) string { return m.cellWithMargin(run.Summary) })...)...)
	}
	return t
}

// addMisses says for each expectation which runs miss it.
func addMisses(d *document.Document, runs []compare.Run) {
	const named = 6
	var goals []string
	checked, misses := map[string]int{}, map[string][]string{}
	for _, r := range runs {
		for _, c := range r.Expect {
			goal := c.Goal.String()
			goals = appendNew(goals, goal)
			checked[goal]++
			if !c.Met {
				misses[goal] = append(misses[goal], r.Name+" ("+c.Human()+")")
			}
		}
	}
	bullets := words.Each(goals, func(goal string) string {
		list := misses[goal]
		if len(list) == 0 {
			return goal + ": met by every run."
		}
		if len(list) > named {
			list = append(list[:named:named], fmt.Sprintf("and %d more", len(list)-named))
		}
		return fmt.Sprintf("%s: MISSED by %d of %d: %s.", goal, len(misses[goal]), checked[goal], strings.Join(list, "; "))
	})
	if len(bullets) > 0 {
		d.Add(document.Section{Kind: document.Checks, Heading: "Expectations (every run must meet them)", Bullets: bullets})
	}
}

func settingPaths(r compare.Run) []string {
	return words.Each(r.Set, func(s scenario.Setting) string { return s.Path })
}

func settingCells(r compare.Run) []string {
	return words.Each(r.Set, func(s scenario.Setting) string { return s.Value })
}
