package plots

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// negligible is the share of a figure below which a change is not put into words.
const negligible = 0.01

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
	var best *compare.Run
	for i, r := range runs {
		if direction(runs[0], r, meanWaitMeasure) < 0 && r.Summary.Jobs.Rejected <= base.Jobs.Rejected &&
			(best == nil || r.Summary.Wait.Mean < best.Summary.Wait.Mean) {
			best = &runs[i]
		}
	}
	switch {
	case best != nil:
		return fmt.Sprintf("%s: %s cuts the mean wait from %s to %s", base.Name, best.Name,
			units.HumanSeconds(base.Wait.Mean), units.HumanSeconds(best.Summary.Wait.Mean))
	case len(runs) == 2 && direction(runs[0], runs[1], meanWaitMeasure) > 0:
		return fmt.Sprintf("%s: %s raises the mean wait from %s to %s", base.Name, runs[1].Name,
			units.HumanSeconds(base.Wait.Mean), units.HumanSeconds(runs[1].Summary.Wait.Mean))
	}
	return fmt.Sprintf("%s: no variant clearly cuts the mean wait of %s for the same jobs", base.Name, units.HumanSeconds(base.Wait.Mean))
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
	t := &table{header: append([]string{"variant"}, titles(measures)...), align: "lr"}
	for i, r := range runs {
		t.addRow(append([]string{r.Name}, cells(measures, func(m measure) string { return m.cell(r.Summary) })...)...)
		if i > 0 {
			t.addRow(append([]string{"↳ change"}, cells(measures, func(m measure) string { return m.change(r) })...)...)
		}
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
	return fmt.Sprintf("Means of %d replications from seed %d; ± is the paired 95%% interval, and ~ a change within noise.", s.Replications, s.Seed)
}

func describeVariant(baseline, r compare.Run) string {
	name := r.Name
	if set := r.Set.String(); set != "" && set != name {
		name += " (" + set + ")"
	}
	sentences := []string{name + ": " + overallChange(baseline, r) + "."}
	if more := r.Summary.Jobs.Rejected - baseline.Summary.Jobs.Rejected; more > 0 {
		sentences = append(sentences, fmt.Sprintf("It rejects %s more, whose waits are not counted.", counted(more, "job")))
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

func overallChange(baseline, r compare.Run) string {
	var parts []string
	switch drained, drains := baseline.Summary.Drain != nil, r.Summary.Drain != nil; {
	case drains && !drained:
		parts = append(parts, "the queue now drains")
	case drained && !drains:
		parts = append(parts, "the queue no longer drains")
	}
	for _, m := range []measure{drainMeasure, meanWaitMeasure, p95WaitMeasure, measureOf("api_writes", "API writes"), costMeasure} {
		if direction(baseline, r, m) == 0 {
			continue
		}
		from, _ := compare.Value(baseline.Summary, m.Metric)
		switch by := r.Change[m.Name].Difference / from; {
		case from == 0:
			parts = append(parts, m.title+" up to "+m.cell(r.Summary))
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
	const named = 2
	var parts []string
	for _, dimension := range distinctDimensions(baseline.Summary) {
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
	var kinds []string
	for _, f := range s.Findings {
		if !slices.ContainsFunc(other.Findings, func(o metrics.Finding) bool { return o.Kind == f.Kind }) {
			kinds = appendNew(kinds, f.Kind)
		}
	}
	return strings.Join(kinds, ", ")
}

// causesOfRuns lists the causes that take time in any run, in the order in which a job meets them.
func causesOfRuns(runs []compare.Run) []sim.Cause {
	return slices.DeleteFunc(sim.Causes(), func(cause sim.Cause) bool {
		return !slices.ContainsFunc(runs, func(r compare.Run) bool { return r.Summary.WaitByCause[cause.String()] > 0 })
	})
}

func (d *Document) addCausesByRun(runs []compare.Run) {
	t := &table{header: []string{"variant"}, align: "lr"}
	for _, cause := range causesOfRuns(runs) {
		t.header = append(t.header, cause.String())
	}
	if len(t.header) == 1 {
		return
	}
	leastStartup, base := math.Inf(1), 0.0
	for i, r := range runs {
		perJob := waitPerJob(r.Summary)
		t.addRow(append([]string{r.Name}, mapCells(t.header[1:], func(cause string) string { return units.HumanSeconds(perJob[cause]) })...)...)
		startup := perJob[sim.CauseContainer.String()] + perJob[sim.CauseProcess.String()]
		if leastStartup = min(leastStartup, startup); i == 0 {
			base = startup
		}
	}
	s := section{heading: "Mean wait by cause", table: t}
	if base > negligible*runs[0].Summary.Wait.Mean && leastStartup > base*0.95 {
		s.paragraphs = []string{fmt.Sprintf("Start-up remains: container and process take %s a job, and no variant shortens them.", units.HumanSeconds(base))}
	}
	d.add(s)
}

func (d *Document) addGroupsByRun(runs []compare.Run) {
	for _, dimension := range distinctDimensions(runs[0].Summary) {
		labels, heading := movedMost(runs, dimension), "Mean wait by "+dimension
		if dimension == "size" {
			heading = "Mean wait by job size (GPUs)"
		}
		if all := len(runs[0].Summary.Groups(dimension)); all > len(labels) {
			heading += fmt.Sprintf(": the %d of %d that change most", len(labels), all)
		}
		d.add(section{heading: heading, table: groupChangeTable(runs, meanWaitMeasure, dimension, labels)})
		// Where only some groups drain, the whole queue's drain hides theirs.
		draining := slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return !drainMeasure.of(dimension, label).occursIn(runs[:1]) })
		if runs[0].Summary.Drain == nil && len(draining) > 0 {
			d.add(section{heading: "Drain by " + dimension, table: groupChangeTable(runs, drainMeasure, dimension, draining)})
		}
	}
}

// movedMost returns at most maxGroupRows of a grouping's labels, in reading order.
func movedMost(runs []compare.Run, dimension string) []string {
	moved := map[string]float64{}
	for label := range runs[0].Summary.Groups(dimension) {
		for _, r := range runs {
			moved[label] = max(moved[label], math.Abs(r.Change[meanWaitMeasure.of(dimension, label).String()].Difference))
		}
	}
	labels := metrics.Labels(moved)
	slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(moved[b], moved[a]) })
	for _, label := range labels[min(len(labels), maxGroupRows):] {
		delete(moved, label)
	}
	return metrics.Labels(moved)
}

// groupChangeTable gives the baseline's figure and each variant's change. The
// longer of the two lists, groups or runs, goes down the page.
func groupChangeTable(runs []compare.Run, m measure, dimension string, labels []string) *table {
	grid := [][]string{{dimension}}
	for _, r := range runs {
		grid[0] = append(grid[0], r.Name)
	}
	for _, label := range labels {
		row := []string{label, m.of(dimension, label).cell(runs[0].Summary)}
		for _, r := range runs[1:] {
			row = append(row, cmp.Or(m.of(dimension, label).change(r), m.of(dimension, label).cell(r.Summary)))
		}
		grid = append(grid, row)
	}
	if len(runs) > len(labels) {
		grid = transposed(grid)
		grid[0][0] = "variant"
	}
	return &table{header: grid[0], rows: grid[1:], align: "lr"}
}

func transposed(grid [][]string) [][]string {
	turned := make([][]string, len(grid[0]))
	for _, row := range grid {
		for i, cell := range row {
			turned[i] = append(turned[i], cell)
		}
	}
	return turned
}

// addModelsByRun shows those of the models' own figures that differ between runs.
func (d *Document) addModelsByRun(runs []compare.Run) {
	places := map[[3]string]bool{}
	t := &table{header: []string{"figure"}, align: "lr"}
	for _, r := range runs {
		t.header = append(t.header, r.Name)
		for section, members := range r.Summary.Models {
			for name, figures := range members {
				for key := range figures {
					places[[3]string{section, name, key}] = key != "cost" && key != "api_writes"
				}
			}
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(places), func(a, b [3]string) int { return slices.Compare(a[:], b[:]) }) {
		row := []string{p[1] + ": " + strings.ReplaceAll(strings.TrimSuffix(p[2], "_s"), "_", " ")}
		for _, r := range runs {
			row = append(row, figure(r.Summary.Models[p[0]][p[1]], p[2]))
		}
		if places[p] && slices.Min(row[1:]) != slices.Max(row[1:]) {
			t.addRow(row...)
		}
	}
	heading := "Other figures that change"
	if shown := 2 * maxGroupRows; len(t.rows) > shown {
		heading += fmt.Sprintf(": the first %d of %d", shown, len(t.rows))
		t.rows = t.rows[:shown]
	}
	if len(t.rows) > 0 {
		d.add(section{heading: heading, table: t})
	}
}

func (d *Document) addChecksByRun(runs []compare.Run) {
	t := &table{header: []string{"variant", "expectation", "baseline", "value", "verdict"}, align: "llrrl"}
	for _, r := range runs[1:] {
		for _, c := range r.Expect {
			t.addRow(r.Name, c.Goal.String(), measure{Metric: c.Goal.Metric}.cell(runs[0].Summary), c.Human(), verdictWord(c.Met))
		}
	}
	if len(t.rows) > 0 {
		d.add(section{heading: "Expectations (every run but the baseline must meet them)", table: t})
	}
}
