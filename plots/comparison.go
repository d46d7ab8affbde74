package plots

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
)

const (
	// negligible is the share of a figure below which a change is not put into words.
	negligible = 0.01
	// sideBySide is the most runs that fit across a page, with a row for each figure.
	sideBySide = 3
)

// Comparison returns the answer to "is the change better, and for whom?".
func Comparison(c *compare.Result) *Document {
	d := &Document{}
	verdict := judge(c.Runs)
	d.add(section{heading: c.Runs[0].Summary.Name + ": " + verdict.headline(), bullets: verdict.lists()})
	d.add(section{paragraphs: []string{pairingNote(c)}, table: changeTable(c.Runs)})
	changes := section{heading: "What each variant does"}
	for _, r := range c.Runs[1:] {
		changes.bullets = append(changes.bullets, describeVariant(c.Runs[0], r))
	}
	d.add(changes)
	d.addCausesByRun(c.Runs)
	d.addGroupsByRun(c.Runs)
	d.addModelsByRun(c.Runs)
	d.addFindings("Findings in the baseline", c.Runs[0].Summary)
	d.addChecksByRun(c.Runs)
	return d
}

func changeTable(runs []compare.Run) *table {
	measures := measuresOf(runs)
	if gap := measureOf("gap.p50", "median gap"); runs[0].Summary.UtilizationOf == "lock" && gap.occursIn(runs) {
		measures = slices.Insert(measures, slices.Index(measures, p95WaitMeasure)+1, gap)
	}
	if len(runs) <= sideBySide {
		return sideBySideTable(runs, slices.Insert(measures, slices.Index(measures, p95WaitMeasure)+1, measureOf("wait.max", "max wait")))
	}
	t := &table{header: append([]string{"variant"}, mapped(measures, measure.heading)...), align: "lr"}
	for i, r := range runs {
		t.addRow(append([]string{r.Name}, mapped(measures, func(m measure) string { return m.cell(r.Summary) })...)...)
		if i > 0 {
			t.addRow(append([]string{"↳ change"}, mapped(measures, func(m measure) string { return m.change(r) })...)...)
		}
	}
	return t
}

func sideBySideTable(runs []compare.Run, measures []measure) *table {
	t := &table{header: []string{"figure", runs[0].Name}, align: "lr"}
	for _, r := range runs[1:] {
		t.header = append(t.header, r.Name, "change")
	}
	for _, m := range measures {
		row := []string{m.title, m.cell(runs[0].Summary)}
		for _, r := range runs[1:] {
			row = append(row, m.cell(r.Summary), m.change(r))
		}
		t.addRow(row...)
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
	if set := r.Set.String(); len(set) > textWidth {
		name += " (" + counted(float64(len(r.Set)), "setting") + ")"
	} else if set != "" && set != name {
		name += " (" + set + ")"
	}
	sentences := []string{name + ": " + overallChange(baseline, r) + "."}
	if more := r.Summary.Jobs.Rejected - baseline.Summary.Jobs.Rejected; more > 0 {
		sentences = append(sentences, fmt.Sprintf("It rejects %s, whose waits are not counted.", counted(more, "more job")))
	}
	if more := stranded(r.Summary.Jobs, r.Summary.Stop) - stranded(baseline.Summary.Jobs, baseline.Summary.Stop); more > 0 {
		sentences = append(sentences, fmt.Sprintf("It leaves %s waiting for good; waits count only up to the end of the run.", counted(more, "more job")))
	}
	if shift := causeShift(baseline.Summary, r.Summary); shift != "" {
		sentences = append(sentences, shift)
	}
	if wins := groupsMoved(baseline, r, -1); wins != "" {
		sentences = append(sentences, "Who wins: "+wins+".")
	}
	if pays := groupsMoved(baseline, r, 1); pays != "" {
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

func causeShift(baseline, s *metrics.Summary) string {
	from, to := mainCause(baseline.WaitByCause), mainCause(s.WaitByCause)
	cause, waits := causeNamed(to)
	// A cause that only edges ahead is no news.
	if !waits || baseline.Wait.Mean == 0 || s.WaitByCause[to] <= 1.5*s.WaitByCause[from] {
		return ""
	}
	return fmt.Sprintf("The main cause is no longer %s but %s (%s).", from, to, causeMeanings[cause])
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
		if direction(baseline, r, m) == 0 {
			continue
		}
		from, _ := compare.Value(baseline.Summary, m.Metric)
		switch by := r.Change[m.Name].Difference / from; {
		case from == 0:
			parts = append(parts, m.title+" up to "+m.cell(r.Summary))
		case by < -0.95:
			parts = append(parts, m.title+" down to "+m.cell(r.Summary))
		case by >= 1:
			parts = append(parts, m.title+" "+count(by+1)+" times as much")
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
