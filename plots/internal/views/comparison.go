package views

import (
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
	d.Add(document.Section{Heading: c.Runs[0].Summary.Name + ": " + c.Verdict, Bullets: c.Reasons})
	d.Add(document.Section{Paragraphs: []string{pairingNote(c)}, Table: changeTable(c.Runs)})
	changes := document.Section{Heading: "What each variant does"}
	for _, r := range c.Runs[1:] {
		changes.Bullets = append(changes.Bullets, describeVariant(c.Runs[0], r))
	}
	d.Add(changes)
	addCausesByRun(d, c.Runs)
	addGroupsByRun(d, c.Runs)
	addModelsByRun(d, c.Runs)
	addFindings(d, "Findings in the baseline", c.Runs[0].Summary)
	addChecksByRun(d, c.Runs)
	return d
}

func changeTable(runs []compare.Run) *document.Table {
	measures := measuresOf(runs)
	if gap := measureOf("gap.p50"); runs[0].Summary.UtilizationOf == "lock" && gap.occursIn(runs) {
		measures = slices.Insert(measures, slices.Index(measures, p95WaitMeasure)+1, gap)
	}
	if len(runs) <= sideBySide {
		return sideBySideTable(runs, slices.Insert(measures, slices.Index(measures, p95WaitMeasure)+1, measureOf("wait.max")))
	}
	t := &document.Table{Header: append([]string{"variant"}, words.Each(measures, measure.heading)...), Align: "lr"}
	for i, r := range runs {
		t.AddRow(append([]string{r.Name}, words.Each(measures, func(m measure) string { return m.cell(r.Summary) })...)...)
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
	sentences := []string{name + ": " + overallChange(baseline, r) + "."}
	if more := r.Summary.Jobs.Rejected - baseline.Summary.Jobs.Rejected; more > 0 {
		sentences = append(sentences, fmt.Sprintf("It rejects %s, whose waits are not counted.", words.Counted(more, "more job")))
	}
	if more := r.Summary.Stranded(r.Summary.Jobs) - baseline.Summary.Stranded(baseline.Summary.Jobs); more > 0 {
		sentences = append(sentences, fmt.Sprintf("It leaves %s waiting for good; waits count only up to the end of the run.", words.Counted(more, "more job")))
	}
	if cause, shifts := causeNamed(r.NewCause(&baseline)); shifts {
		sentences = append(sentences, fmt.Sprintf("The main cause is no longer %s but %s (%s).", metrics.MainCause(baseline.Summary.WaitByCause), cause, causeMeanings[cause]))
	}
	if wins := moveList(baseline, r.Wins); wins != "" {
		sentences = append(sentences, "Who wins: "+wins+".")
	}
	if pays := moveList(baseline, r.Pays); pays != "" {
		sentences = append(sentences, "Who pays: "+pays+".")
	}
	if gone := findingsOnlyIn(baseline.Summary, r.Summary); gone != "" {
		sentences = append(sentences, "Findings gone: "+gone+".")
	}
	if added := findingsOnlyIn(r.Summary, baseline.Summary); added != "" {
		sentences = append(sentences, "New findings: "+added+".")
	}
	return strings.Join(sentences, " ")
}

func overallChange(baseline, r compare.Run) string {
	var parts []string
	switch drained, drains := baseline.Summary.Drain != nil, r.Summary.Drain != nil; {
	case drains && !drained:
		parts = append(parts, "the queue now drains")
	case drained && !drains:
		parts = append(parts, "the queue no longer drains")
	}
	for _, m := range []measure{drainMeasure, meanWaitMeasure, p95WaitMeasure, apiWritesMeasure, costMeasure} {
		if r.Direction(&baseline, m.Metric) == 0 {
			continue
		}
		from, _ := compare.Value(baseline.Summary, m.Metric)
		switch by := r.Change[m.Name].Difference / from; {
		case from == 0:
			parts = append(parts, m.title+" up to "+m.cell(r.Summary))
		case by < -0.95:
			parts = append(parts, m.title+" down to "+m.cell(r.Summary))
		case by >= 1:
			parts = append(parts, m.title+" "+words.Count(by+1)+" times as much")
		default:
			parts = append(parts, fmt.Sprintf("%s %+.0f%%", m.title, by*100))
		}
	}
	switch c := r.Change[meanWaitMeasure.Name]; {
	case c.Noise:
		parts = append(parts, "the change in mean wait is within noise")
	case len(parts) == 0 && c.Difference == 0:
		return "the mean wait is the same"
	case len(parts) == 0:
		return "the mean wait changes by less than 1%"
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
		if !slices.ContainsFunc(other.Findings, func(o metrics.Finding) bool { return o.Kind == f.Kind }) {
			kinds = appendNew(kinds, f.Kind)
		}
	}
	return strings.Join(kinds, ", ")
}

func groupName(dimension, label string) string {
	switch {
	case dimension == "size" && label == "0":
		return "jobs without GPUs"
	case dimension == "size":
		return label + "-GPU jobs"
	}
	return dimension + " " + label
}

func moveWords(m compare.Move) string {
	change := secondsOff(m.Wait)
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
