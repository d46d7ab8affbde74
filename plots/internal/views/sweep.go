package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	d.Add(document.Section{Heading: sweepHeadline(r), Paragraphs: sweepNotes(r)})
	d.Add(runSection(r.Runs))
	addMisses(d, r.Runs)
	return d
}

// fullyServed returns the runs that leave no more jobs unserved than they must.
func fullyServed(runs []compare.Run) []compare.Run {
	least := slices.Min(words.Each(runs, func(r compare.Run) float64 { return r.Summary.Unserved() }))
	return slices.DeleteFunc(slices.Clone(runs), func(r compare.Run) bool { return r.Summary.Unserved() > least })
}

func sweepHeadline(r *sweep.Result) string {
	served := fullyServed(r.Runs)
	worst, best := slices.MaxFunc(served, byMeanWait), slices.MinFunc(served, byMeanWait)
	from, to := units.HumanSeconds(worst.Summary.Wait.Mean), units.HumanSeconds(best.Summary.Wait.Mean)
	text := fmt.Sprintf("goes from %s (%s) to %s (%s)", from, worst.Name, to, best.Name)
	switch {
	case len(served) == 1:
		text = fmt.Sprintf("is %s with %s", to, best.Name)
	case from == to:
		text = "stays at " + to
	}
	if n := best.Summary.Unserved(); n > 0 {
		text += ", but every run leaves " + words.Counted(n, "job") + " or more unserved"
	}
	return best.Summary.Name + ": the mean wait " + text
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

// runSection has a row for each run, and a column for each of their settings.
func runSection(runs []compare.Run) document.Section {
	measures := measuresOf(runs)
	t := &document.Table{Header: settingPaths(runs[0])}
	t.Align = strings.Repeat("r", len(t.Header)+len(measures)) + "l"
	t.Header = slices.Concat(t.Header, words.Each(measures, measure.heading), []string{"main cause"})
	for _, r := range runs[:min(len(runs), maxRunRows)] {
		figures := words.Each(measures, func(m measure) string { return m.cellWithMargin(r.Summary) })
		t.AddRow(slices.Concat(settingCells(r), figures, []string{metrics.MainCause(r.Summary.WaitByCause)})...)
	}
	s := document.Section{Table: t}
	if len(runs) > maxRunRows {
		s.Heading = fmt.Sprintf("The first %d of %d runs; JSON and CSV have them all", maxRunRows, len(runs))
	}
	return s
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
			if checked[goal]++; !c.Met {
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

func byMeanWait(a, b compare.Run) int { return cmp.Compare(a.Summary.Wait.Mean, b.Summary.Wait.Mean) }

func settingPaths(r compare.Run) []string {
	return words.Each(r.Set, func(s scenario.Setting) string { return s.Path })
}

func settingCells(r compare.Run) []string {
	return words.Each(r.Set, func(s scenario.Setting) string { return s.Value })
}
