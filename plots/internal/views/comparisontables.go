package views

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// causesOfRuns lists the causes that take time in any run, in the order in which a job meets them.
func causesOfRuns(runs []compare.Run) []sim.Cause {
	return slices.DeleteFunc(sim.Causes(), func(cause sim.Cause) bool {
		return !slices.ContainsFunc(runs, func(r compare.Run) bool { return r.Summary.WaitByCause[cause.String()] > 0 })
	})
}

func addCausesByRun(d *document.Document, runs []compare.Run) {
	t := &document.Table{Header: append([]string{"variant"}, words.Each(causesOfRuns(runs), sim.Cause.String)...), Align: "lr"}
	if len(t.Header) == 1 {
		return
	}
	leastStartup, base := math.Inf(1), 0.0
	for i, r := range runs {
		perJob := waitPerJob(r.Summary.Wait.Mean, r.Summary.WaitByCause)
		t.AddRow(append([]string{r.Name}, words.Each(t.Header[1:], func(cause string) string { return units.HumanSeconds(perJob[cause]) })...)...)
		startup := perJob[sim.CauseContainer.String()] + perJob[sim.CauseProcess.String()]
		if leastStartup = min(leastStartup, startup); i == 0 {
			base = startup
		}
	}
	s := document.Section{Heading: "Mean wait by cause", Table: t}
	if base > runs[0].Summary.Wait.Mean/100 && leastStartup > base*0.95 {
		s.Paragraphs = []string{fmt.Sprintf("Start-up remains: container and process take %s a job, and no variant shortens them.", units.HumanSeconds(base))}
	}
	d.Add(s)
}

func addGroupsByRun(d *document.Document, runs []compare.Run) {
	for _, dimension := range compare.DistinctDimensions(runs[0].Summary) {
		labels, by := movedMost(runs, dimension), dimensionWords(dimension)
		heading := "Mean wait by " + by + ", and its change"
		if all := len(runs[0].Summary.Groups(dimension)); all > len(labels) {
			heading += fmt.Sprintf(": the %d of %d that change most", len(labels), all)
		}
		d.Add(document.Section{Heading: heading, Table: groupChangeTable(runs, meanWaitMeasure, dimension, labels)})
		if isLongTrace(runs[0].Summary) {
			continue
		}
		// The whole queue's drain says nothing of a group that is done long before.
		whole := drainMeasure.valueOrNaN(runs[0])
		early := slices.DeleteFunc(slices.Clone(labels), func(label string) bool {
			own, drains := compare.Value(runs[0].Summary, drainMeasure.of(dimension, label).Metric)
			return !drains || own > whole/2 || !slices.ContainsFunc(runs, func(r compare.Run) bool { return r.Direction(&runs[0], drainMeasure.of(dimension, label).Metric) != 0 })
		})
		if len(early) > 0 {
			d.Add(document.Section{Heading: "Drain by " + by + ", and its change", Table: groupChangeTable(runs, drainMeasure, dimension, early)})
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

// groupChangeTable gives the baseline's figure and each variant's change.
func groupChangeTable(runs []compare.Run, m measure, dimension string, labels []string) *document.Table {
	grid := [][]string{append([]string{dimension}, words.Each(runs, func(r compare.Run) string { return r.Name })...)}
	for _, label := range labels {
		row := []string{label, m.of(dimension, label).cell(runs[0].Summary)}
		for _, r := range runs[1:] {
			row = append(row, cmp.Or(m.of(dimension, label).change(r), m.of(dimension, label).cell(r.Summary)))
		}
		grid = append(grid, row)
	}
	return longWayDown(grid, "lr")
}

// longWayDown makes a table of a grid with a column for each run, and turns it if it is wider than long.
func longWayDown(grid [][]string, align string) *document.Table {
	if len(grid[0]) > len(grid) {
		grid = transposed(grid)
		grid[0][0] = "variant"
	}
	return &document.Table{Header: grid[0], Rows: grid[1:], Align: align}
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

// A modelFigure is a place in a summary's Models.
type modelFigure struct{ section, name, key string }

var inMainTable = []string{"cost", "api_writes", "loop_evictions", "stranded_gpu_hours", "preferred_met"}

// modelFigures lists the figures that any run has, but for those in the main table.
func modelFigures(runs []compare.Run) []modelFigure {
	found := map[modelFigure]bool{}
	for _, r := range runs {
		for section, members := range r.Summary.Models {
			for name, figures := range members {
				for key := range figures {
					if !slices.Contains(inMainTable, key) && !isRenamed(key) {
						found[modelFigure{section, name, key}] = true
					}
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b modelFigure) int {
		return cmp.Or(cmp.Compare(a.section, b.section), cmp.Compare(a.name, b.name), cmp.Compare(a.key, b.key))
	})
}

// addModelsByRun shows those of the models' own figures that differ between runs.
func addModelsByRun(d *document.Document, runs []compare.Run) {
	t := &document.Table{Header: append([]string{"figure"}, words.Each(runs, func(r compare.Run) string { return r.Name })...), Align: "lr"}
	for _, f := range modelFigures(runs) {
		values := words.Each(runs, func(r compare.Run) string { return figure(r.Summary.Models[f.section][f.name], f.key) })
		// With many variants, what only some of them have would leave the table mostly empty.
		if (values[0] != "-" || len(runs) <= sideBySide) && slices.Min(values) != slices.Max(values) {
			t.AddRow(append([]string{f.name + ": " + keyWords(f.key)}, values...)...)
		}
	}
	heading := "Other figures that change"
	if shown := 2 * maxGroupRows; len(t.Rows) > shown {
		heading += fmt.Sprintf(": the first %d of %d", shown, len(t.Rows))
		t.Rows = t.Rows[:shown]
	}
	if len(runs) > 2*len(t.Rows) && len(t.Rows) > 0 && len(runs) > sideBySide {
		grid := transposed(append([][]string{t.Header}, t.Rows...))
		grid[0][0], t.Header, t.Rows = "variant", grid[0], grid[1:]
	}
	if len(t.Rows) > 0 {
		d.Add(document.Section{Heading: heading, Table: t})
	}
}

func addChecksByRun(d *document.Document, runs []compare.Run) {
	t := &document.Table{Header: []string{"variant", "expectation", "baseline", "value", "verdict"}, Align: "llrrl"}
	for _, r := range runs[1:] {
		for _, c := range r.Expect {
			t.AddRow(r.Name, c.Goal.String(), measure{Metric: c.Goal.Metric}.cell(runs[0].Summary), c.Human(), verdictWord(c.Met))
		}
	}
	if len(t.Rows) > 0 {
		d.Add(document.Section{Kind: document.Checks, Heading: "Expectations (every run but the baseline must meet them)", Table: t})
	}
}
