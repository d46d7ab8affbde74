package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
)

// sideBySide is the most runs that fit across a page, with a row for each figure.
const sideBySide = 3

// Comparison returns the answer to "is the change better, and for whom?".
func Comparison(c *compare.Result) *document.Document {
	d := &document.Document{}
	base := c.Runs[0].Summary
	d.Add(document.Section{Kind: document.Answer, Heading: base.Name + ": " + c.Verdict, Table: decisionTable(c.Runs)})
	facts := &document.Table{}
	if showsTeams(c.Runs) {
		facts.AddRow("Teams", passingRunWords(c.Runs, func(i int) metrics.Teams { return teamsOf(c.Runs, i) }))
	}
	if cause := rootCauseWords(base); cause != "" {
		facts.AddRow("Baseline's main cause", cause)
	}
	facts.AddRow("Trust", trustWords(base))
	d.Add(document.Section{Kind: document.Answer, Table: facts})
	addTeamsByRun(d, c.Runs)
	d.Add(document.Section{Kind: document.Answer, Heading: "What each variant does", Bullets: words.Each(c.Runs[1:], func(r compare.Run) string { return describeVariant(c.Runs[0], r) })})
	addChecksByRun(d, c.Runs)
	addChanges(d, c.Runs, pairingNote(c))
	addCausesByRun(d, c.Runs)
	addGroupsByRun(d, c.Runs)
	addModelsByRun(d, c.Runs)
	addFindings(d, "Findings in the baseline", c.Runs[0].Summary)
	return d
}

func goalsOf(r compare.Run) []metrics.Goal {
	return words.Each(r.Expect, func(c compare.Check) metrics.Goal { return c.Goal })
}

const withoutHoldsHeading = "mean wait without inferred holds"

func anyWithoutHolds(runs []compare.Run) bool {
	return slices.ContainsFunc(runs, func(r compare.Run) bool { return r.Summary.WithoutHolds != nil })
}

// decisionTable has the figures that decide between the runs.
func decisionTable(runs []compare.Run) *document.Table {
	measures := slices.Concat(occurring(runs, "gpus", "cost_per_month"), []measure{meanWaitMeasure, turnaroundMeasure}, occurring(runs, "delay.mean"))
	figures := words.Each(measures, measure.heading)
	heldMuch := anyWithoutHolds(runs)
	if heldMuch {
		figures = append(figures, withoutHoldsHeading)
	}
	t := &document.Table{
		Header: slices.Concat([]string{"variant", "effect"}, figures, []string{"teams"}),
		Align:  "ll" + strings.Repeat("r", len(figures)) + "l",
	}
	if !showsTeams(runs) {
		t.Header = t.Header[:len(t.Header)-1]
	}
	for i, r := range runs {
		cells := cellsOf(measures, r.Summary)
		if heldMuch {
			cells = append(cells, waitWithoutHolds(r.Summary))
		}
		t.AddRow(slices.Concat([]string{r.Name, r.Effect}, cells, []string{teamsCell(teamsOf(runs, i))})[:len(t.Header)]...)
	}
	return t
}

// namedTeams is the most failing teams that a cell names.
const namedTeams = 2

func teamsCell(teams metrics.Teams) string {
	switch failed := failing(teams); {
	case len(teams.List) == 0:
		return "-"
	case len(failed) == 0 || len(teams.List) == 1:
		return resultWord(len(failed) == 0)
	case len(failed) <= namedTeams:
		return "FAIL: " + words.Listed(failed)
	default:
		return fmt.Sprintf("FAIL: %d of %d", len(failed), len(teams.List))
	}
}

// teamsOf judges the teams of a run. The baseline is held to the first variant's expectations.
func teamsOf(runs []compare.Run, i int) metrics.Teams {
	return metrics.JudgeTeams(runs[i].Summary, goalsOf(runs[max(1, i)]))
}

// addTeamsByRun adds each team's result in each run, if the first table could not name all that fail.
func addTeamsByRun(d *document.Document, runs []compare.Run) {
	var names []string
	results, unnamed := make([]map[string]string, len(runs)), false
	for i := range runs {
		teams := teamsOf(runs, i)
		results[i], unnamed = map[string]string{}, unnamed || len(failing(teams)) > namedTeams
		for _, team := range teams.List {
			results[i][team.Name] = resultWord(team.Pass)
		}
		names = words.Distinct(names, failing(teams))
	}
	if !unnamed {
		return
	}
	heading := "Teams that fail in some run"
	if len(names) > maxTeamRows {
		heading, names = fmt.Sprintf("%s: the first %d of %d", heading, maxTeamRows, len(names)), names[:maxTeamRows]
	}
	t := &document.Table{Header: append([]string{teamsOf(runs, 0).Dimension}, runNames(runs)...), Align: "l"}
	for _, name := range names {
		t.AddRow(append([]string{name}, words.Each(results, func(of map[string]string) string { return cmp.Or(of[name], "-") })...)...)
	}
	d.Add(document.Section{Kind: document.Answer, Heading: heading, Table: upright(t)})
}

// addChanges has a row for each figure if the runs fit side by side, and else two tables with rows for each run.
func addChanges(d *document.Document, runs []compare.Run, note string) {
	jobs, cluster := jobMeasures(runs), clusterMeasures(runs)
	if runs[0].Summary.UtilizationOf == "lock" {
		cluster = append(occurring(runs, "gap.p50"), cluster...)
	}
	if len(runs) <= sideBySide {
		jobs = slices.Insert(jobs, slices.Index(jobs, p95WaitMeasure)+1, measureOf("wait.max"))
		d.Add(document.Section{Heading: "Figures and their changes", Paragraphs: []string{note}, Table: sideBySideTable(runs, append(jobs, cluster...))})
		return
	}
	d.Add(document.Section{Heading: "What jobs see", Paragraphs: []string{note}, Table: changeTable(runs, jobs)})
	if len(cluster) > 0 {
		d.Add(document.Section{Heading: "What the cluster sees", Table: changeTable(runs, cluster)})
	}
}

func changeTable(runs []compare.Run, measures []measure) *document.Table {
	t := &document.Table{Header: append([]string{"variant"}, words.Each(measures, measure.heading)...), Align: "lr"}
	for i, r := range runs {
		t.AddRow(append([]string{r.Name}, cellsOf(measures, r.Summary)...)...)
		if i > 0 {
			t.AddRow(append([]string{"↳ change"}, words.Each(measures, func(m measure) string { return m.change(r) })...)...)
		}
	}
	return t
}

func sideBySideTable(runs []compare.Run, measures []measure) *document.Table {
	t := &document.Table{Header: []string{"figure", runs[0].Name}, Align: "lr"}
	for _, r := range runs[1:] {
		t.Header = append(t.Header, r.Name, "change")
	}
	for _, m := range measures {
		row := []string{m.title, m.cell(runs[0].Summary)}
		for _, r := range runs[1:] {
			row = append(row, m.cell(r.Summary), m.change(r))
		}
		t.AddRow(row...)
	}
	return t
}

func pairingNote(c *compare.Result) string {
	s := c.Runs[0].Summary
	switch {
	case !c.Random:
		return "Nothing in these runs is random, so the changes from the baseline are exact."
	case s.Replications == 1:
		return "One replication cannot tell a change from noise; ask for more with --replications."
	}
	return fmt.Sprintf("Means of %d replications, seed %d. ± is the paired 95%% interval; a change in ( ) is within noise.", s.Replications, s.Seed)
}

func describeVariant(baseline, r compare.Run) string {
	name := r.Name
	if set := r.Set.String(); len(set) > render.TextWidth {
		name += " (" + words.Counted(float64(len(r.Set)), "setting") + ")"
	} else if set != "" && set != name {
		name += " (" + set + ")"
	}
	sentences := []string{name + ": " + r.Reason + "."}
	if others := otherChanges(baseline, r); others != "" {
		sentences = append(sentences, "Also: "+others+".")
	}
	if r.Summary.WithoutHolds != nil && baseline.Summary.WithoutHolds != nil {
		sentences = append(sentences, fmt.Sprintf("Without the inferred holds, the mean wait goes from %s to %s.", waitWithoutHolds(baseline.Summary), waitWithoutHolds(r.Summary)))
	}
	if more := r.Summary.Jobs.Rejected - baseline.Summary.Jobs.Rejected; more > 0 {
		sentences = append(sentences, fmt.Sprintf("It rejects %s, whose waits are not counted.", words.Counted(more, "more job")))
	}
	if more := r.Summary.Stranded(r.Summary.Jobs) - baseline.Summary.Stranded(baseline.Summary.Jobs); more > 0 {
		sentences = append(sentences, fmt.Sprintf("It leaves %s waiting for good; waits count only up to the end of the run.", words.Counted(more, "more job")))
	}
	if cause, shifts := causeNamed(r.NewCause(&baseline)); shifts {
		sentences = append(sentences, fmt.Sprintf("The main cause is no longer %s but %s (%s).", mainCause(baseline.Summary), cause, causeMeanings[cause]))
	}
	if wins := moveList(baseline, r.Wins); wins != "" {
		sentences = append(sentences, "Who wins: "+wins+".")
	}
	if pays := moveList(baseline, r.Pays); pays != "" {
		sentences = append(sentences, "Who pays: "+pays+".")
	}
	if gone := findingsOnlyIn(baseline.Summary, r.Summary); gone != "" && r.Effect != compare.Worse {
		sentences = append(sentences, "Findings gone: "+gone+".")
	}
	if added := findingsOnlyIn(r.Summary, baseline.Summary); added != "" {
		sentences = append(sentences, "New findings: "+added+".")
	}
	return strings.Join(sentences, " ")
}

// otherChanges lists the figures that clearly move and that the reason does not tell.
func otherChanges(baseline, r compare.Run) string {
	var parts []string
	switch drained, drains := baseline.Summary.Drain != nil, r.Summary.Drain != nil; {
	case drains && !drained:
		parts = append(parts, "the queue now drains")
	case drained && !drains:
		parts = append(parts, "the queue no longer drains")
	}
	for _, m := range []measure{drainMeasure, meanWaitMeasure, p95WaitMeasure, slowdownMeasure, costMeasure} {
		if r.Direction(&baseline, m.Metric) == 0 || strings.Contains(r.Reason, m.title) || m == drainMeasure && isLongTrace(r.Summary) {
			continue
		}
		from, _ := compare.Value(baseline.Summary, m.Metric)
		switch by := r.Change[m.Name].Difference / from; {
		case from == 0 || by >= 10:
			parts = append(parts, m.title+" up to "+m.cell(r.Summary))
		case by < -0.95:
			parts = append(parts, m.title+" down to "+m.cell(r.Summary))
		case by >= 1:
			parts = append(parts, m.title+" "+words.Count(by+1)+" times as much")
		default:
			parts = append(parts, fmt.Sprintf("%s %+.0f%%", m.title, by*100))
		}
	}
	return strings.Join(parts, ", ")
}

func findingsOnlyIn(s, other *metrics.Summary) string {
	// Findings are of the first replication alone, and may differ by chance.
	if s.Replications > 1 {
		return ""
	}
	var kinds []string
	for _, f := range s.Findings {
		// A root_cause finding can go while the cause stays, if the wait now shows at its own gate.
		if f.Kind != "root_cause" && !slices.ContainsFunc(other.Findings, func(o metrics.Finding) bool { return o.Kind == f.Kind }) {
			kinds = appendNew(kinds, f.Kind)
		}
	}
	return strings.Join(kinds, ", ")
}

func groupName(dimension, label string) string {
	return strings.TrimPrefix(compare.Move{Dimension: dimension, Group: label}.Jobs(), "jobs of ")
}

func moveWords(m compare.Move) string {
	change := secondsOff(m.Turnaround)
	if m.Unserved > 0 {
		change = words.Counted(m.Unserved, "more job") + " unserved"
	} else if m.Unserved < 0 {
		change = words.Counted(-m.Unserved, "more job") + " served"
	}
	return groupName(m.Dimension, m.Group) + " (" + change + ")"
}

// moveList names, for each dimension, the groups that moved most.
func moveList(baseline compare.Run, all []compare.Move) string {
	dimensions, named := compare.DistinctDimensions(baseline.Summary), 2
	if len(dimensions) > 2 {
		named = 1
	}
	var parts []string
	for _, dimension := range dimensions {
		moves := slices.DeleteFunc(slices.Clone(all), func(m compare.Move) bool { return m.Dimension != dimension })
		if len(moves) > 0 {
			parts = append(parts, words.FirstListed(words.Each(moves, moveWords), named))
		}
	}
	return strings.Join(parts, "; ")
}

// showsTeams is false for a single team without goals, where the effect says it all.
func showsTeams(runs []compare.Run) bool {
	return len(runs[1].Expect) > 0 || len(metrics.JudgeTeams(runs[0].Summary, nil).List) > 1
}
