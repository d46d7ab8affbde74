package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim/units"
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
	d.add(section{heading: comparisonHeadline(c.Runs), table: changeTable(c.Runs)})
	d.add(section{paragraphs: []string{pairingNote(c)}})
	changes := section{heading: "What each variant does"}
	for _, r := range c.Runs[1:] {
		changes.bullets = append(changes.bullets, describeVariant(c.Runs[0], r))
	}
	d.add(changes)
	d.addCausesByRun(c.Runs)
	d.addGroupsByRun(c.Runs)
	d.addModelsByRun(c.Runs)
	baseline := section{heading: "Findings in the baseline"}
	if c.Runs[0].Summary.Replications > 1 {
		baseline.heading += " (first replication)"
	}
	for _, f := range c.Runs[0].Summary.Findings {
		baseline.bullets = append(baseline.bullets, f.Message)
	}
	if len(baseline.bullets) > 0 {
		d.add(baseline)
	}
	d.addChecksByRun(c.Runs)
	return d
}

func comparisonHeadline(runs []compare.Run) string {
	base := runs[0].Summary
	better := slices.DeleteFunc(slices.Clone(runs), func(r compare.Run) bool {
		return direction(runs[0], r, meanWaitMeasure) >= 0 || r.Summary.Jobs.Rejected > base.Jobs.Rejected
	})
	// A remedy for the same jobs comes before a change of jobs.
	if sameJobs := slices.DeleteFunc(slices.Clone(better), changesJobs); len(sameJobs) > 0 {
		better = sameJobs
	}
	switch {
	case len(better) > 0:
		best := slices.MinFunc(better, byMeanWait)
		return fmt.Sprintf("%s: %s cuts the mean wait from %s to %s", base.Name, best.Name,
			units.HumanSeconds(base.Wait.Mean), units.HumanSeconds(best.Summary.Wait.Mean))
	case len(runs) == 2 && direction(runs[0], runs[1], meanWaitMeasure) > 0:
		return fmt.Sprintf("%s: %s raises the mean wait from %s to %s", base.Name, runs[1].Name,
			units.HumanSeconds(base.Wait.Mean), units.HumanSeconds(runs[1].Summary.Wait.Mean))
	}
	text := fmt.Sprintf("%s: no variant clearly cuts the mean wait of %s", base.Name, units.HumanSeconds(base.Wait.Mean))
	switch {
	case slices.ContainsFunc(runs, func(r compare.Run) bool { return r.Summary.Jobs.Rejected > base.Jobs.Rejected }):
		text += " and still serves every job"
	case slices.ContainsFunc(runs, func(r compare.Run) bool { return causeShift(base, r.Summary) != "" }):
		text += ", but its main cause changes"
	}
	return text
}

func changesJobs(r compare.Run) bool {
	return slices.ContainsFunc(r.Set, func(s scenario.Setting) bool { return strings.HasPrefix(s.Path, "workload") })
}

// direction is the sign of a change that is neither noise nor negligible, or 0.
func direction(baseline, r compare.Run, m measure) int {
	c := r.Change[m.String()]
	from, _ := compare.Value(baseline.Summary, m.Metric)
	if c.Noise || math.Abs(c.Difference) <= negligible*from {
		return 0
	}
	return cmp.Compare(c.Difference, 0)
}

func changeTable(runs []compare.Run) *table {
	measures := measuresOf(runs)
	if gap := measureOf("gap.p50", "median gap"); runs[0].Summary.UtilizationOf == "lock" && gap.occursIn(runs) {
		measures = slices.Insert(measures, slices.Index(measures, p95WaitMeasure)+1, gap)
	}
	if len(runs) <= sideBySide {
		return sideBySideTable(runs, slices.Insert(measures, slices.Index(measures, p95WaitMeasure)+1, measureOf("wait.max", "max wait")))
	}
	t := &table{header: append([]string{"variant"}, titles(measures)...), align: "lr"}
	for i, r := range runs {
		t.addRow(append([]string{r.Name}, cells(measures, func(m measure) string { return m.cell(r.Summary) })...)...)
		if i > 0 {
			t.addRow(append([]string{"↳ change"}, cells(measures, func(m measure) string { return m.change(r) })...)...)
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
		sentences = append(sentences, fmt.Sprintf("It rejects %s more, whose waits are not counted.", counted(more, "job")))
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

func groupName(dimension, label string) string {
	switch {
	case dimension == "size" && label == "0":
		return "jobs without GPUs"
	case dimension == "size":
		return label + "-GPU jobs"
	}
	return dimension + " " + label
}

// distinctDimensions leaves out a grouping that splits the jobs as an earlier one does.
func distinctDimensions(s *metrics.Summary) (dimensions []string) {
	seen := map[string]bool{}
	for _, dimension := range compare.Dimensions() {
		var marks []string
		for _, g := range s.Groups(dimension) {
			marks = append(marks, fmt.Sprint(g.Jobs.Total, g.Wait.Mean, g.GPUSeconds))
		}
		slices.Sort(marks)
		if split := strings.Join(marks, ";"); len(marks) > 1 && !seen[split] {
			seen[split], dimensions = true, append(dimensions, dimension)
		}
	}
	return dimensions
}

// groupsMoved names, for each grouping, the groups whose mean wait went furthest one way.
func groupsMoved(baseline, r compare.Run, sign int) string {
	dimensions, named := distinctDimensions(baseline.Summary), 2
	if len(dimensions) > 2 {
		named = 1
	}
	var parts []string
	for _, dimension := range dimensions {
		size := func(label string) float64 {
			return math.Abs(r.Change[meanWaitMeasure.of(dimension, label).String()].Difference)
		}
		labels := slices.DeleteFunc(metrics.Labels(baseline.Summary.Groups(dimension)), func(label string) bool {
			return direction(baseline, r, meanWaitMeasure.of(dimension, label)) != sign
		})
		slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(size(b), size(a)) })
		names := mapCells(labels[:min(named, len(labels))], func(label string) string {
			return fmt.Sprintf("%s (%s%s)", groupName(dimension, label), map[int]string{-1: "-", 1: "+"}[sign], units.HumanSeconds(size(label)))
		})
		if len(labels) > named {
			names = append(names, fmt.Sprintf("%d more", len(labels)-named))
		}
		if len(names) > 0 {
			parts = append(parts, listed(names))
		}
	}
	return strings.Join(parts, "; ")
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
