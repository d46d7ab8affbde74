package plots

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxRunRows bounds a table of runs. JSON and CSV have them all.
const maxRunRows = 500

// Sweep returns the answer to "how does it move with these settings?".
func Sweep(r *sweep.Result) *Document {
	d := &Document{}
	if len(r.Runs) == 0 {
		d.add(section{heading: fmt.Sprintf("This shard has none of the grid's %s", counted(float64(r.Grid.Len()), "run"))})
		return d
	}
	d.add(section{heading: sweepHeadline(r), paragraphs: sweepNotes(r)})
	d.add(runSection(r.Runs))
	d.addMisses(r.Runs)
	return d
}

// fullyServed returns the runs that leave no more jobs unserved than they must.
func fullyServed(runs []compare.Run) []compare.Run {
	least := slices.Min(mapped(runs, func(r compare.Run) float64 { return unserved(r.Summary) }))
	return slices.DeleteFunc(slices.Clone(runs), func(r compare.Run) bool { return unserved(r.Summary) > least })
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
	if n := unserved(best.Summary); n > 0 {
		text += ", but every run leaves " + counted(n, "job") + " or more unserved"
	}
	return best.Summary.Name + ": the mean wait " + text
}

func sweepNotes(r *sweep.Result) []string {
	note := counted(float64(len(r.Runs)), "run")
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
	return fmt.Sprintf("In %s more jobs are rejected or wait for good, which can make the waits look short.", counted(float64(short), "run"))
}

// runSection has a row for each run, and a column for each of their settings.
func runSection(runs []compare.Run) section {
	measures := measuresOf(runs)
	t := &table{}
	for _, setting := range runs[0].Set {
		t.header = append(t.header, setting.Path)
	}
	t.align = strings.Repeat("r", len(t.header)+len(measures)) + "l"
	t.header = slices.Concat(t.header, mapped(measures, measure.heading), []string{"main cause"})
	for _, r := range runs[:min(len(runs), maxRunRows)] {
		var values []string
		for _, setting := range r.Set {
			values = append(values, setting.Value)
		}
		figures := mapped(measures, func(m measure) string { return m.cellWithMargin(r.Summary) })
		t.addRow(slices.Concat(values, figures, []string{mainCause(r.Summary.WaitByCause)})...)
	}
	s := section{table: t}
	if len(runs) > maxRunRows {
		s.heading = fmt.Sprintf("The first %d of %d runs; JSON and CSV have them all", maxRunRows, len(runs))
	}
	return s
}

// addMisses says for each expectation which runs miss it.
func (d *Document) addMisses(runs []compare.Run) {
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
	bullets := mapped(goals, func(goal string) string {
		list := misses[goal]
		if len(list) == 0 {
			return goal + ": met by every run."
		}
		text := fmt.Sprintf("%s: MISSED by %d of %d: %s", goal, len(list), checked[goal], strings.Join(list[:min(named, len(list))], "; "))
		if len(list) > named {
			text += fmt.Sprintf("; and %d more", len(list)-named)
		}
		return text + "."
	})
	if len(bullets) > 0 {
		d.add(section{heading: "Expectations (every run must meet them)", bullets: bullets})
	}
}
